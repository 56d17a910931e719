"""These routes list, make, change and run schedules, and give and withdraw their standing approvals."""

from fastapi import APIRouter
from pydantic import Field

from glassdesk.features.routines.launcher import Work
from glassdesk.features.schedules.dispatcher import ScheduleDispatcher
from glassdesk.features.schedules.service import Schedule, Schedules
from glassdesk.runtime.report import RunReport
from glassdesk.runtime.sessions import Sessions
from glassdesk.web.dependencies import Caller, Service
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
async def list_schedules(
    schedules: Service[Schedules], user: Caller, limit: Limit = 1000, offset: Offset = 0
) -> list[Schedule]:
    owned = await schedules.list_owned(user)
    return owned[offset : offset + limit]


@router.post("")
async def create_schedule(body: NewSchedule, schedules: Service[Schedules], user: Caller) -> Schedule:
    return await schedules.add(user, body.work, body.cron, body.timezone, body.name)


@router.patch("/{schedule_id}")
async def change_schedule(
    schedule_id: str, body: ScheduleChange, schedules: Service[Schedules], user: Caller
) -> Schedule:
    return await schedules.set_paused(user, schedule_id, body.paused)


@router.delete("/{schedule_id}", status_code=204)
async def delete_schedule(schedule_id: str, schedules: Service[Schedules], user: Caller) -> None:
    await schedules.remove(user, schedule_id)


@router.post("/{schedule_id}/run")
async def run_schedule(
    schedule_id: str, dispatcher: Service[ScheduleDispatcher], sessions: Service[Sessions], user: Caller
) -> RunReport:
    """Runs the schedule once, now, as if it were due."""
    run = await dispatcher.run_now(user, schedule_id)
    await run.settled()
    return await sessions.report(user, run.id)


@router.put("/{schedule_id}/approval")
async def give_standing_approval(
    schedule_id: str, body: StandingApproval, schedules: Service[Schedules], user: Caller
) -> Schedule:
    return await schedules.allow(user, schedule_id, body.server, body.tool, body.pinned, body.varying)


@router.delete("/{schedule_id}/approval", status_code=204)
async def revoke_standing_approval(schedule_id: str, schedules: Service[Schedules], user: Caller) -> None:
    await schedules.revoke(user, schedule_id)
