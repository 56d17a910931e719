"""Writes a step's table as a spreadsheet, in which text stays text."""

import csv
import json
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import xlsxwriter

from glassdesk.core import rows
from glassdesk.core.errors import TooLarge
from glassdesk.core.i18n import _

# These are Excel's limits.
MAX_CELL_LENGTH = 32_767
MAX_DIGITS = 15
# A spreadsheet program takes a cell of CSV that begins with one of these for a formula.
_FORMULA_SIGNS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def run(format: str) -> None:
    """Reads the file `rows`, and leaves `out/file`."""
    table = rows.read(Path("rows").read_bytes())
    if format == "csv":
        _write_csv(table)
    else:
        _write_workbook(table)


def _as_csv_cell(value: Any) -> Any:
    if rows.is_number(value) or value is None:
        return value
    text = _as_text(value)
    if text.lstrip().startswith(_FORMULA_SIGNS):
        return "'" + text
    return text


def _write_csv(table: rows.Rows) -> None:
    # Without the mark at its start, Excel takes it for the machine's own code page.
    with Path("out/file").open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_as_csv_cell, table.names))
        writer.writerows([_as_csv_cell(record.get(name)) for name in table.names] for record in table.records)


def _write_workbook(table: rows.Rows) -> None:
    with xlsxwriter.Workbook("out/file", {"constant_memory": True, "remove_timezone": True, "tmpdir": "."}) as book:
        sheet = book.add_worksheet()
        bold = book.add_format({"bold": True})
        times = {"date": "yyyy-mm-dd", "timestamp": "yyyy-mm-dd hh:mm:ss"}
        formats = {type: book.add_format({"num_format": format}) for type, format in times.items()}
        sheet.freeze_panes(1, 0)
        for place, name in enumerate(table.names):
            first_values = [record.get(name) for record in table.records[:200]]
            longest = max(len(str(each)) for each in [name, *first_values])
            sheet.set_column(place, place, min(longest + 3, 50))
            sheet.write_string(0, place, name, bold)
        for line, record in enumerate(table.records, 1):
            for place, (name, type) in enumerate(table.columns):
                value = record.get(name)
                if value is not None:
                    _write_cell(sheet, line, place, value, formats.get(type))


def _write_cell(sheet: Any, line: int, place: int, value: Any, time_format: Any) -> Any:
    if time_format:
        with suppress(ValueError):
            time = datetime.fromisoformat(value)
            if time.year >= 1900:
                return sheet.write_datetime(line, place, time, time_format)
    if isinstance(value, bool):
        return sheet.write_boolean(line, place, value)
    if isinstance(value, Decimal) and Decimal(f"{float(value):.{MAX_DIGITS}g}") != value:  # Excel would drop digits
        return sheet.write_string(line, place, f"{value:f}")
    if isinstance(value, Decimal) or (isinstance(value, int) and abs(value) < 10**MAX_DIGITS):
        return sheet.write_number(line, place, value)
    text = _as_text(value)
    if len(text) > MAX_CELL_LENGTH:
        raise TooLarge(_("Row %(n)d has a text that is longer than a cell of Excel: download it as CSV.", n=line))
    return sheet.write_string(line, place, text)


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, default=float)
