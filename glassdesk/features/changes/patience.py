"""Makes the calls of a change set wait out a rate limit, or a server that is away."""

import asyncio
import time

from glassdesk.gate.row_calls import RowReply
from glassdesk.store.shared_commits import SharedCommits
from glassdesk.toolbox.mcp.errors import Refused

# The calls of a tool are tried again until it has failed for so long without a break.
LIMITED_SECONDS = 600
AWAY_SECONDS = 45
SHORTEST_WAIT_SECONDS = 0.25
LONGEST_WAIT_SECONDS = 5


class Patience:
    """Calls that have to wait take turns, so that only one of them at a time tries whether the way is free."""

    def __init__(self, commits: SharedCommits) -> None:
        self._commits = commits
        self._failing_since: dict[str, float] = {}
        self._not_before = 0.0
        self._turn = asyncio.Lock()

    @property
    def must_wait(self) -> bool:
        return self._not_before > time.monotonic()

    async def keep_pace(self) -> None:
        """Waits for as long as the server has asked all calls to."""
        while self.must_wait:
            await asyncio.sleep(self._not_before - time.monotonic())

    async def wait_to_retry(self, reply: RowReply) -> bool:
        """Tells whether the call is to be tried again, and if so returns once it is time for that."""
        tool = reply.call.tool
        if not reply.is_worth_retrying:
            self._failing_since.pop(tool, None)
            return False
        since = self._failing_since.setdefault(tool, time.monotonic())
        deadline = since + (LIMITED_SECONDS if reply.is_rate_limited else AWAY_SECONDS)
        failure = reply.outcome.failure
        asked_for = time.monotonic() + (failure.retry_after if isinstance(failure, Refused) else 0)
        if asked_for > deadline:
            return False
        self._not_before = max(self._not_before, asked_for)

        await self._commits.commit()  # so that the rows so far do not stay unrecorded through the wait
        async with self._turn:
            if tool in self._failing_since and time.monotonic() < deadline:
                seconds = (time.monotonic() - since) / 4
                await asyncio.sleep(min(max(seconds, SHORTEST_WAIT_SECONDS), LONGEST_WAIT_SECONDS))
        return True
