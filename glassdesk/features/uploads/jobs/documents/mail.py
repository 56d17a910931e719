"""Takes a mail apart into its head, its body and its attachments, from an EML file or from Outlook's MSG."""

import codecs
import email
import email.policy
import mimetypes
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.documents.document import refusing_damage
from glassdesk.features.uploads.jobs.formats import decoding

_HEADERS = ("From", "To", "Cc", "Bcc", "Date", "Subject")
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
# This is Outlook's property that says whether a recipient is in To, Cc or Bcc.
_RECIPIENT_TYPE = 0x0C15
_RECIPIENT_HEADERS = {1: "To", 2: "Cc", 3: "Bcc"}


@dataclass(frozen=True)
class Attachment:
    name: str
    content: bytes | None  # None if the mail does not hold it as a file


@dataclass
class Mail:
    headers: dict[str, str]
    # Each part of the body has its text, and whether that is HTML.
    bodies: list[tuple[str, bool]] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def open_eml(path: Path) -> Mail:
    with refusing_damage(_describe_damage()):
        content = path.read_bytes().removeprefix(codecs.BOM_UTF8).lstrip()
        message = email.message_from_bytes(content, policy=email.policy.default)
        if not message.keys():
            raise Invalid(_describe_damage())
        if message.get_content_type() in _ENCRYPTED:
            raise _encrypted()
        mail = Mail({name: str(message[name]) for name in _HEADERS if message[name]})
        for part in _parts_of(message):
            is_body = part.get_content_type() in ("text/plain", "text/html")
            if is_body and not (part.is_attachment() or part.get_filename()):
                mail.bodies.append((_decode(part), part.get_content_subtype() == "html"))
            else:
                mail.attachments.append(_as_attachment(part))
        if any(part.defects for part in message.walk()):
            mail.notes.append(_("The mail is damaged, so a part of it may be missing."))
    return mail


def _parts_of(part: Any) -> Iterator[Any]:
    """Yields the parts that hold something. Of several forms of the same text, it takes the richest."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
        return
    inner = list(part.iter_parts())
    if part.get_content_subtype() == "alternative":
        texts = [each for each in inner if each.is_multipart() or each.get_content_subtype() in ("plain", "html")]
        inner = [each for each in inner if each not in texts[:-1]]
    for each in inner:
        yield from _parts_of(each)


def _decode(part: Any) -> str:
    """Decodes a part as it says. Mail programs often name no character set, or a narrower one than they use."""
    content: bytes = part.get_payload(decode=True)
    try:
        return content.decode(part.get_content_charset() or "utf-8")
    except (UnicodeDecodeError, LookupError):
        return decoding.decode(content)[0]


def _as_attachment(part: Any) -> Attachment:
    if part.get_content_type() == "message/rfc822":
        inner = part.get_content()
        return Attachment(f"{inner['Subject'] or 'mail'}.eml", inner.as_bytes())
    extension = mimetypes.guess_extension(part.get_content_type()) or ".bin"
    return Attachment(part.get_filename() or f"attachment{extension}", part.get_payload(decode=True))


def open_msg(path: Path) -> Mail:
    import oxmsg

    with refusing_damage(_describe_damage()):
        message = oxmsg.Message.load(path.read_bytes())
        if message.message_class.lower() in ("ipm.note.smime", "ipm.note.rpmsg.microsoft"):
            raise _encrypted()
        mail = Mail(_headers_of(message))
        if message.html_body:
            mail.bodies.append((message.html_body, True))
        elif message.body:
            mail.bodies.append((message.body, False))
        else:
            mail.notes.append(_("The mail has no body as text or HTML. If Outlook shows one, save it as a PDF."))
        for each in message.attachments:
            mail.attachments.append(Attachment(_name_of(each), each.file_bytes))
    return mail


def _name_of(attachment: Any) -> str:
    if attachment.mime_type == "multipart/signed":
        return "signed.eml"  # Outlook keeps the whole of a signed mail in this attachment.
    return str(attachment.file_name or "attachment.bin")


def _headers_of(message: Any) -> dict[str, str]:
    sender = str(email.policy.default.header_fetch_parse("From", message.sender or ""))
    headers = {"From": sender}
    for kind, name in _RECIPIENT_HEADERS.items():
        people = [each for each in message.recipients if (each.properties.int_prop_value(_RECIPIENT_TYPE) or 1) == kind]
        headers[name] = ", ".join(f"{each.name} <{each.email_address}>" for each in people)
    headers |= {"Date": str(message.sent_date or ""), "Subject": message.subject}
    return {name: value for name, value in headers.items() if value}


def _describe_damage() -> str:
    return _("It is damaged, or not a mail: save it again from your mail program.")


def _encrypted() -> Invalid:
    return Invalid(_("The mail is encrypted, or sealed by its signature: open it, and save it as a PDF."))
