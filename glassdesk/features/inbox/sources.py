"""Finds what stands behind a waiting call: the schedule that began its run, and the files that it would attach."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from sqlmodel import Session, select

from glassdesk.core.errors import NotFound
from glassdesk.core.users import User
from glassdesk.features.inbox.service import WaitingCall
from glassdesk.features.schedules.service import Schedules
from glassdesk.gate.catalogue import Catalogue
from glassdesk.store import files
from glassdesk.store.db.database import Database
from glassdesk.store.tables.files import FileRow
from glassdesk.store.tables.runs import RunRow


@dataclass(frozen=True)
class CardSource:
    schedule: str | None
    thread_id: str | None  # Only the user who asked can open the chat, and its files.
    attachments: list[tuple[str, str]]  # Each has a file's id and its name.


@dataclass(frozen=True)
class CardSources:
    db: Database
    catalogue: Catalogue
    schedules: Schedules

    async def describe(self, user: User, calls: Sequence[WaitingCall]) -> dict[str, CardSource]:
        """Describes calls that the user may decide, by the ids of their steps."""
        names = await self.schedules.find_names_for_runs([call.row.run_id for call in calls])
        sources = {}
        for call in calls:
            thread_id = None
            attachments = []
            if call.requester == user.name:
                thread_id = await self.db.run(_find_thread_id, call.row.run_id)
            if thread_id:
                attachments = await self._list_attachments(user, thread_id, call)
            sources[call.step.id] = CardSource(names.get(call.row.run_id), thread_id, attachments)
        return sources

    async def _list_attachments(self, user: User, thread_id: str, call: WaitingCall) -> list[tuple[str, str]]:
        """Finds the files just as the tool will."""
        tools = self.catalogue.named(call.step.server, call.step.tool)
        if not tools or not tools[0].attaches:
            return []
        found = []
        for name in call.step.arguments.get(tools[0].attaches, []):
            with suppress(NotFound):
                file_id = await self.db.run(files.find_id, user.id, thread_id, name)
                found.append((file_id, await self.db.run(_get_file_name, file_id)))
        return found


def _find_thread_id(session: Session, run_id: str) -> str | None:
    return session.exec(select(RunRow.thread_id).where(RunRow.id == run_id)).first()


def _get_file_name(session: Session, file_id: str) -> str:
    return session.exec(select(FileRow.name).where(FileRow.id == file_id)).first() or file_id
