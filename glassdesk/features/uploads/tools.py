"""Has the tools that open a file and correct its reading, and tell the chat what was understood of it."""

import json
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from glassdesk.core.builtin_servers import UPLOADS
from glassdesk.core.context import CallContext
from glassdesk.core.corrections import ColumnType
from glassdesk.core.tools import File, Result
from glassdesk.core.uploads import Spelling, Table
from glassdesk.features.uploads import queries
from glassdesk.features.uploads.corrections import Changes, Corrections
from glassdesk.features.uploads.descriptions import describe
from glassdesk.features.uploads.queries import NumberedPage
from glassdesk.features.uploads.service import Uploads
from glassdesk.store import masks
from glassdesk.store.db.database import Database
from glassdesk.store.tables.files import UploadRow
from glassdesk.toolbox.builtin import tool
from glassdesk.toolbox.signatures import Schema

# Opening a document gives all of its text if that is no longer than this, and otherwise only its beginning.
WHOLE_PAGES = 3
WHOLE_LENGTH = 3000
OPENING_LENGTH = 300

FileName = Annotated[str, Schema(description="Its name", maxLength=300)]
_DecimalMark = Annotated[Literal[".", ","], Schema(description="Only once the user has settled a doubt")]
_DayFirst = Annotated[bool, Schema(description="Only once the user has settled a doubt on dates")]

_CUES = r"\b(?:decimal|(?:day|month) first|(?:open|query) th\w+ file)\b|小数|打开文件|ファイルを開"
_CORRECTION_CUES = (
    r"\b(?:headers?|column names|rows? \d+|misread|[a-z]{1,2}\d+:[a-z]{1,2}\d+|(?:read|treat) .{1,40} as)\b"
    r"|表头|列名|第 ?\d+ ?行|見出し|ヘッダー|\d+ ?行目"
)


@dataclass(frozen=True)
class FileTools:
    uploads: Uploads
    corrections: Corrections
    db: Database

    @tool(UPLOADS, "read", untrusted=True, cues=_CUES)
    async def open_file(
        self,
        call: CallContext,
        file: FileName,
        decimal_mark: _DecimalMark | None = None,
        day_first: _DayFirst | None = None,
    ) -> Result:
        """Open an upload, or a file that a tool returned, so that it can be queried or read. To give one to another
        server's tool, pass upload:NAME for its content.
        """
        upload = await self.uploads.open(call, file, Spelling(decimal_mark=decimal_mark, day_first=day_first))
        masker = await self.db.run(masks.get_masker)
        tables = [describe(Table(**table), masker) for table in upload.tables]
        facts: dict[str, Any] = {"file": upload.name}
        pictures = []
        if upload.pages:
            facts |= await self._describe_document(upload)
        elif not upload.tables:
            picture = await self.db.run(queries.read_part, upload.id, 0)
            pictures.append(File(upload.name, "image/jpeg", picture))
        facts["notes"] = upload.notes
        facts["tables"] = tables  # They come last, since a result that is too long for the model loses its end.
        filled = {key: value for key, value in facts.items() if value}
        return Result(json.dumps(filled, ensure_ascii=False), files=pictures)

    @tool(UPLOADS, "write", untrusted=True, cues=_CORRECTION_CUES)
    async def correct_table(
        self,
        call: CallContext,
        table: str,
        header_rows: list[int] | None = None,
        range: Annotated[str, Schema(description="With header, as A3:F20")] = "",
        types: dict[str, ColumnType] | None = None,
        keep_rows: list[int] | None = None,
        leave_out_rows: list[int] | None = None,
    ) -> Result:
        """Correct how an upload's table is read, by the file's row numbers."""
        changes = Changes(header_rows, range, types or {}, keep_rows or [], leave_out_rows or [])
        shown = await self.corrections.correct(call.user, table, changes)
        assert shown.preview
        facts = describe(shown.table, await self.db.run(masks.get_masker))
        facts |= {"range": shown.preview.range, "header_rows": shown.preview.reading.header}
        return Result(json.dumps(facts, ensure_ascii=False))

    async def _describe_document(self, upload: UploadRow) -> dict[str, Any]:
        pages = await self.db.run(queries.read_pages, upload.id, 1, WHOLE_PAGES)
        text = join_pages(pages)
        if len(pages) == upload.pages and len(text) <= WHOLE_LENGTH:
            return {"pages": upload.pages, "text": text}
        return {"pages": upload.pages, "begins": text[:OPENING_LENGTH]}


def join_pages(pages: list[NumberedPage]) -> str:
    """Joins pages into one text, in which each is headed by its number."""
    return "\n\n".join(f"[Page {number}]\n{text}" for number, text in pages)
