"""Begins a schedule's run when it is due, and tells people by mail if the run waits for them or fails."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime

from sqlmodel import Session

from glassdesk.core.concurrency import Signal
from glassdesk.core.context import SCHEDULE
from glassdesk.core.errors import GlassdeskError, StorageError, TooFast, Unavailable
from glassdesk.core.i18n import _, using_language
from glassdesk.core.settings import Settings
from glassdesk.core.steps import Step
from glassdesk.core.tools import CallFailed, title
from glassdesk.core.users import User, is_in_group, makers_in
from glassdesk.features.mail.service import Mail
from glassdesk.features.routines.launcher import Launcher, Work
from glassdesk.features.schedules import queries
from glassdesk.features.schedules.cron import times_after
from glassdesk.runtime.run import Run
from glassdesk.store import accounts, threads
from glassdesk.store.db.database import Database
from glassdesk.store.tables.automations import FiringRow, ScheduleRow
from glassdesk.store.tables.base import now

log = logging.getLogger(__name__)

# A schedule with this many open runs starts no more, so that approvals do not pile up while its owner is away.
MAX_OPEN_RUNS = 10


@dataclass(frozen=True)
class ScheduleDispatcher:
    """The dispatcher is this feature's `TimedJobs`: the kernel calls it, and may repeat any call after a crash."""

    db: Database
    settings: Settings
    launcher: Launcher
    mail: Mail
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
        next_due = next(times_after(max(due, now()), schedule.cron, schedule.timezone))
        await self.db.run(queries.claim, schedule_id, due, next_due)
        self.launcher.sessions.changes.notify()

    async def run_now(self, user: User, schedule_id: str) -> Run:
        schedule = await self.db.run(queries.get_owned, user.id, schedule_id)
        # The user's makers count for this firing alone, and are not stored with the schedule.
        schedule.makers = list(dict.fromkeys([*makers_in(schedule.makers), *user.makers]))
        async with self._start_lock:
            # The user is there to see a failure, so none is mailed.
            firing = FiringRow(schedule_id=schedule.id, announced=["failure"])
            await self.db.run(queries.add_firing, firing)
            try:
                return await self._start(schedule, firing.id)
            finally:
                self.launcher.sessions.changes.notify()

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
                await self._start(schedule, firing_id)
            except StorageError:
                raise
            except GlassdeskError as error:
                log.warning("The schedule %s did not begin: %s", schedule.id, error)

    async def announce_wait(self, firing_id: str, step: Step) -> None:
        """Mails those who can answer the step's question or decide its approval."""
        asked = step.question or step.approval
        if not asked:
            return
        found = await self.db.run(queries.find_with_firing, firing_id)
        if not found:
            return
        schedule, _firing = found
        owner = await self.db.run(accounts.get_by_id, schedule.user_id)
        recipients = await self._list_deciders(step, owner)

        def compose() -> tuple[str, str]:
            names = {"owner": owner.name, "call": title(step.server, step.tool)}
            text = _("%(call)s waits for you, in a schedule of %(owner)s.", **names)
            return _("Waiting for you: %(call)s", **names), text

        path = f"/thread/{firing_id}" if step.question else "/inbox"
        await self._mail_once(firing_id, asked.id, recipients, compose, path)

    async def finish(self, firing_id: str) -> None:
        """Marks a firing as over, after reporting its failure if it has failed."""
        found = await self.db.run(queries.find_with_firing, firing_id)
        if not found:
            return
        schedule, firing = found
        run = await self.db.run(queries.find_run, firing_id)
        error = firing.error
        if run and not error:
            error = run.error
        if error:
            await self._report_failure(schedule, firing_id, error)
        await self.db.run(queries.change_firing, firing_id, is_over=True)

    async def _start(self, schedule: ScheduleRow, firing_id: str) -> Run:
        owner = await self.db.run(accounts.get_by_id, schedule.user_id)
        user = replace(owner, timezone=schedule.timezone, makers=makers_in(schedule.makers))
        try:
            with using_language(user.language):
                open_ids = await self.db.run(queries.list_open_firing_ids, schedule_id=schedule.id)
                if len(open_ids) > MAX_OPEN_RUNS:
                    raise TooFast(_("%(n)d earlier runs are still open, so this one was left out.", n=MAX_OPEN_RUNS))
                prepared = await self.launcher.prepare(user, Work(**self.db.vault.open(schedule.sealed_work)))
                await self.db.run(queries.change_firing, firing_id, digest=prepared.digest)
                run = await self.launcher.start_prepared(user, prepared, caller=SCHEDULE, id=firing_id)
        except GlassdeskError as error:
            # The firing has not failed if another replica has begun its run, or if the database failed, since it is
            # then tried again.
            if not isinstance(error, Unavailable) and await self.db.run(queries.find_run, firing_id) is None:
                await self.db.run(queries.change_firing, firing_id, error=str(error))
            raise
        await self.db.run(queries.change_firing, firing_id, has_begun=True)
        await self.db.run(threads.rename, user.id, firing_id, f"{schedule.name} · {run.ctx.today}")
        return run

    async def _list_deciders(self, step: Step, owner: User) -> list[User]:
        """Lists the other members of the approvers' group if the step waits for one, and otherwise the owner."""
        if step.question or not step.approval or not step.approval.approvers:
            return [owner]
        group = step.approval.approvers
        users = await self.db.run(accounts.list_users, None, 0)
        return [user for user in users if is_in_group(group, user.groups) and user.id != owner.id]

    async def _report_failure(self, schedule: ScheduleRow, firing_id: str, error: str) -> None:
        await self.db.run(queries.change_firing, firing_id, error=error)
        self.changes.notify()
        owner = await self.db.run(accounts.get_by_id, schedule.user_id)

        def compose() -> tuple[str, str]:
            return _("Failed: %(name)s", name=schedule.name), _("This schedule has failed.")

        await self._mail_once(firing_id, "failure", [owner], compose, "/schedules")

    async def _mail_once(
        self, firing_id: str, key: str, recipients: list[User], compose: Callable[[], tuple[str, str]], path: str
    ) -> None:
        """Sends a mail once for each firing and `key`. It says where to look, and nothing of the call's values.

        `compose` returns the subject and the text, and is called in each recipient's language.
        """
        if self.settings.smtp_url is None:
            return
        if not await self.db.run(queries.claim_announcement, firing_id, key):
            return
        for user in recipients:
            if user.disabled:
                continue
            with using_language(user.language):
                subject, text = compose()
            try:
                await self.mail.announce(user, subject, f"{text}\n\n{self.settings.address}{path}\n")
            except (GlassdeskError, CallFailed) as error:
                log.warning("%s could not be told by mail: %s", user.name, error)
