"""Words a notice for its reader.

Those who may decide are told the tool, and its values only in a channel for which an admin has chosen that. The
requester's own groups are told no more than that there is something for the requester to look at.
"""

from collections.abc import Sequence

from glassdesk.core.changes import is_proposal
from glassdesk.core.context import SCHEDULE, UNATTENDED
from glassdesk.core.i18n import _
from glassdesk.core.steps import Step
from glassdesk.core.time_zones import choose_zone, using_zone
from glassdesk.core.users import User
from glassdesk.features.inbox.outcomes import describe_values, ending_of, title_of_row
from glassdesk.features.notices.messages import Message
from glassdesk.features.notices.queries.subjects import Subject
from glassdesk.store.tables.notices import ChannelRow, NoticeKind
from glassdesk.web.views.card_values import line_of
from glassdesk.web.views.changes import describe_outcome
from glassdesk.web.views.wording import format_time, join_parts

MAX_CALLS_LISTED = 5


def compose(kind: NoticeKind, subjects: Sequence[Subject], reader: User | ChannelRow, address: str) -> Message:
    first = subjects[0]
    link = f"{address}/requests/{first.approval.id}"
    is_channel = isinstance(reader, ChannelRow)
    name = first.requester.name
    if kind == "outcome":
        if is_channel:
            subject = _("A request of %(name)s is closed", name=name)
            return Message(subject, _list_decisions(subjects), link)
        endings = list({each.step.id: _describe_ending(each) for each in subjects}.values())
        subject = endings[0] if len(endings) == 1 else _("Your requests are closed")
        return Message(subject, [*_cut_short(endings), *_list_decisions(subjects)], link)

    if is_channel and not first.approval.approvers:
        subject = _("A schedule waits for %(name)s", name=name)
        lines = []
    else:
        subject = _("Waiting for you: %(call)s", call=title_of_row(first.step))
        shows_values = isinstance(reader, ChannelRow) and reader.shows_values
        calls = [_describe_call(each, shows_values) for each in subjects]
        lines = [_describe_asker(first), *_cut_short(calls)]
    if kind == "reminder":
        subject = _("Reminder · %(subject)s", subject=subject)
    # A channel has many readers, so it gets the zone of whoever asked.
    person = reader if isinstance(reader, User) else first.requester
    with using_zone(choose_zone(person.timezone)):
        lines.append(_("Open until %(time)s.", time=format_time(first.approval.expires_at)))
    return Message(subject, lines, link)


def describe_decision(subject: Subject) -> str:
    """Says how an approval that is no longer open was closed."""
    name = subject.approval.decided_by
    match subject.approval.decision:
        case "approve":
            return _("%(name)s approved the request.", name=name)
        case "reject":
            return _("%(name)s rejected the request.", name=name)
        case "withdraw":
            return _("%(name)s withdrew the request.", name=name)
        case "lapse":
            return _("This was stopped.")
    return _("Nobody decided on the request in time.")


def _describe_asker(subject: Subject) -> str:
    name = subject.requester.name
    if subject.run.caller == SCHEDULE:
        return _("A schedule of %(name)s asks for approval.", name=name)
    if subject.approval.approvers:
        return _("%(name)s asks for approval.", name=name)
    if subject.run.caller in UNATTENDED:
        return _("An agent that works for you asks for approval.")
    return _("Others have decided on your request, and the rest of it now waits for you.")


def _describe_call(subject: Subject, shows_values: bool) -> str:
    step = subject.step
    parts = [title_of_row(step)]
    if is_proposal(step.server):
        parts.append(_("%(n)s to change", n=f"{subject.planned_rows:,}"))
        if shows_values:
            parts.append(describe_values(step))
    elif shows_values:
        parts.append(line_of(step.logged_arguments or step.arguments))
    return join_parts(*parts)


def _describe_ending(subject: Subject) -> str:
    """Says what became of a call, without the tool's reply or the approver's reason, which may hold its values."""
    step = subject.step
    call = title_of_row(step)
    if is_proposal(step.server):  # Some of its rows may have gone, whatever this approver has decided.
        return join_parts(call, describe_outcome(Step.model_validate(step)))
    if subject.approval.decision == "reject":
        return _("Rejected: %(call)s", call=call)
    if subject.approval.decision == "expire":
        return _("Expired: %(call)s", call=call)
    return ending_of(step, is_own=False).headline


def _list_decisions(subjects: Sequence[Subject]) -> list[str]:
    return list(dict.fromkeys(map(describe_decision, subjects)))


def _cut_short(lines: list[str]) -> list[str]:
    if len(lines) <= MAX_CALLS_LISTED:
        return lines
    return [*lines[:MAX_CALLS_LISTED], _("Further calls: %(n)d", n=len(lines) - MAX_CALLS_LISTED)]
