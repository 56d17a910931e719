"""Takes the calls of a change set through the gate: each row's write, and the reads of its record.

They pass the same pipeline as any call. They differ in that nobody is asked about one alone, and in that they share
their commits. A read can be announced, which puts it on record ahead, so that it has no commit to wait for.
"""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

from glassdesk.core.bounds import excess_of
from glassdesk.core.call_facts import NO_FACTS, CallFacts
from glassdesk.core.changes import CHECK_ACTION
from glassdesk.core.concurrency import run_uninterrupted
from glassdesk.core.errors import GlassdeskError
from glassdesk.core.i18n import _
from glassdesk.core.steps import Outcome
from glassdesk.core.tools import Arguments, NotSent
from glassdesk.gate.audit import count_and_log, make_step_columns
from glassdesk.gate.request import Call, GivenApproval, Nesting, Request, RowCall, SetUp
from glassdesk.gate.stages.breaker import is_resting
from glassdesk.gate.stages.execute import outcome_of_abandoned
from glassdesk.gate.stages.limits import is_rate_limited
from glassdesk.gate.stages.lookup import is_server_down
from glassdesk.gate.stages.validation import refuse_out_of_bounds
from glassdesk.store import masks, steps
from glassdesk.store.audit.calls import CallEntry
from glassdesk.store.db import config_version
from glassdesk.store.shared_commits import Batch, SharedCommits
from glassdesk.store.tables.runs import StepRow
from glassdesk.text.masking.masker import Masker

# What was read of the set-up serves for this long at most. After a commit or the reply to a write, it serves only if
# the config version is still the same.
SET_UP_SECONDS = 0.05


@dataclass(frozen=True)
class Permit:
    """A permit says by whose decision a row may be sent. Without any, the row goes only if the policy allows it."""

    approval: GivenApproval | None = None
    standing_rule: str = ""  # the words for a standing approval that covers it


@dataclass
class RowReply:
    """A reply is what came of one call. Its outcome is masked and cut, as for the audit log."""

    call: Call
    outcome: Outcome
    # A write's last audit entry gets this, if the caller has set it by the end of the block.
    logged_change: dict[str, Any] | None = None

    @property
    def row(self) -> RowCall:
        assert self.call.row
        return self.call.row

    @property
    def may_have_written(self) -> bool:
        return self.row.is_sent and not steps.has_done_nothing(self.outcome)

    @property
    def is_rate_limited(self) -> bool:
        return is_rate_limited(self.outcome)

    @property
    def is_worth_retrying(self) -> bool:
        """Tells whether the call certainly changed nothing, and failed for a cause that may pass."""
        failure = self.outcome.failure
        if self.is_rate_limited or is_resting(self.outcome) or is_server_down(self.outcome):
            return True
        if failure is None or not failure.is_worth_retrying:
            return False
        return not self.row.is_write or isinstance(failure, NotSent)


@dataclass(frozen=True)
class BegunCall:
    """A begun call has its step and its first audit entry in a batch. It has not passed any check."""

    request: Request
    step: StepRow
    batch: Batch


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

    async def announce_read(self, server: str, tool: str, arguments: Arguments) -> BegunCall:
        """Lets the next commit put a read on record. It is checked and made by a later `read`, or else withdrawn."""
        row = RowCall(self.commits, self._told, self._set_up, is_write=False)
        return await self._begin(self._request_for(server, tool, arguments, row, NO_FACTS))

    def withdraw(self, announced: list[BegunCall]) -> None:
        """Ends the announced reads, and empties their list."""
        for begun in announced:
            outcome = Outcome("cancelled", _("This read was not needed, so it was not made."))
            self._end_unlisted(begun, RowReply(begun.request.call, outcome))
        announced.clear()

    async def read(
        self, server: str, tool: str, arguments: Arguments, secrets: Sequence[str], announced: list[BegunCall]
    ) -> RowReply:
        """Reads afresh. The reply's `row.exact` is the outcome before masking, which must never be shown.

        If the read is among the `announced`, it is taken out of that list.
        """
        begun = _take_out(announced, server, tool, arguments) or await self.announce_read(server, tool, arguments)
        row = begun.request.call.row
        assert row
        row.secrets = list(secrets)
        row.is_on_record = begun.batch.is_stored
        async with self._calling(begun) as reply:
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
        before_sending: Callable[[], Awaitable[None]],
    ) -> AsyncIterator[RowReply]:
        """Makes a row's write, and ends it with the block, in which its record can be read back.

        What `before_sending` adds to the commits is stored together with the mark that the write is sent.
        """
        self._doubt_set_up()  # a write never goes by rules that have changed
        row = RowCall(self.commits, self._told, self._set_up, True, list(secrets), permit.standing_rule, before_sending)
        request = self._request_for(server, tool, arguments, row, facts, permit.approval)
        async with self._calling(await self._begin(request)) as reply:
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

    def _request_for(
        self,
        server: str,
        tool: str,
        arguments: Arguments,
        row: RowCall,
        facts: CallFacts,
        approval: GivenApproval | None = None,
    ) -> Request:
        outer = self.request
        call = Call(server, tool, arguments, parent_id=outer.call.id, nesting=Nesting(outer.call, {}, row=row))
        parts = (outer.ctx, outer.db, outer.catalogue, outer.decisions, outer.inboxes, outer.call_nested, outer.stages)
        return Request(call, *parts, facts=facts, approval=approval)

    async def _begin(self, request: Request) -> BegunCall:
        step = StepRow.plain(**await make_step_columns(request, await self.get_masker()))
        step.seq = step.changed_seq = request.ctx.feed.position
        batch = self.commits.add_entry(CallEntry("intent", step, _action_of(request.call)))
        return BegunCall(request, step, batch)

    @asynccontextmanager
    async def _calling(self, begun: BegunCall) -> AsyncIterator[RowReply]:
        request = begun.request
        row = request.call.row
        assert row
        reply = None
        try:
            row.set_up = await self._get_set_up()
            reply = RowReply(request.call, await request.stages.run(request))
            yield reply
        except (asyncio.CancelledError, GlassdeskError):
            reply = reply or RowReply(request.call, outcome_of_abandoned(row.is_sent, request.call.server))
            raise
        finally:
            if reply:
                await self._end(begun, reply)

    async def _end(self, begun: BegunCall, reply: RowReply) -> None:
        if begun.request.call.is_unlisted:
            self._end_unlisted(begun, reply)
            return
        # Its server has asked a question, so it has become a step like any other.
        await self.commits.commit()
        await begun.request.publish(steps.end, begun.step.id, reply.outcome, reply.logged_change)

    def _end_unlisted(self, begun: BegunCall, reply: RowReply) -> None:
        outcome = reply.outcome
        kept = ("id", "run_id", "server", "tool", "arguments", "logged_arguments")
        columns = {name: vars(begun.step)[name] for name in kept}
        columns |= {"status": outcome.status, "result": outcome.result, "duration_ms": outcome.duration_ms}
        if outcome.verdict:
            columns |= {"decision": outcome.verdict.policy, "rule": outcome.verdict.rule}
        given = begun.request.approval
        if given:
            columns |= {"approved_by": given.approver.name, "decided_by": given.approver.name}
            columns |= {"decided_at": given.at, "approval": {"id": given.card.id}}
        ended = StepRow.plain(**columns, may_have_written=reply.may_have_written)
        self.commits.add_entry(CallEntry("outcome", ended, _action_of(reply.call), reply.logged_change))
        count_and_log(ended, begun.request)


def _take_out(announced: list[BegunCall], server: str, tool: str, arguments: Arguments) -> BegunCall | None:
    for place, begun in enumerate(announced):
        call = begun.request.call
        if (call.server, call.tool, call.arguments) == (server, tool, arguments):
            return announced.pop(place)
    return None


def _action_of(call: Call) -> str | None:
    assert call.row
    return None if call.row.is_write else CHECK_ACTION
