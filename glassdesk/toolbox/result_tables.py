"""Makes a result from a table, and finds the table of an earlier step, so that a model never has to retype it."""

import asyncio
import json
from contextlib import suppress
from decimal import Decimal
from typing import Any

from glassdesk.core import long_json, rows
from glassdesk.core.builtin_servers import holds_data
from glassdesk.core.context import CallContext
from glassdesk.core.errors import Invalid, NotFound
from glassdesk.core.i18n import _
from glassdesk.core.steps import Step
from glassdesk.core.tools import File, Result, short_id
from glassdesk.store import files, steps
from glassdesk.store.db.database import Database
from glassdesk.store.tables.runs import StepRow
from glassdesk.toolbox.results import WHOLE_TEXT_FILE

# The model is given this much of a table. The result's file has all of it.
SHOWN_ROWS = 100
SHOWN_BYTES = 30_000


def as_result(context: CallContext, content: bytes, **more: str) -> Result:
    """Returns a result that shows a table's first rows, with the whole table as its file."""
    count = content.count(b"\n")
    shown = _first_rows(content)
    summary: dict[str, Any] = {"result": short_id(context.step_id), "row_count": count, **more}
    if len(shown) < count:
        summary["note"] = _("Only the first %(n)d rows stand here. The user can download all.", n=len(shown))
    # The rows are JSON already, so they are put into the summary as text.
    opening = json.dumps(summary, ensure_ascii=False).removesuffix("}")
    text = opening + ', "rows": [' + b", ".join(shown).decode() + "]}"
    return Result(text, files=[File("table", rows.ROWS_TYPE, content)] if count else [])


async def find_step(db: Database, context: CallContext, result: str) -> StepRow:
    """Returns the user's successful step that has this result id."""
    return await db.run(steps.get_succeeded, context.user.id, result)


async def find_table(db: Database, context: CallContext, result: str | None) -> tuple[StepRow, rows.Rows]:
    """Returns the table of the result with this id, and its step. Without an id, that is the chat's latest table."""
    if result:
        step = await find_step(db, context, result)
        table = await table_of(db, context, step)
        if not table:
            raise Invalid(_("The result %(id)s holds no table.", id=result))
        return step, table
    for step in await db.run(steps.list_latest_succeeded, context.ctx.thread_id):
        if not holds_data(step.server, step.tool):
            continue
        table = await table_of(db, context, step)
        if table:
            return step, table
    raise NotFound(_("This chat has no table yet: run a query first."))


async def table_of(db: Database, context: CallContext, step: StepRow) -> rows.Rows | None:
    """Returns the table of any tool's step: its file of rows, or else the first list of objects in its JSON."""
    content = await file_of(db, context, step, rows.ROWS_TYPE)
    if content:
        return await asyncio.to_thread(rows.read, content)
    records = _records_in(await value_of(db, context.user.id, step))
    if not records:
        return None
    return rows.rows_from_records(records)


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
    """Returns as many rows as the model is given. The table's first line is its header, and no row."""
    lines = content.split(b"\n", SHOWN_ROWS + 1)
    shown = []
    size = 0
    for line in lines[1 : SHOWN_ROWS + 1]:
        size += len(line)
        if size > SHOWN_BYTES:
            break
        shown.append(line)
    return shown


def _records_in(value: Any) -> list[dict[str, Any]] | None:
    """Returns the value if it is a list of objects, or else the first such list in its fields that is not empty."""
    if isinstance(value, list) and all(isinstance(each, dict) for each in value):
        return value
    if isinstance(value, dict):
        for inner in value.values():
            records = _records_in(inner)
            if records:
                return records
    return None
