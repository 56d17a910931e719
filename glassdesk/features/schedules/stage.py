"""Lets one call of a scheduled run pass as its owner has allowed. It never stands in for a second approver."""

from dataclasses import replace

from glassdesk.core.context import SCHEDULE
from glassdesk.core.i18n import _
from glassdesk.core.steps import Verdict
from glassdesk.features.schedules import queries
from glassdesk.features.schedules.standing_approval import StandingGrant
from glassdesk.gate.repeats import repeat_of
from glassdesk.gate.request import Request
from glassdesk.gate.stages.escalation import untrusted_reads
from glassdesk.store import pins, sources
from glassdesk.store.tables.automations import ScheduleRow


async def standing_approval(request: Request) -> Request:
    ctx, tool, db = request.ctx, request.tool, request.db
    if ctx.caller != SCHEDULE or request.verdict.policy != "ask" or request.verdict.approvers or request.approval:
        return request
    found = await db.run(queries.of_firing, ctx.run_id)
    if found is None or not found[0].sealed_leave:
        return request
    schedule, firing = found
    leave = StandingGrant(**db.vault.open(found[0].sealed_leave))
    holds = (leave.work_digest, leave.tool_version) == (firing.digest, pins.version_of(tool))
    if not (holds and leave.covers(tool.server, tool.name, request.arguments)):
        return request
    repeat = await repeat_of(request.call, tool, db, request.is_simulated)
    if repeat or await _has_read_something_new(request, schedule, leave):
        return request
    if await db.run(queries.use_leave, ctx.run_id, request.call.id):
        rule = _("The standing approval that %(name)s gave this schedule", name=ctx.user.name)
        request = replace(request, verdict=Verdict("allow", rule))
    return request


async def _has_read_something_new(request: Request, schedule: ScheduleRow, leave: StandingGrant) -> bool:
    """Tells whether an untrusted source that the owner has never seen in this schedule may have shaped an argument."""
    can_be_shaped = any(name in request.arguments for name in leave.varying)
    is_routine = request.db.vault.open(schedule.sealed_work)["kind"] == "routine"  # its reads are fixed
    if is_routine or not can_be_shaped:
        return False
    untrusted = {(read.server, read.tool) for read in await untrusted_reads(request)}
    if not untrusted:
        return False
    return not untrusted <= await request.db.run(sources.reads_approved, schedule.id, leave.server, leave.tool)
