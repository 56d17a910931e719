"""Writes a step's table as a spreadsheet, in which text stays text."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from glassdesk.core import rows
from glassdesk.features.reports.jobs.excel import Workbook, as_text

# A spreadsheet program takes a cell of CSV that begins with one of these for a formula.
_FORMULA_SIGNS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def run(format: str) -> None:
    """Reads the file `rows`, and leaves `out/file`."""
    table = rows.read(Path("rows").read_bytes())
    if format == "csv":
        write_csv(table.names, (map(record.get, table.names) for record in table.records))
    else:
        with Workbook("out/file") as book:
            book.add_table(None, table)


def _as_csv_cell(value: Any) -> Any:
    if rows.is_number(value) or value is None:
        return value
    text = as_text(value)
    if text.lstrip().startswith(_FORMULA_SIGNS):
        return "'" + text
    return text


def write_csv(names: Sequence[str], lines: Iterable[Iterable[Any]]) -> None:
    """Leaves `out/file`."""
    # Without the mark at its start, Excel takes it for the machine's own code page.
    with Path("out/file").open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_as_csv_cell, names))
        writer.writerows(map(_as_csv_cell, line) for line in lines)
