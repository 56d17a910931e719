"""Reads a user's past runs and threads from the store. It calls no model and no tool."""

import asyncio
import base64
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from glassdesk.core.cleaning import as_file_name
from glassdesk.core.errors import GlassdeskError
from glassdesk.core.steps import Step
from glassdesk.core.tools import File
from glassdesk.core.users import User
from glassdesk.features.history.markdown_export import as_markdown
from glassdesk.features.history.thread_export import as_html, as_json, files_in
from glassdesk.features.history.timeline import Entry, timeline_of
from glassdesk.features.history.transcript import TranscriptItem, transcript_of_thread
from glassdesk.features.reports.service import Exports
from glassdesk.store import inspection, masks, records, shares, threads
from glassdesk.store.db.database import Database
from glassdesk.store.records import RunRecord
from glassdesk.store.tables.runs import ThreadRow
from glassdesk.text.masking.masker import Masker
from glassdesk.web.views.outputs import PICTURES

ExportFormat = Literal["html", "markdown", "json"]

# Past either limit, an exported page only names a file.
MAX_EMBEDDED_BYTES = 50_000_000
MAX_EMBEDDED_FILES = 50


@dataclass
class History:
    db: Database
    exports: Exports
    # This gives the title and the runs of another user's thread, as far as it is shared with this one.
    find_shared: Callable[[User, str], Awaitable[tuple[str, list[RunRecord]] | None]] | None = None

    async def find_run(self, user: User, run_id: str) -> RunRecord:
        return await self.db.run(records.load_run, user.id, run_id)

    async def find_thread(self, user: User, thread_id: str) -> ThreadRow:
        return await self.db.run(threads.get_owned, user.id, thread_id)

    async def read_timeline(self, record: RunRecord) -> list[Entry]:
        details = await self.db.run(inspection.read_run, record.run)
        masker = await self._masker_for(record)
        return await asyncio.to_thread(timeline_of, record, details, masker)

    async def mask_request(self, record: RunRecord) -> str:
        """Returns the message that began the run, with its secrets masked."""
        masker = await self._masker_for(record)
        return await asyncio.to_thread(masker.mask_text, record.messages[0].text)

    async def export(self, user: User, thread_id: str, format: ExportFormat) -> File:
        """Returns a thread as one file."""
        title, runs, before_edits = await self._load_for_export(user, thread_id)
        name = as_file_name(title)
        if format == "json":
            text = await asyncio.to_thread(as_json, thread_id, title, runs, before_edits)
            return File(f"{name}.json", "application/json", text.encode())
        items = await asyncio.to_thread(transcript_of_thread, runs, before_edits)
        if format == "markdown":
            text = await asyncio.to_thread(as_markdown, title, items)
            return File(f"{name}.md", "text/markdown", text.encode())
        addresses = await self._embed_files(user, items)
        text = await asyncio.to_thread(as_html, title, runs[0].run.created_at, items, addresses)
        return File(f"{name}.html", "text/html", text.encode())

    async def _load_for_export(self, user: User, thread_id: str) -> tuple[str, list[RunRecord], dict[str, list[Step]]]:
        """Returns the thread's title, its runs, and for its owner the changes of the runs that edits have replaced."""
        shared = self.find_shared and await self.find_shared(user, thread_id)
        if shared:
            return *shared, {}
        thread = await self.find_thread(user, thread_id)
        runs = await self.db.run(records.load_thread, user.id, thread_id)
        return thread.title, runs, await self.db.run(records.list_changes_before_edits, user.id, thread_id)

    async def _masker_for(self, record: RunRecord) -> Masker:
        """Returns a masker that also knows the secrets in the run's own arguments."""
        arguments = [self.db.vault.open(step.sealed_arguments) for step in record.steps]
        masker = await self.db.run(masks.get_masker)
        return await asyncio.to_thread(masker.with_secrets_of, arguments)

    async def _embed_files(self, user: User, items: Sequence[TranscriptItem]) -> dict[str, str]:
        """Returns the content of each file as a `data:` address, by the file's id. A chart becomes a picture."""
        addresses = {}
        room = MAX_EMBEDDED_BYTES
        for step_file in files_in(items)[:MAX_EMBEDDED_FILES]:
            if step_file.size > room:
                continue
            with suppress(GlassdeskError):
                row = await self.db.run(shares.get_readable_file, user, step_file.id)
                file = await self.exports.of(user, row)
                media_type = file.media_type if file.media_type in PICTURES else "application/octet-stream"
                addresses[step_file.id] = f"data:{media_type};base64,{base64.b64encode(file.content).decode()}"
                room -= len(file.content)
        return addresses
