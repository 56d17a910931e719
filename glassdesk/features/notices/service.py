"""Manages the channels of groups, reports on what fails, and finds where a notice's link leads."""

from collections.abc import Sequence
from dataclasses import dataclass

from glassdesk.core.concurrency import Signal
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _, language
from glassdesk.core.settings import Settings
from glassdesk.core.tools import NotSent
from glassdesk.core.users import User, is_in_group
from glassdesk.features.mail.service import Mail
from glassdesk.features.notices import sending, wording
from glassdesk.features.notices.messages import Message
from glassdesk.features.notices.queries import channels, deliveries, subjects
from glassdesk.features.notices.queries.deliveries import Failure
from glassdesk.runtime.accounts import clean_group_name
from glassdesk.store import accounts, decisions
from glassdesk.store.db.database import Database
from glassdesk.store.tables.notices import ChannelRow
from glassdesk.text.name_lists import tidy_names

MAX_URLS = channels.MAX_FOR_A_GROUP
MAX_URL_LENGTH = 2000
FINGERPRINT_LENGTH = 8


@dataclass(frozen=True)
class Channel:
    """This is all that is ever shown of a stored address."""

    id: str
    group: str
    label: str
    shows_values: bool
    failure: Failure | None


@dataclass(frozen=True)
class Unreached:
    """Mail does not reach this user."""

    name: str
    cause: str


@dataclass(frozen=True)
class Destination:
    """A notice's link leads to a page, or else to the news that the request is closed."""

    path: str = ""
    news: str = ""


@dataclass(frozen=True)
class Notices:
    db: Database
    settings: Settings
    mail: Mail
    changes: Signal

    async def list_channels(self, group: str | None = None) -> list[Channel]:
        failures = await self.db.run(deliveries.list_failures)
        return [
            Channel(row.id, row.group, row.label, row.shows_values, failures.get(row.id))
            for row in await self.db.run(channels.list_all)
            if group is None or is_in_group(row.group, tidy_names([group]))
        ]

    async def list_groups(self) -> dict[str, str]:
        return await self.db.run(accounts.list_groups)

    async def add_channel(self, group: str, url: str, shows_values: bool) -> None:
        await self.db.run(channels.add, await self._make_channel(clean_group_name(group), url, shows_values))
        self.changes.notify()

    async def replace_channels(self, group: str, urls: Sequence[str], shows_values: bool) -> None:
        """Gives a group exactly these addresses. If one of them is refused, nothing changes."""
        group = clean_group_name(group)
        wanted = {}
        for number, url in enumerate(urls, 1):
            try:
                channel = await self._make_channel(group, url, shows_values)
            except Invalid as error:
                raise Invalid(_("Address %(n)d: %(cause)s", n=number, cause=error)) from None
            wanted[channel.label] = channel
        await self.db.run(channels.replace, group, list(wanted.values()))
        self.changes.notify()

    async def remove_channel(self, channel_id: str) -> None:
        await self.db.run(channels.remove, channel_id)

    async def send_test(self, channel_id: str) -> None:
        channel = await self.db.run(channels.get, channel_id)
        line = _("Notices for the group %(group)s will arrive here.", group=channel.group)
        message = Message(_("A test from Glassdesk"), [line], f"{self.settings.address}/inbox")
        try:
            await sending.send(self.db.vault.open(channel.sealed_url), message)
        except NotSent as error:
            raise Invalid(_("The test did not arrive: %(cause)s", cause=error)) from None
        await self.db.run(deliveries.forget_failures, channel_id)

    async def list_unreached(self) -> list[Unreached]:
        """Lists the users to whom mail has failed, and the approvers to whom none can be sent."""
        failures = await self.db.run(deliveries.list_failures)
        approving_groups = await self.db.run(decisions.list_approving_groups)
        unreached = []
        for user in await self.db.run(accounts.list_users, None, 0):
            cause = ""
            if user.id in failures:
                cause = failures[user.id].cause
            elif any(is_in_group(group, user.groups) for group in approving_groups):
                cause = self.mail.objection_to([user.email]) if user.email else _("This approver has no mail address.")
            if cause and not user.disabled:
                unreached.append(Unreached(user.name, cause))
        return unreached

    async def follow_link(self, user: User, approval_id: str) -> Destination:
        """Leads whoever can decide to the card, and the user who asked to their chat."""
        subject = await self.db.run(subjects.get_subject, user, approval_id)
        is_own = subject.requester.id == user.id
        is_decider = not is_own or not subject.approval.approvers
        if subject.is_open and is_decider:
            return Destination(path=f"/inbox?card={approval_id}")
        if is_own:
            return Destination(path=f"/thread/{subject.run.thread_id}")
        return Destination(news=wording.describe_decision(subject))

    async def _make_channel(self, group: str, url: str, shows_values: bool) -> ChannelRow:
        url = url.strip()
        if len(url) > MAX_URL_LENGTH:
            raise Invalid(_("An address can have %(n)d characters at most.", n=MAX_URL_LENGTH))
        service = await sending.describe_address(url)
        fingerprint = self.db.vault.sign(["channel", url])[:FINGERPRINT_LENGTH]
        return ChannelRow(
            group=group,
            sealed_url=self.db.vault.seal(url),
            label=f"{service} · {fingerprint}",
            shows_values=shows_values,
            language=language.get(),
        )
