"""The tool that sends mail. With no server set, a message goes to its user's outbox instead."""

import asyncio
import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from email.utils import parseaddr

from glassdesk.core.cleaning import as_file_name, storable
from glassdesk.core.context import CallContext
from glassdesk.core.errors import TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.core.tools import Arguments, File, Order, Result
from glassdesk.core.users import User
from glassdesk.features.mail import queries, smtp
from glassdesk.features.mail.message import MailMessage
from glassdesk.features.reports.service import SECONDS, Exports
from glassdesk.store import files
from glassdesk.store.db.database import Database
from glassdesk.store.tables.files import OutboxRow
from glassdesk.toolbox.builtin import Builtin, builtin_tool

LETTER_JOB = "glassdesk.features.mail.jobs.write_message"
# Encoded, this is the 25 MB that common mail services take.
MAX_ATTACHED_BYTES = 18_000_000

# No route, quoted part or comment, by which mail could go elsewhere than it seems to.
_ADDRESS = re.compile(r"[\w#$&'*+/=?^`{|}~-]+(?:\.[\w#$&'*+/=?^`{|}~-]+)*@[a-z\d-]+(?:\.[a-z\d-]+)+", re.ASCII | re.I)
_ADDRESSES = {"type": "array", "items": {"type": "string", "maxLength": 254}, "maxItems": 50}
_SEND = builtin_tool(
    "mailer",
    "send_mail",
    "Send an email.",
    "write",
    ["to", "subject", "body"],
    to=_ADDRESSES | {"minItems": 1, "description": "Mail addresses"},
    subject={"type": "string", "maxLength": 300},
    body={"type": "string", "description": "Plain text", "maxLength": 200_000},
    attachments={
        "type": "array",
        "items": {"type": "string", "maxLength": 300},
        "description": "Names of files, or ids of results",
        "maxItems": 10,
    },
    cc=_ADDRESSES,
)


@dataclass(frozen=True)
class Mail:
    db: Database
    exports: Exports
    settings: Settings

    def builtins(self) -> list[Builtin]:
        cues = r"\w@\w|\be?-?mail\b|邮件|メール"
        tool = replace(
            _SEND, is_private=False, outside=True, cues=cues, composed=("subject", "body"), attaches="attachments"
        )
        order = r"\b(?:e?-?mail|send)\b[^.@]{0,60}\bto \S+@"
        order += r"|(?:发给|发送给|发到)\s*\S+@|@\S+\s*[にへ][^。]{0,30}(?:送|メール)"
        return [Builtin(replace(tool, order=Order(order), objection=self._objection), self._send)]

    @property
    def _domains(self) -> list[str]:
        """Until an admin says more, mail stays in the sender's own domain."""
        own = parseaddr(self.settings.mail_from or "")[1].partition("@")[2] if self.settings.smtp_url else "*"
        return [each.removeprefix("@") for each in re.findall(r"[^\s,;]+", (self.settings.mail_domains or own).lower())]

    async def announce(self, user: User, subject: str, body: str) -> None:
        """Glassdesk's own word to a user, if there is a server and an address that it may write to."""
        if self.settings.smtp_url and user.email and not self.objection_to([user.email]):
            letter = MailMessage(self.settings.mail_from, None, [user.email], [], " ".join(subject.split()), body)
            await smtp.send(self.settings, letter.as_bytes(), [user.email])

    async def list_outbox(self, user: User) -> list[OutboxRow]:
        """Lists the user's unsent messages, newest first and without their content."""
        return await self.db.run(queries.listing, user.id)

    async def delete_unsent(self, user: User, message_id: str) -> None:
        await self.db.run(queries.remove, user.id, message_id)

    def _objection(self, arguments: Arguments) -> str:
        return self.objection_to([*arguments["to"], *arguments.get("cc", ())])

    def objection_to(self, addresses: Sequence[str]) -> str:
        for address in addresses:
            if not _ADDRESS.fullmatch(address) or "=?" in address:
                return _("%(address)s is not one plain mail address", address=json.dumps(address, ensure_ascii=False))
            if not {"*", address.partition("@")[2].lower()} & set(self._domains):
                names = {"address": address, "domains": ", ".join(self._domains)}
                return _("mail may not go to %(address)s, only to %(domains)s", **names)
        return ""

    async def _send(
        self,
        requester: CallContext,
        to: list[str],
        subject: str,
        body: str,
        attachments: Sequence[str] = (),
        cc: Sequence[str] = (),
    ) -> Result:
        user, attached = requester.user, list[File]()
        for name in dict.fromkeys(attachments):
            file_id = await self.db.run(files.id_of, user.id, requester.ctx.thread_id, name)
            attached.append(await self.exports.of(user, await self.db.run(files.owned, user.id, file_id)))
            if sum(len(file.content) for file in attached) > MAX_ATTACHED_BYTES:
                raise TooLarge(_("The attachments are larger than 18 MB, so nothing was sent."))
        subject, names = " ".join(storable(subject).split()), [file.name for file in attached]
        letter = MailMessage(self.settings.mail_from, user.name, to, cc, subject, body)
        content = await self._write_out(user, letter, attached)
        if not self.settings.smtp_url:
            row = OutboxRow(
                user_id=user.id, to=[*to, *cc], subject=subject, body=storable(body), attached=names, content=content
            )
            await self.db.run(queries.add, row)
            note = await requester.tell(
                _("Nothing was sent, as no mail server is set. The message is in your outbox, under Files.")
            )
            unsent = File(f"{as_file_name(subject)}.eml", "message/rfc822", content)
            return Result(
                json.dumps({"sent": False, "note": note}, ensure_ascii=False), files=[unsent], changed_nothing=True
            )
        recipients = list(dict.fromkeys([*to, *cc]))
        refused = await smtp.send(self.settings, content, recipients)
        told = {"sent_to": [each for each in recipients if each not in refused], "attached": names, "refused": refused}
        if refused:
            await requester.tell(_("The mail server refused these recipients: %(names)s", names=", ".join(refused)))
        return Result(json.dumps({key: each for key, each in told.items() if each}, ensure_ascii=False))

    async def _write_out(self, user: User, letter: MailMessage, attached: Sequence[File]) -> bytes:
        if not attached:
            return await asyncio.to_thread(letter.as_bytes)
        contents = {str(place): file.content for place, file in enumerate(attached)}
        kinds = [(file.name, file.media_type) for file in attached]
        done = await self.exports.jobs.run(
            user.id, LETTER_JOB, SECONDS, contents, letter=asdict(letter), attached=kinds
        )
        return done.files["message"]
