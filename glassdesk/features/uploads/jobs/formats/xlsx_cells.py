"""Reads what an XLSX file says of single cells, and its values do not: errors, unsaved results and rich text."""

import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from glassdesk.core.corrections import column_of
from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.formats.values import clean_text
from glassdesk.features.uploads.jobs.tables.grid import Structure

PARSER = etree.XMLParser(resolve_entities=False)
RANGE = re.compile(r"([A-Z]{1,3})(\d+)(?::([A-Z]{1,3})(\d+))?")
_RESULT = re.compile(rb"(?:</f>|<f [^>]*/>)(?:<v>([^<]*)</v>|<v ?/>)?</c>")
_PLACE = re.compile(rb'<c [^>]*?\br="([A-Z]+)(\d+)"')
_MARKED = re.compile(rb'val="superscript"|<(?:\w+:)?strike\b')
_RAISED = str.maketrans("0123456789()+-,abcde", "⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾⁺⁻˒ᵃᵇᶜᵈᵉ")

# A rich text has the text to read, and says whether a part of it was struck out.
RichText = tuple[str, bool]


def attribute_of(attributes: bytes, name: bytes) -> str:
    found = re.search(rb"(?:^|\s)" + name + rb'="([^"]*)"', attributes)
    return found[1].decode() if found else ""


def read_losses(sheet: bytes, asks_to_calculate: bool, structure: Structure) -> None:
    """Raises doubts on errors and unsaved results, which the reader of values gives as empty cells or as 0."""
    results = set()
    if b"</f>" in sheet:
        results = {found[1] for found in _RESULT.finditer(sheet)}
    if results & {None, b""}:
        doubt = _("some formulas have no saved value, and count as empty: save the workbook in Excel.")
        for result in _RESULT.finditer(sheet):
            # One whose result is empty text has been calculated.
            if not result[1] and b't="str"' not in _start_of_cell(sheet, result.start()):
                _doubt(sheet, result.start(), doubt, structure)
    # A program that writes formulas without working them out stores a zero, and asks Excel to calculate.
    if results == {b"0"} and asks_to_calculate:
        doubt = _("its formulas were never calculated, and all read 0: save the workbook in Excel.")
        for result in _RESULT.finditer(sheet):
            _doubt(sheet, result.start(), doubt, structure)
    doubt = _("cells that show an error, such as #N/A, count as empty.")
    for error in re.finditer(rb' t="e"[^>]*>', sheet):
        _doubt(sheet, error.end(), doubt, structure)


def read_rich_strings(strings: bytes) -> dict[int, RichText]:
    """Returns those of the workbook's shared strings that have a raised or struck part, by their numbers."""
    if not _MARKED.search(strings):
        return {}
    found = {}
    for number, string in enumerate(etree.fromstring(strings, PARSER).iterfind("{*}si")):
        rich = _read_runs(string)
        if rich:
            found[number] = rich
    return found


def read_rich_cells(sheet: bytes, strings: dict[int, RichText], structure: Structure) -> None:
    """Notes the true text of each cell with a raised or struck part. Its value joins them, so that 500¹ reads 5001."""
    doubt = _("what is struck out within a cell was not read.")
    for position, (text, has_struck) in _find_rich_cells(sheet, strings):
        place = _PLACE.match(_start_of_cell(sheet, position))
        if place:
            structure.texts.setdefault(int(place[2]), {})[column_of(place[1].decode())] = text
        if has_struck:
            _doubt(sheet, position, doubt, structure)


def _find_rich_cells(sheet: bytes, strings: dict[int, RichText]) -> Iterator[tuple[int, RichText]]:
    if strings:
        for shared in re.finditer(rb' t="s"[^>]*>\s*<v>(\d+)</v>', sheet):
            if int(shared[1]) in strings:
                yield shared.end(), strings[int(shared[1])]
    if b"<rPr>" in sheet:
        for inline in re.finditer(rb"(?s)<is>.*?</is>", sheet):
            rich = _MARKED.search(inline[0]) and _read_runs(etree.fromstring(inline[0], PARSER))
            if rich:
                yield inline.start(), rich


def _read_runs(string: Any) -> RichText | None:
    """Returns a string with its raised runs as raised signs and without its struck runs, or None if it has neither."""
    pieces = [string.findtext("{*}t") or ""]
    has_raised = has_struck = False
    for run in string.iterfind("{*}r"):
        text = run.findtext("{*}t") or ""
        if is_struck(run.find("{*}rPr")):
            has_struck = True
        elif run.find("{*}rPr/{*}vertAlign[@val='superscript']") is not None and not _is_word(text):
            has_raised = True
            pieces.append(text.translate(_RAISED))
        else:
            pieces.append(text)
    if not (has_raised or has_struck):
        return None
    return clean_text("".join(pieces)), has_struck


def _is_word(text: str) -> bool:
    """Says whether a raised text is an ending, as in 1st, rather than a footnote's mark."""
    return text.isalpha() and len(text) > 1


def is_struck(font: Any) -> bool:
    strike = None if font is None else font.find("{*}strike")
    return strike is not None and strike.get("val") not in ("0", "false")


def _start_of_cell(sheet: bytes, position: int) -> bytes:
    """Returns the XML of the cell around this position, up to there."""
    return sheet[sheet.rfind(b"<c ", 0, position) : position]


def _doubt(sheet: bytes, position: int, text: str, structure: Structure) -> None:
    place = _PLACE.match(_start_of_cell(sheet, position))
    if place:
        structure.doubt_cell(column_of(place[1].decode()), int(place[2]), text)
    elif text not in structure.notes.texts:  # A cell need not say where it stands.
        structure.notes.doubt(text)
