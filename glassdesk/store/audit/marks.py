"""Keeps the mark: a signed file that says how far the audit log has come.

The file is outside the database, so it survives if the database is wiped.
"""

import errno
import json
import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import lock_descriptor, unlock_descriptor

from glassdesk.core.errors import StorageError
from glassdesk.core.i18n import _
from glassdesk.store.db.vault import Vault

log = logging.getLogger(__name__)

# The file is overwritten in place, within one sector. That is quick, works on a full disk, and survives a power cut.
SIZE = 256
# Processes may share the file. None waits long for another, which may have been paused.
TRIES = 20
WAIT_SECONDS = 0.002


@dataclass(frozen=True)
class Mark:
    id: int
    link: str
    time: float


ALTERED = Mark(-1, "", 0)


class MarkFile:
    def __init__(self, path: Path, vault: Vault) -> None:
        self.path = path
        self.vault = vault
        # The file nearly always holds what this process wrote last, and that need not be verified again.
        self._last_written: tuple[bytes, Mark | None] = (b"", None)

    def read(self) -> Mark | None:
        """Returns None if there is no mark, and ALTERED if it does not bear our signature."""
        for _try in range(TRIES):
            try:
                with _opened(self.path, os.O_RDONLY) as file:
                    mark = self._parse(os.read(file, SIZE))
            except FileNotFoundError:
                return None
            except OSError as error:
                raise self._failure(error) from error
            if mark != ALTERED:
                break
            time.sleep(WAIT_SECONDS)  # a mark also looks altered while another process is writing it
        return mark

    def write(self, mark: Mark, seen: Mark | None) -> None:
        """Replaces the mark that was `seen`, or one that another process has written since for an earlier entry."""
        content = json.dumps([mark.id, mark.link, mark.time, self._sign(mark)]).ljust(SIZE).encode()
        try:
            with self._locked(), _opened(self.path, os.O_RDWR | os.O_CREAT) as file:
                current = self._parse(os.read(file, SIZE))
                if current is None or current == seen or current.id < mark.id:
                    os.lseek(file, 0, os.SEEK_SET)
                    os.write(file, content)
                    self._last_written = (content, mark)
        except OSError as error:
            raise self._failure(error) from error

    def advance(self, mark: Mark, seen: Mark | None) -> None:
        """Writes the mark after a commit. If that fails, the commit stands, and the next entry makes up for it."""
        try:
            self.write(mark, seen)
        except StorageError as error:
            log.error("%s", error)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Keeps other writers out. filelock's own class would take longer than all the rest of a write."""
        with _opened(f"{self.path}.lock", os.O_RDWR | os.O_CREAT) as lock:
            for _try in range(TRIES):
                if lock_descriptor(lock, blocking=False):
                    break
                time.sleep(WAIT_SECONDS)
            else:
                raise TimeoutError(errno.EAGAIN, os.strerror(errno.EAGAIN))
            try:
                yield
            finally:
                unlock_descriptor(lock)

    def _parse(self, content: bytes) -> Mark | None:
        if not content:
            return None
        last_content, last_mark = self._last_written
        if content == last_content:
            return last_mark
        with suppress(ValueError, TypeError):
            *values, signature = json.loads(content)
            mark = Mark(*values)
            if signature == self._sign(mark):
                return mark
        return ALTERED

    def _sign(self, mark: Mark) -> str:
        return self.vault.sign(["mark", mark.id, mark.link, mark.time])

    def _failure(self, error: OSError) -> StorageError:
        return StorageError(
            _(
                "The audit log's mark cannot be kept (%(cause)s): check GLASSDESK_AUDIT_MARK.",
                cause=error.strerror or error,
            )
        )


@contextmanager
def _opened(path: Path | str, flags: int) -> Iterator[int]:
    """Yields a file's descriptor. Python's own file objects make further system calls, for each audited commit."""
    descriptor = os.open(path, flags | getattr(os, "O_BINARY", 0), 0o600)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
