"""What happens when a schedule is due: its run begins, and its owner hears of a wait or a failure."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime

from sqlmodel import Session

from glassdesk.core.concurrency import Signal
from glassdesk.core.context import SCHEDULE
from glassdesk.core.errors import GlassdeskError, StorageError, TooFast, Unavailable
from glassdesk.core.i18n import _, speaking
from glassdesk.core.settings import Settings
from glassdesk.core.steps import Step
from glassdesk.core.tools import CallFailed, title
from glassdesk.core.users import User, is_in, makers_in
from glassdesk.features.mail.service import Mail
from glassdesk.features.routines.launcher import Launcher, Work
from glassdesk.features.schedules import queries
from glassdesk.features.schedules.cron import times_after
from glassdesk.runtime.run import Run
from glassdesk.store import accounts, threads
from glassdesk.store.db.database import Database
from glassdesk.store.tables.automations import FiringRow, ScheduleRow
from glassdesk.store.tables.base import now
from glassdesk.store.tables.runs import RunRow

log = logging.getLogger(__name__)

# So that approvals do not pile up while their owner is away.
MOST_OPEN = 10


@dataclass(frozen=True)
class ScheduleDispatcher:
    db: Database
    settings: Settings
    starter: Launcher
    mail: Mail
    changes: Signal
    _beginning: asyncio.Lock = field(default_factory=asyncio.Lock)

    def due_times(self, session: Session) -> list[tuple[str, datetime]]:
        return queries.due_times(session)

    def unfinished_run_ids(self, session: Session) -> list[str]:
        return queries.open_firings(session)

    async def fire(self, schedule_id: str, due: datetime) -> None:
        """However many times have passed while Glassdesk was down, they fire as one."""
        if row := await self.db.run(lambda session: session.get(ScheduleRow, schedule_id)):
            next_due = next(times_after(max(due, now()), row.cron, row.timezone))
            await self.db.run(queries.claim, schedule_id, due, next_due)
            self.starter.sessions.changes.notify()

    async def run_now(self, user: User, schedule_id: str) -> Run:
        row = await self.db.run(queries.owned, user.id, schedule_id)
        row.makers = list(dict.fromkeys([*makers_in(row.makers), *user.makers]))  # for this firing, and not stored
        async with self._beginning:
            await self.db.run(queries.add_firing, firing := FiringRow(schedule_id=row.id, announced=["failure"]))
            try:
                return await self._start(row, firing.id)
            finally:
                self.starter.sessions.changes.notify()

    async def begin(self, firing_id: str) -> None:
        """Unless it has begun before."""
        async with self._beginning:
            found = await self.db.run(queries.of_firing, firing_id)
            has_run = await self._run_of(firing_id)
            if found and not (has_run or found[1].has_begun or found[1].error):
                try:
                    await self._start(found[0], firing_id)
                except StorageError:
                    raise
                except GlassdeskError as error:
                    log.warning("The schedule %s did not begin: %s", found[0].id, error)

    async def announce_wait(self, firing_id: str, step: Step) -> None:
        asked = step.question or step.approval
        if not (asked and (found := await self.db.run(queries.of_firing, firing_id))):
            return
        group = step.approval.approvers if step.approval and not step.question else ""
        owner = await self.db.run(accounts.by_id, found[0].user_id)
        others = await self.db.run(accounts.listing, None, 0) if group else []
        people = [each for each in others if is_in(group, each.groups) and each.id != owner.id] if group else [owner]

        def words() -> tuple[str, str]:
            names = {"owner": owner.name, "call": title(step.server, step.tool)}
            text = _("%(call)s waits for you, in a schedule of %(owner)s.", **names)
            return _("Waiting for you: %(call)s", **names), text

        await self._mail(firing_id, asked.id, people, words, f"/thread/{firing_id}" if step.question else "/inbox")

    async def finish(self, firing_id: str) -> None:
        if not (found := await self.db.run(queries.of_firing, firing_id)):
            return
        run = await self._run_of(firing_id)
        if error := found[1].error or (run and run.error):
            await self.db.run(queries.change_firing, firing_id, error=error)
            self.changes.notify()
            owner, name = await self.db.run(accounts.by_id, found[0].user_id), found[0].name

            def words() -> tuple[str, str]:
                return _("Failed: %(name)s", name=name), _("This schedule has failed.")

            await self._mail(firing_id, "failure", [owner], words, "/schedules")
        await self.db.run(queries.change_firing, firing_id, is_over=True)

    async def _run_of(self, firing_id: str) -> RunRow | None:
        return await self.db.run(lambda session: session.get(RunRow, firing_id))

    async def _start(self, row: ScheduleRow, firing_id: str) -> Run:
        user = replace(
            await self.db.run(accounts.by_id, row.user_id), timezone=row.timezone, makers=makers_in(row.makers)
        )
        try:
            with speaking(user.language):
                if len(await self.db.run(queries.open_firings, schedule_id=row.id)) > MOST_OPEN:
                    raise TooFast(_("%(n)d earlier runs are still open, so this one was left out.", n=MOST_OPEN))
                prepared = await self.starter.prepared(user, Work(**self.db.vault.open(row.sealed_work)))
                await self.db.run(queries.change_firing, firing_id, digest=prepared.digest)
                run = await self.starter.start_prepared(user, prepared, caller=SCHEDULE, id=firing_id)
        except GlassdeskError as error:
            # Another replica may have begun it, and one that the database has failed is tried again.
            if not isinstance(error, Unavailable) and await self._run_of(firing_id) is None:
                await self.db.run(queries.change_firing, firing_id, error=str(error))
            raise
        await self.db.run(queries.change_firing, firing_id, has_begun=True)
        await self.db.run(threads.rename, user.id, firing_id, f"{row.name} · {run.ctx.today}")
        return run

    async def _mail(
        self, firing_id: str, key: str, people: list[User], words: Callable[[], tuple[str, str]], path: str
    ) -> None:
        """It says where to look, and nothing of the call's values."""
        if self.settings.smtp_url is not None and await self.db.run(queries.is_news, firing_id, key):
            for person in (each for each in people if not each.disabled):
                with speaking(person.language):
                    subject, text = words()
                try:
                    await self.mail.announce(person, subject, f"{text}\n\n{self.settings.address}{path}\n")
                except (GlassdeskError, CallFailed) as error:
                    log.warning("%s could not be told by mail: %s", person.name, error)
