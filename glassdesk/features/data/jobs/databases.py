"""Reads a connected database, on a connection that cannot write: what tables it has, and the rows of one."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.engine.reflection import ObjectKind

from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.toolbox.jobs.duckdb_engine import quoted

MAX_ROWS = 1_000_000
CONNECT_SECONDS, STATEMENT_SECONDS = 5, 60

_KINDS = {int: "integer", float: "number", Decimal: "number", bool: "boolean", date: "date", datetime: "timestamp"}
_TYPES = {"integer": "BIGINT", "number": "DOUBLE", "boolean": "BOOLEAN", "date": "DATE", "timestamp": "TIMESTAMPTZ"}


def run(name: str, url: str, only: list[str] | None) -> dict[str, list[tuple[str, str]]]:
    """The columns of each table and view, with their types."""
    with _connection(name, url) as connection:
        return {
            table: [(column["name"], _kind_of(column["type"])) for column in columns]
            for table, columns in _tables(connection, only).items()
        }


def fetch(name: str, wanted: str, url: str, only: list[str] | None) -> tuple[str, str]:
    """Writes a table's rows to a file. Returns the table's name, and the query by which DuckDB reads that file."""
    with _connection(name, url) as connection, Path("rows.json").open("w") as file:
        tables = _tables(connection, only, wanted)
        if not tables:
            raise Invalid(_("%(database)s has no table named %(table)s.", database=name, table=wanted))
        table, columns = next(iter(tables.items()))
        source = sa.table(table, *(sa.column(column["name"]) for column in columns))
        rows = connection.execution_options(yield_per=5000).execute(sa.select(source).limit(MAX_ROWS + 1))
        seen: list[set[type]] = [set() for _column in columns]
        scales, count = [0] * len(columns), 0
        for batch in rows.partitions():
            if (count := count + len(batch)) > MAX_ROWS:
                text = _("%(table)s has more than a million rows: have an admin offer a view of fewer.", table=table)
                raise TooLarge(text)
            for place, values in enumerate(zip(*batch, strict=True)):
                seen[place] |= set(map(type, values)) - {type(None)}
                if Decimal in seen[place]:
                    exponents = (value.as_tuple().exponent for value in values if value and value.is_finite())
                    scales[place] = max(scales[place], -min(exponents, default=0))
            file.writelines(json.dumps({"row": list(row)}, default=_as_text) + "\n" for row in batch)
    typed = ", ".join(
        f"row[{place}]::{_type_of(column['type'], types, scale)} AS {quoted(column['name'])}"
        for place, (column, types, scale) in enumerate(zip(columns, seen, scales, strict=True), 1)
    )
    file_rows = "read_json('rows.json', format = 'newline_delimited', columns = {row: 'VARCHAR[]'})"
    return table, f"SELECT {typed} FROM {file_rows}"


def _tables(connection: sa.Connection, only: list[str] | None, wanted: str | None = None) -> dict[str, list[Any]]:
    inspector = sa.inspect(connection)
    names = [*inspector.get_table_names(), *inspector.get_view_names()]
    names += inspector.get_materialized_view_names() if connection.dialect.name == "postgresql" else []
    names = [name for name in names if (only is None or name in only) and wanted in (None, name.lower())]
    found = inspector.get_multi_columns(filter_names=names, kind=ObjectKind.ANY) if names else {}
    return {table: columns for (_schema, table), columns in sorted(found.items())}


def _kind_of(declared: sa.types.TypeEngine[Any]) -> str:
    try:
        return _KINDS.get(declared.python_type, "text")
    except NotImplementedError:
        return "text"


def _type_of(declared: sa.types.TypeEngine[Any], seen: set[type], scale: int) -> str:
    """By its values, since SQLite holds anything in any column."""
    if seen == {Decimal} and scale <= 10:
        return f"DECIMAL(38, {scale})"
    kinds = {_KINDS.get(each, "text") for each in seen} or {_kind_of(declared)}
    kind = kinds.pop() if len(kinds) == 1 else "number" if kinds == {"integer", "number"} else "text"
    return "TIMESTAMP" if kind == "timestamp" and not getattr(declared, "timezone", False) else _TYPES.get(kind, "TEXT")


def _as_text(value: object) -> str:
    return _("(%(n)d bytes)", n=len(value)) if isinstance(value, bytes) else str(value)


@contextmanager
def _connection(name: str, address: str) -> Iterator[sa.Connection]:
    url = sa.make_url(address)
    try:
        if url.get_backend_name() == "sqlite":
            uri = f"{Path(url.database or '').as_uri()}?mode=ro"
            engine = sa.create_engine("sqlite://", creator=lambda: sqlite3.connect(uri, uri=True))
        else:
            url = url.set(drivername="postgresql+psycopg")
            engine = sa.create_engine(url, connect_args={"connect_timeout": CONNECT_SECONDS})
        with engine.connect() as connection:
            if engine.name == "postgresql":
                connection.exec_driver_sql("SET TRANSACTION READ ONLY")
                connection.exec_driver_sql(f"SET LOCAL statement_timeout = '{STATEMENT_SECONDS}s'")
            yield connection
    except sa.exc.SQLAlchemyError as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        raise Invalid(_("The database %(name)s could not be read (%(cause)s).", name=name, cause=cause)) from None
