"""The approval card, the same in the chat and on our pages: what it shows, and reading what a person did on it."""

import re
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from glassdesk.core.i18n import _
from glassdesk.core.steps import Approval, Pause, Step
from glassdesk.core.tools import title
from glassdesk.core.users import User
from glassdesk.gate.gate import Gate
from glassdesk.store import approvals
from glassdesk.store.tables.runs import StepRow
from glassdesk.web.forms import values_from
from glassdesk.web.views.card_values import lines_of, names_of, visible
from glassdesk.web.views.wording import moment, origin_words

Choice = Literal["approve", "edit", "reject", "run_to_end"]

_TYPES = {str: "string", bool: "boolean", int: "number", float: "number"}


class CardField(NamedTuple):
    name: str
    value: str
    origin: str
    tone: str
    rows: list[str]  # the value in pieces, if it is a table
    warning: str  # what is amiss with its records, for the top of the card


def card_for(step: Step, requester: str = "") -> dict[str, Any]:
    """The values of approval.html. `requester` is given when the card is for someone else to decide."""
    assert step.approval
    return {
        "asked": step.approval,
        "title": visible(title(step.server, step.tool)),
        "requester": requester,
        "can_decide": bool(requester) or not step.approval.approvers,
        "fields": _fields_of(step, requester),
        "schema": _form_of(step.arguments),
        "forecast": step.approval.pause and _forecast(step.approval, step.approval.pause),
        "call": (step.server, step.tool),
        "expires": moment(step.approval.expires_at),
    }


async def decide_on(
    gate: Gate, user: User, approval_id: str, choice: Choice, entries: Iterable[tuple[str, object]]
) -> StepRow:
    given, arguments = dict(entries), None
    if choice == "edit":
        shown = (await gate.catalogue.db.run(approvals.open_step, user, approval_id)).arguments
        arguments = {name: value for name, value in shown.items() if value in ("", None)}
        arguments |= values_from(_form_of(shown), given.items())
        # A form does not keep the kind of a line break, or a NUL, so text that differs only in that was left alone.
        arguments |= {name: value for name, value in shown.items() if _same_text(value, arguments.get(name))}
    reason = str(given.get("reason", "")).strip()[: approvals.REASON_LENGTH] or None
    return await gate.decide(user, approval_id, "approve" if choice == "edit" else choice, arguments, reason)


def _fields_of(step: Step, requester: str) -> list[CardField]:
    fields = []
    origins = origin_words(step, requester)
    noted = {name for name, origin in step.approval.origins.items() if origin.note} if step.approval else set()
    names = names_of(step.arguments)
    for name, (argument, value), (origin, tone) in zip(names, step.arguments.items(), origins, strict=True):
        lines, warning = lines_of(value), ""
        if argument in noted and isinstance(value, list | dict):  # beside a long value, the note would be missed
            warning, origin = visible(origin), _("see the note above")
        fields.append(CardField(name, "".join(lines), visible(origin), tone, lines if len(lines) > 1 else [], warning))
    return fields


def _forecast(asked: Approval, pause: Pause) -> str:
    if pause.policy == "deny" or asked.refusal:
        return _("It will refuse the call.")
    if pause.approvers:
        return _("It will wait for someone from %(group)s to approve.", group=pause.approvers)
    if pause.is_approval:
        return _("It needs your approval.")
    return _("It will only simulate the call.") if asked.simulated else _("It will allow the call.")


def _same_text(shown: object, typed: object) -> bool:
    return isinstance(shown, str) and re.sub(r"\r\n?", "\n", shown).replace("\0", "\ufffd") == typed


def _form_of(arguments: dict[str, Any]) -> dict[str, Any]:
    """From the values and not the tool's schema, so that it also works while the server is down."""
    properties = {
        name: {"title": shown, "type": _TYPES.get(type(value)), "default": value}
        for shown, (name, value) in zip(names_of(arguments), arguments.items(), strict=True)
    }
    return {
        "properties": properties,
        "required": [name for name, value in arguments.items() if value not in ("", None)],
    }
