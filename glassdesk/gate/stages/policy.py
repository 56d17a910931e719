"""Finds the rule that wins, and refuses a call that it denies. It also refuses a write while changes are frozen.

A denied tool is never shown to a model, but a model can still name it.
"""

from dataclasses import replace
from functools import partial

from glassdesk.core.bounds import look_through
from glassdesk.core.i18n import _
from glassdesk.core.steps import Outcome, make_refusal
from glassdesk.gate.request import Request


async def check_policy(request: Request) -> Request | Outcome:
    available = request.available
    if available.rules:
        verdict = await look_through(partial(available.verdict_on, facts=request.facts), request.arguments)
    else:  # no rule looks at the arguments, so this is quick however large they are
        verdict = available.verdict_on(request.arguments)
    request = replace(request, verdict=verdict)
    if verdict.policy == "deny":
        rule = verdict.rule
        if available.policy == "deny":
            return make_refusal(rule, _("An admin does not allow this tool, so nothing was done."))
        return make_refusal(rule, _("An admin does not allow this call (%(rule)s), so nothing was done.", rule=rule))
    if request.access.controls.frozen and request.is_write and not request.is_simulated:
        return make_refusal(_("Frozen"), _("An admin has frozen all changes, so nothing was done."))
    return request
