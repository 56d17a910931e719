"""Fills in the approval card, and reads what a person did on it. The chat and our pages show the same card."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

from glassdesk.core.changes import is_proposal
from glassdesk.core.errors import Conflict, Invalid
from glassdesk.core.i18n import _
from glassdesk.core.steps import Approval, Pause, Step
from glassdesk.core.users import User
from glassdesk.gate.gate import Gate
from glassdesk.store import approvals
from glassdesk.store.tables.runs import StepRow
from glassdesk.web.forms import values_from
from glassdesk.web.views.card_values import make_visible, names_of
from glassdesk.web.views.changes import read_row_numbers, title_of
from glassdesk.web.views.origins import describe_origins
from glassdesk.web.views.wording import format_time

Choice = Literal["approve", "edit", "reject", "run_to_end", "withdraw"]

# One card holds at most this many writes.
MAX_SHARING = 50

_TYPES = {str: "string", bool: "boolean", int: "number", float: "number"}


class CardField(NamedTuple):
    name: str
    value: Any
    origin: str
    tone: str
    warning: str  # what is amiss with its records, for the top of the card


def card_for(step: Step, requester: str = "") -> dict[str, Any]:
    """Returns the values for approval.html. `requester` is given when the card is for someone else to decide."""
    approval = step.approval
    assert approval
    has_rows = is_proposal(step.server) and approval.change_id is not None
    return {
        "asked": approval,
        "title": make_visible(title_of(step)),
        "has_rows": has_rows,
        "requester": requester,
        "can_decide": bool(requester) or not approval.approvers,
        "fields": [] if has_rows else _fields_of(step, requester),
        "schema": _form_of(step.arguments),
        "forecast": _forecast_for(approval, approval.pause) if approval.pause else None,
        "call": (step.server, step.tool),
        "expires": format_time(approval.expires_at),
    }


def can_share_card(step: Step) -> bool:
    """Tells whether the step is a single write that waits for approval, outside step mode."""
    if step.status != "waiting" or step.question or step.approval is None:
        return False
    return step.approval.change_id is not None and not step.approval.pause and not is_proposal(step.server)


async def decide_on(
    gate: Gate, user: User, approval_id: str, choice: Choice, entries: Iterable[tuple[str, object]]
) -> StepRow:
    """Stores the decision that a person has made on a card. `entries` are the fields of the card's form."""
    fields = dict(entries)
    reason = str(fields.get("reason", "")).strip()[: approvals.REASON_LENGTH] or None
    if choice != "edit":
        skip = read_row_numbers(str(fields.get("skip", "")))
        return await gate.decide(user, approval_id, choice, None, reason, skip)
    step = await gate.waiting_step(user, approval_id)
    return await gate.decide(user, approval_id, "approve", _read_edit(step.arguments, fields), reason)


async def decide_together(
    gate: Gate, user: User, choice: Choice, entries: Sequence[tuple[str, object]]
) -> list[StepRow]:
    """Decides each write that a shared card has shown. One that was unticked is rejected.

    If one has been decided meanwhile, or has expired, the others are still decided before that is raised.
    """
    shown = dict.fromkeys(str(value) for name, value in entries if name == "shown")
    ticked = {str(value) for name, value in entries if name == "ticked"}
    if choice not in ("approve", "reject") or not 0 < len(shown) <= MAX_SHARING:
        raise Invalid(_("The choice of rows could not be read: reload the page, and try again."))
    reasons = [(name, value) for name, value in entries if name == "reason"]
    decided = []
    too_late = None
    for approval_id in shown:
        own_choice = choice if approval_id in ticked else "reject"
        try:
            decided.append(await decide_on(gate, user, approval_id, own_choice, reasons))
        except Conflict as error:
            too_late = error
    if too_late:
        raise too_late
    return decided


def _read_edit(shown: dict[str, Any], fields: dict[str, object]) -> dict[str, Any]:
    """Returns the arguments as they were edited. One that was empty stays so, unless something was entered."""
    arguments = {name: value for name, value in shown.items() if value in ("", None)}
    arguments |= values_from(_form_of(shown), fields.items())
    # A form does not keep the kind of a line break, or a NUL, so text that differs only in that was left alone.
    arguments |= {name: value for name, value in shown.items() if _is_same_text(value, arguments.get(name))}
    return arguments


def _fields_of(step: Step, requester: str) -> list[CardField]:
    assert step.approval
    noted = {name for name, origin in step.approval.origins.items() if origin.note}
    names = names_of(step.arguments)
    origins = describe_origins(step, requester)
    fields = []
    for name, (argument, value), (origin, tone) in zip(names, step.arguments.items(), origins, strict=True):
        warning = ""
        if argument in noted and isinstance(value, list | dict):  # beside a long value, the note would be missed
            warning = make_visible(origin)
            origin = _("see the note above")
        fields.append(CardField(name, value, make_visible(origin), tone, warning))
    return fields


def _forecast_for(approval: Approval, pause: Pause) -> str:
    """Says what the gate will do with a call that step mode has paused."""
    if pause.policy == "deny" or approval.refusal:
        return _("It will refuse the call.")
    if pause.approvers:
        return _("It will wait for someone from %(group)s to approve.", group=pause.approvers)
    if pause.is_approval:
        return _("It needs your approval.")
    if approval.simulated:
        return _("It will only simulate the call.")
    return _("It will allow the call.")


def _is_same_text(shown: object, typed: object) -> bool:
    return isinstance(shown, str) and re.sub(r"\r\n?", "\n", shown).replace("\0", "\ufffd") == typed


def _form_of(arguments: dict[str, Any]) -> dict[str, Any]:
    """Returns the schema of the form on which the arguments are edited.

    It is made from the values and not from the tool's schema, so that it also works while the server is down.
    """
    properties = {
        name: {"title": shown, "type": _TYPES.get(type(value)), "default": value}
        for shown, (name, value) in zip(names_of(arguments), arguments.items(), strict=True)
    }
    return {
        "properties": properties,
        "required": [name for name, value in arguments.items() if value not in ("", None)],
    }
