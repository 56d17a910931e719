"""Applies the approved rows: the first alone, then several at once, and never past a run of bad ones."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable, Collection, Sequence

from glassdesk.core.concurrency import Signal, stop
from glassdesk.core.i18n import _
from glassdesk.features.changes import queries
from glassdesk.features.changes.details import Notes
from glassdesk.features.changes.queries import OpenRow
from glassdesk.features.changes.turns import IN_FLIGHT, ReadyRow, TurnResult, Turns
from glassdesk.store.shared_commits import SharedCommits
from glassdesk.store.tables.changes import ChangeItemRow

MAX_BAD_IN_A_ROW = 5
ROWS_AT_A_TIME = 100
# When the run is stopped, the rows that have been sent get this long to be answered and read back.
STOPPING_SECONDS = 2
# A row's outcome is stored by the commit that lets a later row be sent, or else after this long.
STORING_SECONDS = 0.25


def select_due(rows: Sequence[OpenRow], groups: Collection[str]) -> list[OpenRow]:
    """Returns the rows of these groups, but for those that must wait for an undecided row on the same record."""
    due = []
    blocked_lanes = set()
    for row in rows:
        if row.approvers in groups and row.lane not in blocked_lanes:
            due.append(row)
        elif row.lane is not None and row.status == "planned":
            blocked_lanes.add(row.lane)
    return due


class Applier:
    """An applier makes one pass over the rows that are due. It notes in `notes.pause` why it has stopped short."""

    def __init__(self, notes: Notes, note_progress: Callable[[], None]) -> None:
        self._notes = notes
        self._note_progress = note_progress
        self._is_stopping = False
        self._under_way = 0
        self._bad_in_a_row = 0
        # So many rows may be under way. It grows with each good row, so that few are sent to a server that refuses all.
        self._window = 1
        self._row_ended = Signal()
        self._last_in_lane: dict[int, asyncio.Task[None]] = {}

    def is_halted(self) -> bool:
        return self._is_stopping or bool(self._notes.pause)

    async def apply(self, turns: Turns, due: list[OpenRow]) -> None:
        work = asyncio.create_task(self._apply(turns, due))
        storing = asyncio.create_task(_keep_storing(turns.records.calls.commits))
        try:
            await asyncio.shield(work)
        except asyncio.CancelledError:
            self._is_stopping = True
            await asyncio.wait([work], timeout=STOPPING_SECONDS)
            raise
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        finally:
            await stop(work, storing)

    async def _apply(self, turns: Turns, due: list[OpenRow]) -> None:
        done = set() if self._notes.has_sent_first_row else await self._send_first_alone(turns, due)
        # The next rows are made ready ahead, so that the commits of earlier ones put their checks on record.
        ahead: deque[ReadyRow] = deque()
        try:
            async with asyncio.TaskGroup() as group:
                async for row in _load(turns, [row.number for row in due if row.number not in done]):
                    if self.is_halted():
                        break
                    ahead.append(await turns.prepare(row))
                    if len(ahead) > IN_FLIGHT:
                        await self._start_next(turns, ahead, group)
                while ahead and not self.is_halted():
                    await self._start_next(turns, ahead, group)
        finally:
            for ready in ahead:
                turns.put_aside(ready)

    async def _start_next(self, turns: Turns, ahead: deque[ReadyRow], group: asyncio.TaskGroup) -> None:
        """Waits for room, and gives the first of the rows its turn, unless the work has been halted meanwhile."""
        await self._row_ended.until(lambda: self._under_way < self._window)
        if self.is_halted():
            return
        ready = ahead.popleft()
        lane = ready.row.lane
        self._under_way += 1
        task = group.create_task(self._take_turn(turns, ready, self._last_in_lane.get(lane or 0)))
        if lane is not None:
            self._last_in_lane[lane] = task

    async def _send_first_alone(self, turns: Turns, due: list[OpenRow]) -> set[int]:
        """Takes rows one at a time until one that would change something has been sent. Returns their numbers."""
        done = set()
        async for row in _load(turns, _list_first_candidates(due)):
            result = await turns.take(await turns.prepare(row))
            if result is None:
                break
            done.add(row.number)
            self._count(result)
            if result.is_bad or result.changed_unasked:
                self._notes.pause = _describe_first(row.number, result)
            if result.is_good or self._notes.pause:
                self._notes.has_sent_first_row = True
                break
        return done

    async def _take_turn(self, turns: Turns, ready: ReadyRow, earlier: asyncio.Task[None] | None) -> None:
        try:
            if earlier:
                await asyncio.wait([earlier])
            with turns.records.calls.commits.sharing():
                result = await turns.take(ready)
            if result:
                self._count(result)
        finally:
            self._under_way -= 1
            self._row_ended.notify()

    def _count(self, result: TurnResult) -> None:
        self._note_progress()
        if result.is_good:
            self._bad_in_a_row = 0
            self._notes.bears_bad_rows = False
        if result.is_bad and not self._notes.bears_bad_rows:
            self._bad_in_a_row += 1
            self._window = 1
        elif not self._bad_in_a_row:
            self._window = min(self._window + 1, IN_FLIGHT)
        if self._bad_in_a_row >= MAX_BAD_IN_A_ROW and not self._notes.pause:
            self._notes.pause = _("Five rows in a row did not go as planned, so the rest wait for you.")
            self._notes.bears_bad_rows = True


def _list_first_candidates(due: list[OpenRow]) -> list[int]:
    """Lists the rows that would change something, each after the rows that it must follow on its record.

    A row whose record was not read would show nothing of what the tool does, so it goes first only if all are so.
    """
    changing = [row for row in due if row.status == "planned" and not row.looks_done]
    telling = [row for row in changing if not row.is_unread]
    candidates = {row.number for row in telling or changing}
    numbers = []
    passed_over: dict[int | None, list[int]] = {}
    for row in due:
        if row.number in candidates:
            numbers += [*passed_over.pop(row.lane, []), row.number]
        elif row.lane is not None:
            passed_over.setdefault(row.lane, []).append(row.number)
    return numbers


def _describe_first(number: int, result: TurnResult) -> str:
    if result.is_bad:
        return _("Row %(n)d went first, and did not do what the card showed. The rest wait for you.", n=number)
    return _("Row %(n)d went first, and also changed what it was not asked to. The rest wait for you.", n=number)


async def _keep_storing(commits: SharedCommits) -> None:
    while True:
        await asyncio.sleep(STORING_SECONDS)
        await commits.commit()


async def _load(turns: Turns, numbers: list[int]) -> AsyncIterator[ChangeItemRow]:
    db = turns.records.calls.request.db
    for start in range(0, len(numbers), ROWS_AT_A_TIME):
        for row in await db.run(queries.load_rows, turns.change.id, numbers[start : start + ROWS_AT_A_TIME]):
            yield row
