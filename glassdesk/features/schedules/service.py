"""Makes, lists, edits, pauses and deletes a user's schedules, and gives and withdraws their standing approvals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from glassdesk.core.changes import is_proposal
from glassdesk.core.concurrency import Signal
from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.core.users import User, makers_in
from glassdesk.features.routines.launcher import Launcher
from glassdesk.features.routines.work import PreparedWork, Work
from glassdesk.features.schedules import newest_files, queries
from glassdesk.features.schedules.descriptions import Descriptions, Schedule
from glassdesk.features.schedules.drafts import Draft, check_condition, check_draft
from glassdesk.features.schedules.edits import Edit, apply_to_draft, apply_to_timing
from glassdesk.features.schedules.grants import Grants
from glassdesk.features.schedules.options import Options
from glassdesk.features.schedules.standing_approval import Scope
from glassdesk.features.schedules.timing import Timing, is_paused
from glassdesk.store import masks, threads
from glassdesk.store.db.database import Database
from glassdesk.store.files import list_uploads
from glassdesk.store.tables.automations import ScheduleRow
from glassdesk.store.tables.base import now
from glassdesk.store.tables.runs import StepRow
from glassdesk.text.masking.masker import Masker


@dataclass(frozen=True)
class Schedules:
    db: Database
    launcher: Launcher
    grants: Grants
    descriptions: Descriptions
    changes: Signal  # It tells open pages that something which they show has changed.

    async def add(
        self,
        user: User,
        work: Work | Draft,
        cron: str | None,
        timezone: str | None,
        name: str = "",
        *,
        at: datetime | None = None,
        approval: Scope | None = None,
    ) -> Schedule:
        """Makes a schedule, together with its standing approval if one is given, or else makes nothing."""
        draft = work if isinstance(work, Draft) else Draft(work)
        timing = Timing.read(cron, at, timezone or user.timezone or "UTC")
        due = timing.find_first(now())
        owner = replace(user, timezone=timing.timezone)
        prepared, options = await check_draft(self.launcher, owner, draft, repeats=bool(timing.cron))
        row = ScheduleRow(
            user_id=user.id,
            name=threads.as_title(name.strip() or _default_name_for(prepared)),
            **vars(timing),
            sealed_work=self.db.vault.seal(prepared.work.model_dump()),
            sealed_options=self.db.vault.seal(options.model_dump()),
            read_up_to=await self._mark_opened_files(user, options, timing),
            due_at=due,
            makers=list(user.makers),
        )
        if approval:
            row.sealed_leave = self.db.vault.seal((await self.grants.make(owner, prepared.work, approval)).model_dump())
        await self.db.run(queries.add, row)
        self._wake_timers()
        return await self.descriptions.describe(user, row)

    async def get_row(self, user: User, schedule_id: str) -> ScheduleRow:
        return await self.db.run(queries.get_owned, user.id, schedule_id)

    async def list_rows(self, user: User) -> list[ScheduleRow]:
        return await self.db.run(queries.list_owned, user.id)

    async def list_owned(self, user: User) -> list[Schedule]:
        return [await self.descriptions.describe(user, row) for row in await self.list_rows(user)]

    async def get_masker(self) -> Masker:
        return await self.db.run(masks.get_masker)

    def work_of(self, row: ScheduleRow) -> Work:
        return Work(**self.db.vault.open(row.sealed_work))

    def options_of(self, row: ScheduleRow) -> Options:
        return Options.of(row, self.db.vault)

    async def edit(self, user: User, schedule_id: str, edit: Edit, is_by_owner: bool = True) -> Schedule:
        """Changes what the edit names. The runs that a schedule misses while it is paused are not made up for.

        Only the owner in person can move a standing approval to other times or files: any other edit of those ends it.
        """
        row = await self.get_row(user, schedule_id)
        timing = apply_to_timing(edit, Timing.of(row))
        columns = await self._edit_work(replace(user, timezone=timing.timezone), row, edit, timing)
        if timing != Timing.of(row):
            columns |= vars(timing) | {"has_run_once": row.has_run_once and timing.once_at == row.once_at}
        if columns:
            columns["makers"] = list(dict.fromkeys([*makers_in(row.makers), *user.makers]))
        if columns and (user.is_agent or not is_by_owner):
            columns["sealed_leave"] = None
        columns |= _find_due_time(row, timing, edit.paused)
        if edit.name and edit.name.strip():
            columns["name"] = threads.as_title(edit.name)
        row = await self.db.run(queries.change, user.id, schedule_id, **columns)
        self._wake_timers()
        return await self.descriptions.describe(user, row)

    async def remove(self, user: User, schedule_id: str, asking_run_id: str | None = None) -> None:
        """Deletes a schedule and stops its open runs, which withdraws their cards. A run cannot stop itself."""
        await self.get_row(user, schedule_id)
        spared = {asking_run_id} if asking_run_id else set()
        # Runs are stopped before the deletion, in case of a crash, and after it, in case one has begun meanwhile.
        open_ids = await self.db.run(queries.list_open_firing_ids, schedule_id=schedule_id)
        await self._stop_runs(user, set(open_ids) - spared)
        open_ids = await self.db.run(queries.remove, user.id, schedule_id)
        await self._stop_runs(user, set(open_ids) - spared)
        self.changes.notify()

    async def list_names_with_unseen_failures(self, user: User) -> list[str]:
        return await self.db.run(queries.list_names_with_unseen_failures, user.id)

    async def mark_failures_seen(self, user: User) -> None:
        if await self.db.run(queries.mark_failures_seen, user.id):
            self.changes.notify()

    async def find_names_for_runs(self, run_ids: Sequence[str]) -> dict[str, str]:
        """Maps each of these runs that a schedule began to its name. The caller must have checked who may see them."""
        return await self.db.run(queries.find_schedules_of_runs, run_ids)

    async def has_owner_approved(self, user: User, step_id: str) -> bool:
        return await self.db.run(queries.find_approver, step_id) == user.name

    async def list_asked_calls(self, schedule_id: str) -> list[StepRow]:
        """Lists the latest single call of each tool that the schedule's owner was asked to approve."""
        steps = await self.db.run(queries.list_asked_calls, schedule_id)
        return [step for step in steps if not is_proposal(step.server)]

    async def get_asked_call(self, user: User, schedule_id: str, step_id: str) -> StepRow:
        await self.get_row(user, schedule_id)
        for step in await self.list_asked_calls(schedule_id):
            if step.id == step_id:
                return step
        raise NotFound(_("This schedule has run again meanwhile: reload the page."))

    async def allow_like(self, user: User, schedule_id: str, step: StepRow, varying: Sequence[str]) -> Schedule:
        """Gives a standing approval for calls like this one, with all of its arguments pinned but the `varying`."""
        arguments = self.db.vault.open(step.sealed_arguments)
        pinned = {name: value for name, value in arguments.items() if name not in varying}
        scope = Scope(server=step.server, tool=step.tool, pinned=pinned, varying=list(varying))
        return await self.allow(user, schedule_id, scope)

    async def allow(self, user: User, schedule_id: str, scope: Scope) -> Schedule:
        """Gives a schedule a standing approval, in the place of any that it had."""
        row = await self.get_row(user, schedule_id)
        grant = await self.grants.make(user, self.work_of(row), scope)
        sealed = self.db.vault.seal(grant.model_dump())
        row = await self.db.run(queries.change, user.id, schedule_id, sealed_leave=sealed)
        return await self.descriptions.describe(user, row)

    async def revoke(self, user: User, schedule_id: str) -> None:
        """Withdraws a schedule's standing approval."""
        await self.db.run(queries.change, user.id, schedule_id, sealed_leave=None)

    async def _edit_work(self, owner: User, row: ScheduleRow, edit: Edit, timing: Timing) -> dict[str, Any]:
        """Returns the columns of the work and the options that the edit changes."""
        old_work = work = self.work_of(row)
        old_options = self.options_of(row)
        masker = await self.get_masker()
        old_draft = apply_to_draft(Edit(), work, old_options, masker)
        draft = apply_to_draft(edit, work, old_options, masker)
        begins_to_repeat = bool(timing.cron) and not row.cron
        if begins_to_repeat or replace(draft, condition=old_draft.condition) != old_draft:
            prepared, options = await check_draft(self.launcher, owner, draft, repeats=bool(timing.cron))
            work = prepared.work
        else:
            check_condition(work, draft.condition)
            options = old_options.model_copy(update={"condition": draft.condition})

        columns: dict[str, Any] = {}
        if work != old_work:
            columns["sealed_work"] = self.db.vault.seal(work.model_dump())
        if options != old_options:
            columns["sealed_options"] = self.db.vault.seal(options.model_dump())
        if options.files != old_options.files:
            marks = await self._mark_opened_files(owner, options, timing)
            old_marks = row.read_up_to or {}
            columns["read_up_to"] = marks | {name: max(mark, marks.get(name, "")) for name, mark in old_marks.items()}
        return columns

    async def _mark_opened_files(self, user: User, options: Options, timing: Timing) -> dict[str, str]:
        """Notes which files are old from the start. A schedule that runs once is meant for the files that there are."""
        if not options.files or not timing.cron:
            return {}
        uploads = await self.db.run(list_uploads, user.id)
        opened = await self.db.run(queries.list_opened_files, user.id)
        return newest_files.mark_opened(options.files, uploads, opened)

    async def _stop_runs(self, user: User, run_ids: set[str]) -> None:
        for run_id in run_ids:
            await self.launcher.sessions.cancel(user, id=run_id)

    def _wake_timers(self) -> None:
        """Has the durable jobs read the due times again."""
        self.launcher.sessions.changes.notify()


def _find_due_time(row: ScheduleRow, timing: Timing, pauses: bool | None) -> dict[str, datetime | None]:
    """Returns the column of the next time if that changes. Otherwise it is left alone, as a firing may be moving it."""
    is_retimed = timing != Timing.of(row)
    is_spent = row.has_run_once and timing.once_at == row.once_at
    if is_spent:
        return {}
    if pauses or (is_paused(row) and pauses is None):
        if is_retimed:
            timing.find_first(now())  # This checks the new times.
        return {"due_at": None}
    if is_paused(row) or is_retimed:
        return {"due_at": timing.find_first(now())}
    return {}


def _default_name_for(prepared: PreparedWork) -> str:
    """Returns the whole of a prompt, or else the name of the workflow or routine, which is its text's first line."""
    if prepared.plan:
        return prepared.text.partition("\n")[0]
    return prepared.text
