"""Checks a letterhead, and opens it as an empty Word document."""

import zipfile
import zlib
from pathlib import Path
from typing import Any

import docx
from docx.opc.exceptions import OpcError
from docx.oxml.exceptions import XmlchemyError
from docx.shared import Mm
from lxml.etree import XMLSyntaxError

from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.features.reports.jobs.word import WordWriter

MAX_UNPACKED_BYTES = 20_000_000

# A part's kind is the last word of its relationship's type. These hold a document's look, and none of its text.
_KINDS_OF_LOOK = {"styles", "stylesWithEffects", "numbering", "settings", "fontTable", "theme", "customXml"}
_ACTIVE_KINDS = {"vbaProject", "oleObject", "control", "package", "aFChunk"}
_UNREADABLE = (zipfile.BadZipFile, zlib.error, OpcError, XmlchemyError, XMLSyntaxError, EOFError, RuntimeError)
# python-docx raises these for a part that is missing, or that is not what it should be.
_MALFORMED = (LookupError, ValueError, AttributeError, TypeError)


def run() -> None:
    """Raises unless a document can be written on the file `letterhead`."""
    try:
        with zipfile.ZipFile("letterhead") as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > MAX_UNPACKED_BYTES:
            raise TooLarge(_("The letterhead unpacks to more than 20 MB: make its pictures smaller."))
        document = open_empty(Path("letterhead"))
        _check_parts(document)
        WordWriter(document).write([{"type": "bullet_list", "items": ["Trial"], "numbers": [1]}])
        document.save("trial")
    except (*_UNREADABLE, *_MALFORMED):
        raise Invalid(_("This is no Word document that can be read: save it as .docx, without a password.")) from None


def open_empty(letterhead: Path) -> Any:
    """Returns a document with the letterhead's styles and first section, and with nothing of its body.

    If there is no such file, the document is a plain one in A4.
    """
    if letterhead.exists():
        document = docx.Document(str(letterhead))
    else:
        document = docx.Document()
        section = document.sections[0]
        section.page_width, section.page_height = Mm(210), Mm(297)
        section.left_margin = section.right_margin = Mm(25)
    body = document.element.body
    # A later section may only inherit its header, so the first is the one to keep.
    first_sections = document.element.sectPr_lst[:1]
    body[:] = first_sections
    body.get_or_add_sectPr()
    _drop_unused_parts(document)
    return document


def _drop_unused_parts(document: Any) -> None:
    """Drops what belonged to the body, such as its pictures and comments, which would otherwise travel unseen."""
    in_use = set(document.element.xpath("//@r:id"))
    for id, relationship in list(document.part.rels.items()):
        if id not in in_use and _kind_of(relationship) not in _KINDS_OF_LOOK:
            del document.part.rels[id]
    package = document.part.package
    for id, relationship in list(package.rels.items()):
        if _kind_of(relationship) == "thumbnail":
            del package.rels[id]
    settings = document.part._settings_part
    unwanted = "w:attachedTemplate | w:mailMerge | w:footnotePr | w:endnotePr | w:trackRevisions"
    for element in settings.element.xpath(unwanted):
        settings.element.remove(element)
    settings.rels.clear()


def _check_parts(document: Any) -> None:
    """Refuses what would run, or be fetched from elsewhere, when a recipient opens a document."""
    for relationship in document.part.package.iter_rels():
        kind = _kind_of(relationship)
        is_fetched = relationship.is_external and kind != "hyperlink"
        if is_fetched or kind in _ACTIVE_KINDS:
            raise Invalid(_("The letterhead has a macro, an embedded object or a linked file: take that out."))


def _kind_of(relationship: Any) -> str:
    return str(relationship.reltype).rpartition("/")[2]
