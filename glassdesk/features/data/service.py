"""Connects the databases that an admin names, and decides which of them a user may query."""

import os
import re
from dataclasses import asdict, dataclass
from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.samples import SAMPLE_DATABASE
from glassdesk.core.settings import Settings
from glassdesk.core.users import User, is_in_group
from glassdesk.features.data import queries
from glassdesk.store import access
from glassdesk.store.db.database import Database
from glassdesk.store.tables.files import DatabaseRow
from glassdesk.toolbox.jobs.runner import JobRunner

DATABASES_JOB = "glassdesk.features.data.jobs.databases"
LISTING_SECONDS = 30

# Each table of the sample goes with a bundled server. A user who does not get the server does not get the table.
_SAMPLE_TABLES = {"orders": "orders", "users": "orders", "products": "inventory", "tickets": "support"}
_RESERVED = (SAMPLE_DATABASE, "main", "temp", "system", "tables", "information_schema", "pg_catalog")


@dataclass(frozen=True)
class DatabaseSource:
    url: str
    only: list[str] | None = None  # the tables that may be read, or None for all


@dataclass(frozen=True)
class Connected:
    name: str
    address: str  # without its password
    groups: list[str] | None


@dataclass(frozen=True)
class Databases:
    db: Database
    jobs: JobRunner
    settings: Settings

    async def all(self) -> list[Connected]:
        return [self._describe(row) for row in await self.db.run(queries.list_all)]

    async def connect(self, admin: User, name: str, url: str, groups: list[str] | None) -> Connected:
        """Connects a database, if it can be read. `groups` of None grants it to everyone."""
        name = name.strip().lower()
        if not re.fullmatch("[a-z][a-z0-9_]{0,39}", name) or name in _RESERVED:
            raise Invalid(_("Give it another name, of up to 40 letters, digits and underscores, such as crm."))
        url = url.strip()
        _check_address(url, self.settings.data_dir)
        await self.list_tables(admin, name, DatabaseSource(url))
        row = DatabaseRow(name=name, sealed_url=self.db.vault.seal(url), groups=groups)
        return self._describe(await self.db.run(queries.add, row))

    async def grant(self, name: str, groups: list[str] | None) -> Connected:
        return self._describe(await self.db.run(queries.grant, name, groups))

    async def disconnect(self, name: str) -> None:
        await self.db.run(queries.remove, name)

    async def read_form_states(self) -> dict[str, object]:
        return await self.db.run(queries.read_form_states)

    async def list_granted(self, user: User) -> dict[str, DatabaseSource]:
        """Returns the databases that the user may query, by name."""
        snapshot = await self.db.run(access.read, user.id, None, True)
        granted = {
            row.name: DatabaseSource(self.db.vault.open(row.sealed_url))
            for row in await self.db.run(queries.list_all)
            if row.groups is None or any(is_in_group(group, snapshot.groups) for group in row.groups)
        }
        path = self.settings.data_dir / "company.db"
        tables = [table for table, server in _SAMPLE_TABLES.items() if snapshot.switches.get(server)]
        if self.settings.demo and snapshot.has_samples and tables and path.exists():
            url = URL.create("sqlite", database=str(path)).render_as_string()
            granted[SAMPLE_DATABASE] = DatabaseSource(url, tables)
        return granted

    async def list_tables(self, user: User, name: str, source: DatabaseSource) -> dict[str, list[tuple[str, str]]]:
        """Returns the name and type of each column, by table."""
        done = await self.jobs.run(user.id, DATABASES_JOB, LISTING_SECONDS, {}, name=name, **asdict(source))
        return dict(done.value)

    def _describe(self, row: DatabaseRow) -> Connected:
        url = make_url(self.db.vault.open(row.sealed_url))
        address = url.difference_update_query(["password", "sslpassword"]).render_as_string()
        return Connected(row.name, address, row.groups)


def _check_address(address: str, data_dir: Path) -> None:
    wrong = Invalid(_("Give an address such as postgresql://user:password@host/name, or sqlite:////path/to/file.db."))
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        raise wrong from None
    backend = url.get_backend_name()
    is_file = backend == "sqlite" and Path(url.database or "").is_absolute()
    is_server = backend in ("postgresql", "postgres") and bool(url.host or url.query.get("host"))
    if not (is_file or is_server):
        raise wrong
    if is_file and os.path.realpath(url.database or "") == os.path.realpath(data_dir / "dbos.db"):
        raise Invalid(
            _("This is a database of Glassdesk itself. It holds the work of every user, so SQL may not read it.")
        )
