"""Writes out a mail as the bytes that are sent."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate, make_msgid, parseaddr

from glassdesk.core.cleaning import as_file_name, as_storable
from glassdesk.core.tools import File

# This allows no route, quoted part or comment, by which mail could go to another address than it seems to.
_ADDRESS = re.compile(r"[\w#$&'*+/=?^`{|}~-]+(?:\.[\w#$&'*+/=?^`{|}~-]+)*@[a-z\d-]+(?:\.[a-z\d-]+)+", re.ASCII | re.I)


@dataclass(frozen=True)
class MailMessage:
    mail_from: str | None
    # This is the user who sends it, or None if Glassdesk itself does.
    author: str | None
    to: Sequence[str]
    cc: Sequence[str]
    subject: str
    body: str
    reply_to: str | None = None

    def as_bytes(self, attached: Sequence[File] = ()) -> bytes:
        name, sender = parseaddr(self.mail_from or "glassdesk@localhost")
        name = name or "Glassdesk"
        if self.author:
            name = f"{self.author} ({name})"
        message = EmailMessage(SMTP.clone(cte_type="7bit"))
        message["From"] = Address(name, addr_spec=sender)
        message["To"] = ", ".join(self.to)
        if self.cc:
            message["Cc"] = ", ".join(self.cc)
        if self.reply_to and is_plain_address(self.reply_to):
            message["Reply-To"] = self.reply_to
        message["Subject"] = _escape_header(self.subject)
        message["Date"] = formatdate(localtime=True)
        message["Message-ID"] = make_msgid(domain=sender.partition("@")[2])
        message.set_content(as_storable(self.body))
        for file in attached:
            has_parts = file.media_type.startswith(("message/", "multipart/"))
            kind = "application/octet-stream" if has_parts else file.media_type
            message.add_attachment(file.content, *kind.split("/", 1), filename=_escape_header(file.name))
        return message.as_bytes()


def is_plain_address(text: str) -> bool:
    """Says whether the text is one address and nothing more, so that it can stand in a header as it is."""
    return bool(_ADDRESS.fullmatch(text)) and "=?" not in text


def as_mail_file(subject: str, content: bytes) -> File:
    """Returns a written-out message as a file that mail programs open."""
    return File(f"{as_file_name(subject)}.eml", "message/rfc822", content)


def _escape_header(text: str) -> str:
    """Breaks up `=?…?=`, which the mail library would decode in a header, line breaks and all."""
    return text.replace("=?", "=\u200b?")
