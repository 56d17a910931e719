"""Takes in each user's uploads, and gives them out again."""

import asyncio
import hashlib
import mimetypes
from dataclasses import dataclass

from glassdesk.core.builtin_servers import OPEN_FILE, UPLOADS
from glassdesk.core.context import CallContext
from glassdesk.core.errors import GlassdeskError, Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import File
from glassdesk.core.uploads import Contents, Spelling, check_kind_and_size, clean_uploaded_name
from glassdesk.core.users import User
from glassdesk.features.uploads import correction_queries, queries
from glassdesk.features.uploads.queries import NumberedPage
from glassdesk.gate.request import Call
from glassdesk.store import files, shares
from glassdesk.store.db.database import Database
from glassdesk.store.tables.files import FileRow, UploadRow
from glassdesk.toolbox.jobs.runner import JobRunner

READING_JOB = "glassdesk.features.uploads.jobs.reading"
READING_SECONDS = 120

# With this, the file alone decides how its numbers and dates are read.
_NO_SPELLING = Spelling()


@dataclass(frozen=True)
class Uploads:
    db: Database
    jobs: JobRunner

    async def add(self, user: User, name: str, content: bytes, spelling: Spelling) -> UploadRow:
        """Reads a file in a job, and stores it with its tables, pages or picture.

        The same file again is the same upload. Another file of the same name gets a number, and tables of its own.
        """
        await self.db.run(queries.check_switch, user.id)
        name = clean_uploaded_name(name)
        try:
            check_kind_and_size(name, len(content))
            digest = await asyncio.to_thread(_digest_of, name, content)
            same = await self.db.run(queries.find_same_or_check_room, user.id, digest, len(content))
            # Tables that were stored without their doubts may lack rows, so the file is read again.
            if same and spelling == _NO_SPELLING and all("doubts" in table for table in same.tables):
                return same
        except GlassdeskError as error:
            raise type(error)(f"{name}: {error}") from None
        if same:  # What the user has said before still holds.
            spelling = Spelling(**same.spelling | spelling.model_dump(exclude_defaults=True))
        return await self._read(user, name, content, digest, spelling, same)

    async def read_again(self, user: User, upload: UploadRow, spelling: Spelling) -> UploadRow:
        await self.db.run(queries.check_switch, user.id)
        file = await self.get_file(user, upload.id)
        return await self._read(user, upload.given_name, file.content, upload.digest, spelling, upload)

    async def _read(
        self, user: User, name: str, content: bytes, digest: str, spelling: Spelling, stored: UploadRow | None
    ) -> UploadRow:
        habits = await self.db.run(correction_queries.list_habits, user.id, stored.id if stored else None)
        choices = spelling.model_copy(update={"habits": habits}).model_dump()
        try:
            output = await self.jobs.run(
                user.id, READING_JOB, READING_SECONDS, {"upload": content}, name=name, spelling=choices
            )
        except GlassdeskError as error:
            raise type(error)(f"{name}: {error}") from None
        media_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
        file = File(name, media_type, content)
        parts = [output.files[place] for place in sorted(output.files, key=int)]
        return await self.db.run(queries.put, user.id, digest, file, spelling, Contents(**output.value), parts)

    async def open(self, call: CallContext, name: str, spelling: Spelling = _NO_SPELLING) -> UploadRow:
        """Returns the upload that a tool's argument names, and reads it again if a spelling is given.

        A file that a tool returned becomes an upload when it is first opened.
        """
        file_id = await self.db.run(files.find_id, call.user.id, call.ctx.thread_id, name)
        upload = await self.db.run(queries.find, file_id)
        if upload and spelling == _NO_SPELLING:
            return upload
        file = await self.get_file(call.user, file_id)
        given_name = upload.given_name if upload else file.name
        return await self.add(call.user, given_name, file.content, spelling)

    async def open_document(
        self, call: CallContext, name: str, first: int = 1, last: int | None = None
    ) -> tuple[UploadRow, list[NumberedPage]]:
        """Returns an upload with a range of its pages. It refuses one that has no pages there."""
        upload = await self.open(call, name)
        if not upload.pages:
            raise Invalid(_("%(name)s has no pages of text. A table is read with a query.", name=upload.name))
        last = min(last or upload.pages, upload.pages)
        if first > last:
            raise Invalid(_("%(name)s has pages 1 to %(n)d.", name=upload.name, n=upload.pages))
        return upload, await self.db.run(queries.read_pages, upload.id, int(first), int(last))

    async def list_for(self, user: User) -> list[UploadRow]:
        """Returns the user's uploads, the newest first."""
        return await self.db.run(files.list_uploads, user.id)

    async def list_made(self, user: User) -> list[queries.MadeFile]:
        """Returns the latest files that tools have made for the user, such as reports."""
        return await self.db.run(queries.list_made, user.id)

    async def name_of(self, user: User, upload_id: str) -> str:
        upload = await self.db.run(queries.get_owned, user.id, upload_id)
        return upload.name

    async def get_file(self, user: User, file_id: str) -> FileRow:
        """Returns one of the user's files: an upload, or a file that a tool returned."""
        return await self.db.run(files.get_owned, user.id, file_id)

    async def get_readable_file(self, user: User, file_id: str) -> FileRow:
        """Returns one of the user's files, or one of a chat that is shared with them."""
        return await self.db.run(shares.get_readable_file, user, file_id)

    async def delete(self, user: User, upload_id: str) -> None:
        await self.db.run(queries.remove, user.id, upload_id)


def call_to_open(file: str) -> Call:
    """Makes the call that attaches an upload to a message."""
    return Call(UPLOADS, OPEN_FILE, {"file": file})


def _digest_of(name: str, content: bytes) -> str:
    return hashlib.sha256(name.encode() + content).hexdigest()
