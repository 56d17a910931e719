"""Says which collections a run searches."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from glassdesk.core.context import RunContext
from glassdesk.features.knowledge.queries import collections
from glassdesk.features.knowledge.queries.collections import Searchable
from glassdesk.runtime.assistants import Assistants
from glassdesk.store.db.database import Database

# This returns the names or ids of the collections that something has given to a run, such as its assistant.
Giver = Callable[[RunContext], Awaitable[Sequence[str]]]


@dataclass(frozen=True)
class Scope:
    """A run that has been given collections searches those alone. Giving one never grants it to the run's user."""

    db: Database
    # A later feature can add its own.
    givers: list[Giver] = field(default_factory=list)

    async def of(self, ctx: RunContext) -> list[Searchable]:
        granted = await self.db.run(collections.list_searchable, ctx.user.id)
        if not granted:
            return []
        given = [name for giver in self.givers for name in await giver(ctx)]
        if not given:
            return granted
        return [collection for collection in granted if any(map(collection.is_named, given))]


async def given_by_assistant(db: Database, assistants: Assistants, ctx: RunContext) -> Sequence[str]:
    name = await db.run(collections.find_assistant_of_run, ctx.run_id)
    assistant = assistants.all.get(name or "")
    return assistant.collections if assistant else []
