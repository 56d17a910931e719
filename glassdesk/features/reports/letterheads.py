"""Checks and keeps the letterhead, on which Word documents are written."""

from dataclasses import dataclass
from pathlib import PurePath

from glassdesk.core.cleaning import as_file_name
from glassdesk.core.errors import NotFound, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.tools import File
from glassdesk.core.users import User
from glassdesk.features.reports import queries
from glassdesk.features.reports.queries import Letterhead
from glassdesk.features.reports.service import SECONDS
from glassdesk.store.db.database import Database
from glassdesk.toolbox.jobs.runner import JobRunner

__all__ = ["Letterhead", "Letterheads"]

LETTERHEAD_JOB = "glassdesk.features.reports.jobs.letterhead"
# With the rest of its form, it fits in a request's 2 MB.
MAX_BYTES = 1_900_000


@dataclass(frozen=True)
class Letterheads:
    db: Database
    jobs: JobRunner

    async def find(self) -> Letterhead | None:
        return await self.db.run(queries.find_letterhead)

    async def get_file(self) -> File:
        file = await self.db.run(queries.find_letterhead_file)
        if not file:
            raise NotFound(_("There is no letterhead."))
        return file

    async def put(self, admin: User, name: str, content: bytes) -> Letterhead:
        """Makes this file the letterhead, if a document can be written on it."""
        if len(content) > MAX_BYTES:
            raise TooLarge(_("The letterhead is larger than 1.9 MB: make its pictures smaller."))
        await self.jobs.run(admin.id, LETTERHEAD_JOB, SECONDS, {"letterhead": content})
        return await self.db.run(queries.put_letterhead, f"{as_file_name(PurePath(name).stem)}.docx", content)

    async def remove(self) -> None:
        await self.db.run(queries.remove_letterhead)
