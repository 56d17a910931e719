"""Each user's schedules: making and pausing them, their standing approvals, and what is shown of them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from glassdesk.core.errors import Forbidden, GlassdeskError, Invalid, NotFound
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments, Tool
from glassdesk.core.users import User
from glassdesk.features.routines.launcher import Launcher, Work
from glassdesk.features.schedules import queries
from glassdesk.features.schedules.cron import times_after
from glassdesk.features.schedules.standing_approval import Scope, StandingGrant, names_recipients
from glassdesk.gate.gate import Gate
from glassdesk.store import masks, pins, threads
from glassdesk.store.db.database import Database
from glassdesk.store.tables.automations import FiringRow, ScheduleRow
from glassdesk.store.tables.base import now
from glassdesk.store.tables.runs import RunRow
from glassdesk.text.masking.masker import Masker

NEXT_SHOWN, PAST_SHOWN = 3, 10


class Firing(BaseModel):
    at: datetime
    run_id: str | None  # also its thread's, unless that was deleted or never began
    status: str
    error: str | None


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
    starter: Launcher

    async def add(self, user: User, work: Work, cron: str, timezone: str | None, name: str = "") -> Schedule:
        cron, timezone = " ".join(cron.split()), timezone or user.timezone or "UTC"
        due = next(times_after(now(), cron, timezone))
        prepared = await self.starter.prepared(replace(user, timezone=timezone), work)
        name = threads.as_title(
            name.strip() or (prepared.text.partition("\n")[0] if prepared.recipe else prepared.text)
        )
        sealed = self.db.vault.seal(prepared.work.model_dump())
        row = ScheduleRow(
            user_id=user.id,
            name=name,
            cron=cron,
            timezone=timezone,
            sealed_work=sealed,
            due_at=due,
            makers=list(user.makers),
        )
        await self.db.run(queries.add, row)
        return await self._changed(user, row)

    async def all(self, user: User) -> list[Schedule]:
        return [await self._shown(user, row) for row in await self.db.run(queries.listing, user.id)]

    async def pause(self, user: User, schedule_id: str, paused: bool) -> Schedule:
        """What was due meanwhile is not made up for."""
        row = await self.db.run(queries.owned, user.id, schedule_id)
        due = None if paused else row.due_at or next(times_after(now(), row.cron, row.timezone))
        return await self._changed(user, await self.db.run(queries.change, user.id, schedule_id, due_at=due))

    async def allow(
        self, user: User, schedule_id: str, server: str, tool: str, pinned: Arguments, varying: Sequence[str]
    ) -> Schedule:
        """Gives it a standing approval, in the place of any that it had."""
        if user.is_agent:
            raise Forbidden(_("A token that was issued to an agent cannot decide approvals: a person must."))
        row = await self.db.run(queries.owned, user.id, schedule_id)
        if not pinned or any(name in pinned or names_recipients(name) for name in varying):
            raise Invalid(_("pinned: pin at least one argument, and all that name recipients."))
        leave = StandingGrant(
            server=server,
            tool=tool,
            pinned=pinned,
            varying=list(varying),
            tool_version=pins.version_of(await self._tool(user, server, tool)),
            work_digest=await self.starter.digest_of(user, Work(**self.db.vault.open(row.sealed_work))),
        )
        sealed = self.db.vault.seal(leave.model_dump())
        return await self._shown(user, await self.db.run(queries.change, user.id, schedule_id, sealed_leave=sealed))

    async def revoke(self, user: User, schedule_id: str) -> None:
        await self.db.run(queries.change, user.id, schedule_id, sealed_leave=None)

    async def _tool(self, user: User, server: str, name: str) -> Tool:
        for offer in await self.gate.list(user, server):
            if offer.tool.name == name:
                return offer.tool
        raise NotFound(_("%(server)s has no tool named %(tool)s.", server=server, tool=name))

    async def _changed(self, user: User, row: ScheduleRow) -> Schedule:
        self.starter.sessions.changes.notify()
        return await self._shown(user, row)

    async def _shown(self, user: User, row: ScheduleRow) -> Schedule:
        zone, work = ZoneInfo(row.timezone), Work(**self.db.vault.open(row.sealed_work))
        times = (
            [row.due_at, *islice(times_after(row.due_at, row.cron, row.timezone), NEXT_SHOWN - 1)] if row.due_at else []
        )
        masker = await self.db.run(masks.masker)
        return Schedule(
            **row.model_dump(include={"id", "name", "cron", "timezone"}),
            work=work.model_copy(update={"inputs": masker.mask_value(work.inputs)}),
            paused=row.due_at is None,
            next_times=[each.astimezone(zone) for each in times],
            past_runs=[_firing(*each, zone) for each in await self.db.run(queries.past, row.id, PAST_SHOWN)],
            standing_approval=await self._leave(user, row.sealed_leave, work, masker) if row.sealed_leave else None,
        )

    async def _leave(self, user: User, sealed: str, work: Work, masker: Masker) -> Leave:
        leave, holds = StandingGrant(**self.db.vault.open(sealed)), False
        with suppress(GlassdeskError):
            version = pins.version_of(await self._tool(user, leave.server, leave.tool))
            holds = (version, await self.starter.digest_of(user, work)) == (leave.tool_version, leave.work_digest)
        shown: dict[str, Any] = leave.model_dump() | {"pinned": masker.mask_arguments(leave.pinned)}
        return Leave(**shown, has_lapsed=not holds)


def _firing(firing: FiringRow, run: RunRow | None, waits: bool, zone: ZoneInfo) -> Firing:
    status: str = (run and run.ending) or ("waiting" if waits else "running")
    status = "failed" if firing.error else "deleted" if firing.is_over and not run else status
    return Firing(at=firing.at.astimezone(zone), run_id=run.id if run else None, status=status, error=firing.error)
