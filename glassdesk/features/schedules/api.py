"""Schedules, and their standing approvals."""

from fastapi import APIRouter
from pydantic import Field

from glassdesk.features.routines.launcher import Work
from glassdesk.features.schedules import queries
from glassdesk.features.schedules.dispatcher import ScheduleDispatcher
from glassdesk.features.schedules.service import Schedule, Schedules
from glassdesk.runtime.report import RunReport
from glassdesk.web.dependencies import App, Caller
from glassdesk.web.shapes import Body, Limit, Offset, ToolArguments

router = APIRouter(prefix="/api/schedules", tags=["schedules"])


class GivenWork(Work, frozen=True):
    inputs: ToolArguments = {}  # noqa: RUF012


class NewSchedule(Body):
    work: GivenWork
    cron: str = Field(max_length=200)
    timezone: str | None = None
    name: str = ""


class ScheduleChange(Body):
    paused: bool


class StandingApproval(Body):
    server: str
    tool: str
    pinned: ToolArguments
    varying: list[str] = []  # noqa: RUF012


@router.get("")
async def list_schedules(runtime: App, user: Caller, limit: Limit = 1000, offset: Offset = 0) -> list[Schedule]:
    return (await runtime.service(Schedules).all(user))[offset : offset + limit]


@router.post("")
async def create_schedule(body: NewSchedule, runtime: App, user: Caller) -> Schedule:
    return await runtime.service(Schedules).add(user, body.work, body.cron, body.timezone, body.name)


@router.patch("/{schedule_id}")
async def change_schedule(schedule_id: str, body: ScheduleChange, runtime: App, user: Caller) -> Schedule:
    return await runtime.service(Schedules).pause(user, schedule_id, body.paused)


@router.delete("/{schedule_id}", status_code=204)
async def delete_schedule(schedule_id: str, runtime: App, user: Caller) -> None:
    await runtime.db.run(queries.remove, user.id, schedule_id)


@router.post("/{schedule_id}/run")
async def run_schedule(schedule_id: str, runtime: App, user: Caller) -> RunReport:
    """Once, now, as if it were due."""
    await (run := await runtime.service(ScheduleDispatcher).run_now(user, schedule_id)).settled()
    return await runtime.sessions.report(user, run.id)


@router.put("/{schedule_id}/approval")
async def give_standing_approval(schedule_id: str, body: StandingApproval, runtime: App, user: Caller) -> Schedule:
    return await runtime.service(Schedules).allow(user, schedule_id, body.server, body.tool, body.pinned, body.varying)


@router.delete("/{schedule_id}/approval", status_code=204)
async def revoke_standing_approval(schedule_id: str, runtime: App, user: Caller) -> None:
    await runtime.service(Schedules).revoke(user, schedule_id)
