"""Reads a connected database, on a connection that cannot write: what tables it has, and the rows of one."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.engine.reflection import ObjectKind

from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.sql_quoting import quote_identifier

MAX_ROWS = 1_000_000
CONNECT_SECONDS = 5
STATEMENT_SECONDS = 60

# A database is known as Glassdesk's by these tables, since it has many addresses: links, host names and copies.
_OWN_TABLES = frozenset({"audit_ends", "credentials", "steps", "threads"})

_KINDS = {int: "integer", float: "number", Decimal: "number", bool: "boolean", date: "date", datetime: "timestamp"}
_TYPES = {"integer": "BIGINT", "number": "DOUBLE", "boolean": "BOOLEAN", "date": "DATE", "timestamp": "TIMESTAMPTZ"}


@dataclass
class _SeenValues:
    """This is what the values of one column show of its type."""

    types: set[type] = field(default_factory=set)
    # This is the largest number of decimal places.
    scale: int = 0

    def add(self, values: Sequence[Any]) -> None:
        self.types |= set(map(type, values)) - {type(None)}
        if Decimal in self.types:
            exponents = (value.as_tuple().exponent for value in values if value and value.is_finite())
            self.scale = max(self.scale, -min(exponents, default=0))


def run(name: str, url: str, only: list[str] | None) -> dict[str, list[tuple[str, str]]]:
    """Returns the columns of each table and view, with their types."""
    with _connect(name, url) as connection:
        return {
            table: [(column["name"], _kind_of(column["type"])) for column in columns]
            for table, columns in _read_columns(connection, only).items()
        }


def fetch(name: str, wanted: str, url: str, only: list[str] | None) -> tuple[str, str]:
    """Writes a table's rows to a file. Returns the table's name, and the query by which DuckDB reads that file."""
    with _connect(name, url) as connection, Path("rows.json").open("w") as file:
        tables = _read_columns(connection, only, wanted)
        if not tables:
            raise Invalid(_("%(database)s has no table named %(table)s.", database=name, table=wanted))
        table, columns = next(iter(tables.items()))
        source = sa.table(table, *(sa.column(column["name"]) for column in columns))
        rows = connection.execution_options(yield_per=5000).execute(sa.select(source).limit(MAX_ROWS + 1))
        seen = [_SeenValues() for _column in columns]
        count = 0
        for batch in rows.partitions():
            count += len(batch)
            if count > MAX_ROWS:
                text = _("%(table)s has more than a million rows: have an admin offer a view of fewer.", table=table)
                raise TooLarge(text)
            for place, values in enumerate(zip(*batch, strict=True)):
                seen[place].add(values)
            file.writelines(json.dumps({"row": list(row)}, default=_as_text) + "\n" for row in batch)
    typed = ", ".join(
        f"row[{place}]::{_type_of(column['type'], values)} AS {quote_identifier(column['name'])}"
        for place, (column, values) in enumerate(zip(columns, seen, strict=True), 1)
    )
    file_rows = "read_json('rows.json', format = 'newline_delimited', columns = {row: 'VARCHAR[]'})"
    return table, f"SELECT {typed} FROM {file_rows}"


def _read_columns(connection: sa.Connection, only: list[str] | None, wanted: str | None = None) -> dict[str, list[Any]]:
    """Returns the columns of each table that may be read, or of the `wanted` one alone."""
    inspector = sa.inspect(connection)
    names = [*inspector.get_table_names(), *inspector.get_view_names()]
    if _OWN_TABLES.issubset(names):
        raise Invalid(
            _("This is a database of Glassdesk itself. It holds the work of every user, so SQL may not read it.")
        )
    if connection.dialect.name == "postgresql":
        names += inspector.get_materialized_view_names()
    if only is not None:
        names = [name for name in names if name in only]
    if wanted is not None:
        names = [name for name in names if name.lower() == wanted]
    if not names:
        return {}
    found = inspector.get_multi_columns(filter_names=names, kind=ObjectKind.ANY)
    return {table: columns for (_schema, table), columns in sorted(found.items())}


def _kind_of(declared: sa.types.TypeEngine[Any]) -> str:
    try:
        return _KINDS.get(declared.python_type, "text")
    except NotImplementedError:
        return "text"


def _type_of(declared: sa.types.TypeEngine[Any], seen: _SeenValues) -> str:
    """Returns DuckDB's type for a column. It goes by the values, since SQLite holds anything in any column."""
    if seen.types == {Decimal} and seen.scale <= 10:
        return f"DECIMAL(38, {seen.scale})"
    kinds = {_KINDS.get(each, "text") for each in seen.types} or {_kind_of(declared)}
    if len(kinds) == 1:
        kind = kinds.pop()
    elif kinds == {"integer", "number"}:
        kind = "number"
    else:
        kind = "text"
    if kind == "timestamp" and not getattr(declared, "timezone", False):
        return "TIMESTAMP"
    return _TYPES.get(kind, "TEXT")


def _as_text(value: object) -> str:
    if isinstance(value, bytes):
        return _("(%(n)d bytes)", n=len(value))
    return str(value)


@contextmanager
def _connect(name: str, address: str) -> Iterator[sa.Connection]:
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
