"""Reads the cells of a workbook's sheets as text."""

import io
import re
import zipfile
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, PasswordError, SheetVisibleEnum

from glassdesk.core.corrections import Area
from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.columns.numbers import number_of
from glassdesk.features.uploads.jobs.formats import ods, xlsx
from glassdesk.features.uploads.jobs.formats.values import cell_of
from glassdesk.features.uploads.jobs.tables.grid import MAX_TABLES, NUMBER, Grid, Row, Structure

# This is the record in which an XLS file defines a format such as 00000. It has a type, a size, a number, a length,
# and then its text in letters of one byte or of two.
_XLS_PADDING = re.compile(rb"\x1e\x04.\x00...\x00(?:\x00000|\x010\x000\x000\x00)", re.DOTALL)


def read_grids(path: Path) -> Iterator[Grid]:
    """Yields a grid for each sheet that has any cell. The only sheet of a workbook gets no name."""
    try:
        book = _open_workbook(path)
        if len(book.sheet_names) > MAX_TABLES:
            raise TooLarge(_("It has more than %(n)d sheets: split it.", n=MAX_TABLES))
        for metadata, structure in zip(book.sheets_metadata, _read_structures(path, book.sheet_names), strict=True):
            sheet = book.get_sheet_by_name(metadata.name)
            if metadata.visible != SheetVisibleEnum.Visible:
                structure.notes.doubt(_("This sheet is hidden in the workbook."))
            if sheet.start:
                name = metadata.name if len(book.sheet_names) > 1 else ""
                structure.merges = _list_merges(sheet)
                yield Grid(name, _read_rows(sheet, structure), structure=structure, left=sheet.start[1])
    except PasswordError:
        raise Invalid(_("It is protected by a password: save a copy without one.")) from None
    except (CalamineError, zipfile.BadZipFile, SyntaxError) as error:
        raise Invalid(_("It is not a workbook that can be read (%(cause)s).", cause=error)) from None


def _open_workbook(path: Path) -> CalamineWorkbook:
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


def _read_structures(path: Path, names: list[str]) -> Iterator[Structure]:
    if not zipfile.is_zipfile(path):
        yield from (structure_of_xls(path) for _name in names)
        return
    with zipfile.ZipFile(path) as archive:
        if "content.xml" in archive.namelist():
            structures = ods.read_structures(archive)
            yield from (structures.get(name, Structure()) for name in names)
        else:
            yield from map(xlsx.Book(archive).structure_of, names)


def structure_of_xls(path: Path) -> Structure:
    """Returns a structure that has only a doubt, if the file defines a format with leading zeros.

    The reader gives no formats, so it is not known which cells have that one.
    """
    structure = Structure()
    if _XLS_PADDING.search(path.read_bytes()):
        structure.notes.doubt(_("Leading zeros that only a format such as 00000 shows are lost: save it as XLSX."))
    return structure


def _list_merges(sheet: CalamineSheet) -> list[Area]:
    ranges = sheet.merged_cell_ranges or ()
    return [Area(top=top + 1, left=left, bottom=bottom + 1, right=right) for (top, left), (bottom, right) in ranges]


def _read_rows(sheet: CalamineSheet, structure: Structure) -> Iterator[Row]:
    """Yields the sheet's rows. A cell that is merged downwards fills each of its rows, and such figures are noted."""
    assert sheet.start
    left = sheet.start[1]  # The reader's rows begin at this column.
    merge_ends = {(top, column - left): bottom for (top, column), (bottom, _right) in sheet.merged_cell_ranges or ()}
    paddings = {column - left: rows for column, rows in structure.paddings.items()}
    units = {column - left: rows for column, rows in structure.units.items() if len(set(rows.values())) > 1}
    merged_until: dict[int, int] = {}  # By column, this has the last row of its latest merged cell.
    above: list[str] = []
    for place, values in enumerate(sheet.iter_rows()):
        cells = ["" if value == "" else _as_cell(value) for value in values]
        if timedelta in map(type, values):
            structure.durations.update(at for at, value in enumerate(values, left) if type(value) is timedelta)
        if place + 1 in structure.texts:
            cells = [structure.texts[place + 1].get(column, cell) for column, cell in enumerate(cells, left)]
        if paddings or units:
            _show_formats(cells, place + 1, paddings, units)
        if merge_ends:
            for column, bottom in merged_until.items():
                if place > bottom:
                    continue
                cells[column] = above[column]
                if number_of(cells[column].strip()):
                    structure.repeats.setdefault(left + column, []).append(place + 1)
            merged_until |= {at: merge_ends[place, at] for at in range(len(cells)) if (place, at) in merge_ends}
        above = cells
        yield place + 1, cells


def _as_cell(value: object) -> str:
    if type(value) is not timedelta:
        return cell_of(value)
    # Hours past 24 stay hours, which SQL can cast to an interval.
    minutes, seconds = divmod(round(abs(value).total_seconds()), 60)
    sign = "-" if value < timedelta(0) else ""
    return f"{sign}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"


def _show_formats(
    cells: list[str], row: int, paddings: dict[int, dict[int, str]], units: dict[int, dict[int, str]]
) -> None:
    """Writes into a number what only its format says: its leading zeros, or its unit where a column has several."""
    for column, cell in enumerate(cells):
        if not cell.startswith(NUMBER):
            continue
        number = cell.removeprefix(NUMBER)
        if number.isdecimal() and row in paddings.get(column, ()):
            cells[column] = _pad(number, paddings[column][row])
        elif row in units.get(column, ()):
            cells[column] = f"{number} {units[column][row]}"


def _pad(digits: str, pattern: str) -> str:
    """Returns "INV-00-42" for 42 and the pattern "INV-##-##". Each # is one digit, but the first takes any surplus."""
    places = pattern.count("#")
    digits = digits.zfill(places)
    first = len(digits) - places + 1
    pieces = iter([digits[:first], *digits[first:]])
    return re.sub("#", lambda _place: next(pieces), pattern)
