"""Tells a person who is asked to approve a call that it will be refused, or has been sent already."""

import asyncio

from glassdesk.core.bounds import look_through
from glassdesk.core.context import REHEARSING
from glassdesk.core.i18n import _
from glassdesk.core.steps import Approval, Step
from glassdesk.core.tools import label
from glassdesk.gate.catalogue import AvailableTool, Catalogue
from glassdesk.gate.repeats import repeat_of
from glassdesk.gate.request import Call
from glassdesk.gate.stages.limits import Allowance, Excess
from glassdesk.store import decisions
from glassdesk.store.access import AccessSnapshot
from glassdesk.store.tables.runs import StepRow


def will_be_refused(cause: str) -> str:
    return _("As things stand, this will be refused even if it is approved: %(cause)s.", cause=cause)


def refusal_for(excess: Excess | None) -> str:
    return will_be_refused(excess.cause) if excess else ""


async def as_it_stands(row: StepRow, catalogue: Catalogue) -> Step:
    """Returns a waiting step with its card's warnings brought up to date. Nothing is stored or counted."""
    db, step = catalogue.db, Step.model_validate(row)
    asked = step.approval
    found = await db.run(decisions.requester_of, row.run_id)
    if found is None or asked is None or (asked.pause and asked.pause.refusal):
        return step
    user, run = found
    call = Call(row.server, row.tool, await asyncio.to_thread(db.vault.open, row.sealed_arguments), id=row.id)
    now = await catalogue.access_of(user, call.server, holds_back=run.caller != "admin")
    offer = next(iter(catalogue.offers(now, user, call.tool)), None)
    warnings = [warning for warning in asked.warnings if warning != asked.refusal]
    if offer is None or offer.is_withheld or now.leaves_out(call.server, call.tool):
        return _warned(step, asked, will_be_refused(_why_absent(call, now)), warnings)

    is_simulated = asked.simulated or run.mode in REHEARSING or now.controls.rehearsal
    repeat = await repeat_of(call, offer.tool, db, is_simulated)
    if repeat and repeat.warning not in warnings:
        warnings.append(repeat.warning)
    refusal = await _refusal_by_policy(call, offer, now, is_simulated)
    if not refusal:
        refusal = refusal_for(await Allowance(offer, now.controls).check(db, user.id, call, counts=False))
    return _warned(step, asked, refusal, warnings)


def _why_absent(call: Call, now: AccessSnapshot) -> str:
    if now.switches.get(call.server) is False:
        return _("%(server)s is switched off", server=label(call.server))
    return _("this tool is not available")


async def _refusal_by_policy(call: Call, offer: AvailableTool, now: AccessSnapshot, is_simulated: bool) -> str:
    verdict = await look_through(offer.verdict_on, call.arguments)
    if verdict.policy == "deny":
        return will_be_refused(_("an admin does not allow this call (%(rule)s)", rule=verdict.rule))
    if now.controls.frozen and offer.tool.effect == "write" and not is_simulated and verdict.policy != "mock":
        return will_be_refused(_("an admin has frozen all changes"))
    return ""


def _warned(step: Step, asked: Approval, refusal: str, warnings: list[str]) -> Step:
    if refusal:
        warnings = [refusal, *warnings]
    return step.model_copy(update={"approval": asked.model_copy(update={"refusal": refusal, "warnings": warnings})})
