"""Writes a whole table as a spreadsheet. CSV is written a row at a time, so it takes a table of any length."""

from pathlib import Path

from glassdesk.core.rows import Columns, Form, Rows
from glassdesk.features.reports.jobs.excel import Workbook
from glassdesk.features.reports.jobs.sheet import write_csv
from glassdesk.features.tables.sources import open_source


def run(path: str, form: Form, columns: Columns, format: str) -> None:
    """Leaves `out/file`."""
    source = open_source(Path(path), form, columns)
    names = [name for name, _type in source.columns]
    if format == "csv":
        write_csv(names, source.read_all())
        return
    records = [dict(zip(names, row, strict=True)) for row in source.read_all()]
    with Workbook("out/file") as book:
        book.add_table(None, Rows(source.columns, records))
