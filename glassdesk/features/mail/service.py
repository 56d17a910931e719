"""Decides where mail may go, sends Glassdesk's own notices, and keeps each user's outbox."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from email.utils import parseaddr

from glassdesk.core.cleaning import as_storable
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.core.tools import NotSent
from glassdesk.core.users import User
from glassdesk.features.mail import queries, smtp
from glassdesk.features.mail.access_token import AccessToken
from glassdesk.features.mail.message import MailMessage, is_plain_address
from glassdesk.store.db.database import Database
from glassdesk.store.tables.files import OutboxRow


@dataclass(frozen=True)
class Mail:
    db: Database
    settings: Settings
    token: AccessToken

    async def send(self, message: bytes, recipients: list[str]) -> dict[str, str]:
        """Hands a message to the mail server, and returns each recipient that it refused, with its words."""
        return await smtp.send(self.settings, self.token, message, recipients)

    async def announce(self, user: User, subject: str, body: str) -> None:
        """Sends a user a notice from Glassdesk, if there is a server and an address that it may write to."""
        if self.settings.smtp_url and user.email and not self.objection_to([user.email]):
            await self.send_notice(user.email, subject, body)

    async def send_notice(self, address: str, subject: str, body: str) -> None:
        """Sends a mail from Glassdesk itself, or raises an error that says why it was not sent."""
        objection = self.objection_to([address])
        if objection:
            raise NotSent(objection)
        message = MailMessage(self.settings.mail_from, None, [address], [], " ".join(subject.split()), body)
        await self.send(message.as_bytes(), [address])

    def objection_to(self, addresses: Sequence[str]) -> str:
        """Says why mail may not go to one of these addresses, or is empty if it may go to all."""
        domains = self._allowed_domains
        for address in addresses:
            if not is_plain_address(address):
                return _("%(address)s is not one plain mail address", address=json.dumps(address, ensure_ascii=False))
            domain = address.partition("@")[2].lower()
            if "*" not in domains and domain not in domains:
                names = {"address": address, "domains": ", ".join(domains)}
                return _("mail may not go to %(address)s, only to %(domains)s", **names)
        return ""

    async def add_to_outbox(self, user: User, message: MailMessage, attached: list[str], content: bytes) -> None:
        """Stores a message with the names of its attachments. `content` is the message as it would have been sent."""
        row = OutboxRow(
            user_id=user.id,
            to=[*message.to, *message.cc],
            subject=message.subject,
            body=as_storable(message.body),
            attached=attached,
            content=content,
        )
        await self.db.run(queries.add, row)

    async def list_outbox(self, user: User) -> list[OutboxRow]:
        """Lists the user's unsent messages, newest first and without their content."""
        return await self.db.run(queries.list_all, user.id)

    async def get_unsent(self, user: User, message_id: str) -> OutboxRow:
        return await self.db.run(queries.get_owned, user.id, message_id)

    async def delete_unsent(self, user: User, message_id: str) -> None:
        await self.db.run(queries.remove, user.id, message_id)

    @property
    def _allowed_domains(self) -> list[str]:
        """Lists the domains that mail may go to. Until an admin names some, it stays in the sender's own."""
        if self.settings.mail_domains:
            domains = self.settings.mail_domains
        elif self.settings.smtp_url:
            _name, sender = parseaddr(self.settings.mail_from or "")
            domains = sender.partition("@")[2]
        else:
            domains = "*"  # Nothing leaves the outbox.
        return [each.removeprefix("@") for each in re.findall(r"[^\s,;]+", domains.lower())]
