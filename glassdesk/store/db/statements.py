"""Single-row statements for the path of every turn. Built once and run past the ORM, they take a third of the time."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from sqlalchemy import CursorResult, Executable, Insert, Update, bindparam, insert, update
from sqlalchemy.dialects import postgresql, sqlite
from sqlmodel import Session

from glassdesk.store.db.transactions import is_shared
from glassdesk.store.tables.base import BaseTable


def execute(session: Session, statement: Executable, /, **values: Any) -> CursorResult[*tuple[Any, ...]]:
    """Unlike the session's own, it does not first write the rows that were added or changed."""
    return session.connection().execute(statement, values)


def add(session: Session, row: BaseTable) -> None:
    execute(session, _adding(type(row)), **_values_of(row))


def put(session: Session, row: BaseTable) -> None:
    """In the place of any that has its id."""
    values = _values_of(row)
    execute(session, _merging(is_shared(session), type(row), ("id",), tuple(values), False), **values)


def change(session: Session, table: type[BaseTable], id: object, /, **values: Any) -> None:
    execute(session, _changing(table), which=id, **values)


def add_to(session: Session, table: type[BaseTable], key: dict[str, Any], amounts: Mapping[str, float]) -> None:
    """Adds to the columns of one row, which is made if need be."""
    execute(session, _merging(is_shared(session), table, tuple(key), tuple(amounts), True), **key, **amounts)


def _values_of(row: BaseTable) -> dict[str, Any]:
    return {name: vars(row)[name] for name in type(row).model_fields}


@cache
def _adding(table: Any) -> Insert:
    return insert(table.__table__)


@cache
def _changing(table: Any) -> Update:
    return update(table.__table__).where(table.__table__.c.id == bindparam("which"))


@cache
def _merging(is_postgresql: bool, table: Any, key: tuple[str, ...], names: tuple[str, ...], sums: bool) -> Insert:
    new = postgresql.insert(table.__table__) if is_postgresql else sqlite.insert(table.__table__)
    values = {name: new.table.c[name] + new.excluded[name] if sums else new.excluded[name] for name in names}
    return new.on_conflict_do_update(index_elements=key, set_={n: v for n, v in values.items() if n not in key})
