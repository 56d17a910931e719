"""Brings a database's tables up to this version."""

import pkgutil
from importlib import import_module
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from alembic.util import CommandError
from sqlalchemy import Connection, Engine
from sqlmodel import Session

from glassdesk.core.errors import SetupError
from glassdesk.core.i18n import _
from glassdesk.store import tables
from glassdesk.store.db.engines import for_reading
from glassdesk.store.db.transactions import allow_stalls, lock
from glassdesk.store.tables.base import BaseTable

# A table joins the schema when its module is imported.
for _module in pkgutil.iter_modules(tables.__path__, f"{tables.__name__}."):
    import_module(_module.name)
SCHEMA = BaseTable.metadata


def migration_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parents[1] / "migrations").replace("%", "%%"))
    return config


def upgrade(engine: Engine) -> None:
    """Runs the missing migrations in one transaction.

    If several processes start together, the others wait and then find nothing to do.
    """
    with engine.connect() as connection:
        if engine.name == "sqlite":
            # SQLite alters a table by dropping and remaking it, which must not cascade to the rows that point at it.
            connection.connection.cursor().execute("PRAGMA foreign_keys=OFF")
            connection.detach()
        try:
            with connection.begin():
                allow_stalls(connection)
                lock(Session(connection), "migrations")
                command.upgrade(migration_config(connection), "head")
        except CommandError as error:
            raise too_new_error() from error


def count_missing_migrations(engine: Engine) -> int | None:
    """Counts the migrations that the database lacks. Returns None if it has never been used."""
    with for_reading(engine).begin() as connection:
        scripts = ScriptDirectory.from_config(migration_config(connection))
        newest_first = [script.revision for script in scripts.walk_revisions()]
        revision = MigrationContext.configure(connection).get_current_revision()
    if revision is None:
        return None
    if revision not in newest_first:
        raise too_new_error()
    return newest_first.index(revision)


def too_new_error() -> SetupError:
    return SetupError(_("This database comes from a newer Glassdesk: upgrade Glassdesk."))
