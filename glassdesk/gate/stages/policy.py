"""Finds the rule that wins. A denied tool is refused even though it was never offered, and so is a frozen write."""

from dataclasses import replace

from glassdesk.core.bounds import look_through
from glassdesk.core.i18n import _
from glassdesk.core.steps import Outcome, refusal
from glassdesk.gate.request import Request


async def policy(request: Request) -> Request | Outcome:
    offer, arguments = request.available, request.arguments
    verdict = await look_through(offer.verdict_on, arguments) if offer.rules else offer.verdict_on(arguments)
    request = replace(request, verdict=verdict)
    if request.verdict.policy == "deny":
        rule = request.verdict.rule
        if offer.policy == "deny":
            return refusal(rule, _("An admin does not allow this tool, so nothing was done."))
        return refusal(rule, _("An admin does not allow this call (%(rule)s), so nothing was done.", rule=rule))
    if request.access.controls.frozen and request.is_write and not request.is_simulated:
        return refusal(_("Frozen"), _("An admin has frozen all changes, so nothing was done."))
    return request
