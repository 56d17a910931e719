"""Lets one call of a scheduled run pass as its owner has allowed. It never stands in for a second approver."""

from dataclasses import replace

from glassdesk.core.context import SCHEDULE
from glassdesk.core.i18n import _
from glassdesk.core.standing_leave import StandingLeave
from glassdesk.core.steps import Outcome, Verdict
from glassdesk.gate.request import Next, Request
from glassdesk.store import pins, schedules


async def standing_approval(request: Request, proceed: Next) -> Outcome:
    ctx, tool, db = request.ctx, request.offer.tool, request.db
    if ctx.caller != SCHEDULE or request.verdict.policy != "ask" or request.verdict.approvers or request.leave:
        return await proceed(request)
    if (found := await db.run(schedules.of_firing, ctx.run_id)) and (sealed := found[0].sealed_leave):
        leave = StandingLeave(**db.vault.open(sealed))
        holds = (leave.work_digest, leave.tool_version) == (found[1].digest, pins.version_of(tool))
        fits = holds and leave.covers(tool.server, tool.name, request.arguments)
        if fits and await db.run(schedules.use_leave, ctx.run_id, request.call.id):
            rule = _("The standing approval that %(name)s gave this schedule", name=ctx.user.name)
            request = replace(request, verdict=Verdict("allow", rule))
    return await proceed(request)
