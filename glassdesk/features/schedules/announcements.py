"""Tells its owner by mail that a scheduled run has a question, or has failed. features/notices tells of approvals."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

from glassdesk.core.errors import GlassdeskError
from glassdesk.core.i18n import _, using_language
from glassdesk.core.settings import Settings
from glassdesk.core.steps import Step
from glassdesk.core.tools import CallFailed, title
from glassdesk.core.users import User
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
        """Mails the owner if the step has a question for them."""
        if not step.question:
            return
        owner = await self.db.run(accounts.get_by_id, schedule.user_id)

        def compose() -> tuple[str, str]:
            names = {"owner": owner.name, "call": title(step.server, step.tool)}
            text = _("%(call)s waits for you, in a schedule of %(owner)s.", **names)
            return _("Waiting for you: %(call)s", **names), text

        await self._mail_once(firing_id, step.question.id, owner, compose, f"/thread/{firing_id}")

    async def announce_end(self, schedule: ScheduleRow, firing_id: str, end: FiringEnd) -> None:
        """Mails the owner if the firing has failed."""
        if not end.error:
            return
        owner = await self.db.run(accounts.get_by_id, schedule.user_id)

        def compose() -> tuple[str, str]:
            return _("Failed: %(name)s", name=schedule.name), _("This schedule has failed.")

        await self._mail_once(firing_id, FAILURE, owner, compose, "/schedules")

    async def _mail_once(
        self, firing_id: str, key: str, owner: User, compose: Callable[[], tuple[str, str]], path: str
    ) -> None:
        """Sends a mail once for each firing and `key`. It says where to look, and nothing of the call's values.

        `compose` returns the subject and the text, and is called in the owner's language.
        """
        if self.settings.smtp_url is None or owner.disabled:
            return
        if not await self.db.run(queries.claim_announcement, firing_id, key):
            return
        with using_language(owner.language):
            subject, text = compose()
        try:
            await self.mail.announce(owner, subject, f"{text}\n\n{self.settings.address}{path}\n")
        except (GlassdeskError, CallFailed) as error:
            log.warning("%s could not be told by mail: %s", owner.name, error)
