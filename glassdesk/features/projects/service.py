"""Holds the rules of projects and pins. A project is its owner's alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from glassdesk.core.cleaning import as_storable
from glassdesk.core.context import RunContext
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.users import User
from glassdesk.features.knowledge.queries import collections
from glassdesk.features.knowledge.queries.collections import Searchable
from glassdesk.features.projects import queries
from glassdesk.store import projects, threads
from glassdesk.store.db.database import Database
from glassdesk.store.tables.projects import ProjectRow
from glassdesk.store.tables.runs import ThreadRow

MAX_NAME_LENGTH = 100
MAX_INSTRUCTIONS_LENGTH = 10_000
MAX_COLLECTIONS = 100


@dataclass(frozen=True)
class Projects:
    db: Database

    async def list_for(self, user: User) -> list[ProjectRow]:
        return await self.db.run(queries.list_owned, user.id)

    async def get(self, user: User, project_id: str) -> ProjectRow:
        return await self.db.run(projects.get_owned, user.id, project_id)

    async def create(self, user: User, fields: dict[str, Any], thread_id: str | None = None) -> ProjectRow:
        return await self.db.run(queries.add, user.id, _clean({"name": ""} | fields), thread_id)

    async def change(self, user: User, project_id: str, fields: dict[str, Any]) -> ProjectRow:
        return await self.db.run(queries.change, user.id, project_id, _clean(fields))

    async def delete(self, user: User, project_id: str) -> None:
        await self.db.run(queries.remove, user.id, project_id)

    async def get_thread(self, user: User, thread_id: str) -> ThreadRow:
        return await self.db.run(threads.get_owned, user.id, thread_id)

    async def change_thread(self, user: User, thread_id: str, **fields: Any) -> ThreadRow:
        return await self.db.run(queries.change_thread, user.id, thread_id, fields)

    async def list_threads(self, user: User, limit: int, offset: int = 0, **equal: Any) -> list[ThreadRow]:
        return await self.db.run(queries.list_threads, user.id, equal, limit, offset)

    async def list_pinned(self, user: User) -> list[ThreadRow]:
        return await self.list_threads(user, queries.MAX_PINNED, is_pinned=True)

    async def count_threads(self, user: User) -> dict[str | None, int]:
        return await self.db.run(queries.count_threads, user.id)

    async def list_searchable(self, user: User) -> list[Searchable]:
        return await self.db.run(collections.list_searchable, user.id)

    async def list_collections_for(self, ctx: RunContext) -> Sequence[str]:
        """Returns the collections of the run's project. `Scope` keeps only those that the user may search."""
        return await self.db.run(projects.read_collection_ids, ctx.thread_id)


def _clean(given: dict[str, Any]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if "name" in given:
        fields["name"] = " ".join(as_storable(given["name"]).split())
        if not 0 < len(fields["name"]) <= MAX_NAME_LENGTH:
            raise Invalid(_("Give the project a name of up to %(n)d characters.", n=MAX_NAME_LENGTH))
    if "instructions" in given:
        fields["instructions"] = as_storable(given["instructions"]).replace("\r\n", "\n").strip()
        if len(fields["instructions"]) > MAX_INSTRUCTIONS_LENGTH:
            raise Invalid(_("Shorten the instructions to 10,000 characters. Longer texts belong in a collection."))
    if "collections" in given:
        fields["collections"] = sorted(set(given["collections"]))
        if len(fields["collections"]) > MAX_COLLECTIONS:
            raise Invalid(_("A project can have %(n)d collections at most.", n=MAX_COLLECTIONS))
    return fields
