"""Tells the person who approved a call what became of it."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from glassdesk.core.builtin_servers import has_inner_steps
from glassdesk.core.changes import is_proposal
from glassdesk.core.i18n import _
from glassdesk.core.steps import OPEN, SUCCEEDED, Step
from glassdesk.store.approvals import Pending
from glassdesk.store.tables.base import now
from glassdesk.store.tables.runs import StepRow
from glassdesk.web.views.card_values import line_of, make_visible, shorten
from glassdesk.web.views.changes import report_of, title_of
from glassdesk.web.views.wording import word_reply

REPLY_LENGTH = 500
# A call that has failed within this time stands above the cards, as does one that is still running.
NEWS_WITHIN = timedelta(minutes=5)


@dataclass(frozen=True)
class Ending:
    headline: str
    reply: str  # the words of the tool, or of the gate
    has_failed: bool


@dataclass(frozen=True)
class ApprovedLine:
    """A line of the inbox describes one call that the user has approved."""

    ending: Ending
    call: str
    requester: str  # empty for the user's own call
    at: datetime | None
    is_news: bool
    change_id: str | None


def describe_approved(approved: Pending, user_name: str) -> ApprovedLine:
    step = approved.step
    is_own = approved.requester == user_name
    ending = ending_of(step, is_own)
    is_recent = step.ended_at is not None and step.ended_at > now() - NEWS_WITHIN
    return ApprovedLine(
        ending=ending,
        call=describe_values(step),
        requester="" if is_own else approved.requester,
        at=step.ended_at,
        is_news=step.status == "running" or (ending.has_failed and is_recent),
        change_id=(step.approval or {}).get("change_id"),
    )


def title_of_row(step: StepRow) -> str:
    return make_visible(title_of(Step.model_validate(step)))


def describe_values(step: StepRow) -> str:
    """Tells a call from others of its tool: by its values, or for a change set by its reason."""
    if is_proposal(step.server):
        return make_visible((step.approval or {}).get("reason", ""))
    return line_of(step.arguments)


def ending_of(step: StepRow, is_own: bool) -> Ending:
    """Describes how a step ended.

    A second approver gets the reply to a write or a refusal, and never what a read or a workflow has found.
    """
    was_not_run = step.status not in SUCCEEDED and step.duration_ms is None
    has_tool_failed = step.status == "error" and not has_inner_steps(step.server)
    reply = ""
    if is_own or was_not_run or has_tool_failed or step.may_have_written:
        reply = word_reply(step.result or "")
    # A change set shows its own counts. Its step also tells of rows that were not a second approver's to decide.
    if is_proposal(step.server) and (not is_own or report_of(Step.model_validate(step))):
        reply = ""
    reply = shorten(reply, REPLY_LENGTH)
    return Ending(_headline_of(step), make_visible(reply), has_failed=step.status not in (*OPEN, *SUCCEEDED))


def _headline_of(step: StepRow) -> str:
    call = title_of_row(step)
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
