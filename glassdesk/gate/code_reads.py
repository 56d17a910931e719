"""Tells whether a read that code makes may say more than its words do.

Code can spell a secret in words that the user has typed, or in the order and number of its calls. So a read counts as
the model's own only if it stands in the code as it is sent, is made once, and cannot depend on another source's data.
"""

from typing import Any

from glassdesk.core.tools import Arguments
from glassdesk.core.validation import fingerprint


class CodeReads:
    """These are the reads of one piece of code."""

    def __init__(self, code: str, has_inputs: bool) -> None:
        self._code = code
        self._has_inputs = has_inputs
        self._servers: set[str] = set()
        self._made: set[int] = set()

    def add(self, server: str, tool: str, arguments: Arguments) -> bool:
        """Notes a read, and returns whether it may have been computed."""
        self._servers.add(server)
        if self._has_inputs or len(self._servers) > 1:
            return True
        read = hash((tool, fingerprint(arguments)))
        is_repeat = read in self._made
        self._made.add(read)
        is_written_out = all(name in self._code and self._is_written_out(value) for name, value in arguments.items())
        return is_repeat or not is_written_out

    def _is_written_out(self, value: Any) -> bool:
        if isinstance(value, str):
            return f'"{value}"' in self._code or f"'{value}'" in self._code
        return repr(value) in self._code
