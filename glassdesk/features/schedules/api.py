"""These routes list, make, change and run schedules, and give and withdraw their standing approvals."""

from datetime import datetime

from fastapi import APIRouter
from pydantic import Field

from glassdesk.features.routines.work import Work
from glassdesk.features.schedules.descriptions import Schedule
from glassdesk.features.schedules.dispatcher import ScheduleDispatcher
from glassdesk.features.schedules.drafts import Draft
from glassdesk.features.schedules.edits import Edit
from glassdesk.features.schedules.options import ReportCondition
from glassdesk.features.schedules.service import Schedules
from glassdesk.features.schedules.standing_approval import MoveBound, RowBound, Scope
from glassdesk.runtime.report import RunReport
from glassdesk.runtime.sessions import MAX_ATTACHED, Sessions
from glassdesk.web.dependencies import Caller, Service
from glassdesk.web.shapes import Body, Limit, Offset, ToolArguments

router = APIRouter(prefix="/api/schedules", tags=["schedules"])


class GivenWork(Work, frozen=True):
    inputs: ToolArguments = {}  # noqa: RUF012


class StandingApproval(Body):
    server: str
    tool: str
    pinned: ToolArguments
    varying: list[str] = []  # noqa: RUF012
    max_rows: RowBound | None = None
    max_move_percent: MoveBound | None = None

    def as_scope(self) -> Scope:
        return Scope(**dict(self))


class NewSchedule(Body):
    work: GivenWork
    cron: str | None = Field(None, max_length=200)
    timezone: str | None = None
    name: str = ""
    at: datetime | None = Field(None, description="One time, in place of cron")
    condition: ReportCondition | None = None
    files: list[str] = Field([], max_length=MAX_ATTACHED, description="Patterns, for the file inputs in order")
    may_repeat: list[str] = Field([], max_length=MAX_ATTACHED)
    keep_periods: bool = False
    standing_approval: StandingApproval | None = None


class ScheduleChange(Edit, Body):
    work: GivenWork | None = None


@router.get("")
async def list_schedules(
    schedules: Service[Schedules], user: Caller, limit: Limit = 1000, offset: Offset = 0
) -> list[Schedule]:
    owned = await schedules.list_owned(user)
    return owned[offset : offset + limit]


@router.post("")
async def create_schedule(body: NewSchedule, schedules: Service[Schedules], user: Caller) -> Schedule:
    draft = Draft(body.work, body.condition, body.files, body.may_repeat, body.keep_periods)
    approval = body.standing_approval.as_scope() if body.standing_approval else None
    return await schedules.add(user, draft, body.cron, body.timezone, body.name, at=body.at, approval=approval)


@router.patch("/{schedule_id}")
async def change_schedule(
    schedule_id: str, body: ScheduleChange, schedules: Service[Schedules], user: Caller
) -> Schedule:
    return await schedules.edit(user, schedule_id, body)


@router.delete("/{schedule_id}", status_code=204)
async def delete_schedule(schedule_id: str, schedules: Service[Schedules], user: Caller) -> None:
    await schedules.remove(user, schedule_id)


@router.post("/{schedule_id}/run")
async def run_schedule(
    schedule_id: str, dispatcher: Service[ScheduleDispatcher], sessions: Service[Sessions], user: Caller
) -> RunReport:
    """Runs the schedule once, now, as if it were due."""
    run = await dispatcher.run_now(user, schedule_id)
    await dispatcher.settle(run)
    return await sessions.report(user, run.id)


@router.put("/{schedule_id}/approval")
async def give_standing_approval(
    schedule_id: str, body: StandingApproval, schedules: Service[Schedules], user: Caller
) -> Schedule:
    return await schedules.allow(user, schedule_id, body.as_scope())


@router.delete("/{schedule_id}/approval", status_code=204)
async def revoke_standing_approval(schedule_id: str, schedules: Service[Schedules], user: Caller) -> None:
    await schedules.revoke(user, schedule_id)
