"""Keeps the mark: a signed file that says how far the audit log has come.

The file is outside the database, so it survives if the database is wiped.
"""

import json
import logging
import os
import time
from contextlib import suppress
from dataclasses import astuple, dataclass
from pathlib import Path

from filelock import FileLock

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


@dataclass(frozen=True)
class MarkFile:
    path: Path
    vault: Vault

    def read(self) -> Mark | None:
        """Returns None if there is no mark, and ALTERED if it does not bear our signature."""
        for _try in range(TRIES):
            try:
                with self.path.open("rb", buffering=0) as file:
                    mark = self._parse(file.read(SIZE))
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
        content = json.dumps([*astuple(mark), self._sign(mark)]).ljust(SIZE).encode()
        try:
            lock = FileLock(f"{self.path}.lock", timeout=TRIES * WAIT_SECONDS, poll_interval=WAIT_SECONDS)
            with lock, open(self.path, "r+b", buffering=0, opener=_open_or_create) as file:
                current = self._parse(file.read(SIZE))
                if current is None or current == seen or current.id < mark.id:
                    file.seek(0)
                    file.write(content)
        except OSError as error:
            raise self._failure(error) from error

    def advance(self, mark: Mark, seen: Mark | None) -> None:
        """Writes the mark after a commit. If that fails, the commit stands, and the next entry makes up for it."""
        try:
            self.write(mark, seen)
        except StorageError as error:
            log.error("%s", error)

    def _parse(self, content: bytes) -> Mark | None:
        if not content:
            return None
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


def _open_or_create(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_CREAT, 0o600)
