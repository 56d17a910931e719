"""Makes a result from a table, and finds the table of an earlier step, so that a model never has to retype it."""

import asyncio
import itertools
import json
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

from glassdesk.core import long_json, rows
from glassdesk.core.builtin_servers import holds_data, keeps_rows_in_parts
from glassdesk.core.columns import NO_COLUMN, TableShape, unpack_rows
from glassdesk.core.context import CallContext
from glassdesk.core.doubts import as_incomplete_field
from glassdesk.core.errors import Invalid, NotFound, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.record_lists import find_records
from glassdesk.core.steps import Step
from glassdesk.core.tools import TABLE_PREFIX, File, Result, short_id
from glassdesk.store import files, steps, table_parts
from glassdesk.store.db.database import Database
from glassdesk.store.tables.runs import StepRow
from glassdesk.toolbox.results import WHOLE_TEXT_FILE
from glassdesk.toolbox.table_writer import as_outline_file

# A result holds this much of a table. Its file has all of it.
SHOWN_ROWS = 100
SHOWN_BYTES = 30_000
# The rows come last in a result, behind this.
ROWS_FIELD = ', "rows": ['

_KINDS = {"BIGINT": "integer", "DECIMAL": "number", "DOUBLE": "number", "BOOLEAN": "boolean", "DATE": "date"}


def as_result(context: CallContext, content: bytes, is_complete: bool = True, **more: str) -> Result:
    """Returns a result that shows a table's first rows, with the whole table as its file."""
    count = content.count(b"\n")
    shown = _first_rows(content)
    summary: dict[str, Any] = {**as_incomplete_field(is_complete), "result": short_id(context.step_id)}
    summary |= {"row_count": count, **more}
    if len(shown) < count:
        summary["note"] = _("Only the first %(n)d rows stand here. The user can download all.", n=len(shown))
    # The rows are JSON already, so they are put into the summary as text.
    opening = json.dumps(summary, ensure_ascii=False).removesuffix("}")
    text = opening + ROWS_FIELD + b", ".join(shown).decode() + "]}"
    if not count:
        return Result(text, files=[as_outline_file(0, rows.read(content).columns)])
    name = "table" if is_complete else "incomplete table"
    return Result(text, files=[File(name, rows.ROWS_TYPE, content)])


async def find_step(db: Database, context: CallContext, result: str) -> StepRow:
    """Returns the user's successful step that has this result id, or whose table has this name."""
    return await db.run(steps.get_succeeded, context.user.id, result.removeprefix(TABLE_PREFIX))


async def find_table(db: Database, context: CallContext, result: str | None) -> tuple[StepRow, rows.Rows]:
    """Returns the table of the result with this id, and its step. Without an id, that is the chat's latest table."""
    if result:
        step = await find_step(db, context, result)
        table = await table_of(db, context, step)
        if not table:
            raise Invalid(_("The result %(id)s holds no table.", id=result))
        return step, table
    for step in await db.run(steps.list_latest_succeeded, context.ctx.thread_id):
        is_empty_list = step.table_outline and not step.table_outline["columns"]
        if is_empty_list or not holds_data(step.server, step.tool):
            continue
        table = await table_of(db, context, step)
        if table:
            return step, table
    raise NotFound(_("This chat has no table yet: run a query first."))


async def find_rows_file(db: Database, context: CallContext, result: str) -> tuple[StepRow, bytes]:
    """Returns the table of the result with this id or name as a file of rows, and its step. It may have no rows."""
    step = await find_step(db, context, result)
    content = await stored_rows_of(db, context.user.id, step)
    if content:
        return step, content
    _step, table = await find_table(db, context, result)
    cells = (list(record.values()) for record in table.records)
    return step, await asyncio.to_thread(rows.write_rows, table.columns, cells)


async def stored_rows_of(db: Database, user_id: str, step: StepRow) -> bytes | None:
    """Returns the file of rows that a query or Python made. For a query that found nothing, it has only the columns."""
    if step.table_outline and not step.table_outline["row_count"]:
        return rows.write_rows(step.table_outline["columns"], [])
    for file in step.files:
        if file["media_type"] == rows.ROWS_TYPE:
            return (await db.run(files.get_owned, user_id, file["id"])).content
    return None


async def table_of(db: Database, context: CallContext, step: StepRow) -> rows.Rows | None:
    """Returns the table of any tool's step: its file of rows, its parts, or else the list of records in its result.

    Raises `TooLarge` past 100,000 rows, which only SQL takes.
    """
    content = await file_of(db, context, step, rows.ROWS_TYPE)
    if content:
        return await asyncio.to_thread(rows.read, content)
    if step.table_outline and not step.table_outline["columns"]:
        return rows.Rows([(NO_COLUMN, "text")], [])
    if step.table_outline and step.table_outline["row_count"] > rows.MAX_ROWS:
        raise TooLarge(_("%(table)s has more than 100,000 rows: group or filter it with a query.", table=step.table))
    if step.table_outline and keeps_rows_in_parts(step.server, step.tool):
        parts = [part async for part in read_parts(db, context.user.id, step)]
        return await asyncio.to_thread(_unpack, parts, step.table_outline["columns"])
    return await asyncio.to_thread(_read_rows_in, await text_of(db, context.user.id, step))


async def read_parts(db: Database, user_id: str, step: StepRow) -> AsyncIterator[bytes]:
    """Yields the packed rows that a `TableWriter` stored for the step."""
    for number in itertools.count():
        part = await db.run(table_parts.find, user_id, step.id, number)
        if part is None:
            return
        yield part


async def text_of(db: Database, user_id: str, step: Step | StepRow) -> str:
    """Returns the step's whole result, also where it was cut."""
    step_files = Step.model_validate(step).files
    if step_files and step_files[-1].name == WHOLE_TEXT_FILE:
        whole = await db.run(files.get_owned, user_id, step_files[-1].id)
        return whole.content.decode(errors="replace")
    return step.result or ""


async def value_of(db: Database, user_id: str, step: Step | StepRow) -> Any:
    """Returns the step's whole result, parsed if that is JSON."""
    text = await text_of(db, user_id, step)
    with suppress(ValueError, RecursionError):
        return await asyncio.to_thread(long_json.loads, text, parse_float=Decimal)
    return text


async def file_of(db: Database, context: CallContext, step: StepRow, media_type: str) -> bytes | None:
    """Returns the content of the step's first file of this type, if it has one."""
    for file in step.files:
        if file["media_type"] == media_type:
            stored = await db.run(files.get_owned, context.user.id, file["id"])
            return stored.content
    return None


def _first_rows(content: bytes) -> list[bytes]:
    """Returns as many rows as a result holds. The table's first line is its header, and no row."""
    lines = content.split(b"\n", SHOWN_ROWS + 1)
    shown = []
    size = 0
    for line in lines[1 : SHOWN_ROWS + 1]:
        size += len(line)
        if size > SHOWN_BYTES:
            break
        shown.append(line)
    return shown


def _read_rows_in(text: str) -> rows.Rows | None:
    found = find_records(text)
    if not found or not any(found.records):
        return None
    shape = TableShape()
    cells = shape.add(found.records)
    return _as_rows(shape.columns, cells)


def _unpack(parts: list[bytes], columns: rows.Columns) -> rows.Rows:
    return _as_rows(columns, (row for part in parts for row in unpack_rows(part, columns)))


def _as_rows(columns: rows.Columns, cells: Iterable[Sequence[Any]]) -> rows.Rows:
    kinds = [(name, _KINDS.get(sql_type.partition("(")[0], "text")) for name, sql_type in columns]
    names = [name for name, _type in columns]
    return rows.Rows(kinds, [dict(zip(names, row, strict=True)) for row in cells])
