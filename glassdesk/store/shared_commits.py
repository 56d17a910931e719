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
from sqlmodel import Session, col, delete

from glassdesk.core.context import RunContext
from glassdesk.store import changes, runs, servers, steps
from glassdesk.store.audit import calls
from glassdesk.store.audit.calls import CallEntry
from glassdesk.store.db import statements
from glassdesk.store.db.database import Database
from glassdesk.store.tables.runs import StepRow

GATHERING_SECONDS = 0.01

_DELETE = delete(StepRow).where(col(StepRow.id) == bindparam("step"))


@dataclass
class _Work:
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
        self._work = _Work()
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

    def add_entry(self, entry: CallEntry) -> None:
        """Begins or ends a call. Its step must not be changed afterwards, since another thread reads it."""
        self._work.entries.append(entry)
        if entry.step.may_have_written:
            self._work.written_servers.add(entry.step.server)

    def mark_sent(self, step_id: str, server: str) -> None:
        self._work.sent.append(step_id)
        self._work.written_servers.add(server)

    def update_row(self, change_id: str, number: int, **columns: Any) -> None:
        self._work.rows[change_id].setdefault(number, {}).update(columns)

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
        work, self._work = self._work, _Work()
        self._waiting = 0
        if work.entries or work.sent or work.rows:
            await self._db.run(_store, self._ctx, work)
        self._after_commit()


def _store(session: Session, ctx: RunContext, work: _Work) -> None:
    runs.hold(session, ctx)
    statements.add_all(session, [entry.step for entry in work.entries if entry.phase == "intent"])
    for step_id in work.sent:
        statements.change(session, StepRow, step_id, may_have_written=True)

    ended = [entry.step for entry in work.entries if entry.phase == "outcome"]
    if ended:
        statements.execute_many(session, _DELETE, [{"step": step.id} for step in ended])
    for server in work.written_servers:
        servers.revise(session, server)
    for step in ended:
        steps.settle_limits(session, ctx, step)
    for change_id, updates in work.rows.items():
        changes.update_rows(session, change_id, updates)
    if work.entries:
        calls.append_all(session, work.entries)
