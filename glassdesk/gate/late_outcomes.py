"""Records the outcome of a page while the server works on the next one.

A page is still on record before it is asked for. At most one outcome is outstanding, and the call that follows the
pages does not end before that is on record too.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from glassdesk.core.builtin_servers import keeps_rows_in_parts
from glassdesk.core.concurrency import run_uninterrupted
from glassdesk.core.steps import SUCCEEDED, Outcome, Step
from glassdesk.gate.audit import record_outcome
from glassdesk.gate.request import Call, Request

# The next page's request gets so long to be recorded and sent, before this commit competes with it.
HEAD_START_SECONDS = 0.01


class LateOutcomes:
    def __init__(self) -> None:
        self._outstanding: dict[str | None, _LateOutcome] = {}  # by the id of the call that follows the pages

    @asynccontextmanager
    async def settled_after(self, call: Call) -> AsyncIterator[None]:
        """Records the outcome that the call leaves outstanding, however the block ends."""
        try:
            yield
        finally:
            await self._settle(call.id)

    async def record(self, request: Request, outcome: Outcome) -> Step:
        """Records an outcome: soon if it is that of a page which was read unasked, and otherwise at once."""
        call = request.call
        await self._settle(call.parent_id)
        outer = call.nesting.outer if call.nesting else None
        is_page = outer is not None and keeps_rows_in_parts(outer.server, outer.tool)
        if not (is_page and call.is_unlisted and outcome.status in SUCCEEDED):
            return await record_outcome(request, outcome)
        self._outstanding[call.parent_id] = _LateOutcome(request, outcome)
        return Step(id=call.id, server=call.server, tool=call.tool, arguments={}, status=outcome.status)

    async def _settle(self, outer_id: str | None) -> None:
        late = self._outstanding.pop(outer_id, None)
        if late:
            late.is_due.set()
            await run_uninterrupted(late.recording)


class _LateOutcome:
    def __init__(self, request: Request, outcome: Outcome) -> None:
        self.is_due = asyncio.Event()
        self.recording = asyncio.create_task(self._record(request, outcome))

    async def _record(self, request: Request, outcome: Outcome) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(HEAD_START_SECONDS):
                await self.is_due.wait()
        await record_outcome(request, outcome)
