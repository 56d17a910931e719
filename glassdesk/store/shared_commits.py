"""Stores the calls that a change set makes, with one commit for all that are ready at the same moment.

Such a call has a step only while it is open, so that a restart can end it. Afterwards its audit entries and its row
tell of it, and fifty thousand rows do not weigh on their chat.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import bindparam
from sqlmodel import Session, col, delete, update

from glassdesk.core.context import RunContext
from glassdesk.store import changes, runs, servers, steps
from glassdesk.store.audit import calls
from glassdesk.store.audit.calls import CallEntry
from glassdesk.store.db import statements
from glassdesk.store.db.database import Database
from glassdesk.store.tables.runs import StepRow

GATHERING_SECONDS = 0.01

_NAMED = col(StepRow.id).in_(bindparam("steps", expanding=True))
_DELETE = delete(StepRow).where(_NAMED)
_MARK_SENT = update(StepRow).where(_NAMED).values(may_have_written=True)


@dataclass
class Batch:
    """A batch is what one commit stores."""

    is_stored: bool = False
    entries: list[CallEntry] = field(default_factory=list)
    sent: list[str] = field(default_factory=list)
    written_servers: set[str] = field(default_factory=set)
    # These are the new columns of rows, by their set and their number.
    rows: dict[str, dict[int, dict[str, Any]]] = field(default_factory=lambda: defaultdict(dict))


class SharedCommits:
    """Shared commits collect what is to be stored, in order. Nothing is on record until `commit` has returned."""

    def __init__(self, db: Database, ctx: RunContext, after_commit: Callable[[], None]) -> None:
        # A commit waits a moment for half of these, since it costs far more than one caller's part of it.
        # The other half can then be at their server, so that neither it nor we stand idle.
        self._sharers = 0
        self._after_commit = after_commit
        self._db = db
        self._ctx = ctx
        self._batch = Batch()
        self._last: asyncio.Task[None] | None = None
        self._waiting = 0  # for the last commit, which has not begun
        self._is_full = asyncio.Event()

    @contextmanager
    def sharing(self) -> Iterator[None]:
        """Makes commits wait for the caller during the block. A row that waits for another row must stay outside."""
        self._sharers += 1
        try:
            yield
        finally:
            self._sharers -= 1

    def add_entry(self, entry: CallEntry) -> Batch:
        """Begins or ends a call, and returns the batch that will store it.

        Its step must not be changed afterwards, since another thread reads it.
        """
        self._batch.entries.append(entry)
        if entry.step.may_have_written:
            self._batch.written_servers.add(entry.step.server)
        return self._batch

    def mark_sent(self, step_id: str, server: str) -> None:
        self._batch.sent.append(step_id)
        self._batch.written_servers.add(server)

    def update_row(self, change_id: str, number: int, **columns: Any) -> None:
        self._batch.rows[change_id].setdefault(number, {}).update(columns)

    async def commit(self) -> None:
        """Returns once all that was collected so far is stored. After one failure, every later commit fails too."""
        if self._last is None or not self._waiting:
            self._is_full = asyncio.Event()
            self._last = asyncio.create_task(self._commit_after(self._last))
        self._waiting += 1
        if 2 * self._waiting >= self._sharers:
            self._is_full.set()
        await asyncio.shield(self._last)

    async def _commit_after(self, previous: asyncio.Task[None] | None) -> None:
        if previous:
            await previous
        if not self._is_full.is_set():
            with suppress(TimeoutError):
                async with asyncio.timeout(GATHERING_SECONDS):
                    await self._is_full.wait()
        batch, self._batch = self._batch, Batch()
        self._waiting = 0
        if batch.entries or batch.sent or batch.rows:
            await self._db.run(_store, self._ctx, batch)
        batch.is_stored = True
        self._after_commit()


def _store(session: Session, ctx: RunContext, batch: Batch) -> None:
    runs.hold(session, ctx)
    statements.add_all(session, [entry.step for entry in batch.entries if entry.phase == "intent"])
    if batch.sent:
        statements.execute(session, _MARK_SENT, steps=batch.sent)

    ended = [entry.step for entry in batch.entries if entry.phase == "outcome"]
    if ended:
        statements.execute(session, _DELETE, steps=[step.id for step in ended])
    for server in batch.written_servers:
        servers.revise(session, server)
    for step in ended:
        steps.settle_limits(session, ctx, step)
    for change_id, updates in batch.rows.items():
        changes.update_rows(session, change_id, updates)
    if batch.entries:
        calls.append_all(session, batch.entries)
