"""Makes one document of a mail: its head and body come first, and then the pages of each attachment."""

from collections.abc import Callable
from pathlib import PurePosixPath

from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.documents import web_page
from glassdesk.features.uploads.jobs.documents.document import Document
from glassdesk.features.uploads.jobs.documents.mail import Attachment, Mail
from glassdesk.features.uploads.jobs.documents.pages import MAX_CHARACTERS, MAX_PAGES, paginate, too_long

MAX_ATTACHMENTS = 100

# It takes a file's name and its content.
ReadFile = Callable[[str, bytes], Document]


def read_mail(mail: Mail, read_file: ReadFile) -> Document:
    if len(mail.attachments) > MAX_ATTACHMENTS:
        raise TooLarge(_("It has more than %(n)d attachments: upload those that you need.", n=MAX_ATTACHMENTS))
    document = _read_body(mail)
    for attachment in mail.attachments:
        try:
            _append(document, attachment.name, _read_attachment(attachment, read_file))
        except (Invalid, TooLarge) as error:
            document.notes.append(_("The attachment %(name)s was not read. %(why)s", name=attachment.name, why=error))
        if len(document.pages) > MAX_PAGES or sum(map(len, document.pages)) > MAX_CHARACTERS:
            raise too_long()
    return document


def _read_body(mail: Mail) -> Document:
    head = [f"{name}: {value}" for name, value in mail.headers.items()]
    if mail.attachments:
        head.append("Attachments: " + ", ".join(attachment.name for attachment in mail.attachments))
    texts = ["\n".join(head)]
    notes = list(mail.notes)
    grids = []
    for text, is_html in mail.bodies:
        if is_html:
            text, found = web_page.read_markup(text)
            notes += found.notes
            grids += found.grids
        texts.append(text.replace("\r\n", "\n"))
    return paginate(["\n\n".join(texts)], is_paged=False, notes=list(dict.fromkeys(notes)), grids=grids)


def _read_attachment(attachment: Attachment, read_file: ReadFile) -> Document:
    if attachment.content is None:
        raise Invalid(_("Save it as a file of its own, and upload that."))
    return read_file(attachment.name, attachment.content)


def _append(document: Document, name: str, attached: Document) -> None:
    for number, page in enumerate(attached.pages, 1):
        heading = _("[Attachment %(name)s, page %(n)d]", name=name, n=number)
        document.pages.append(f"{heading}\n{page}")
    document.notes += [f"{name}: {note}" for note in attached.notes]
    for grid in attached.grids:
        grid.name = f"{PurePosixPath(name).stem[:20]} {grid.name}".strip()
        document.grids.append(grid)
