"""The database, for a command that needs nothing else."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.store.db.database import Database


@asynccontextmanager
async def opened(settings: Settings) -> AsyncIterator[Database]:
    with closing(existing(settings)) as db:
        await db.migrate()
        yield db


def existing(settings: Settings) -> Database:
    if not (settings.database_url or settings.data_dir.exists()):
        raise NotFound(_("There is no data in %(folder)s: set GLASSDESK_DATA_DIR.", folder=settings.data_dir))
    return Database(settings)
