"""What became of an approved call, in words for the person who approved it."""

from dataclasses import dataclass

from glassdesk.core.i18n import _
from glassdesk.core.steps import OPEN, SUCCEEDED
from glassdesk.core.tools import WORKFLOWS, title
from glassdesk.store.tables.runs import StepRow
from glassdesk.web.views.card_values import visible

REPLY_LENGTH = 500


@dataclass(frozen=True)
class Ending:
    headline: str
    reply: str  # the words of the tool, or of the gate
    has_failed: bool


def ending_of(step: StepRow, is_own: bool) -> Ending:
    """A second approver gets the reply to a write or a refusal, and never what a read or a workflow has found."""
    was_not_run = step.status not in SUCCEEDED and step.duration_ms is None
    has_tool_failed = step.status == "error" and step.server != WORKFLOWS
    reply = (step.result or "") if is_own or was_not_run or has_tool_failed or step.may_have_written else ""
    if len(reply) > REPLY_LENGTH:
        reply = reply[:REPLY_LENGTH] + "…"
    return Ending(_headline(step), visible(reply), has_failed=step.status not in (*OPEN, *SUCCEEDED))


def _headline(step: StepRow) -> str:
    call = visible(title(step.server, step.tool))
    match step.status:
        case "ok" if step.may_have_written:
            return _("Approved and sent: %(call)s", call=call)
        case "ok" | "cached":
            return _("Approved and run: %(call)s", call=call)
        case "mocked":
            return _("Only simulated: %(call)s", call=call)
        case "running":
            return _("Approved, and still running: %(call)s", call=call)
        case "waiting":
            return _("Not finished, as it waits for another decision or answer: %(call)s", call=call)
        case "denied":
            return _("Refused, and not sent: %(call)s", call=call)
        case "cancelled":
            return _("Stopped: %(call)s", call=call)
        case "error" if not step.may_have_written:
            return _("Failed: %(call)s", call=call)
    return _("Sent, and the outcome is unknown: %(call)s", call=call)
