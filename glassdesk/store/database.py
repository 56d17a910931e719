"""Runs each query function as one transaction, off the event loop."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection, Engine, event, make_url
from sqlalchemy.exc import ArgumentError, DatabaseError, IntegrityError
from sqlmodel import Session, create_engine

from glassdesk.core.concurrency import uninterrupted
from glassdesk.core.errors import SetupError, StorageError
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.store.vault import Vault

P = ParamSpec("P")
T = TypeVar("T")


class Database:
    def __init__(self, settings: Settings) -> None:
        try:
            settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.vault = Vault(settings)
        except OSError as error:
            raise StorageError(
                _(
                    "Cannot write in %(folder)s (%(cause)s): mend that, or set GLASSDESK_DATA_DIR.",
                    folder=settings.data_dir,
                    cause=error.strerror,
                )
            ) from error
        self.engine = _engine(settings)
        # SQLite has one writer at a time. Queueing here is quicker than contending for its lock.
        self._threads = ThreadPoolExecutor(1 if self.engine.name == "sqlite" else 8, "database")

    async def run(self, query: Callable[Concatenate[Session, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        def transaction() -> T:
            session = Session(self.engine, expire_on_commit=False, info={"vault": self.vault})
            with _explained(), session, session.begin():
                return query(session, *args, **kwargs)

        # In the caller's context, so that a refusal is in their language.
        return await uninterrupted(
            asyncio.get_running_loop().run_in_executor(self._threads, copy_context().run, transaction)
        )

    async def migrate(self) -> None:
        await uninterrupted(asyncio.get_running_loop().run_in_executor(self._threads, _upgrade, self.engine))

    def close(self) -> None:
        self._threads.shutdown()
        self.engine.dispose()


def migration_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent / "migrations").replace("%", "%%"))
    return config


def _upgrade(engine: Engine) -> None:
    with _explained(), engine.connect() as connection:
        if engine.name == "sqlite":
            # SQLite alters a table by dropping and remaking it, which must not cascade to the rows that point at it.
            connection.connection.cursor().execute("PRAGMA foreign_keys=OFF")
            connection.detach()
        try:
            with connection.begin():
                command.upgrade(migration_config(connection), "head")
        except CommandError as error:
            raise SetupError(_("This database comes from a newer Glassdesk: upgrade Glassdesk.")) from error


def _engine(settings: Settings) -> Engine:
    url = make_url("sqlite://").set(database=str(settings.data_dir / "glassdesk.db"))
    try:
        given = settings.database_url
        engine = create_engine(given.get_secret_value() if given else url, hide_parameters=True)
    except (ArgumentError, ImportError) as error:
        raise SetupError(_("GLASSDESK_DATABASE_URL cannot be used (%(cause)s): correct it.", cause=error)) from None
    if engine.name == "sqlite":
        event.listen(engine, "connect", _prepare_sqlite)
        # Taking the write lock first makes a read followed by a write atomic, also against other processes.
        event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN IMMEDIATE"))
    return engine


def _prepare_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None
    connection.executescript("PRAGMA busy_timeout=10000; PRAGMA journal_mode=WAL; PRAGMA foreign_keys=ON")
    # SQLite's own lower() knows ASCII only.
    connection.create_function("lower", 1, lambda text: text and text.lower(), deterministic=True)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except IntegrityError:
        raise
    except DatabaseError as error:
        if getattr(error.orig, "sqlite_errorname", "") in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE"):
            message = _("The server's disk is full, so nothing can be saved: free some space and try again.")
        else:
            message = _(
                "The database failed (%(cause)s): check that it is reachable and its disk has room.",
                cause=str(error.orig).partition("\n")[0],
            )
        raise StorageError(message) from error
