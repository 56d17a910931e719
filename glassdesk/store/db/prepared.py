"""Hands a statement straight to SQLite's driver, once SQLAlchemy has compiled it.

SQLAlchemy's own work for each execution takes several times as long as SQLite's.
"""

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, Result
from sqlalchemy.dialects import sqlite
from sqlalchemy.engine.result import IteratorResult, SimpleResultMetaData
from sqlalchemy.exc import DBAPIError

from glassdesk.store.db.config_version import SAME_CONFIG_VERSION
from glassdesk.store.db.transactions import UNRECORDED

# The engine's listeners do not see such a statement, so it may change only these tables, which none of them watches.
UNWATCHED_TABLES = {
    *("runs", "messages", "steps", "exchanges", "model_calls", "prompt_parts"),
    *("change_rows", "audit_ends", "tallies", "usage"),
}
# These are watched only for rows that are deleted or overwritten, and for rows that are deleted.
UNWATCHED_INSERTS = {"audit", "threads", "changes"}
UNWATCHED_UPDATES = {"threads", "changes"}

_DIALECT = sqlite.dialect()

# Each of these gives a value's place in a row, and the function that converts it.
Converters = list[tuple[int, Callable[[Any], Any]]]


class Prepared:
    def __init__(self, compiled: Any) -> None:
        self._sql = str(compiled)
        self._names = compiled.positiontup
        binds = [compiled.binds[name] for name in self._names]
        self._constants = {name: bind.value for name, bind in compiled.binds.items() if not bind.required}
        self._to_sqlite = _by_place([bind.type.dialect_impl(_DIALECT).bind_processor(_DIALECT) for bind in binds])

        columns = compiled._result_columns
        self._metadata = SimpleResultMetaData([column.keyname for column in columns])
        types = [column.type.dialect_impl(_DIALECT) for column in columns]
        self._from_sqlite = _by_place([each.result_processor(_DIALECT, None) for each in types])

    def run(self, connection: Connection, value_sets: Sequence[Mapping[str, Any]]) -> Result[*tuple[Any, ...]]:
        """Executes the statement once for each set of values, and returns the rows of the last."""
        driver: Any = connection.connection.driver_connection
        rows = []
        try:
            for values in value_sets:
                rows = driver.execute(self._sql, self._to_parameters(values)).fetchall()
        except sqlite3.Error as error:
            raise DBAPIError.instance(self._sql, None, error, sqlite3.Error, hide_parameters=True) from error
        converted = [tuple(_convert(list(row), self._from_sqlite)) for row in rows]
        return IteratorResult(self._metadata, iter(converted))

    def _to_parameters(self, values: Mapping[str, Any]) -> list[Any]:
        if self._constants:
            values = {**self._constants, **values}
        return _convert([values[name] for name in self._names], self._to_sqlite)


@lru_cache(500)
def prepare(statement: Any, names: tuple[str, ...]) -> Prepared | None:
    """Compiles a statement for values of these names. Returns None if it needs SQLAlchemy each time."""
    if statement.is_dml and not _is_unwatched(statement):
        return None
    compiled = statement.compile(dialect=_DIALECT, column_keys=list(names))
    takes_a_list = compiled.post_compile_params or compiled.literal_execute_params
    fills_in_defaults = compiled.insert_prefetch or compiled.update_prefetch
    if takes_a_list or fills_in_defaults:
        return None
    return Prepared(compiled)


def _is_unwatched(statement: Any) -> bool:
    table = statement.table.name
    if statement.is_update and {SAME_CONFIG_VERSION, UNRECORDED} <= statement.get_execution_options().keys():
        return True
    if statement.is_insert and table in UNWATCHED_INSERTS:
        return True
    if statement.is_update and table in UNWATCHED_UPDATES:
        return True
    return table in UNWATCHED_TABLES


def _by_place(converters: list[Any]) -> Converters:
    return [(place, convert) for place, convert in enumerate(converters) if convert]


def _convert(values: list[Any], converters: Converters) -> list[Any]:
    for place, convert in converters:
        values[place] = convert(values[place])
    return values
