"""Lets a running call read through the gate. Each such read is a call of its own, nested under the call's step."""

from collections.abc import Sequence

from glassdesk.core.arguments import with_value_at
from glassdesk.core.context import Reading
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.steps import SUCCEEDED, Outcome
from glassdesk.core.tools import Arguments
from glassdesk.gate.request import Call, Nesting, Request
from glassdesk.gate.stages.limits import is_over_calls_a_minute
from glassdesk.toolbox.mcp.errors import Refused
from glassdesk.toolbox.results import MAX_TEXT_LENGTH, WHOLE_TEXT_FILE


class NestedReads:
    """These are the reads of one running call."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._last_sent: tuple[str, str, Arguments] | None = None
        self.is_untrusted = False

    async def read(self, server: str, tool: str, arguments: Arguments, supplied: Sequence[Sequence[str]]) -> Reading:
        outer = self._request.call
        if outer.nesting:
            raise Invalid(_("This tool cannot be used from inside another call: call it by itself."))
        authored = arguments
        for path in supplied:
            authored = with_value_at(authored, path, None)
        # Words that the tool has just been sent give nothing away when they are sent again.
        is_sent_already = self._last_sent == (server, tool, authored)
        nesting = Nesting(outer, new_words={} if is_sent_already else authored)
        call = Call(server, tool, arguments, parent_id=outer.id, nesting=nesting)

        outcome, step = await self._request.call_nested(call, self._request.ctx)
        self.is_untrusted |= outcome.untrusted
        was_edited = bool(step.editors)
        if outcome.status in SUCCEEDED and not was_edited:
            self._last_sent = (server, tool, authored)
        return Reading(outcome.status, _whole_text_of(outcome), _is_rate_limited(outcome), was_edited)


def _whole_text_of(outcome: Outcome) -> str:
    ends_with_whole_text = bool(outcome.files) and outcome.files[-1].name == WHOLE_TEXT_FILE
    if ends_with_whole_text and len(outcome.result) > MAX_TEXT_LENGTH:
        return outcome.files[-1].content.decode(errors="replace")
    return outcome.result


def _is_rate_limited(outcome: Outcome) -> bool:
    if isinstance(outcome.failure, Refused):
        return outcome.failure.status == 429
    return is_over_calls_a_minute(outcome)
