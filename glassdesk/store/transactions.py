"""What a query function can say about its transaction."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, TypeVar

from sqlalchemy import Connection, Insert, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlmodel import Session

from glassdesk.store.tables import Table

Q = TypeVar("Q", bound=Callable[..., Any])

READING: set[Callable[..., Any]] = set()

_LOCK = text("SELECT pg_advisory_xact_lock(hashtextextended(:name, 0))")


def reading(query: Q) -> Q:
    """Marks one that changes nothing. Run alone, it sees one moment, and neither waits for writers nor delays them."""
    READING.add(query)
    return query


def lock(session: Session, name: str) -> None:
    """Until the transaction ends, no other gets past this name. On SQLite, writers take turns anyway."""
    if is_shared(session):
        session.connection().execute(_LOCK, {"name": name})


def add_to(session: Session, table: type[Table], key: dict[str, Any], amounts: Mapping[str, float]) -> None:
    """Adds to the columns of one row, which is made if need be."""
    session.connection().execute(_adding(is_shared(session), table, tuple(key), tuple(amounts)), key | dict(amounts))


@cache
def _adding(is_postgresql: bool, table: type[Table], key: tuple[str, ...], amounts: tuple[str, ...]) -> Insert:
    new = postgresql.insert(table) if is_postgresql else sqlite.insert(table)
    return new.on_conflict_do_update(
        index_elements=key, set_={name: new.table.c[name] + new.excluded[name] for name in amounts}
    )


def is_shared(session: Session) -> bool:
    return session.get_bind().dialect.name == "postgresql"


def allow_stalls(connection: Connection) -> None:
    """For a transaction that does long work of its own between statements."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
