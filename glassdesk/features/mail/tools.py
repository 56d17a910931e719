"""Defines the tool that sends mail. With no server set, a message goes to its user's outbox instead."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Annotated

from glassdesk.core.cleaning import as_storable
from glassdesk.core.context import CallContext
from glassdesk.core.errors import TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.core.tools import Arguments, File, Order, Result
from glassdesk.core.users import User
from glassdesk.features.mail.message import MailMessage, as_mail_file
from glassdesk.features.mail.service import Mail
from glassdesk.features.reports.service import SECONDS, Exports
from glassdesk.store import files
from glassdesk.store.db.database import Database
from glassdesk.toolbox.builtin import tool
from glassdesk.toolbox.jobs.runner import JobRunner
from glassdesk.toolbox.signatures import Schema

MESSAGE_JOB = "glassdesk.features.mail.jobs.write_message"
# Encoded, this is the 25 MB that common mail services take.
MAX_ATTACHED_BYTES = 18_000_000

_CUES = r"\w@\w|\be?-?mail\b|邮件|メール"
_ORDER = Order(
    r"\b(?:e?-?mail|send)\b[^.@]{0,60}\bto \S+@"
    r"|(?:发给|发送给|发到)\s*\S+@|@\S+\s*[にへ][^。]{0,30}(?:送|メール)"
)

Address = Annotated[str, Schema(maxLength=254)]
Addresses = Annotated[Sequence[Address], Schema(maxItems=50)]
Attachment = Annotated[str, Schema(maxLength=300)]
Attachments = Annotated[Sequence[Attachment], Schema(description="Names of files, or ids of results", maxItems=10)]


@dataclass(frozen=True)
class MailTools:
    mail: Mail
    db: Database
    jobs: JobRunner
    exports: Exports
    settings: Settings

    def _object_to_recipients(self, arguments: Arguments) -> str:
        return self.mail.objection_to([*arguments["to"], *arguments.get("cc", ())])

    @tool(
        "mailer",
        "write",
        outside=True,
        cues=_CUES,
        order=_ORDER,
        composed=("subject", "body"),
        attaches="attachments",
        objection=_object_to_recipients,
    )
    async def send_mail(
        self,
        call: CallContext,
        to: Annotated[Addresses, Schema(minItems=1, description="Mail addresses")],
        subject: Annotated[str, Schema(maxLength=300)],
        body: Annotated[str, Schema(description="Plain text", maxLength=200_000)],
        attachments: Attachments = (),
        cc: Addresses = (),
    ) -> Result:
        """Send an email."""
        attached = await self._export_attachments(call, attachments)
        subject = " ".join(as_storable(subject).split())
        message = MailMessage(self.settings.mail_from, call.user.name, to, cc, subject, body, reply_to=call.user.email)
        content = await self._write_out(call.user, message, attached)
        names = [file.name for file in attached]
        if self.settings.smtp_url:
            return await self._send(call, message, names, content)
        return await self._keep_unsent(call, message, names, content)

    async def _export_attachments(self, call: CallContext, names: Sequence[str]) -> list[File]:
        attached = []
        for name in dict.fromkeys(names):
            file_id = await self.db.run(files.find_id, call.user.id, call.ctx.thread_id, name)
            stored = await self.db.run(files.get_owned, call.user.id, file_id)
            attached.append(await self.exports.of(call.user, stored))
            if sum(len(file.content) for file in attached) > MAX_ATTACHED_BYTES:
                raise TooLarge(_("The attachments are larger than 18 MB, so nothing was sent."))
        return attached

    async def _write_out(self, user: User, message: MailMessage, attached: Sequence[File]) -> bytes:
        if not attached:
            return await asyncio.to_thread(message.as_bytes)
        contents = {str(place): file.content for place, file in enumerate(attached)}
        kinds = [(file.name, file.media_type) for file in attached]
        done = await self.jobs.run(user.id, MESSAGE_JOB, SECONDS, contents, letter=asdict(message), attached=kinds)
        return done.files["message"]

    async def _send(self, call: CallContext, message: MailMessage, attached: list[str], content: bytes) -> Result:
        recipients = list(dict.fromkeys([*message.to, *message.cc]))
        refused = await self.mail.send(content, recipients)
        if refused:
            await call.tell(_("The mail server refused these recipients: %(names)s", names=", ".join(refused)))
        sent_to = [each for each in recipients if each not in refused]
        fields = {"sent_to": sent_to, "attached": attached, "refused": refused}
        return Result(json.dumps({name: value for name, value in fields.items() if value}, ensure_ascii=False))

    async def _keep_unsent(
        self, call: CallContext, message: MailMessage, attached: list[str], content: bytes
    ) -> Result:
        await self.mail.add_to_outbox(call.user, message, attached, content)
        note = await call.tell(
            _("Nothing was sent, as no mail server is set. The message is in your outbox, under Files.")
        )
        text = json.dumps({"sent": False, "note": note}, ensure_ascii=False)
        return Result(text, files=[as_mail_file(message.subject, content)], changed_nothing=True)
