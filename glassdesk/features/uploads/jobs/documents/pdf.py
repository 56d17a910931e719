"""Reads the text of a PDF, and notes the pages that it could not read well."""

import re
from pathlib import Path
from typing import Any

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.uploads import Contents
from glassdesk.features.uploads.jobs.documents.pages import MAX_PAGES, contents_of, too_long
from glassdesk.features.uploads.jobs.tables.grid import join_numbers

# A line of a table ends in an amount, or holds nothing but a number.
_TABLE_LINE = re.compile(r"(?m)\d[.,]\d\d\)? ?$|^[\d.,]+ ?$")


def read_pdf(path: Path) -> Contents:
    import pypdfium2

    try:
        document = pypdfium2.PdfDocument(path)
        if len(document) > MAX_PAGES:
            raise too_long()
        forms = _flatten_forms(document)
        texts = [page.get_textpage().get_text_bounded().replace("\r\n", "\n").replace("\x02", "") for page in document]
    except pypdfium2.PdfiumError as error:
        if "password" in str(error):
            raise Invalid(_("It is protected by a password: save a copy without one.")) from None
        raise Invalid(_("It is not a PDF that can be read: export it again.")) from None
    scans = _find_scans(document, texts)
    tables = [number for number, text in enumerate(texts, 1) if len(_TABLE_LINE.findall(text)) > 1]
    return contents_of(texts, is_paged=True, notes=_write_notes(scans, tables, forms))


def _flatten_forms(document: Any) -> list[int]:
    """Makes the values in a form's fields a part of their pages, and returns the numbers of those pages."""
    import pypdfium2

    if document.get_formtype() == pypdfium2.raw.FORMTYPE_NONE:
        return []
    document.init_forms()
    results = [pypdfium2.raw.FPDFPage_Flatten(page, pypdfium2.raw.FLAT_NORMALDISPLAY) for page in document]
    return [number for number, result in enumerate(results, 1) if result == pypdfium2.raw.FLATTEN_SUCCESS]


def _find_scans(document: Any, texts: list[str]) -> list[int]:
    """Returns the numbers of the pages that are only pictures. It refuses a document that has no other pages."""
    import pypdfium2

    # A scan often has a stamp or a page number as its only text.
    sparse = [place for place, text in enumerate(texts) if len(text.strip()) < 20]
    pictures = [pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]
    scans = [place + 1 for place in sparse if any(document[place].get_objects(pictures))]
    if len(scans) == len(texts) or not any(map(str.strip, texts)):
        raise Invalid(_("Its pages are only pictures, as in a scan, so there is no text to read: run OCR on it first."))
    stamped = [place + 1 for place, text in enumerate(texts) if len(text) < 100 and _is_one_picture(document[place])]
    return sorted({*scans, *stamped})


def _is_one_picture(page: Any) -> bool:
    import pypdfium2

    width, height = page.get_size()
    bounds = (picture.get_bounds() for picture in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
    return any((right - left) * (top - bottom) > 0.8 * width * height for left, bottom, right, top in bounds)


def _write_notes(scans: list[int], tables: list[int], forms: list[int]) -> list[str]:
    notes = []
    if scans:
        pages = join_numbers(scans)
        notes.append(_("These pages are only pictures, and could not be read: %(pages)s.", pages=pages))
    if tables:
        pages = join_numbers(tables)
        notes.append(
            _("Tables are read as plain lines, so the column of a figure is not certain: page %(pages)s.", pages=pages)
        )
    if forms:
        pages = join_numbers(forms)
        notes.append(_("What is filled in a form stands apart from its labels: page %(pages)s.", pages=pages))
    return notes
