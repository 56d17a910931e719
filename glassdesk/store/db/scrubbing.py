"""Empties SQLite's write-ahead log after a deletion, since the log still holds the pages as they were.

The database file itself is overwritten with zeros, by `secure_delete`.
"""

import asyncio
import logging
import sqlite3
from concurrent.futures import Executor
from contextlib import closing
from typing import Any

from sqlalchemy import Connection, Engine, event

log = logging.getLogger(__name__)

# These tables hold people's words or secrets, and rows are deleted from them. Other such rows follow by cascade.
_DELETED_FROM = {
    *("users", "threads", "files", "uploads", "memories", "outbox", "routines", "schedules", "diets"),
    *("collections", "documents", "projects"),
    *("identities", "servers", "connected_databases", "channels", "audit", "changes"),
    *("reading_habits", "offered_models", "ratings"),
}
_OVERWRITTEN_IN = {"audit", "memories", "ratings"}
# Writers stand still while the scrubber waits for readers. A long read, such as a backup, is waited out between tries.
WAIT_SECONDS = 0.05
RETRY_SECONDS = 0.5


class Scrubber:
    def __init__(self, engine: Engine, writer: Executor) -> None:
        self._path = engine.url.database or ""
        self._writer = writer
        self._is_due = False
        self._is_blocked = False
        self._retrying: asyncio.Task[None] | None = None
        if engine.name == "sqlite":
            event.listen(engine, "after_cursor_execute", self._note_deletion)

    def after_commit(self) -> None:
        """Empties the log in the writer's thread, so that a deletion has left the files when its query returns."""
        if not self._is_blocked:
            self._truncate()

    def retry_if_due(self) -> None:
        """Goes on trying in the background, if a reader was in the way."""
        if self._is_blocked and (self._retrying is None or self._retrying.done()):
            self._retrying = asyncio.create_task(self._keep_trying())

    def close(self) -> None:
        if self._retrying:
            self._retrying.cancel()
        self._truncate()

    async def _keep_trying(self) -> None:
        while self._is_blocked:
            await asyncio.sleep(RETRY_SECONDS)
            await asyncio.get_running_loop().run_in_executor(self._writer, self._truncate)

    def _truncate(self) -> None:
        if not self._is_due:
            return
        try:
            with closing(sqlite3.connect(self._path, timeout=WAIT_SECONDS)) as connection:
                is_busy, _pages, _moved = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            self._is_due = bool(is_busy)
        except sqlite3.Error as error:
            log.warning("The write-ahead log could not be emptied: %s", error)
        self._is_blocked = self._is_due

    def _note_deletion(
        self, _connection: Connection, _cursor: Any, _sql: str, _values: Any, context: Any, _many: bool
    ) -> None:
        if not (context.isdelete or context.isupdate):
            return
        tables = _DELETED_FROM if context.isdelete else _OVERWRITTEN_IN
        if context.compiled.statement.table.name in tables:
            self._is_due = True
