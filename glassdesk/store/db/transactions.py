"""What a query function can say about its transaction."""

from collections.abc import Callable
from typing import Any, TypeVar

from sqlalchemy import Connection, text
from sqlmodel import Session

Q = TypeVar("Q", bound=Callable[..., Any])

READING: set[Callable[..., Any]] = set()
GLANCING: set[Callable[..., Any]] = set()

# An execution option, for a statement that is no change to the set-up although its table is part of that.
UNRECORDED = "unrecorded"

_LOCK = text("SELECT pg_advisory_xact_lock(hashtextextended(:name, 0))")


def reading(query: Q) -> Q:
    """Marks one that changes nothing. Run alone, it sees one moment, and neither waits for writers nor delays them."""
    READING.add(query)
    return query


def glancing(query: Q) -> Q:
    """Marks one that reads a few rows by their keys. On SQLite that is quicker than the way to another thread."""
    GLANCING.add(query)
    return reading(query)


def lock(session: Session, name: str) -> None:
    """Until the transaction ends, no other gets past this name. On SQLite, writers take turns anyway."""
    if is_shared(session):
        session.connection().execute(_LOCK, {"name": name})


def is_shared(session: Session) -> bool:
    return session.get_bind().dialect.name == "postgresql"


def allow_stalls(connection: Connection) -> None:
    """For a transaction that does long work of its own between statements."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
