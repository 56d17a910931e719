"""Gives a column the type that its user chose. A value that does not fit becomes empty, and is named in a doubt."""

from collections.abc import Callable

from glassdesk.core.corrections import ColumnType
from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.columns import dates, numbers, texts
from glassdesk.features.uploads.jobs.tables.cells import Cells, find_lines
from glassdesk.features.uploads.jobs.tables.grid import NOTHING, NUMBER, Notes, join_numbers


def convert_numbers(cells: Cells, mark: str, notes: Notes) -> str:
    """Returns the SQL that makes a DOUBLE of each cell that is a number with this decimal mark."""
    cell = cells.cell
    cells.query(rf"UPDATE cells SET {cell} = regexp_replace({cell}, '^0+(\d)', '\1') WHERE {cell} LIKE '0%'")

    def fits(shape: str) -> bool:
        number = numbers.number_of(shape)
        return number is not None and mark in number.marks

    shapes = _empty_misfits(cells, fits, notes)
    units = {number.unit for number in map(numbers.number_of, shapes) if number and number.unit}
    if len(units) > 1:
        notes.doubt_column(cells.name, _("its units differ, and were dropped."))
    return numbers.conversion_of(cell, shapes, mark)


def convert_dates(cells: Cells, chosen: ColumnType, notes: Notes) -> str:
    """Returns the SQL that makes a TIMESTAMP of each cell that is a date, a spreadsheet's day, or like 20240131."""
    cell = cells.cell
    shapes = _list_shapes(cells)
    formats = [written for written in map(dates.format_of, shapes) if written]
    number = f"TRY_CAST({texts.as_written(cells)} AS DOUBLE)"
    attempts = [
        f"CASE WHEN {number} BETWEEN {least} AND {most} THEN {dates.conversion_of_numbers(number, least, most)} END"
        for least, most in (dates.SPREADSHEET_DAYS, dates.DIGITS_OF_DAYS)
    ]
    if formats:
        attempts.append(dates.conversion_of(cell, formats, day_first=chosen == "date_day_first"))
    time = f"coalesce({', '.join(attempts)})"
    _tell_of_emptied(cells, cells.find_failing_lines(time), notes)
    return time


def _list_shapes(cells: Cells) -> list[str]:
    return [shape for (shape,) in cells.query(f"SELECT DISTINCT {cells.shape} FROM cells") if shape]


def _empty_misfits(cells: Cells, fits: Callable[[str], bool], notes: Notes) -> list[str]:
    """Empties the cells whose shapes do not fit, and returns the shapes that do."""
    fitting = {shape: fits(shape) for shape in _list_shapes(cells)}
    misfits = [shape for shape, does_fit in fitting.items() if not does_fit]
    is_among = f"{cells.shape} IN (SELECT unnest(?::VARCHAR[]))"
    values = [shape for shape in misfits if not NOTHING.fullmatch(shape.lstrip(NUMBER))]
    _tell_of_emptied(cells, find_lines(cells.db, is_among, values), notes)
    cells.db.execute(f"UPDATE cells SET {cells.cell} = NULL WHERE {is_among}", [misfits])
    return [shape for shape, does_fit in fitting.items() if does_fit]


def _tell_of_emptied(cells: Cells, lines: list[int], notes: Notes) -> None:
    if lines:
        note = _("not of the type that you chose, and so counted as empty: row %(rows)s.", rows=join_numbers(lines))
        notes.doubt_column(cells.name, note)
