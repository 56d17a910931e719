"""Holds each call of a change set to the approval that the set has. Nobody is asked about such a call by itself."""

from dataclasses import replace

from glassdesk.core.i18n import _
from glassdesk.core.steps import Outcome, Verdict, make_refusal
from glassdesk.gate.request import Check, Request


async def look_up_once(look_up: Check, request: Request) -> Request | Outcome:
    """Looks the tool up, unless another call of the set has just done so."""
    row = request.call.row
    assert row
    found = row.set_up.tools.get(request.call.tool)
    if found:
        return replace(request, found=found)
    checked = await look_up(request)
    if isinstance(checked, Request) and checked.found:
        row.set_up.tools[request.call.tool] = checked.found
    return checked


async def apply_standing_rule(request: Request) -> Request:
    """Lets a standing approval that covers the whole set stand in for its owner, and for nobody else."""
    row = request.call.row
    would_ask_owner = request.verdict.policy == "ask" and not request.verdict.approvers
    if row and row.standing_rule and would_ask_owner:
        return replace(request, verdict=Verdict("allow", row.standing_rule))
    return request


def refuse_unapproved(request: Request) -> Outcome:
    rule = request.verdict.rule
    return make_refusal(
        rule, _("This needs an approval that it does not have (%(rule)s), so nothing was done.", rule=rule)
    )
