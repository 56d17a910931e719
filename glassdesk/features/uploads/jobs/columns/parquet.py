"""Writes a table's columns to a Parquet file, each with its type."""

import duckdb

from glassdesk.core.corrections import ColumnType
from glassdesk.core.sql_quoting import quote_identifier
from glassdesk.core.uploads import Spelling, find_unused_name
from glassdesk.features.uploads.jobs.columns import dates, durations
from glassdesk.features.uploads.jobs.columns.column_types import Column, Hints
from glassdesk.features.uploads.jobs.tables.cells import Cells
from glassdesk.features.uploads.jobs.tables.grid import Notes


def write_parquet(
    db: duckdb.DuckDBPyConnection,
    kept: list[Cells],
    spelling: Spelling,
    types: dict[str, ColumnType],
    delimiter: str,
    notes: Notes,
    path: str,
) -> None:
    """Writes these columns of the table `cells` to a Parquet file. Those without one of `types` get their own."""
    columns = [Column(cells, spelling, notes) for cells in kept]
    hints = _gather_hints(columns, delimiter)
    values = {}
    for column in columns:
        name = column.cells.name
        values[name] = column.convert_to(types[name]) if name in types else column.convert(hints)
    for cells in kept:
        if types.get(cells.name) == "duration" or (cells.name not in types and durations.are_durations(cells)):
            name = find_unused_name(f"{cells.name}_hours", values)
            values[name] = durations.convert(cells, name, notes)
    selected = ", ".join(f"{value} AS {quote_identifier(name)}" for name, value in values.items())
    db.sql(f"SELECT {selected} FROM cells").write_parquet(path, compression="zstd")


def _gather_hints(columns: list[Column], delimiter: str) -> Hints:
    """Gathers what the columns that can be read in only one way say of the file."""
    marks: set[str] = set()
    orders: set[bool] = set()
    for column in columns:
        if len(column.marks) == 1:
            marks.update(column.marks)
        if dates.has_order(column.formats) and len(column.orders) == 1:
            orders.update(column.orders)
    day_first = orders.pop() if len(orders) == 1 else None
    return Hints(marks, day_first, delimiter)
