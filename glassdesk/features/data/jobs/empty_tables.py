"""Lets a query read the table of an empty list, whose columns nobody knows: it gets those that the query asks for."""

import re
from collections.abc import Iterator, Sequence

import duckdb

from glassdesk.core.columns import MAX_COLUMNS, NO_COLUMN
from glassdesk.core.sql_quoting import quote_identifier

_UNQUALIFIED_COLUMN = re.compile(r'Referenced column "(.+)" not found')
_MISSING_COLUMN = re.compile(
    rf'{_UNQUALIFIED_COLUMN.pattern}|does not have a column named "(.+)"|Column "(.+)" does not exist on'
)
# A column of NULLs passes for any type, except where a function takes several kinds of time, as `year` does.
_UNKNOWN_TYPE = re.compile(r'Could not choose a best candidate.*"NULL"')

# This maps each table's name to its columns, each with the SQL of its value.
_Tables = dict[str, dict[str, str]]


def create_empty_tables(db: duckdb.DuckDBPyConnection, names: Sequence[str], sql: str) -> list[str]:
    """Creates the tables, and adds to them for as long as that helps the query. Any other error is left to it.

    Returns the columns that it has added although the query does not say whose they are.
    """
    tables: _Tables = {name: {} for name in names}
    assumed = []
    error = _find_error(db, tables, sql)
    for _round in range(MAX_COLUMNS):
        for changed in _propose_changes(tables, error):
            left = _find_error(db, changed, sql)
            if left != error and not _is_worse(left, error):
                assumed += _UNQUALIFIED_COLUMN.findall(error)
                tables = changed
                error = left
                break
        else:
            break
    _create_views(db, tables)
    return assumed


def _propose_changes(tables: _Tables, error: str) -> Iterator[_Tables]:
    missing = _MISSING_COLUMN.search(error)
    for name, columns in tables.items():
        if missing:
            yield tables | {name: {missing[missing.lastindex or 0]: "NULL"} | columns}
        elif _UNKNOWN_TYPE.search(error):
            for column in columns:
                yield tables | {name: columns | {column: "NULL::DATE"}}


def _is_worse(left: str, error: str) -> bool:
    """Tells whether giving a column a type has only led to an error that cannot be mended."""
    can_be_mended = not left or _MISSING_COLUMN.search(left) or _UNKNOWN_TYPE.search(left)
    return bool(_UNKNOWN_TYPE.search(error)) and not can_be_mended


def _find_error(db: duckdb.DuckDBPyConnection, tables: _Tables, sql: str) -> str:
    """Returns why and where the query does not fit these tables, or an empty text if it does. It is not run."""
    _create_views(db, tables)
    try:
        db.execute(f"DESCRIBE {sql}")
    except duckdb.BinderException as error:
        message = str(error)
        return message.partition("\n")[0] + "\n" + message.partition("\nLINE ")[2]
    return ""


def _create_views(db: duckdb.DuckDBPyConnection, tables: _Tables) -> None:
    for name, columns in tables.items():
        named = columns or {NO_COLUMN: "NULL"}
        values = ", ".join(f"{value} AS {quote_identifier(column)}" for column, value in named.items())
        db.execute(f"CREATE OR REPLACE TEMP VIEW {quote_identifier(name)} AS SELECT {values} WHERE false")
