"""Describes one of the processes of `glassdesk serve --workers`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Worker:
    number: int
    # The workers share this folder, which is closed to other accounts. It holds a socket for each, and their metrics.
    folder: Path
    # Only the first worker to start prints the address.
    is_first: bool
    report_ready: Callable[[], None]

    def socket_of(self, number: int) -> Path:
        """Returns the path at which a worker takes the requests that the others pass on to it."""
        return self.folder / f"{number}.sock"
