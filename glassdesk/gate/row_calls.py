"""Takes the calls of a change set through the gate: each row's write, and the reads of its record.

They pass the same pipeline as any call. They differ in that nobody is asked about one alone, and in that they share
their commits.
"""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from glassdesk.core.bounds import excess_of
from glassdesk.core.call_facts import NO_FACTS, CallFacts
from glassdesk.core.changes import CHECK_ACTION
from glassdesk.core.concurrency import run_uninterrupted
from glassdesk.core.errors import GlassdeskError
from glassdesk.core.steps import Outcome
from glassdesk.core.tools import Arguments, NotSent
from glassdesk.gate.audit import count_and_log, make_step_columns
from glassdesk.gate.request import Call, GivenApproval, Nesting, Request, RowCall, SetUp
from glassdesk.gate.stages.breaker import is_resting
from glassdesk.gate.stages.execute import outcome_of_abandoned
from glassdesk.gate.stages.limits import is_over_calls_a_minute
from glassdesk.gate.stages.lookup import is_server_down
from glassdesk.gate.stages.validation import refuse_out_of_bounds
from glassdesk.store import masks, steps
from glassdesk.store.audit.calls import CallEntry
from glassdesk.store.db import config_version
from glassdesk.store.shared_commits import SharedCommits
from glassdesk.store.tables.runs import StepRow
from glassdesk.text.masking.masker import Masker
from glassdesk.toolbox.mcp.errors import Refused

# What was read of the set-up serves for this long at most. After a commit or the reply to a write, it serves only if
# the config version is still the same.
SET_UP_SECONDS = 0.05

# This waits until a call may go to its server, and holds that place for the block.
Turn = Callable[[], AbstractAsyncContextManager[None]]


@dataclass(frozen=True)
class Permit:
    """A permit says by whose decision a row may be sent. Without any, the row goes only if the policy allows it."""

    approval: GivenApproval | None = None
    standing_rule: str = ""  # the words for a standing approval that covers it


@dataclass
class RowReply:
    """A reply is what came of one call. Its outcome is masked and cut, as for the audit log."""

    call: Call
    row: RowCall
    outcome: Outcome
    # A write's last audit entry gets this, if the caller has set it by the end of the block.
    logged_change: dict[str, Any] | None = None

    @property
    def may_have_written(self) -> bool:
        return self.row.is_sent and not steps.has_done_nothing(self.outcome)

    @property
    def is_rate_limited(self) -> bool:
        if isinstance(self.outcome.failure, Refused):
            return self.outcome.failure.status == 429
        return is_over_calls_a_minute(self.outcome)

    @property
    def is_worth_retrying(self) -> bool:
        """Tells whether the call certainly changed nothing, and failed for a cause that may pass."""
        failure = self.outcome.failure
        if self.is_rate_limited or is_resting(self.outcome) or is_server_down(self.outcome):
            return True
        if failure is None or not failure.is_worth_retrying:
            return False
        return not self.row.is_write or isinstance(failure, NotSent)


class RowCalls:
    """These are the calls that are made for one step: a proposal, or a single write whose record is read."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.commits = SharedCommits(request.db, request.ctx, self._doubt_set_up)
        self._set_up = SetUp()
        self._doubted_at = time.monotonic()
        self._confirmed_at = -math.inf
        self._told: set[str] = set()

    @asynccontextmanager
    async def opened(self) -> AsyncIterator["RowCalls"]:
        """Stores what is left at the end of the block, also if the work is stopped."""
        try:
            yield self
        except BaseException:
            with suppress(GlassdeskError):
                await run_uninterrupted(self.commits.commit())
            raise
        await self.commits.commit()

    async def get_masker(self) -> Masker:
        set_up = await self._get_set_up()
        if set_up.masker is None:
            set_up.masker = await self.request.db.run(masks.get_masker)
        return set_up.masker

    async def check(self, server: str, tool: str, arguments: Arguments, facts: CallFacts) -> Request | Outcome:
        """Runs the checks on a row's write. Nothing is recorded, counted or sent."""
        excess = excess_of(arguments)
        if excess:
            return refuse_out_of_bounds(excess)
        row = RowCall(self.commits, self._told, await self._get_set_up(), is_write=True)
        return await self.request.stages.check(self._request_for(server, tool, arguments, row, facts))

    async def read(
        self, server: str, tool: str, arguments: Arguments, secrets: Sequence[str] = (), turn: Turn | None = None
    ) -> RowReply:
        """Reads afresh. The reply's `row.exact` is the outcome before masking, which must never be shown.

        With a `turn`, the read is put on record first, and is checked and made within the turn. So many reads can share
        a commit, and none takes up a turn while it waits for that.
        """
        row = RowCall(self.commits, self._told, await self._get_set_up(), is_write=False, secrets=list(secrets))
        async with self._calling(self._request_for(server, tool, arguments, row, NO_FACTS), turn) as reply:
            return reply

    @asynccontextmanager
    async def writing(
        self,
        server: str,
        tool: str,
        arguments: Arguments,
        facts: CallFacts,
        permit: Permit,
        secrets: Sequence[str],
        before_sending: Callable[[], None],
    ) -> AsyncIterator[RowReply]:
        """Makes a row's write, and ends it with the block, in which its record can be read back.

        What `before_sending` adds to the commits is stored together with the mark that the write is sent.
        """
        set_up = await self._get_set_up()
        row = RowCall(self.commits, self._told, set_up, True, list(secrets), permit.standing_rule, before_sending)
        request = replace(self._request_for(server, tool, arguments, row, facts), approval=permit.approval)
        async with self._calling(request) as reply:
            self._doubt_set_up()
            yield reply

    async def _get_set_up(self) -> SetUp:
        now = time.monotonic()
        is_old = now > self._set_up.read_at + SET_UP_SECONDS
        if is_old or self._confirmed_at <= self._doubted_at:
            version = await self.request.db.run(config_version.read_current)
            if is_old or version != self._set_up.config_version:
                self._set_up = SetUp(version)
            self._confirmed_at = now
        return self._set_up

    def _doubt_set_up(self) -> None:
        self._doubted_at = time.monotonic()

    def _request_for(self, server: str, tool: str, arguments: Arguments, row: RowCall, facts: CallFacts) -> Request:
        outer = self.request
        call = Call(server, tool, arguments, parent_id=outer.call.id, nesting=Nesting(outer.call, {}, row=row))
        parts = (outer.ctx, outer.db, outer.catalogue, outer.decisions, outer.inboxes, outer.call_nested, outer.stages)
        return Request(call, *parts, facts=facts)

    @asynccontextmanager
    async def _calling(self, request: Request, turn: Turn | None = None) -> AsyncIterator[RowReply]:
        row = request.call.row
        assert row
        step = StepRow.plain(**await make_step_columns(request, await self.get_masker()))
        step.seq = step.changed_seq = request.ctx.feed.position
        action = None if row.is_write else CHECK_ACTION
        self.commits.add_entry(CallEntry("intent", step, action))

        reply = None
        try:
            reply = RowReply(request.call, row, await self._run(request, turn))
            yield reply
        except (asyncio.CancelledError, GlassdeskError):
            reply = reply or RowReply(request.call, row, outcome_of_abandoned(row.is_sent, request.call.server))
            raise
        finally:
            if reply:
                await self._end(request, step, reply, action)

    async def _run(self, request: Request, turn: Turn | None) -> Outcome:
        row = request.call.row
        assert row
        if turn is None:
            return await request.stages.run(request)
        await self.commits.commit()
        row.is_on_record = True
        async with turn():
            row.set_up = await self._get_set_up()
            return await request.stages.run(request)

    async def _end(self, request: Request, begun: StepRow, reply: RowReply, action: str | None) -> None:
        outcome = reply.outcome
        if not request.call.is_unlisted:  # its server has asked a question, so it has become a step like any other
            await self.commits.commit()
            await request.publish(steps.end, begun.id, outcome, reply.logged_change)
            return

        columns = {name: vars(begun)[name] for name in ("id", "run_id", "server", "tool", "arguments")}
        columns |= {"status": outcome.status, "result": outcome.result, "duration_ms": outcome.duration_ms}
        if outcome.verdict:
            columns |= {"decision": outcome.verdict.policy, "rule": outcome.verdict.rule}
        given = request.approval
        if given:
            columns |= {"approved_by": given.approver.name, "decided_by": given.approver.name}
            columns |= {"decided_at": given.at, "approval": {"id": given.card.id}}
        ended = StepRow.plain(
            **columns, logged_arguments=begun.logged_arguments, may_have_written=reply.may_have_written
        )
        self.commits.add_entry(CallEntry("outcome", ended, action, reply.logged_change))
        count_and_log(ended, request)
