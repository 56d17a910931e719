"""Copies the table of an earlier step into a query's database. The gate masked its rows when the step ended."""

from collections.abc import Callable
from pathlib import Path

import duckdb

from glassdesk.core import rows
from glassdesk.core.columns import TableShape, pack_rows
from glassdesk.core.record_lists import find_records
from glassdesk.core.sql_quoting import quote_identifier

_TYPES = {"integer": "BIGINT", "number": "DOUBLE", "boolean": "BOOLEAN", "date": "DATE", "timestamp": "TIMESTAMP"}


def create_table(db: duckdb.DuckDBPyConnection, name: str, path: str, form: rows.Form, columns: rows.Columns) -> None:
    if form != "packed":
        columns = _pack_in_place(Path(path), form)
    typed = [f"row[{place}]::{kind} AS {quote_identifier(column)}" for place, (column, kind) in enumerate(columns, 1)]
    source = "read_json(?, format = 'newline_delimited', compression = 'gzip', columns = {row: 'VARCHAR[]'})"
    db.execute(f"CREATE TABLE {quote_identifier(name)} AS SELECT {', '.join(typed)} FROM {source}", [path])


def find_masked_columns(db: duckdb.DuckDBPyConnection, name: str, is_read: Callable[[str], bool]) -> list[str]:
    """Lists those columns of a copied table that the query reads, and in which a cell has a mask."""
    table = db.sql(f"FROM {quote_identifier(name)}")
    texts = [column for column, kind in zip(table.columns, table.types, strict=True) if kind == "VARCHAR"]
    return [
        column
        for column in filter(is_read, texts)
        if table.filter(f"contains({quote_identifier(column)}, '•••')").limit(1).fetchall()
    ]


def _pack_in_place(file: Path, form: rows.Form) -> rows.Columns:
    """Replaces the file's content with packed rows, and returns their columns."""
    if form == "text":
        found = find_records(file.read_bytes().decode(errors="replace"))
        shape = TableShape()
        file.write_bytes(pack_rows(shape.add(found.records if found else [])))
        return shape.columns
    table = rows.read(file.read_bytes())
    shape = TableShape(table.names)
    file.write_bytes(pack_rows(shape.add(table.records)))
    # JSON has no timestamps, and a column without values shows no type, so the declared kind decides there.
    kinds = dict(table.columns)
    columns = []
    for name, sql_type in shape.columns:
        values = [record[name] for record in table.records if record.get(name) is not None]
        kind = kinds.get(name, "")
        if kind == "timestamp" and any("+" in str(value) for value in values):
            columns.append((name, "TIMESTAMPTZ"))
        elif kind == "timestamp" or (kind and not values) or (kind, sql_type) == ("text", "DATE"):
            columns.append((name, _TYPES.get(kind, "TEXT")))
        else:
            columns.append((name, sql_type))
    return columns
