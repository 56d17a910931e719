"""Holds all assistants: those of the files, and those that admins have made or changed."""

from collections.abc import Mapping

from sqlmodel import col, delete, select

from glassdesk.agent.assistants import DEFAULT_ASSISTANT, Assistant
from glassdesk.core.concurrency import Signal
from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.store.db.database import Database
from glassdesk.store.tables.automations import AssistantRow


class Assistants:
    def __init__(self, db: Database, of_files: Mapping[str, Assistant], changes: Signal) -> None:
        self._db = db
        self._changes = changes
        self.of_files = of_files
        # Admins have made these. One with the name of a file's assistant takes its place.
        self.made: dict[str, Assistant] = {}
        self.all = dict(of_files)

    def named(self, name: str) -> Assistant:
        if name not in self.all:
            raise NotFound(_("There is no assistant named %(name)s.", name=name[:100]))
        return self.all[name]

    async def load(self) -> None:
        """Reads the admins' assistants again. In `all`, the default one comes first, and the rest by name."""
        rows = await self._db.run(lambda session: session.exec(select(AssistantRow)).all())
        self.made = {row.name: Assistant(**row.fields) for row in rows}
        every = {**self.of_files, **self.made}
        names = sorted(every, key=lambda name: (name != DEFAULT_ASSISTANT, name))
        self.all = {name: every[name] for name in names}

    async def save(self, assistant: Assistant) -> None:
        """Stores an assistant, in the place of any that has its name."""
        row = AssistantRow(name=assistant.name, fields=assistant.model_dump())
        await self._db.run(lambda session: session.merge(row))
        await self.load()
        self._changes.notify()

    async def remove(self, name: str) -> None:
        if name not in self.made:
            raise NotFound(_("No admin has made an assistant named %(name)s.", name=name[:100]))
        await self._db.run(lambda session: session.exec(delete(AssistantRow).where(col(AssistantRow.name) == name)))
        await self.load()
        self._changes.notify()
