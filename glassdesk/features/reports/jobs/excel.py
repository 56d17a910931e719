"""Writes tables as the sheets of an Excel workbook, in which numbers keep their digits and text stays text."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any, Self

import xlsxwriter

from glassdesk.core.columns import as_nested_json
from glassdesk.core.digits import write_number
from glassdesk.core.errors import TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.rows import Rows, is_number

# These are Excel's limits.
MAX_CELL_LENGTH = 32_767
MAX_DIGITS = 15
MAX_ROWS = 1_048_575
MAX_COLUMNS = 16_384
FIRST_YEAR = 1900

# A column with more decimal places is left to Excel's general format.
MAX_PLACES = 10
# A column with no more decimal places than this is taken for exact amounts.
AMOUNT_PLACES = 4
MAX_WIDTH = 50
WARNING_COLOUR = "#B45309"

_TIME_FORMATS = {"date": "yyyy-mm-dd", "timestamp": "yyyy-mm-dd hh:mm:ss"}
_TIME_PATTERNS = {
    "date": re.compile(r"\d{4}-\d\d-\d\d"),
    "timestamp": re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d{1,3})?(?:Z|[+-]\d\d:\d\d)?"),
}


@dataclass(frozen=True)
class _Column:
    name: str
    width: int
    number_format: str | None  # None if its numbers are written as text
    time_format: str | None


class Workbook:
    """A workbook is written row by row, and is complete when its `with` block ends."""

    def __init__(self, path: str) -> None:
        self._book = xlsxwriter.Workbook(path, {"constant_memory": True, "remove_timezone": True, "tmpdir": "."})
        self._formats: dict[str, Any] = {}
        self._header = self._book.add_format({"bold": True, "bg_color": "#EEF6F5", "bottom": 1})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self._book.close()

    def add_table(self, name: str | None, table: Rows, is_doubtful: bool = False) -> None:
        if len(table.records) > MAX_ROWS or len(table.columns) > MAX_COLUMNS:
            raise TooLarge(_("This table has more rows or columns than a sheet of Excel: download it as CSV."))
        sheet = self._book.add_worksheet(name)
        if is_doubtful:
            sheet.set_tab_color(WARNING_COLOUR)
        columns = [_lay_out(table, column, type) for column, type in table.columns]
        if not columns:
            return
        sheet.freeze_panes(1, 0)
        sheet.repeat_rows(0)
        sheet.autofilter(0, 0, len(table.records), len(columns) - 1)
        for place, column in enumerate(columns):
            sheet.set_column(place, place, column.width)
            _write_text(sheet, 0, place, column.name, self._header)
        for line, record in enumerate(table.records, 1):
            for place, column in enumerate(columns):
                value = record.get(column.name)
                if value is not None:
                    self._write_cell(sheet, line, place, value, column)

    def add_warnings(self, name: str, heading: str, warnings: Sequence[tuple[str, str]]) -> None:
        """Adds a sheet of warnings. Each is the name of the sheet that it is about, and a text."""
        sheet = self._book.add_worksheet(name)
        sheet.set_tab_color(WARNING_COLOUR)
        sheet.set_column(0, 0, 33)
        sheet.set_column(1, 1, 100)
        _write_text(sheet, 0, 0, heading, self._book.add_format({"bold": True, "font_color": WARNING_COLOUR}))
        wrapped = self._book.add_format({"text_wrap": True, "valign": "top"})
        for line, texts in enumerate(warnings, 1):
            for place, text in enumerate(texts):
                _write_text(sheet, line, place, text, wrapped)

    def _write_cell(self, sheet: Any, line: int, place: int, value: Any, column: _Column) -> None:
        time = _parse_time(value) if column.time_format else None
        if time:
            sheet.write_datetime(line, place, time, self._get_format(f"{column.time_format}{_zone_format_of(time)}"))
        elif isinstance(value, bool):
            sheet.write_boolean(line, place, value)
        elif is_number(value) and column.number_format:
            sheet.write_number(line, place, value, self._get_format(column.number_format))
        else:
            # With this format it stays text, even after someone has edited the cell.
            _write_text(sheet, line, place, as_text(value), self._get_format("@"))

    def _get_format(self, code: str) -> Any:
        if code not in self._formats:
            self._formats[code] = self._book.add_format({"num_format": code})
        return self._formats[code]


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, Decimal):
        return write_number(value, is_grouped=False)
    return as_nested_json(value)


def _write_text(sheet: Any, line: int, place: int, text: str, format: Any) -> None:
    if len(text) > MAX_CELL_LENGTH:
        raise TooLarge(_("Row %(n)d has a text that is longer than a cell of Excel: download it as CSV.", n=line))
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own markup, and copy it into the sheet's XML. It escapes pieces of text.
        sheet.write_rich_string(line, place, text[0], text[1], text[2:], format)
    else:
        sheet.write_string(line, place, text, format)


def _can_hold_all(numbers: Sequence[int | Decimal], places: int) -> bool:
    """Tells whether a column's numbers can all be numbers in Excel. If not, none may be, or a sum would skip some."""
    too_long = [number for number in numbers if not _keeps_its_digits(number)]
    if places <= AMOUNT_PLACES:
        return not too_long
    return all(map(_is_float_fraction, too_long))


def _is_float_fraction(number: int | Decimal) -> bool:
    """Tells whether a fraction has just the digits of a float, as a quotient does. Its last ones were never exact."""
    return number != int(number) and Decimal(repr(float(number))) == number


def _keeps_its_digits(number: int | Decimal) -> bool:
    if isinstance(number, int):
        return len(str(abs(number))) <= MAX_DIGITS
    return Decimal(f"{float(number):.{MAX_DIGITS}g}") == number


def _parse_time(value: Any) -> datetime | None:
    """Returns the value as a time, if it is one that Excel can hold."""
    try:
        time = datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return None
    return time if time.year >= FIRST_YEAR else None


def _zone_format_of(time: datetime) -> str:
    """Returns the end of a format that shows the time's zone, since a cell itself has none."""
    return f' "{time.tzname()}"' if time.tzinfo else ""


def _lay_out(table: Rows, name: str, type: str) -> _Column:
    values = [record[name] for record in table.records if record.get(name) is not None]
    numbers = list(filter(is_number, values))
    places = _count_places(numbers)
    number_format = _number_format_for(places) if _can_hold_all(numbers, places) else None
    texts = [as_text(value) for value in values[:1000] if not (is_number(value) and number_format)]
    if numbers:
        # Excel shows a number that does not fit as ####, so the longest counts wherever it stands.
        texts += [f"{number:,.{min(places, MAX_PLACES)}f}" for number in map(Decimal, (min(numbers), max(numbers)))]
    time_format = _TIME_FORMATS.get(type) or _find_time_format(values)
    if time_format:
        times = filter(None, map(_parse_time, values[:1000]))
        texts += [time_format + _zone_format_of(time) for time in times]
    # The header also holds the filter's button.
    width = max([_width_of(name) + 2, *map(_width_of, texts)]) + 2
    return _Column(name, min(width, MAX_WIDTH), number_format, time_format)


def _count_places(numbers: Sequence[int | Decimal]) -> int:
    """Returns how many decimal places a column shows: none, or at least the two of an amount."""
    exponents = [int(number.as_tuple().exponent) for number in numbers if isinstance(number, Decimal)]
    places = -min(exponents, default=0)
    return max(places, 2) if places > 0 else 0


def _number_format_for(places: int) -> str:
    """Returns a column's format. Whole numbers may be ids or years, so they get no thousands marks."""
    if places > MAX_PLACES:
        return "General"
    if places:
        return "#,##0." + "0" * places
    return "0"


def _find_time_format(values: Sequence[Any]) -> str | None:
    """Returns a format if all the values are dates, or all are times, in the spelling of ISO 8601."""
    for type, pattern in _TIME_PATTERNS.items():
        if values and all(isinstance(value, str) and pattern.fullmatch(value) for value in values):
            return _TIME_FORMATS[type]
    return None


def _width_of(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(sign) in "WF" else 1 for sign in text[:MAX_WIDTH])
