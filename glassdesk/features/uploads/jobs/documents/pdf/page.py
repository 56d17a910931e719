"""Gives what stands on one page: its text, words, lines, pictures, form fields and comments."""

import ctypes
import re
from collections.abc import Callable, Iterator
from typing import Any

from pypdfium2 import raw

from glassdesk.features.uploads.jobs.documents.document import as_comment, as_struck_out
from glassdesk.features.uploads.jobs.documents.pdf import looks
from glassdesk.features.uploads.jobs.documents.pdf.drawings import Drawings
from glassdesk.features.uploads.jobs.documents.pdf.signs import HYPHEN, Signs
from glassdesk.features.uploads.jobs.documents.pdf.words import Word, lines_of, phrases_of

_WORD = re.compile(rf"[^\s{HYPHEN}]+{HYPHEN}?")
_BOXES = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_NO_COMMENTS = (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)


class Page:
    def __init__(self, pdf_page: Any) -> None:
        self.pdf_page = pdf_page
        self._signs = Signs(pdf_page)
        self.box = self._signs.upright(*pdf_page.get_bbox())
        self.drawings = Drawings(pdf_page)
        self.rules = self.drawings.find_rules(self._signs)
        self._spelt = looks.spell_raised_digits(self._signs)
        self._struck = sorted(set(looks.find_struck_out(self._signs, self.rules)), key=lambda places: places.start)
        # This is in the order of the file, which keeps the columns of an article apart.
        self.text = self._write(0, len(self._spelt)).replace("\r\n", "\n").replace(HYPHEN, "")

    def has_columns(self) -> bool:
        """Says whether any line has a wide gap. This is quick, and spares most pages the search for tables."""
        runs = [Word(box.left, box.top, box.right, box.bottom) for box in self._signs.list_runs()]
        return any(len(line) > 1 and len(phrases_of(line)) > 1 for line in lines_of(runs))

    def read_words(self) -> list[Word]:
        words = []
        for match in _WORD.finditer(self._spelt):
            first, last = self._signs.box_of(match.start()), self._signs.box_of(match.end() - 1)
            left, right = min(first.left, last.left), max(first.right, last.right)
            words.append(Word(left, first.top, right, first.bottom, self._write(*match.span()).replace(HYPHEN, "-")))
        return words

    def read_fields(self, form: Any) -> list[Word]:
        """Returns what is filled in the fields of a form, each as a word in the place of its field."""
        fields = []
        for annotation in self._annotations():
            is_field = raw.FPDFAnnot_GetSubtype(annotation) == raw.FPDF_ANNOT_WIDGET
            if not is_field or raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN:
                continue
            rect = raw.FS_RECTF()
            raw.FPDFAnnot_GetRect(annotation, rect)
            box = self._signs.upright(rect.left, rect.bottom, rect.right, rect.top)
            value = _value_of(form, annotation)
            if value:
                # A tall field begins on the line of its label.
                fields.append(Word(box.left, box.top, box.right, min(box.bottom, box.top + 24), value))
        return fields

    def read_comments(self) -> list[str]:
        comments = []
        for annotation in self._annotations():
            if raw.FPDFAnnot_GetSubtype(annotation) in _NO_COMMENTS:
                continue
            text = _read_string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
            if text:
                comments.append(as_comment(text, _read_string(raw.FPDFAnnot_GetStringValue, annotation, b"T")))
        return comments

    def _annotations(self) -> Iterator[Any]:
        for place in range(raw.FPDFPage_GetAnnotCount(self.pdf_page)):
            annotation = raw.FPDFPage_GetAnnot(self.pdf_page, place)
            yield annotation
            raw.FPDFPage_CloseAnnot(annotation)

    def _write(self, start: int, end: int) -> str:
        """Returns a stretch of the text, with a mark around what is struck out in it."""
        text = ""
        for places in self._struck:
            first, stop = max(places.start, start), min(places.stop, end)
            if first < stop:
                text += self._spelt[start:first] + as_struck_out(self._spelt[first:stop])
                start = stop
        return text + self._spelt[start:end]


def _value_of(form: Any, annotation: Any) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, annotation)
    if kind in _BOXES:
        return "☒" if raw.FPDFAnnot_IsChecked(form, annotation) else "☐"
    if kind in (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX):
        options = range(raw.FPDFAnnot_GetOptionCount(form, annotation))
        chosen = [place for place in options if raw.FPDFAnnot_IsOptionSelected(form, annotation, place)]
        if chosen:
            return ", ".join(_read_string(raw.FPDFAnnot_GetOptionLabel, form, annotation, place) for place in chosen)
    value = _read_string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)
    # A program that fills or merges forms may leave the value in the field, and drop the list of fields.
    return value or _read_string(raw.FPDFAnnot_GetStringValue, annotation, b"V")


def _read_string(function: Callable[..., int], *arguments: Any) -> str:
    """Calls a function of PDFium that fills a buffer with UTF-16."""
    size = function(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    function(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return " ".join(buffer.raw.decode("utf-16-le", errors="replace").rstrip("\0").split())
