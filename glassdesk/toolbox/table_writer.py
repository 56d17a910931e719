"""Lets a built-in tool return a table of up to a million rows, which it writes a page at a time."""

import asyncio
from collections.abc import Sequence
from typing import Any

from glassdesk.core.cleaning import as_storable
from glassdesk.core.columns import TableShape, as_nested_json, pack_rows
from glassdesk.core.context import CallContext
from glassdesk.core.doubts import describe_incomplete
from glassdesk.core.errors import TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.record_lists import Record
from glassdesk.core.rows import Columns
from glassdesk.core.steps import TableOutline
from glassdesk.core.tools import File, Result, short_id, table_name
from glassdesk.store import files, table_parts
from glassdesk.store.db.database import Database
from glassdesk.toolbox.table_text import SAMPLE_ROWS, describe_columns, make_sample

# A file of this type carries the outline to the gate, which puts it on the step and drops the file.
OUTLINE_TYPE = "application/vnd.glassdesk.outline"
MAX_ROWS = 1_000_000
PART_BYTES = 500_000
ROWS_AT_A_TIME = 2000


def as_outline_file(row_count: int, columns: Columns) -> File:
    outline = TableOutline(row_count=row_count, columns=list(columns))
    return File("outline", OUTLINE_TYPE, outline.model_dump_json().encode())


class TableWriter:
    """A writer stores the rows as it is given them, so they must come from results that the gate has masked."""

    def __init__(self, db: Database, call: CallContext) -> None:
        self.row_count = 0
        self._db = db
        self._call = call
        self._shape = TableShape()
        self._first_rows: list[tuple[Any, ...]] = []
        self._unstored = bytearray()
        self._part_count = 0

    async def add(self, records: Sequence[Record]) -> None:
        """Adds rows. Raises `TooLarge` past a million rows, or past the user's room for results."""
        if self.row_count + len(records) > MAX_ROWS:
            raise TooLarge(_("A table holds a million rows at most: ask for fewer, such as one year at a time."))
        for start in range(0, len(records), ROWS_AT_A_TIME):
            await asyncio.to_thread(self._pack, records[start : start + ROWS_AT_A_TIME])
            if len(self._unstored) >= PART_BYTES:
                await self._store_part()

    async def finish(self, missing: str = "", untrusted: bool = False, **more: object) -> Result:
        """Returns the tool's result, with the fields in `more`. If rows are lacking, `missing` says why."""
        if self._unstored:
            await self._store_part()
        step_id = self._call.step_id
        columns = self._shape.columns
        summary: dict[str, Any] = {}
        if missing:
            summary["incomplete"] = f"{describe_incomplete()} {missing}"
        summary |= {"result": short_id(step_id), "row_count": self.row_count, **more}
        summary["table"] = table_name(step_id)
        if columns:
            summary["columns"] = describe_columns(columns)
            summary["first_rows"] = make_sample(columns, self._first_rows)
        outline = as_outline_file(self.row_count, columns)
        return Result(as_storable(as_nested_json(summary)), files=[outline], untrusted=untrusted)

    async def discard(self) -> None:
        """Deletes what has been stored, for a tool that will not finish its table."""
        await self._db.run(table_parts.remove, self._call.ctx, self._call.step_id)

    def _pack(self, records: Sequence[Record]) -> None:
        rows = self._shape.add(records)
        self._first_rows += rows[: SAMPLE_ROWS - len(self._first_rows)]
        self._unstored += pack_rows(rows)
        self.row_count += len(rows)

    async def _store_part(self) -> None:
        call = self._call
        if len(self._unstored) > await self._db.run(files.room_for_results, call.user.id):
            raise TooLarge(_("There is no room for this table among your results: delete some chats."))
        await self._db.run(table_parts.add, call.ctx, call.step_id, self._part_count, bytes(self._unstored))
        self._part_count += 1
        self._unstored.clear()
