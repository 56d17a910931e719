"""The databases that an admin connects, and which of them a user may query."""

import re
from dataclasses import asdict, dataclass
from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.core.users import User, is_in
from glassdesk.features.data import queries
from glassdesk.store import access
from glassdesk.store.db.database import Database
from glassdesk.store.tables.files import DatabaseRow
from glassdesk.toolbox.jobs.runner import Jobs

DATABASES_JOB = "glassdesk.features.data.jobs.databases"
LISTING_SECONDS = 30

SAMPLE = "company"
# Each of its tables goes with a bundled server: who does not get that, does not get the table.
_SAMPLE_TABLES = {"orders": "orders", "users": "orders", "products": "inventory", "tickets": "support"}
_RESERVED = (SAMPLE, "main", "temp", "system", "tables", "information_schema", "pg_catalog")


@dataclass(frozen=True)
class DatabaseSource:
    url: str
    only: list[str] | None = None  # of its tables


@dataclass(frozen=True)
class Connected:
    name: str
    address: str  # without its password
    groups: list[str] | None


@dataclass(frozen=True)
class Databases:
    db: Database
    jobs: Jobs
    settings: Settings

    async def all(self) -> list[Connected]:
        return [self._shown(row) for row in await self.db.run(queries.listing)]

    async def connect(self, admin: User, name: str, url: str, groups: list[str] | None) -> Connected:
        """Only if it can be read. `groups` of None grants it to everyone."""
        if not re.fullmatch("[a-z][a-z0-9_]{0,39}", name := name.strip().lower()) or name in _RESERVED:
            raise Invalid(_("Give it another name, of up to 40 letters, digits and underscores, such as crm."))
        await self.tables(admin, name, DatabaseSource(url := _checked(url)))
        row = DatabaseRow(name=name, sealed_url=self.db.vault.seal(url), groups=groups)
        return self._shown(await self.db.run(queries.add, row))

    async def grant(self, name: str, groups: list[str] | None) -> Connected:
        return self._shown(await self.db.run(queries.grant, name, groups))

    async def of(self, user: User) -> dict[str, DatabaseSource]:
        now = await self.db.run(access.read, user.id, None, True)
        granted = {
            row.name: DatabaseSource(self.db.vault.open(row.sealed_url))
            for row in await self.db.run(queries.listing)
            if row.groups is None or any(is_in(group, now.groups) for group in row.groups)
        }
        path = self.settings.data_dir / "company.db"
        tables = [table for table, server in _SAMPLE_TABLES.items() if now.switches.get(server)]
        if self.settings.demo and tables and path.exists():
            granted[SAMPLE] = DatabaseSource(URL.create("sqlite", database=str(path)).render_as_string(), tables)
        return granted

    async def tables(self, user: User, name: str, source: DatabaseSource) -> dict[str, list[tuple[str, str]]]:
        done = await self.jobs.run(user.id, DATABASES_JOB, LISTING_SECONDS, {}, name=name, **asdict(source))
        return dict(done.value)

    def _shown(self, row: DatabaseRow) -> Connected:
        url = make_url(self.db.vault.open(row.sealed_url))
        return Connected(
            row.name, url.difference_update_query(["password", "sslpassword"]).render_as_string(), row.groups
        )


def _checked(address: str) -> str:
    wrong = Invalid(_("Give an address such as postgresql://user:password@host/name, or sqlite:////path/to/file.db."))
    try:
        url = make_url(address.strip())
    except (ArgumentError, ValueError):
        raise wrong from None
    is_file = url.get_backend_name() == "sqlite" and Path(url.database or "").is_absolute()
    if not (is_file or (url.get_backend_name() in ("postgresql", "postgres") and (url.host or url.query.get("host")))):
        raise wrong
    return address.strip()
