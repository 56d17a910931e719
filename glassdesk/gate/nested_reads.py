"""Lets a running call read through the gate. Each such read is a call of its own, nested under the call's step."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from glassdesk.core.arguments import with_value_at
from glassdesk.core.builtin_servers import SANDBOX
from glassdesk.core.concurrency import run_uninterrupted
from glassdesk.core.context import Reading, Series
from glassdesk.core.errors import GlassdeskError, Invalid
from glassdesk.core.i18n import _
from glassdesk.core.steps import SUCCEEDED, Outcome, Step
from glassdesk.core.tools import Arguments
from glassdesk.gate.audit import record_outcome
from glassdesk.gate.code_reads import CodeReads
from glassdesk.gate.request import Call, Nesting, Request
from glassdesk.gate.stages.limits import is_rate_limited
from glassdesk.store import steps
from glassdesk.toolbox.mcp.errors import Refused
from glassdesk.toolbox.results import whole_text_of

# Once so many of a code's reads have waited for a person, it cannot call those tools again.
MAX_ASKED = 20


class NestedReads:
    """These are the reads of one running call."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._last_sent: tuple[str, str, Arguments] | None = None
        self._asked: Counter[tuple[str, str]] = Counter()
        self._of_code: CodeReads | None = None
        if request.call.server == SANDBOX:
            self._of_code = CodeReads(request.arguments["code"], bool(request.arguments.get("inputs")))
        self.is_untrusted = False

    async def read(
        self, server: str, tool: str, arguments: Arguments, supplied: Sequence[Sequence[str]], series: Series
    ) -> Reading:
        outer = self._request.call
        if outer.nesting:
            raise Invalid(_("This tool cannot be used from inside another call: call it by itself."))
        authored = arguments
        for path in supplied:
            authored = with_value_at(authored, path, None)
        # Words that the tool has just been sent give nothing away when they are sent again.
        is_sent_already = self._last_sent == (server, tool, authored)
        nesting = Nesting(outer, new_words={} if is_sent_already else authored, supplied=supplied, offer=series.offer)
        if self._of_code:
            self._check_call_by_code(server, tool)
            if self._of_code.add(server, tool, arguments):
                # Whatever its words, it may tell something new. An id stands for that, as nobody has typed one.
                nesting.new_words = {"computed": outer.id}
        if series.is_approved:
            nesting.new_words = {}
        call = Call(server, tool, arguments, parent_id=outer.id, nesting=nesting)

        outcome, step = await self._call(call)
        if nesting.is_shown:
            self._asked[server, tool] += 1
        self.is_untrusted |= outcome.untrusted
        was_edited = bool(step.editors)
        if outcome.status in SUCCEEDED and not was_edited:
            self._last_sent = (server, tool, authored)
        retry_after = outcome.failure.retry_after if isinstance(outcome.failure, Refused) else 0
        is_limited = is_rate_limited(outcome)
        is_series_approved = None
        if nesting.is_offered and nesting.is_shown and not was_edited:
            is_series_approved = bool(step.approved_by) and (outcome.status != "denied" or is_limited)
        return Reading(outcome.status, whole_text_of(outcome), is_limited, was_edited, retry_after, is_series_approved)

    def _check_call_by_code(self, server: str, tool: str) -> None:
        # An assistant's list does not bind a workflow, but the code that a workflow runs may be a model's.
        if self._request.call.parent_id and not self._request.ctx.may_call(server, tool):
            raise Invalid(_("This assistant does not have that tool, so nothing was done."))
        if (server, tool) in self._asked and self._asked.total() >= MAX_ASKED:
            raise Invalid(_("The code has asked for approval %(n)d times, so it may not ask again.", n=MAX_ASKED))

    async def _call(self, call: Call) -> tuple[Outcome, Step]:
        try:
            return await self._request.call_nested(call, self._request.ctx)
        except asyncio.CancelledError:  # The run may go on, and would then leave the read open.
            with suppress(GlassdeskError):
                await run_uninterrupted(self._end_if_open(call))
            raise

    async def _end_if_open(self, call: Call) -> None:
        unfinished = await self._request.db.run(steps.list_unfinished, self._request.ctx.run_id)
        if any(step.id == call.id for step in unfinished):
            stopped = Outcome("cancelled", _("This was stopped, and nothing was changed."))
            await record_outcome(replace(self._request, call=call), stopped)
