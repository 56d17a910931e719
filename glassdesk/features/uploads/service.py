"""Each user's uploads: taking one in, and the tool that tells the chat what was understood of it."""

import asyncio
import hashlib
import json
import mimetypes
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from glassdesk.core.cleaning import storable
from glassdesk.core.context import CallContext
from glassdesk.core.errors import GlassdeskError, Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.tools import UPLOADS as SERVER
from glassdesk.core.tools import File, Result
from glassdesk.core.uploads import MAX_UPLOAD_BYTES, Contents, Spelling, Table, kind_of
from glassdesk.core.users import User
from glassdesk.features.uploads import queries
from glassdesk.gate.request import Call
from glassdesk.store import files, masks
from glassdesk.store.db.database import Database
from glassdesk.store.tables.files import UploadRow
from glassdesk.text.masking.masker import Masker
from glassdesk.text.masking.masks import MASK
from glassdesk.toolbox.builtin import Builtin, builtin_tool
from glassdesk.toolbox.jobs.runner import Jobs

READING_JOB = "glassdesk.features.uploads.jobs.reading"
READING_SECONDS = 120
# Of a document: so much comes with it, which is all of a short one.
OPENING_LENGTH, WHOLE_LENGTH = 300, 3000
MAX_DOUBTS = 20

FILE = {"type": "string", "description": "Its name", "maxLength": 300}
OPEN_FILE = builtin_tool(
    SERVER,
    "open_file",
    "Open an upload, or a file that a tool returned, so that it can be queried or read. To give one to another "
    "server's tool, pass upload:NAME for its content.",
    "read",
    ["file"],
    file=FILE,
    decimal_mark={"enum": [".", ","], "description": "Only once the user has settled a doubt"},
    day_first={"type": "boolean", "description": "Only once the user has settled a doubt on dates"},
)


def call_to_open(file: str) -> Call:
    """Makes the call that attaches an upload to a message."""
    return Call(OPEN_FILE.server, OPEN_FILE.name, {"file": file})


@dataclass(frozen=True)
class Uploads:
    db: Database
    jobs: Jobs

    def builtins(self) -> list[Builtin]:
        cues = r"\b(?:decimal|(?:day|month) first|(?:open|query) th\w+ file)\b|小数|打开文件|ファイルを開"
        return [Builtin(replace(OPEN_FILE, untrusted=True, cues=cues), self._open_file)]

    async def add(self, user: User, name: str, content: bytes, spelling: Spelling) -> UploadRow:
        """The same file again is the same upload. Another of the same name gets a number, and tables of its own."""
        await self.db.run(queries.check_switch, user.id)
        name = _as_file_name(name)
        try:
            kind_of(name)
            if len(content) > MAX_UPLOAD_BYTES:
                raise too_large()
            if not content:
                raise Invalid(_("It is empty."))
            digest = await asyncio.to_thread(lambda: hashlib.sha256(name.encode() + content).hexdigest())
            same = await self.db.run(queries.same_or_room, user.id, digest, len(content))
            # Tables that were stored without their doubts may lack rows, so the file is read again.
            if same and spelling == Spelling() and all("doubts" in table for table in same.tables):
                return same
            done = await self.jobs.run(
                user.id, READING_JOB, READING_SECONDS, {"upload": content}, name=name, spelling=spelling.model_dump()
            )
        except GlassdeskError as error:
            raise type(error)(f"{name}: {error}") from None
        file = File(name, mimetypes.guess_type(name)[0] or "application/octet-stream", content)
        parts = [done.files[place] for place in sorted(done.files, key=int)]
        return await self.db.run(queries.put, user.id, digest, file, Contents(**done.value), parts)

    async def opened(self, requester: CallContext, name: str, spelling: Spelling = Spelling()) -> UploadRow:  # noqa: B008
        """A file that a tool returned becomes an upload when it is first opened."""
        file_id = await self.db.run(files.id_of, requester.user.id, requester.ctx.thread_id, name)
        upload = await self.db.run(lambda session: session.get(UploadRow, file_id))
        if upload and spelling == Spelling():
            return upload
        file = await self.db.run(files.owned, requester.user.id, file_id)
        return await self.add(requester.user, upload.given_name if upload else file.name, file.content, spelling)

    async def _open_file(self, requester: CallContext, file: str, **spelling: Any) -> Result:
        upload = await self.opened(requester, file, Spelling(**spelling))
        masker = await self.db.run(masks.masker)
        tables = [describe(Table(**each), masker) for each in upload.tables]
        told: dict[str, Any] = {"file": upload.name, "tables": tables}
        shown = []
        if upload.pages:
            pages = await self.db.run(queries.pages, upload.id, 1, 3)
            text = marked(pages)
            is_whole = len(pages) == upload.pages and len(text) <= WHOLE_LENGTH
            told |= {"pages": upload.pages, **({"text": text} if is_whole else {"begins": text[:OPENING_LENGTH]})}
        elif not upload.tables:
            shown = [File(upload.name, "image/jpeg", await self.db.run(queries.part, upload.id, 0))]
        told |= {"notes": upload.notes}
        return Result(json.dumps({key: each for key, each in told.items() if each}, ensure_ascii=False), files=shown)


def describe(table: Table, masker: Masker) -> dict[str, Any]:
    """By the columns' names, so that one that an admin has masked stays so."""
    told = {
        "table": table.name,
        "rows": table.rows,
        "columns": ", ".join(f"{name} {type}" for name, type in zip(table.columns, table.types, strict=True)),
        "first_row": dict(zip(table.columns, table.example, strict=False)),
    }
    notes = [_without_secret(note, table, masker) for note in table.notes]
    return told | ({"notes": notes} if notes else {})


def _without_secret(note: str, table: Table, masker: Masker) -> str:
    """A note that quotes a cell begins with the name of its column."""
    column = max((name for name in table.columns if note.startswith(name)), key=len, default="")
    if masker.rules.names.secrecy(column) == "plain":
        return note
    return re.sub(r'(?s)["“「].*["”」]', MASK, note)


def doubts_on(tables: Iterable[Table], sql: str, masker: Masker) -> dict[str, str]:
    """Gives what a query's result must say of the tables and columns that it names, or nothing."""
    words = set(re.split(r"""[\s"'.,;:()\[\]*/+=<>!|%-]+""", sql.lower()))
    takes_all_columns = "select" not in words or "columns" in words or re.search(r"(?<!\()\*", sql)
    doubts = [
        f"{table.name}: {_without_secret(doubt.text, table, masker)}"
        for table in tables
        if table.name in words
        for doubt in table.doubts
        if not doubt.column or doubt.column in words or takes_all_columns
    ]
    lines = [" ".join(doubt.split()) for doubt in doubts[:MAX_DOUBTS]]  # a quoted cell may hold a line break
    if len(doubts) > MAX_DOUBTS:
        lines.append(_("Further doubts, which the file's own step lists: %(n)d.", n=len(doubts) - MAX_DOUBTS))
    return {"doubts": "\n".join(lines)} if lines else {}


def marked(pages: list[tuple[int, str]]) -> str:
    return "\n\n".join(f"[Page {number}]\n{text}" for number, text in pages)


def too_large() -> TooLarge:
    return TooLarge(_("It is larger than 50 MB: split it."))


def _as_file_name(name: str) -> str:
    last = re.split(r"[/\\]", unicodedata.normalize("NFC", storable(name)))[-1]
    return "".join(sign for sign in last if sign.isprintable()).strip()[-150:] or "file"
