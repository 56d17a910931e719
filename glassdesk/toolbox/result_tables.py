"""Steps' results as tables: making one, and finding an earlier one, so that a model never has to retype it."""

import asyncio
import json
from contextlib import suppress
from decimal import Decimal
from typing import Any

from glassdesk.core import long_json, rows
from glassdesk.core.context import CallContext
from glassdesk.core.errors import Invalid, NotFound
from glassdesk.core.i18n import _
from glassdesk.core.steps import Step
from glassdesk.core.tools import WORKFLOWS, File, Result, short_id
from glassdesk.store import files, steps
from glassdesk.store.db.database import Database
from glassdesk.store.tables.runs import StepRow
from glassdesk.toolbox.results import WHOLE_TEXT

# Of a table, the model is given so much. The file has all of it.
SHOWN_ROWS, SHOWN_BYTES = 100, 30_000

RESULT = {"type": "string", "description": "An earlier result's id. By default, the latest table", "maxLength": 64}


def as_result(requester: CallContext, content: bytes, **more: str) -> Result:
    count, size = content.count(b"\n"), 0
    shown = [
        line
        for line in content.split(b"\n", SHOWN_ROWS + 1)[1 : SHOWN_ROWS + 1]
        if (size := size + len(line)) <= SHOWN_BYTES
    ]
    told: dict[str, Any] = {"result": short_id(requester.step_id), "row_count": count, **more}
    if len(shown) < count:
        told["note"] = _("Only the first %(n)d rows stand here. The user can download all.", n=len(shown))
    text = json.dumps(told, ensure_ascii=False)[:-1] + ', "rows": [' + b", ".join(shown).decode() + "]}"
    return Result(text, files=[File("table", rows.ROWS_TYPE, content)] if count else [])


async def step_named(db: Database, requester: CallContext, result: str) -> StepRow:
    return await db.run(steps.succeeded, requester.user.id, result)


async def table_named(db: Database, requester: CallContext, result: str | None) -> tuple[StepRow, rows.Rows]:
    if result:
        step = await step_named(db, requester, result)
        if table := await table_of(db, requester, step):
            return step, table
        raise Invalid(_("The result %(id)s holds no table.", id=result))
    for step in await db.run(steps.latest_succeeded, requester.ctx.thread_id):
        if holds_data(step) and (table := await table_of(db, requester, step)):
            return step, table
    raise NotFound(_("This chat has no table yet: run a query first."))


def holds_data(step: StepRow) -> bool:
    """Rather than what there is to be had."""
    return step.server not in ("uploads", "desk", WORKFLOWS) and (step.server, step.tool) != ("data", "list_tables")


async def table_of(db: Database, requester: CallContext, step: StepRow) -> rows.Rows | None:
    """From any tool: also the first list of objects in a JSON result."""
    if content := await file_of(db, requester, step, rows.ROWS_TYPE):
        return await asyncio.to_thread(rows.read, content)
    records = _records_in(await value_of(db, requester.user.id, step))
    return rows.of_records(records) if records else None


async def text_of(db: Database, user_id: str, step: Step | StepRow) -> str:
    """Returns the step's whole result, also where it was cut."""
    if whole := [file.id for file in Step.model_validate(step).files[-1:] if file.name == WHOLE_TEXT]:
        return (await db.run(files.owned, user_id, whole[0])).content.decode(errors="replace")
    return step.result or ""


async def value_of(db: Database, user_id: str, step: Step | StepRow) -> Any:
    """Returns the step's whole result, parsed if that is JSON."""
    text = await text_of(db, user_id, step)
    with suppress(ValueError, RecursionError):
        return await asyncio.to_thread(long_json.loads, text, parse_float=Decimal)
    return text


async def file_of(db: Database, requester: CallContext, step: StepRow, media_type: str) -> bytes | None:
    ids = [file["id"] for file in step.files if file["media_type"] == media_type]
    return (await db.run(files.owned, requester.user.id, ids[0])).content if ids else None


def _records_in(value: Any) -> list[dict[str, Any]] | None:
    if isinstance(value, list):
        return value if all(isinstance(each, dict) for each in value) else None
    return next(filter(None, map(_records_in, value.values())), None) if isinstance(value, dict) else None
