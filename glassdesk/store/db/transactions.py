"""Lets a query function say what it needs of its transaction."""

from collections.abc import Callable
from typing import Any, TypeVar

from sqlalchemy import Connection, text
from sqlmodel import Session

Q = TypeVar("Q", bound=Callable[..., Any])

READING: set[Callable[..., Any]] = set()
GLANCING: set[Callable[..., Any]] = set()

# This execution option marks a statement that is not a change to the set-up, although its table is part of the set-up.
UNRECORDED = "unrecorded"

_LOCK = text("SELECT pg_advisory_xact_lock(hashtextextended(:name, 0))")


def reading(query: Q) -> Q:
    """Marks a query that changes nothing.

    When it is run by itself, it sees one moment, and neither waits for writers nor delays them.
    """
    READING.add(query)
    return query


def glancing(query: Q) -> Q:
    """Marks a query that reads a few rows by their keys.

    On SQLite it runs on the event loop, which is quicker than handing it to another thread.
    """
    GLANCING.add(query)
    return reading(query)


def connection_of(session: Session) -> Connection:
    """Returns the session's connection. Unlike `session.connection()`, it does not make the ORM begin its own work."""
    assert isinstance(session.bind, Connection)
    return session.bind


def lock(session: Session, name: str) -> None:
    """Takes a named lock until the transaction ends. On SQLite it does nothing, since writers take turns anyway."""
    if is_shared(session):
        connection_of(session).execute(_LOCK, {"name": name})


def is_shared(session: Session) -> bool:
    """Says whether the database is PostgreSQL, which replicas may share."""
    return connection_of(session).dialect.name == "postgresql"


def allow_stalls(connection: Connection) -> None:
    """Lifts the limit on idle time, for a transaction that does long work of its own between statements."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
