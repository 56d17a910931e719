"""Opens the database for a command that needs nothing else."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.store.db.database import Database


@asynccontextmanager
async def open_database(settings: Settings) -> AsyncIterator[Database]:
    with closing(existing_database_of(settings)) as db:
        await db.migrate()
        yield db


def existing_database_of(settings: Settings) -> Database:
    """Returns the database without migrating it, and refuses to create a data folder that is not there."""
    if not (settings.database_url or settings.data_dir.exists()):
        raise NotFound(_("There is no data in %(folder)s: set GLASSDESK_DATA_DIR.", folder=settings.data_dir))
    return Database(settings)
