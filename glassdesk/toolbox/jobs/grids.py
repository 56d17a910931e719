"""The cells of a delimited file, a workbook or JSON, as text."""

import csv
import io
import json
import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, PasswordError

from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.toolbox.jobs.layout import MAX_COLUMNS, NUMBER, Grid, Row, too_wide
from glassdesk.toolbox.jobs.numbers import number_of

MAX_SHEETS = 100
_DELIMITERS = ",;\t|"
_PLAIN = {"\0": "", "\u00a0": " ", "\u202f": " ", "\u3000": " ", "\u200b": "", "\ufeff": "", NUMBER: ""}
_FORMULA_WITHOUT_VALUE = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_PADDING_FORMAT = re.compile(rb'formatCode="00[-0\\ ]*"')
_MARKUP = re.compile(r"(?i)\s*(?:<(?:!doctype|!--|\?xml|html|head|meta|style|body|div|table)|MIME-Version:)")

csv.field_size_limit(2_000_000)


def of_delimited(text: str) -> Grid:
    text = _plain(text)
    if _MARKUP.match(text):
        raise Invalid(_("It is a web page or XML under a table's name: open it in Excel, and save it as XLSX or CSV."))
    text = re.sub(r"\A```\w*(?=[\r\n])", "", text).rstrip().removesuffix("```") if text.startswith("```") else text
    told = re.match(r'"?sep=(.)"?(?=[\r\n])', text)
    text = text[told.end() :] if told else text
    delimiter = told[1] if told else max(_DELIMITERS, key=lambda each: _fit_of(each, text[:200_000]))
    # StringIO would hold four bytes for each letter.
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline=None)
    return Grid("", _records(lines, delimiter), delimiter=delimiter)


def _fit_of(delimiter: str, sample: str) -> tuple[int, bool, int]:
    """A decimal comma also splits every line, but not the header."""
    rows: list[list[str]] = []
    with suppress(csv.Error):
        reader = csv.reader(io.StringIO(sample, newline=None), delimiter=delimiter, skipinitialspace=True, strict=True)
        rows.extend(islice(reader, 200))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    width, count = widths.most_common(1)[0] if widths else (1, 0)
    has_header = any(len(row) >= width and not re.search(r"\d$", row[0]) for row in rows[:30])
    if 2 * widths.total() < sum(map(bool, rows[10:] or rows[-3:])) or (
        not has_header and len(rows[0] if rows else ()) < 2
    ):
        return 0, delimiter == ";", 0  # one column, in which a comma is then no separator
    return count, delimiter != ",", width


def _records(lines: Iterator[str], delimiter: str) -> Iterator[Row]:
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True), 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise Invalid(_("Line %(n)d has a stray quotation mark (%(cause)s): mend it.", n=line, cause=error)) from None


def of_workbook(path: Path) -> Iterator[Grid]:
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        if len(book.sheet_names) > MAX_SHEETS:
            raise TooLarge(_("It has more than %(n)d sheets: split it.", n=MAX_SHEETS))
        notes = _notes_on_losses(path)
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name)
            if sheet.start:
                repeats: dict[int, list[int]] = {}
                rows = _cells(sheet, repeats)
                yield Grid(name if len(book.sheet_names) > 1 else "", rows, notes=[*notes], repeats=repeats)
    except PasswordError:
        raise Invalid(_("It is protected by a password: save a copy without one.")) from None
    except CalamineError as error:
        raise Invalid(_("It is not a workbook that can be read (%(cause)s).", cause=error)) from None


def _notes_on_losses(path: Path) -> list[str]:
    """The reader gives errors and unsaved results as empty cells, and numbers without their formats."""
    notes: dict[str, None] = {}
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        for sheet in (archive.read(name) for name in archive.namelist() if name.startswith("xl/worksheets/sheet")):
            if _FORMULA_WITHOUT_VALUE.search(sheet):
                notes[_("Some formulas have no saved value, and count as empty: save the workbook in Excel.")] = None
            if b' t="e"' in sheet:
                notes[_("Cells of this workbook that show an error, such as #N/A, count as empty.")] = None
        if "xl/styles.xml" in archive.namelist() and _PADDING_FORMAT.search(archive.read("xl/styles.xml")):
            notes[_("Leading zeros that only a format such as 00000 shows are lost: store such ids as text.")] = None
    return list(notes)


def _cells(sheet: CalamineSheet, repeats: dict[int, list[int]]) -> Iterator[Row]:
    """A cell that is merged downwards holds for each of its rows. Figures that are so repeated go in `repeats`."""
    assert sheet.start
    left, above = sheet.start[1], list[str]()
    ends = {(top, column - left): bottom for (top, column), (bottom, _right) in sheet.merged_cell_ranges or ()}
    merged: dict[int, int] = {}
    for place, values in enumerate(sheet.iter_rows()):
        cells = ["" if value == "" else _cell(value) for value in values]
        if ends:
            for column in (column for column, bottom in merged.items() if place <= bottom):
                cells[column] = above[column]
                if number_of(cells[column].strip()):
                    repeats.setdefault(column, []).append(place + 1)
            merged |= {column: ends[place, column] for column in range(len(cells)) if (place, column) in ends}
        yield place + 1, (above := cells)


def of_json(text: str) -> list[Grid]:
    """Each list of objects is a table. With none, it is a document."""
    try:
        try:
            value = json.loads(text)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
            value = [json.loads(line) for line in text.split("\n") if line.strip()]
        lists = list(islice(_lists_in(value, ""), MAX_SHEETS + 1))
        if len(lists) > MAX_SHEETS:
            return []
        return [_grid_of(name if len(lists) > 1 else "", [dict(_flat(each)) for each in rows]) for name, rows in lists]
    except ValueError as error:
        raise Invalid(_("It is not valid JSON (%(cause)s).", cause=error)) from None
    except RecursionError:
        raise TooLarge(_("Its JSON is nested too deeply.")) from None


def _lists_in(value: Any, name: str) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    if isinstance(value, list) and any(value) and all(isinstance(each, dict) for each in value):
        yield name, value
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield from _lists_in(inner, key)


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        yield from _flat(value, f"{prefix}{key} ") if isinstance(value, dict) else [(prefix + key, value)]


def _grid_of(name: str, records: list[dict[str, Any]]) -> Grid:
    names = list(dict.fromkeys(key for record in records for key in record))
    if len(names) > MAX_COLUMNS:
        raise too_wide()
    rows = ((number, [_cell(record.get(key)) for key in names]) for number, record in enumerate(records, 1))
    return Grid(name, rows, header=names)


def _cell(value: Any) -> str:
    if type(value) is float and abs(value) < 1e15:
        return f"{NUMBER}{value:.15g}"  # the digits that a spreadsheet shows
    if type(value) is int and abs(value) < 10**15:
        return f"{NUMBER}{value}"
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, list | bool) else str(value)
    return "" if value is None else _plain(text.encode(errors="replace").decode())


def _plain(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text
    for odd, plain in _PLAIN.items():
        text = text.replace(odd, plain)
    return unicodedata.normalize("NFC", text)
