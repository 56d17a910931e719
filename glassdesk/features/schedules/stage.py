"""Lets one call or change set of a scheduled run pass as its owner has allowed, but never for a second approver."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from glassdesk.core.call_facts import CallFacts
from glassdesk.core.context import SCHEDULE, RunContext
from glassdesk.core.i18n import _
from glassdesk.core.steps import Verdict
from glassdesk.core.tools import Arguments, Tool
from glassdesk.features.schedules import queries
from glassdesk.features.schedules.standing_approval import StandingGrant
from glassdesk.gate.repeats import find_repeat
from glassdesk.gate.request import Request
from glassdesk.gate.stages.escalation import list_untrusted_reads
from glassdesk.store import pins
from glassdesk.store.db.database import Database
from glassdesk.store.tables.automations import ScheduleRow


async def standing_approval(request: Request) -> Request:
    ctx = request.ctx
    if ctx.caller != SCHEDULE or not _would_ask_owner(request):
        return request
    if not await _is_covered(request):
        return request
    if not await request.db.run(queries.use_standing_approval, ctx.run_id, request.call.id):
        return request
    return replace(request, verdict=Verdict("allow", _name_rule(ctx)))


async def covers_change_set(
    db: Database, ctx: RunContext, step_id: str, tool: Tool, rows: Sequence[tuple[Arguments, CallFacts]]
) -> str | None:
    """Uses the run's standing approval for these rows if all are within its bounds, and then returns its rule."""
    if ctx.caller != SCHEDULE:
        return None
    found = await _find_grant(db, ctx, tool)
    if found is None:
        return None
    _schedule, grant = found
    if not await asyncio.to_thread(grant.covers_change_set, tool.server, tool.name, rows):
        return None
    if not await db.run(queries.use_standing_approval, ctx.run_id, step_id):
        return None
    return _name_rule(ctx)


def _name_rule(ctx: RunContext) -> str:
    return _("The standing approval that %(name)s gave this schedule", name=ctx.user.name)


async def _find_grant(db: Database, ctx: RunContext, tool: Tool) -> tuple[ScheduleRow, StandingGrant] | None:
    """Returns the run's schedule with its standing approval, if it has one that has not lapsed."""
    found = await db.run(queries.find_with_firing, ctx.run_id)
    if found is None:
        return None
    schedule, firing = found
    if not schedule.sealed_leave:
        return None
    grant = StandingGrant(**db.vault.open(schedule.sealed_leave))
    if not grant.was_given_for(pins.version_of(tool), firing.digest):
        return None
    return schedule, grant


def _would_ask_owner(request: Request) -> bool:
    return request.verdict.policy == "ask" and not request.verdict.approvers and not request.approval


async def _is_covered(request: Request) -> bool:
    """Tells whether the run's schedule has a standing approval that still holds, and that covers this call."""
    db = request.db
    tool = request.tool
    found = await _find_grant(db, request.ctx, tool)
    if found is None:
        return False
    schedule, grant = found
    if not grant.covers(tool.server, tool.name, request.arguments, request.facts):
        return False
    if any(rule.is_escaped_by_a_guess(tool, request.arguments, request.facts) for rule in request.available.rules):
        return False
    if await find_repeat(request.call, tool, db, request.is_simulated):
        return False
    return not await _has_read_something_new(request, schedule, grant)


async def _has_read_something_new(request: Request, schedule: ScheduleRow, grant: StandingGrant) -> bool:
    """Tells whether an untrusted source that the owner has never seen in this schedule may have shaped an argument."""
    can_be_shaped = any(name in request.arguments for name in grant.varying)
    has_fixed_reads = request.db.vault.open(schedule.sealed_work)["kind"] == "routine"
    if has_fixed_reads or not can_be_shaped:
        return False
    untrusted = {(read.server, read.tool) for read in await list_untrusted_reads(request)}
    if not untrusted:
        return False
    seen_by_owner = await request.db.run(queries.list_approved_reads, schedule.id, grant.server, grant.tool)
    return not untrusted.issubset(seen_by_owner)
