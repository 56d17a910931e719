"""Tells people by mail that a scheduled run waits for them, has failed, or was rejected."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

from glassdesk.core.errors import GlassdeskError
from glassdesk.core.i18n import _, using_language
from glassdesk.core.settings import Settings
from glassdesk.core.steps import Step
from glassdesk.core.tools import CallFailed, title
from glassdesk.core.users import User, is_in_group
from glassdesk.features.mail.service import Mail
from glassdesk.features.schedules import queries
from glassdesk.features.schedules.outcomes import FiringEnd
from glassdesk.store import accounts
from glassdesk.store.db.database import Database
from glassdesk.store.tables.automations import ScheduleRow

log = logging.getLogger(__name__)

# Under this key a firing notes that its bad end has been announced.
FAILURE = "failure"


@dataclass(frozen=True)
class Announcer:
    db: Database
    settings: Settings
    mail: Mail

    async def announce_wait(self, schedule: ScheduleRow, firing_id: str, step: Step) -> None:
        """Mails those who can answer the step's question or decide its approval."""
        asked = step.question or step.approval
        if not asked:
            return
        owner = await self.db.run(accounts.get_by_id, schedule.user_id)
        recipients = await self._list_deciders(step, owner)

        def compose() -> tuple[str, str]:
            names = {"owner": owner.name, "call": title(step.server, step.tool)}
            text = _("%(call)s waits for you, in a schedule of %(owner)s.", **names)
            return _("Waiting for you: %(call)s", **names), text

        path = f"/thread/{firing_id}" if step.question else "/inbox"
        await self._mail_once(firing_id, asked.id, recipients, compose, path)

    async def announce_end(self, schedule: ScheduleRow, firing_id: str, end: FiringEnd) -> None:
        """Mails the owner if the firing has failed, or if someone else has rejected it."""
        owner = await self.db.run(accounts.get_by_id, schedule.user_id)

        def compose() -> tuple[str, str]:
            if end.error:
                return _("Failed: %(name)s", name=schedule.name), _("This schedule has failed.")
            text = _("%(name)s rejected a change that this schedule asked for.", name=end.rejected_by)
            return _("Rejected: %(call)s", call=schedule.name), text

        if end.error or end.rejected_by not in (None, owner.name):
            await self._mail_once(firing_id, FAILURE, [owner], compose, "/schedules")

    async def _list_deciders(self, step: Step, owner: User) -> list[User]:
        """Lists the other members of the approvers' group if the step waits for one, and otherwise the owner."""
        if step.question or not step.approval or not step.approval.approvers:
            return [owner]
        group = step.approval.approvers
        users = await self.db.run(accounts.list_users, None, 0)
        return [user for user in users if is_in_group(group, user.groups) and user.id != owner.id]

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
