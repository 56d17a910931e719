"""The cells of a workbook's sheets, as text."""

import io
import re
import zipfile
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, PasswordError, SheetVisibleEnum

from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.columns.numbers import number_of
from glassdesk.features.uploads.jobs.formats import ods, xlsx
from glassdesk.features.uploads.jobs.formats.delimited import cell_of
from glassdesk.features.uploads.jobs.tables.grid import MAX_TABLES, NUMBER, Grid, Row, Structure

# The record in which an XLS file defines a format such as 00000: its type, size, number, length, and its text in
# letters of one byte or of two.
_XLS_PADDING = re.compile(rb"\x1e\x04.\x00...\x00(?:\x00000|\x010\x000\x000\x00)", re.DOTALL)


def grids_of(path: Path) -> Iterator[Grid]:
    try:
        book = _opened(path)
        if len(book.sheet_names) > MAX_TABLES:
            raise TooLarge(_("It has more than %(n)d sheets: split it.", n=MAX_TABLES))
        for about, structure in zip(book.sheets_metadata, _structures(path, book.sheet_names), strict=True):
            sheet = book.get_sheet_by_name(about.name)
            if about.visible != SheetVisibleEnum.Visible:
                structure.notes.doubt(_("This sheet is hidden in the workbook."))
            if sheet.start:
                name = about.name if len(book.sheet_names) > 1 else ""
                yield Grid(name, _rows(sheet, structure), structure=structure)
    except PasswordError:
        raise Invalid(_("It is protected by a password: save a copy without one.")) from None
    except (CalamineError, zipfile.BadZipFile, SyntaxError) as error:
        raise Invalid(_("It is not a workbook that can be read (%(cause)s).", cause=error)) from None


def _opened(path: Path) -> CalamineWorkbook:
    try:
        with path.open("rb") as file:
            return CalamineWorkbook.from_filelike(file)
    except CalamineError:
        if not zipfile.is_zipfile(path):
            raise
    # The reader is stricter than Excel about how the file was zipped.
    repacked = io.BytesIO()
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(repacked, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new:
        for name in old.namelist():
            new.writestr(name, old.read(name))
    repacked.seek(0)
    return CalamineWorkbook.from_filelike(repacked)


def _structures(path: Path, names: list[str]) -> Iterator[Structure]:
    if not zipfile.is_zipfile(path):
        yield from (structure_of_xls(path) for _name in names)
        return
    with zipfile.ZipFile(path) as archive:
        if "content.xml" in archive.namelist():
            structures = ods.structures_in(archive)
            yield from (structures.get(name, Structure()) for name in names)
        else:
            yield from map(xlsx.Book(archive).structure_of, names)


def structure_of_xls(path: Path) -> Structure:
    """The reader gives no formats, and which cell has which cannot be told from outside."""
    structure = Structure()
    if _XLS_PADDING.search(path.read_bytes()):
        structure.notes.doubt(_("Leading zeros that only a format such as 00000 shows are lost: save it as XLSX."))
    return structure


def _rows(sheet: CalamineSheet, structure: Structure) -> Iterator[Row]:
    """A cell that is merged downwards holds for each of its rows. Figures that are so repeated are noted."""
    assert sheet.start
    left, above = sheet.start[1], list[str]()
    ends = {(top, column - left): bottom for (top, column), (bottom, _right) in sheet.merged_cell_ranges or ()}
    merged: dict[int, int] = {}
    paddings = {column - left: rows for column, rows in structure.paddings.items()}
    mixed = {column - left: rows for column, rows in structure.currencies.items() if len(set(rows.values())) > 1}
    for place, values in enumerate(sheet.iter_rows()):
        cells = ["" if value == "" else _cell(value) for value in values]
        if paddings or mixed:
            _show_formats(cells, place + 1, paddings, mixed)
        if ends:
            for column in (column for column, bottom in merged.items() if place <= bottom):
                cells[column] = above[column]
                if number_of(cells[column].strip()):
                    structure.repeats.setdefault(column, []).append(place + 1)
            merged |= {column: ends[place, column] for column in range(len(cells)) if (place, column) in ends}
        above = cells
        yield place + 1, cells


def _cell(value: object) -> str:
    if type(value) is not timedelta:
        return cell_of(value)
    # Hours past 24 stay hours, which SQL can cast to an interval.
    minutes, seconds = divmod(round(abs(value).total_seconds()), 60)
    sign = "-" if value < timedelta(0) else ""
    return f"{sign}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"


def _show_formats(
    cells: list[str], row: int, paddings: dict[int, dict[int, str]], currencies: dict[int, dict[int, str]]
) -> None:
    """Writes into a number what only its format says: its leading zeros, or its currency where a column has several."""
    for column, cell in enumerate(cells):
        if not cell.startswith(NUMBER):
            continue
        number = cell.removeprefix(NUMBER)
        if number.isdecimal() and row in paddings.get(column, ()):
            cells[column] = _padded(number, paddings[column][row])
        elif row in currencies.get(column, ()):
            cells[column] = f"{number} {currencies[column][row]}"


def _padded(digits: str, pattern: str) -> str:
    """Gives "INV-00-42" for 42 and the pattern "INV-##-##", in which each # is one digit."""
    places = pattern.count("#")
    digits = digits.zfill(places)
    first = len(digits) - places + 1
    pieces = iter([digits[:first], *digits[first:]])
    return re.sub("#", lambda _place: next(pieces), pattern)
