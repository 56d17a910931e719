"""Runs the single-row statements that are on the path of every turn.

They are built once and bypass the ORM. On SQLite they are also compiled once: see prepared.py.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from sqlalchemy import Executable, Insert, Result, Update, bindparam, insert, literal, select, update
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import NoResultFound
from sqlmodel import Session

from glassdesk.store.db.prepared import Prepared, prepare
from glassdesk.store.db.transactions import connection_of, is_shared
from glassdesk.store.tables.base import BaseTable


def execute(session: Session, statement: Executable, /, **values: Any) -> Result[*tuple[Any, ...]]:
    """Executes a statement that was built once. Unlike the session, it does not first flush added or changed rows."""
    prepared = _find_prepared(session, statement, values)
    if prepared:
        return prepared.as_result(prepared.run(connection_of(session), [values]))
    return connection_of(session).execute(statement, values)


def find_row(session: Session, statement: Executable, /, **values: Any) -> dict[str, Any] | None:
    """Executes a statement, and returns the columns of its first row. That is quicker than reading it from a result."""
    prepared = _find_prepared(session, statement, values)
    if prepared:
        rows = prepared.run(connection_of(session), [values])
        return dict(zip(prepared.columns, rows[0], strict=True)) if rows else None
    row = connection_of(session).execute(statement, values).mappings().first()
    return dict(row) if row else None


def get_row(session: Session, statement: Executable, /, **values: Any) -> dict[str, Any]:
    row = find_row(session, statement, **values)
    if row is None:
        raise NoResultFound
    return row


def execute_many(session: Session, statement: Executable, value_sets: Sequence[Mapping[str, Any]]) -> None:
    """Executes a statement for each set of values. There must be at least one, and all must have the same names."""
    prepared = _find_prepared(session, statement, value_sets[0])
    if prepared:
        prepared.run(connection_of(session), value_sets)
    else:
        connection_of(session).execute(statement, value_sets)


def add(session: Session, row: BaseTable) -> None:
    add_all(session, [row])


def add_all(session: Session, rows: Sequence[BaseTable]) -> None:
    """Adds rows of one table, with one statement."""
    if rows:
        execute_many(session, _build_insert(type(rows[0])), [_values_of(row) for row in rows])


def copy_rows(session: Session, table: Any, equal: Mapping[str, str], /, **changes: str) -> None:
    """Adds a changed copy of each row whose columns have these values. Their contents never leave the database."""
    columns = table.__table__.columns
    values = [literal(changes[each.name]) if each.name in changes else each for each in columns]
    rows = select(*values).where(*(columns[name] == value for name, value in equal.items()))
    session.connection().execute(insert(table).from_select(columns.keys(), rows))


def put(session: Session, row: BaseTable) -> None:
    """Stores a row, in place of any that has its id."""
    values = _values_of(row)
    upsert = _build_upsert(is_shared(session), type(row), ("id",), tuple(values), sums=False)
    execute_many(session, upsert, [values])


def change(session: Session, table: type[BaseTable], id: object, /, **values: Any) -> None:
    execute_many(session, _build_update(table), [{"which": id, **values}])


def add_to(session: Session, table: type[BaseTable], key: dict[str, Any], amounts: Mapping[str, float]) -> None:
    """Adds to the columns of one row, which is made if need be."""
    upsert = _build_upsert(is_shared(session), table, tuple(key), tuple(amounts), sums=True)
    execute_many(session, upsert, [{**key, **amounts}])


def _find_prepared(session: Session, statement: Executable, values: Mapping[str, Any]) -> Prepared | None:
    if is_shared(session):
        return None
    return prepare(statement, tuple(values))


def _values_of(row: BaseTable) -> dict[str, Any]:
    values = vars(row)
    return {name: values[name] for name in _names_of(type(row))}


@cache
def _names_of(table: Any) -> tuple[str, ...]:
    return tuple(table.model_fields)


@cache
def _build_insert(table: Any) -> Insert:
    return insert(table.__table__)


@cache
def _build_update(table: Any) -> Update:
    return update(table.__table__).where(table.__table__.c.id == bindparam("which"))


@cache
def _build_upsert(is_postgresql: bool, table: Any, key: tuple[str, ...], names: tuple[str, ...], sums: bool) -> Insert:
    """Builds an insert that updates the row instead if its key exists. If it `sums`, it adds to the stored values."""
    new = postgresql.insert(table.__table__) if is_postgresql else sqlite.insert(table.__table__)
    updated = [name for name in names if name not in key]
    values = {name: new.table.c[name] + new.excluded[name] if sums else new.excluded[name] for name in updated}
    return new.on_conflict_do_update(index_elements=key, set_=values)
