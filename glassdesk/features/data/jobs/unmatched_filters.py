"""Says which values of a query's filters stand in no row, since a sum over nothing looks like any other answer."""

from collections.abc import Sequence
from typing import Any

import duckdb

from glassdesk.core.i18n import _
from glassdesk.core.sql_quoting import quote_identifier
from glassdesk.toolbox.jobs.duckdb_engine import kind_of

MAX_NOTES = 5
SUGGESTED_VALUES = 5
QUOTED_LENGTH = 60


def note_unmatched(db: duckdb.DuckDBPyConnection, filters: Sequence[dict[str, Any]]) -> dict[str, str]:
    """Returns the field of a result that names those values, or no field if there are none."""
    notes = dict.fromkeys(filter(None, (_check(db, **each) for each in filters)))
    if not notes:
        return {}
    return {"unmatched": "\n".join(list(notes)[:MAX_NOTES])}


def _check(db: duckdb.DuckDBPyConnection, tables: list[list[str]], column: str, value: str) -> str:
    cell = quote_identifier(column)
    for parts in tables:
        table = ".".join(map(quote_identifier, parts))
        try:
            kind = kind_of(db.sql(f"SELECT {table}.{cell} FROM {table}").types[0])
        except duckdb.Error:  # The column is another table's. If it is nobody's, the query itself says so.
            continue
        if kind == "text":
            return _check_text(db, table, column, value)
        if kind == "integer" and value.isdecimal():
            is_held = db.execute(f"FROM {table} WHERE {cell} = try_cast(? AS HUGEINT) LIMIT 1", [value]).fetchall()
            return "" if is_held else _describe_missing(column, value)
    return ""


def _check_text(db: duckdb.DuckDBPyConnection, table: str, column: str, value: str) -> str:
    cells = f"(SELECT {quote_identifier(column)}::TEXT AS cell FROM {table})"
    # A mask may hide the very value, and the result says so already.
    if db.execute(f"FROM {cells} WHERE cell = ? OR contains(cell, '•••') LIMIT 1", [value]).fetchall():
        return ""
    likeness = f"jaro_winkler_similarity(lower(left(cell, {QUOTED_LENGTH})), lower(?))"
    nearest = db.execute(
        f"SELECT cell FROM {cells} WHERE cell <> '' GROUP BY cell ORDER BY {likeness} DESC, cell LIMIT ?",
        [value[:QUOTED_LENGTH], SUGGESTED_VALUES],
    ).fetchall()
    if not nearest:
        return _describe_missing(column, value)
    held = ", ".join(f'"{_shorten(cell)}"' for (cell,) in nearest)
    return _describe_missing(column, value) + " " + _("The nearest values there are %(values)s.", values=held)


def _describe_missing(column: str, value: str) -> str:
    return _('No row has "%(value)s" in the column %(column)s.', value=_shorten(value), column=_shorten(column))


def _shorten(text: str) -> str:
    line = " ".join(text.splitlines())
    if len(line) > QUOTED_LENGTH:
        return line[:QUOTED_LENGTH] + "…"
    return line
