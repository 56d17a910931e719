"""Begins a schedule's run when it is due, and notes how it has ended."""

import asyncio
import logging
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from sqlmodel import Session

from glassdesk.core.concurrency import Signal
from glassdesk.core.context import SCHEDULE
from glassdesk.core.errors import GlassdeskError, StorageError, TooFast, Unavailable
from glassdesk.core.i18n import _, using_language
from glassdesk.core.steps import Step
from glassdesk.core.users import User, makers_in
from glassdesk.features.routines.launcher import Launcher
from glassdesk.features.routines.work import Work
from glassdesk.features.schedules import newest_files, queries
from glassdesk.features.schedules.announcements import FAILURE, Announcer
from glassdesk.features.schedules.drafts import get_form
from glassdesk.features.schedules.newest_files import ChosenFile
from glassdesk.features.schedules.options import Options
from glassdesk.features.schedules.outcomes import Outcomes, add_condition
from glassdesk.features.schedules.timing import Timing
from glassdesk.features.uploads.service import call_to_open
from glassdesk.runtime.run import Run
from glassdesk.store import accounts
from glassdesk.store.db.database import Database
from glassdesk.store.files import list_uploads
from glassdesk.store.tables.automations import FiringRow, ScheduleRow
from glassdesk.store.tables.base import now

log = logging.getLogger(__name__)

# A schedule with this many open runs starts no more, so that approvals do not pile up while its owner is away.
MAX_OPEN_RUNS = 10


@dataclass(frozen=True)
class ScheduleDispatcher:
    """The dispatcher is this feature's `TimedJobs`: the kernel calls it, and may repeat any call after a crash."""

    db: Database
    launcher: Launcher
    outcomes: Outcomes
    announcer: Announcer
    changes: Signal
    _start_lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    def due_times(self, session: Session) -> list[tuple[str, datetime]]:
        return queries.list_due_times(session)

    def unfinished_run_ids(self, session: Session) -> list[str]:
        return queries.list_open_firing_ids(session)

    async def fire(self, schedule_id: str, due: datetime) -> None:
        """Adds a firing for this time. However many times have passed while Glassdesk was down, they fire as one."""
        schedule = await self.db.run(queries.find, schedule_id)
        if schedule is None:
            return
        timing = Timing.of(schedule)
        last_missed = timing.find_last_missed(due, now())
        await self.db.run(queries.claim, schedule_id, due, next(timing.list_after(last_missed), None), last_missed)
        self.launcher.sessions.changes.notify()

    async def run_now(self, user: User, schedule_id: str) -> Run:
        schedule = await self.db.run(queries.get_owned, user.id, schedule_id)
        # The user's makers count for this firing alone, and are not stored with the schedule.
        schedule.makers = list(dict.fromkeys([*makers_in(schedule.makers), *user.makers]))
        async with self._start_lock:
            # The user is there to see a failure, so none is mailed.
            firing = FiringRow(schedule_id=schedule.id, announced=[FAILURE])
            await self.db.run(queries.add_firing, firing)
            try:
                return await self._start(schedule, firing)
            finally:
                self.launcher.sessions.changes.notify()

    async def settle(self, run: Run) -> None:
        """Waits until a firing's run ends or needs a person, and notes that without waiting for its durable job."""
        await run.settled()
        if run.feed.closed:
            await self.finish(run.id)
        else:
            await self.db.run(queries.show_thread, run.id)

    async def begin(self, firing_id: str) -> None:
        """Starts a firing's run, unless it has been started before."""
        async with self._start_lock:
            found = await self.db.run(queries.find_with_firing, firing_id)
            run = await self.db.run(queries.find_run, firing_id)
            if not found:
                return
            schedule, firing = found
            if run or firing.has_begun or firing.error:
                return
            try:
                await self._start(schedule, firing)
            except StorageError:
                raise
            except GlassdeskError as error:
                log.warning("The schedule %s did not begin: %s", schedule.id, error)

    async def announce_wait(self, firing_id: str, step: Step) -> None:
        found = await self.db.run(queries.find_with_firing, firing_id)
        if found:
            schedule, _firing = found
            await self.db.run(queries.show_thread, firing_id)
            await self.announcer.announce_wait(schedule, firing_id, step)

    async def finish(self, firing_id: str) -> None:
        """Marks a firing as over, after reporting its failure if it has failed."""
        found = await self.db.run(queries.find_with_firing, firing_id)
        if not found:
            return
        schedule, firing = found
        run = await self.db.run(queries.find_run, firing_id)
        end = await self.outcomes.judge(schedule, firing, run)
        if end.error:
            await self.db.run(queries.change_firing, firing_id, error=end.error)
        await self.announcer.announce_end(schedule, firing_id, end)
        # A trial by hand that came to nothing leaves its files for the next firing.
        if run and (firing.due_at or (run.ending == "done" and not end.was_called_off)):
            await self.db.run(queries.mark_files_read, firing_id)
        await self.db.run(queries.note_end, firing_id, end.outcome, end.error)
        self.changes.notify()

    async def _start(self, schedule: ScheduleRow, firing: FiringRow) -> Run:
        owner = await self.db.run(accounts.get_by_id, schedule.user_id)
        user = replace(owner, timezone=schedule.timezone, makers=makers_in(schedule.makers))
        options = Options.of(schedule, self.db.vault)
        try:
            with using_language(user.language):
                open_ids = await self.db.run(queries.list_open_firing_ids, schedule_id=schedule.id)
                if len(open_ids) > MAX_OPEN_RUNS:
                    raise TooFast(_("%(n)d earlier runs are still open, so this one was left out.", n=MAX_OPEN_RUNS))
                run = await self._launch(user, schedule, options, firing)
        except GlassdeskError as error:
            # The firing has not failed if another replica has begun its run, or if the database failed, since it is
            # then tried again.
            if not isinstance(error, Unavailable) and await self.db.run(queries.find_run, firing.id) is None:
                await self.db.run(queries.change_firing, firing.id, error=str(error))
            raise
        title = f"{schedule.name} · {run.ctx.today}"
        if not await self.db.run(queries.note_start, firing.id, title, is_listed=options.condition is None):
            await run.cancel()
        return run

    async def _launch(self, user: User, schedule: ScheduleRow, options: Options, firing: FiringRow) -> Run:
        """Starts the work on the newest files, with the day on which it was due as its today."""
        work = Work(**self.db.vault.open(schedule.sealed_work))
        day = (firing.due_at or firing.at).astimezone(ZoneInfo(schedule.timezone)).date()
        chosen = await self._choose_files(schedule, options, firing)
        file_inputs = {}
        if chosen and work.kind != "prompt":
            file_inputs = newest_files.as_inputs(chosen, work, await get_form(self.launcher, user, work))
        prepared = await self.launcher.prepare(user, work, overrides=file_inputs, today=day)
        files = [file.as_stored() for file in chosen]
        await self.db.run(queries.change_firing, firing.id, digest=prepared.digest, files=files)

        common: dict[str, Any] = {"caller": SCHEDULE, "id": firing.id, "due_on": day}
        if work.kind == "prompt":
            message = add_condition(prepared.text, options.condition)
            attached = [call_to_open(file.upload.name) for file in chosen]
            return await self.launcher.sessions.start(
                user, message, assistant=work.assistant, attached=attached, **common
            )
        is_a_check = work.kind == "routine" and options.condition is not None
        return await self.launcher.start_prepared(user, prepared, stops_if_empty=is_a_check, **common)

    async def _choose_files(self, schedule: ScheduleRow, options: Options, firing: FiringRow) -> list[ChosenFile]:
        """Chooses the files. A user who runs the schedule by hand may try an old one, but not repeat work on it."""
        if not options.files:
            return []
        chosen = newest_files.choose_files(options.files, await self.db.run(list_uploads, schedule.user_id))
        if firing.due_at:
            newest_files.check_new(chosen, schedule.read_up_to or {})
        used_ids = set()
        for earlier, run, _is_waiting in await self.db.run(queries.list_past_firings, schedule.id, None):
            if run and earlier.files and run.ending in (None, "done"):
                end = await self.outcomes.judge(schedule, earlier, run)
                if not end.was_called_off:
                    used_ids |= {file["id"] for file in earlier.files}
        newest_files.check_unused(chosen, used_ids)
        return chosen
