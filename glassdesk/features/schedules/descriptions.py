"""Describes a schedule to its owner, with its next times, its past runs and whatever would stop its next run."""

from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from glassdesk.core.errors import GlassdeskError, StorageError
from glassdesk.core.users import User
from glassdesk.features.routines.launcher import Launcher
from glassdesk.features.routines.work import Work
from glassdesk.features.schedules import newest_files, queries
from glassdesk.features.schedules.grants import Grants
from glassdesk.features.schedules.options import Options, ReportCondition
from glassdesk.features.schedules.outcomes import FiringEnd, Outcomes
from glassdesk.features.schedules.standing_approval import Scope, StandingGrant
from glassdesk.features.schedules.timing import Timing, is_paused
from glassdesk.store import masks
from glassdesk.store.db.database import Database
from glassdesk.store.files import list_uploads
from glassdesk.store.tables.automations import FiringRow, ScheduleRow
from glassdesk.store.tables.runs import RunRow
from glassdesk.text.masking.masker import Masker

NEXT_TIMES_SHOWN = 3
PAST_RUNS_SHOWN = 10


class Firing(BaseModel):
    at: datetime
    run_id: str | None  # This is also its thread's id. There is none if the run was deleted, or never began.
    status: str
    error: str | None
    files: list[str]  # These are the names of the uploads that its patterns chose.


# This is a standing approval as its owner is shown it. The class's name stands in /openapi.json.
class Leave(Scope, frozen=True):
    has_lapsed: bool


class Schedule(BaseModel):
    id: str
    name: str
    cron: str  # This is empty if it runs once.
    timezone: str
    work: Work
    paused: bool
    next_times: list[datetime]
    past_runs: list[Firing]
    standing_approval: Leave | None
    at: datetime | None
    condition: ReportCondition | None
    files: list[str]
    may_repeat: list[str]
    keep_periods: bool
    obstacle: str | None  # This says why a run would not start now.


@dataclass(frozen=True)
class Descriptions:
    db: Database
    launcher: Launcher
    grants: Grants
    outcomes: Outcomes

    async def describe(self, user: User, row: ScheduleRow) -> Schedule:
        zone = ZoneInfo(row.timezone)
        work = Work(**self.db.vault.open(row.sealed_work))
        options = Options.of(row, self.db.vault)
        masker = await self.db.run(masks.get_masker)
        approval = None
        if row.sealed_leave:
            approval = await self._describe_approval(user, row.sealed_leave, work, masker)
        return Schedule(
            **row.model_dump(include={"id", "name", "cron", "timezone"}),
            work=work.model_copy(update={"inputs": masker.mask_value(work.inputs)}),
            paused=is_paused(row),
            next_times=[time.astimezone(zone) for time in _next_times_of(row)],
            past_runs=await self._describe_firings(row, zone),
            standing_approval=approval,
            at=row.once_at.astimezone(zone) if row.once_at else None,
            condition=options.condition,
            files=[file.pattern for file in options.files],
            may_repeat=[file.pattern for file in options.files if file.may_repeat],
            keep_periods=options.keep_periods,
            obstacle=await self._find_obstacle(replace(user, timezone=row.timezone), row, work, options),
        )

    async def _describe_firings(self, row: ScheduleRow, zone: ZoneInfo) -> list[Firing]:
        described = []
        for firing, run, is_waiting in await self.db.run(queries.list_past_firings, row.id, PAST_RUNS_SHOWN):
            end = await self.outcomes.judge(row, firing, run)
            described.append(
                Firing(
                    at=firing.at.astimezone(zone),
                    run_id=run.id if run else None,
                    status=_status_of(firing, end, run, is_waiting),
                    error=end.error,
                    files=[file["name"] for file in firing.files or []],
                )
            )
        return described

    async def _describe_approval(self, user: User, sealed: str, work: Work, masker: Masker) -> Leave:
        grant = StandingGrant(**self.db.vault.open(sealed))
        has_lapsed = await self.grants.has_lapsed(user, grant, work)
        fields: dict[str, Any] = grant.model_dump() | {"pinned": masker.mask_arguments(grant.pinned)}
        return Leave(**fields, has_lapsed=has_lapsed)

    async def _find_obstacle(self, user: User, row: ScheduleRow, work: Work, options: Options) -> str | None:
        if row.has_run_once:
            return None
        try:
            await self.launcher.prepare(user, work, checks_files=False)
            if options.files:
                chosen = newest_files.choose_files(options.files, await self.db.run(list_uploads, user.id))
                newest_files.check_new(chosen, row.read_up_to or {})
        except StorageError:
            raise
        except GlassdeskError as error:
            return str(error)
        return None


def _next_times_of(row: ScheduleRow) -> list[datetime]:
    if not row.due_at:
        return []
    later = Timing.of(row).list_after(row.due_at)
    return [row.due_at, *islice(later, NEXT_TIMES_SHOWN - 1)]


def _status_of(firing: FiringRow, end: FiringEnd, run: RunRow | None, is_waiting: bool) -> str:
    if end.error:
        return "failed"
    if end.outcome:
        return end.outcome
    if firing.is_over and not run:
        return "deleted"
    if run and run.ending:
        return run.ending
    if is_waiting:
        return "waiting"
    return "running"
