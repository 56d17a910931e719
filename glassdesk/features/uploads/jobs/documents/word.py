"""Reads the text of a DOCX file, on the pages that Word last laid it out on."""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.uploads import Contents
from glassdesk.features.uploads.jobs.documents.pages import contents_of

_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_BODY = "word/document.xml"
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
# This sign, of Unicode's private use area, carries a page break through the reader.
_BREAK = "\ue000"
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def read_word(path: Path) -> Contents:
    from docx2python import docx2python
    from lxml.etree import XMLSyntaxError

    try:
        with docx2python(_spell_out_styles(path), duplicate_merged_cells=False) as document:
            root = document.docx_reader.file_of_type("officeDocument").root_element
            _drop_second_copies(root)
            is_paged = _mark_page_breaks(root)
            has_comments = next(root.iter(f"{_WORD}commentReference"), None) is not None
            body = "\n".join(_lines_of(document.body))
            margins = "\n".join(dict.fromkeys(_lines_of(document.header + document.footer)))
            footnotes = "\n".join(_lines_of(document.footnotes + document.endnotes))
    except (zipfile.BadZipFile, KeyError, XMLSyntaxError):
        raise Invalid(_("It is not a DOCX that can be read: save it again, without a password.")) from None
    text = "\n".join(filter(None, [margins, body, footnotes]))
    text, picture_count = re.subn(r"----media/\S+?----", "", text)
    notes = []
    if picture_count:
        notes.append(_("Its pictures were not read."))
    if has_comments:
        notes.append(_("Its comments were not read."))
    return contents_of(re.split(rf"{_BREAK}(?:\s*{_BREAK})?", text), is_paged, notes)


def _spell_out_styles(path: Path) -> Path | io.BytesIO:
    """Returns the file, or a copy in which raised and struck-out text shows as such without its style.

    The reader would join such a figure to the one beside it.
    """
    from lxml import etree

    with zipfile.ZipFile(path) as archive:
        if _BODY not in archive.namelist():
            return path
        body = archive.read(_BODY)
        if not re.search(rb'strike\b|"superscript"', body):
            return path
        root = etree.fromstring(body, etree.XMLParser(resolve_entities=False))
        for text in root.iterfind(f".//{_WORD}r/{_WORD}t"):
            _spell_out_style(text)
        copy = io.BytesIO()
        with zipfile.ZipFile(copy, "w") as changed:
            for name in archive.namelist():
                changed.writestr(name, etree.tostring(root) if name == _BODY else archive.read(name))
    return copy


def _spell_out_style(text: Any) -> None:
    if not text.text:
        return
    styles = {style.tag: style.get(f"{_WORD}val", "true") for style in text.getparent().iterfind(f"{_WORD}rPr/*")}
    if styles.get(f"{_WORD}vertAlign") == "superscript":
        text.text = text.text.translate(_RAISED)
    if any(styles.get(f"{_WORD}{line}") in ("true", "1", "on") for line in ("strike", "dstrike")):
        text.text = _("[struck out: %(text)s]", text=text.text)


def _drop_second_copies(root: Any) -> None:
    """Drops the fallback that Word stores beside each text box, which holds the same text again."""
    for copy in list(root.iter(_FALLBACK)):
        copy.getparent().remove(copy)


def _mark_page_breaks(root: Any) -> bool:
    """Puts a sign where each page begins, and says whether Word has noted where it broke the pages."""
    noted = list(root.iter(f"{_WORD}lastRenderedPageBreak"))
    typed = [element for element in root.iter(f"{_WORD}br") if element.get(f"{_WORD}type") == "page"]
    for element in noted + typed:
        element.tag = f"{_WORD}t"
        element.text = _BREAK
    return bool(noted)


def _lines_of(tables: list[list[list[list[str]]]]) -> Iterator[str]:
    """Yields the text of each row. The reader gives ordinary paragraphs as a row of one cell."""
    for row in chain.from_iterable(tables):
        between_paragraphs = "\n" if len(row) == 1 else " "
        cells = [between_paragraphs.join(filter(str.strip, cell)) for cell in row]
        if any(cells):
            yield " | ".join(cells)
