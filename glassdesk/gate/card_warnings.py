"""Tells a person who is asked to approve a call that it will be refused, or has been sent already."""

import asyncio

from glassdesk.core.bounds import look_through
from glassdesk.core.context import REHEARSING
from glassdesk.core.i18n import _
from glassdesk.core.steps import Approval, Step
from glassdesk.core.tools import proper_name
from glassdesk.gate.catalogue import AvailableTool, Catalogue
from glassdesk.gate.repeats import find_repeat
from glassdesk.gate.request import Call
from glassdesk.gate.stages.limits import Allowance, Excess
from glassdesk.store import decisions
from glassdesk.store.access import AccessSnapshot
from glassdesk.store.tables.runs import StepRow


def warning_of_excess(excess: Excess | None) -> str:
    """Returns the warning for a call that is over a limit, or an empty text for one that is not."""
    if excess is None:
        return ""
    return _warning_of_refusal(excess.cause)


async def refresh_card_warnings(row: StepRow, catalogue: Catalogue) -> Step:
    """Returns a waiting step with its card's warnings brought up to date. Nothing is stored or counted."""
    db = catalogue.db
    step = Step.model_validate(row)
    card = step.approval
    user_and_run = await db.run(decisions.find_run_with_user, row.run_id)
    if user_and_run is None or card is None:
        return step
    if card.pause and card.pause.refusal:  # step mode shows the refusal already
        return step

    user, run = user_and_run
    arguments = await asyncio.to_thread(db.vault.open, row.sealed_arguments)
    call = Call(row.server, row.tool, arguments, id=row.id)
    access = await catalogue.access_of(user, call.server, holds_back=run.caller != "admin")
    available = catalogue.find(access, user, call.tool)
    warnings = [warning for warning in card.warnings if warning != card.refusal]
    if available is None or available.is_withheld or access.leaves_out(call.server, call.tool):
        return _with_warnings(step, card, _warning_of_absence(call, access), warnings)

    is_simulated = card.simulated or run.mode in REHEARSING or access.controls.rehearsal
    repeat = await find_repeat(call, available.tool, db, is_simulated)
    if repeat and repeat.warning not in warnings:
        warnings.append(repeat.warning)
    refusal = await _warning_of_policy(call, available, access, is_simulated)
    if not refusal:
        excess = await Allowance(available, access.controls).preview(db, user.id, call)
        refusal = warning_of_excess(excess)
    return _with_warnings(step, card, refusal, warnings)


def _warning_of_refusal(cause: str) -> str:
    return _("As things stand, this will be refused even if it is approved: %(cause)s.", cause=cause)


def _warning_of_absence(call: Call, access: AccessSnapshot) -> str:
    if access.switches.get(call.server) is False:
        return _warning_of_refusal(_("%(server)s is switched off", server=proper_name(call.server)))
    return _warning_of_refusal(_("this tool is not available"))


async def _warning_of_policy(call: Call, available: AvailableTool, access: AccessSnapshot, is_simulated: bool) -> str:
    verdict = await look_through(available.verdict_on, call.arguments)
    if verdict.policy == "deny":
        return _warning_of_refusal(_("an admin does not allow this call (%(rule)s)", rule=verdict.rule))
    is_real_write = available.tool.effect == "write" and not is_simulated and verdict.policy != "mock"
    if access.controls.frozen and is_real_write:
        return _warning_of_refusal(_("an admin has frozen all changes"))
    return ""


def _with_warnings(step: Step, card: Approval, refusal: str, warnings: list[str]) -> Step:
    if refusal:
        warnings = [refusal, *warnings]
    card = card.model_copy(update={"refusal": refusal, "warnings": warnings})
    return step.model_copy(update={"approval": card})
