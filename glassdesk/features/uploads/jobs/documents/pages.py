"""The text of a document, page by page."""

import io
import re
import unicodedata
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from glassdesk.core.cleaning import storable
from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.uploads import Contents
from glassdesk.features.uploads.jobs.tables.grid import listed

MAX_PAGES, MAX_CHARACTERS = 5000, 15_000_000
# Of a page that is counted off, where the file has none of its own.
PAGE_LENGTH = 3000

_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_BODY = "word/document.xml"
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_BREAK = "\ue000"
# It ends in an amount, or holds nothing but a number.
_TABLE_LINE = re.compile(r"(?m)\d[.,]\d\d\)? ?$|^[\d.,]+ ?$")
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def of_text(text: str) -> Contents:
    return _contents(re.sub(r"\r\n?", "\n", text).split("\f"), is_paged=False)


def of_pdf(path: Path) -> Contents:
    import pypdfium2

    try:
        document = pypdfium2.PdfDocument(path)
        if len(document) > MAX_PAGES:
            raise _too_long()
        filled = _flatten_forms(document)
        texts = [page.get_textpage().get_text_bounded().replace("\r\n", "\n").replace("\x02", "") for page in document]
    except pypdfium2.PdfiumError as error:
        if "password" in str(error):
            raise Invalid(_("It is protected by a password: save a copy without one.")) from None
        raise Invalid(_("It is not a PDF that can be read: export it again.")) from None
    # A scan often has a stamp or a page number as its only text.
    sparse = [place for place, text in enumerate(texts) if len(text.strip()) < 20]
    pictures = [pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]
    scans = [place + 1 for place in sparse if any(document[place].get_objects(pictures))]
    if len(scans) == len(texts) or not any(map(str.strip, texts)):
        raise Invalid(_("Its pages are only pictures, as in a scan, so there is no text to read: run OCR on it first."))
    stamped = [place + 1 for place, text in enumerate(texts) if len(text) < 100 and _is_one_picture(document[place])]
    scans = sorted({*scans, *stamped})
    tables = [place + 1 for place, text in enumerate(texts) if len(_TABLE_LINE.findall(text)) > 1]
    notes = []
    if scans:
        notes.append(_("These pages are only pictures, and could not be read: %(pages)s.", pages=listed(scans)))
    if tables:
        notes.append(
            _(
                "Tables are read as plain lines, so the column of a figure is not certain: page %(pages)s.",
                pages=listed(tables),
            )
        )
    if filled:
        notes.append(_("What is filled in a form stands apart from its labels: page %(pages)s.", pages=listed(filled)))
    return _contents(texts, is_paged=True, notes=notes)


def _flatten_forms(document: Any) -> list[int]:
    """Makes the values in a form's fields a part of its pages, and gives the numbers of those."""
    import pypdfium2

    if document.get_formtype() == pypdfium2.raw.FORMTYPE_NONE:
        return []
    document.init_forms()
    done = [pypdfium2.raw.FPDFPage_Flatten(page, pypdfium2.raw.FLAT_NORMALDISPLAY) for page in document]
    return [number for number, result in enumerate(done, 1) if result == pypdfium2.raw.FLATTEN_SUCCESS]


def _is_one_picture(page: Any) -> bool:
    import pypdfium2

    width, height = page.get_size()
    bounds = (picture.get_bounds() for picture in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
    return any((right - left) * (top - bottom) > 0.8 * width * height for left, bottom, right, top in bounds)


def of_word(path: Path) -> Contents:
    from docx2python import docx2python
    from lxml.etree import XMLSyntaxError

    try:
        with docx2python(_with_styles_spelt_out(path), duplicate_merged_cells=False) as document:
            root = document.docx_reader.file_of_type("officeDocument").root_element
            is_paged = _mark_up(root)
            has_comments = next(root.iter(f"{_WORD}commentReference"), None) is not None
            body = "\n".join(_lines(document.body))
            around = "\n".join(dict.fromkeys(_lines(document.header + document.footer)))
            notes = "\n".join(_lines(document.footnotes + document.endnotes))
    except (zipfile.BadZipFile, KeyError, XMLSyntaxError):
        raise Invalid(_("It is not a DOCX that can be read: save it again, without a password.")) from None
    text, pictures = re.subn(r"----media/\S+?----", "", "\n".join(filter(None, [around, body, notes])))
    unread = [_("Its pictures were not read.")] if pictures else []
    if has_comments:
        unread.append(_("Its comments were not read."))
    return _contents(re.split(rf"{_BREAK}(?:\s*{_BREAK})?", text), is_paged, unread)


def _with_styles_spelt_out(path: Path) -> Path | io.BytesIO:
    """Keeps a raised or struck-out figure apart from the one beside it, since the reader joins them."""
    from lxml import etree

    with zipfile.ZipFile(path) as archive:
        body = archive.read(_BODY) if _BODY in archive.namelist() else b""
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
    styles = {style.tag: style.get(f"{_WORD}val", "true") for style in text.getparent().iterfind(f"{_WORD}rPr/*")}
    if text.text and styles.get(f"{_WORD}vertAlign") == "superscript":
        text.text = text.text.translate(_RAISED)
    if text.text and any(styles.get(f"{_WORD}{line}") in ("true", "1", "on") for line in ("strike", "dstrike")):
        text.text = _("[struck out: %(text)s]", text=text.text)


def _mark_up(root: Any) -> bool:
    """Puts a sign where each page begins, and says whether Word has noted that. A text box is stored twice."""
    for copy in list(root.iter(_FALLBACK)):
        copy.getparent().remove(copy)
    noted = list(root.iter(f"{_WORD}lastRenderedPageBreak"))
    for element in [*noted, *(each for each in root.iter(f"{_WORD}br") if each.get(f"{_WORD}type") == "page")]:
        element.tag, element.text = f"{_WORD}t", _BREAK
    return bool(noted)


def _lines(tables: list[list[list[list[str]]]]) -> Iterator[str]:
    for row in (row for table in tables for row in table):
        cells = [("\n" if len(row) == 1 else " ").join(filter(str.strip, cell)) for cell in row]
        yield from [" | ".join(cells)] if any(cells) else []


def _contents(texts: list[str], is_paged: bool, notes: list[str] | None = None) -> Contents:
    if sum(map(len, texts)) > MAX_CHARACTERS:
        raise _too_long()
    texts = [unicodedata.normalize("NFC", storable(text)).strip() for text in texts]
    if not any(texts):
        raise Invalid(_("It has no text."))
    pages = texts if is_paged else [page for text in texts for page in _counted_off(text)]
    is_counted = not is_paged and len(pages) > len(texts)
    counted = _("It has no fixed pages, so one was counted for about every %(n)d characters.", n=PAGE_LENGTH)
    return Contents(pages=pages, notes=[*(notes or []), *[counted] * is_counted])


def _counted_off(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > PAGE_LENGTH * 1.5:
        ends = (text.rfind(gap, start + PAGE_LENGTH // 2, start + PAGE_LENGTH) for gap in "\n ")
        end = next((end for end in ends if end > 0), start + PAGE_LENGTH)
        yield text[start:end].strip()
        start = end
    yield text[start:].strip()


def _too_long() -> TooLarge:
    return TooLarge(_("It has more than 5,000 pages, or 15 million characters: split it."))
