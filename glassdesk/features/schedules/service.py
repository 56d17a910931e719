"""Makes, lists, pauses and deletes a user's schedules, and gives and withdraws their standing approvals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from glassdesk.core.concurrency import Signal
from glassdesk.core.errors import Forbidden, GlassdeskError, Invalid, NotFound
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments, Tool
from glassdesk.core.users import User
from glassdesk.features.routines.launcher import Launcher, PreparedWork, Work
from glassdesk.features.schedules import queries
from glassdesk.features.schedules.cron import times_after
from glassdesk.features.schedules.standing_approval import Scope, StandingGrant, names_recipients
from glassdesk.gate.gate import Gate
from glassdesk.store import masks, pins, threads
from glassdesk.store.db.database import Database
from glassdesk.store.tables.automations import FiringRow, ScheduleRow
from glassdesk.store.tables.base import now
from glassdesk.store.tables.runs import RunRow, StepRow
from glassdesk.text.masking.masker import Masker

NEXT_TIMES_SHOWN = 3
PAST_RUNS_SHOWN = 10


class Firing(BaseModel):
    at: datetime
    run_id: str | None  # This is also its thread's id. There is none if the run was deleted, or never began.
    status: str
    error: str | None


# This is a standing approval as its owner is shown it. The class's name stands in /openapi.json.
class Leave(Scope, frozen=True):
    has_lapsed: bool


class Schedule(BaseModel):
    id: str
    name: str
    cron: str
    timezone: str
    work: Work
    paused: bool
    next_times: list[datetime]
    past_runs: list[Firing]
    standing_approval: Leave | None


@dataclass(frozen=True)
class Schedules:
    db: Database
    gate: Gate
    launcher: Launcher
    changes: Signal  # It tells open pages that something which they show has changed.

    async def add(self, user: User, work: Work, cron: str, timezone: str | None, name: str = "") -> Schedule:
        cron = " ".join(cron.split())
        timezone = timezone or user.timezone or "UTC"
        due = next(times_after(now(), cron, timezone))
        prepared = await self.launcher.prepare(replace(user, timezone=timezone), work)
        row = ScheduleRow(
            user_id=user.id,
            name=threads.as_title(name.strip() or _default_name_for(prepared)),
            cron=cron,
            timezone=timezone,
            sealed_work=self.db.vault.seal(prepared.work.model_dump()),
            due_at=due,
            makers=list(user.makers),
        )
        await self.db.run(queries.add, row)
        self._wake_timers()
        return await self._describe(user, row)

    async def list_rows(self, user: User) -> list[ScheduleRow]:
        return await self.db.run(queries.list_owned, user.id)

    async def list_owned(self, user: User) -> list[Schedule]:
        return [await self._describe(user, row) for row in await self.list_rows(user)]

    async def set_paused(self, user: User, schedule_id: str, paused: bool) -> Schedule:
        """Pauses or resumes a schedule. The runs that it misses while it is paused are not made up for."""
        row = await self.db.run(queries.get_owned, user.id, schedule_id)
        due = None
        if not paused:
            due = row.due_at or next(times_after(now(), row.cron, row.timezone))
        row = await self.db.run(queries.change, user.id, schedule_id, due_at=due)
        self._wake_timers()
        return await self._describe(user, row)

    async def remove(self, user: User, schedule_id: str) -> None:
        await self.db.run(queries.remove, user.id, schedule_id)

    async def list_names_with_unseen_failures(self, user: User) -> list[str]:
        return await self.db.run(queries.list_names_with_unseen_failures, user.id)

    async def mark_failures_seen(self, user: User) -> None:
        if await self.db.run(queries.mark_failures_seen, user.id):
            self.changes.notify()

    async def list_asked_calls(self, schedule_id: str) -> list[StepRow]:
        """Lists the latest call of each tool that the schedule's owner was asked to approve."""
        return await self.db.run(queries.list_asked_calls, schedule_id)

    async def get_asked_call(self, user: User, schedule_id: str, step_id: str) -> StepRow:
        await self.db.run(queries.get_owned, user.id, schedule_id)
        for step in await self.list_asked_calls(schedule_id):
            if step.id == step_id:
                return step
        raise NotFound(_("This schedule has run again meanwhile: reload the page."))

    async def allow_like(self, user: User, schedule_id: str, step: StepRow, varying: Sequence[str]) -> Schedule:
        """Gives a standing approval for calls like this one, with all of its arguments pinned but the `varying`."""
        arguments = self.db.vault.open(step.sealed_arguments)
        pinned = {name: value for name, value in arguments.items() if name not in varying}
        return await self.allow(user, schedule_id, step.server, step.tool, pinned, varying)

    async def allow(
        self, user: User, schedule_id: str, server: str, tool: str, pinned: Arguments, varying: Sequence[str]
    ) -> Schedule:
        """Gives a schedule a standing approval, in the place of any that it had."""
        if user.is_agent:
            raise Forbidden(_("A token that was issued to an agent cannot decide approvals: a person must."))
        row = await self.db.run(queries.get_owned, user.id, schedule_id)
        if not pinned or any(name in pinned or names_recipients(name) for name in varying):
            raise Invalid(_("pinned: pin at least one argument, and all that name recipients."))
        grant = StandingGrant(
            server=server,
            tool=tool,
            pinned=pinned,
            varying=list(varying),
            tool_version=pins.version_of(await self._get_tool(user, server, tool)),
            work_digest=await self.launcher.digest_of(user, Work(**self.db.vault.open(row.sealed_work))),
        )
        sealed = self.db.vault.seal(grant.model_dump())
        row = await self.db.run(queries.change, user.id, schedule_id, sealed_leave=sealed)
        return await self._describe(user, row)

    async def revoke(self, user: User, schedule_id: str) -> None:
        """Withdraws a schedule's standing approval."""
        await self.db.run(queries.change, user.id, schedule_id, sealed_leave=None)

    async def _get_tool(self, user: User, server: str, name: str) -> Tool:
        for available in await self.gate.list(user, server):
            if available.tool.name == name:
                return available.tool
        raise NotFound(_("%(server)s has no tool named %(tool)s.", server=server, tool=name))

    def _wake_timers(self) -> None:
        """Has the durable jobs read the due times again."""
        self.launcher.sessions.changes.notify()

    async def _describe(self, user: User, row: ScheduleRow) -> Schedule:
        zone = ZoneInfo(row.timezone)
        work = Work(**self.db.vault.open(row.sealed_work))
        next_times = _next_times_of(row)
        masker = await self.db.run(masks.get_masker)
        past = await self.db.run(queries.list_past_firings, row.id, PAST_RUNS_SHOWN)
        approval = None
        if row.sealed_leave:
            approval = await self._describe_approval(user, row.sealed_leave, work, masker)
        return Schedule(
            **row.model_dump(include={"id", "name", "cron", "timezone"}),
            work=work.model_copy(update={"inputs": masker.mask_value(work.inputs)}),
            paused=row.due_at is None,
            next_times=[time.astimezone(zone) for time in next_times],
            past_runs=[_describe_firing(firing, run, is_waiting, zone) for firing, run, is_waiting in past],
            standing_approval=approval,
        )

    async def _describe_approval(self, user: User, sealed: str, work: Work, masker: Masker) -> Leave:
        grant = StandingGrant(**self.db.vault.open(sealed))
        has_lapsed = await self._has_lapsed(user, grant, work)
        fields: dict[str, Any] = grant.model_dump() | {"pinned": masker.mask_arguments(grant.pinned)}
        return Leave(**fields, has_lapsed=has_lapsed)

    async def _has_lapsed(self, user: User, grant: StandingGrant, work: Work) -> bool:
        try:
            tool_version = pins.version_of(await self._get_tool(user, grant.server, grant.tool))
            work_digest = await self.launcher.digest_of(user, work)
        except GlassdeskError:  # The tool or the work is gone.
            return True
        return not grant.was_given_for(tool_version, work_digest)


def _default_name_for(prepared: PreparedWork) -> str:
    """Returns the whole of a prompt, or else the name of the workflow or routine, which is its text's first line."""
    if prepared.plan:
        return prepared.text.partition("\n")[0]
    return prepared.text


def _next_times_of(row: ScheduleRow) -> list[datetime]:
    if not row.due_at:
        return []
    later = times_after(row.due_at, row.cron, row.timezone)
    return [row.due_at, *islice(later, NEXT_TIMES_SHOWN - 1)]


def _describe_firing(firing: FiringRow, run: RunRow | None, is_waiting: bool, zone: ZoneInfo) -> Firing:
    status = _status_of(firing, run, is_waiting)
    return Firing(at=firing.at.astimezone(zone), run_id=run.id if run else None, status=status, error=firing.error)


def _status_of(firing: FiringRow, run: RunRow | None, is_waiting: bool) -> str:
    if firing.error:
        return "failed"
    if firing.is_over and not run:
        return "deleted"
    if run and run.ending:
        return run.ending
    if is_waiting:
        return "waiting"
    return "running"
