"""Holds what a step gave, in the same form for the recorded run and for a later one."""

import asyncio
import hashlib
import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice
from typing import Any

from glassdesk.core import long_json, rows
from glassdesk.core.builtin_servers import keeps_rows_in_parts
from glassdesk.core.columns import unpack_rows
from glassdesk.core.doubts import doubts_in
from glassdesk.core.steps import Step
from glassdesk.core.tools import short_id, title
from glassdesk.store import files, steps
from glassdesk.store.db.database import Database
from glassdesk.store.tables.runs import StepRow
from glassdesk.toolbox.result_tables import read_parts, text_of

# Bindings and texts can take so many rows of a fetched table. Any more are for SQL.
MAX_FETCHED_ROWS = 500


@dataclass(frozen=True)
class StepOutput:
    title: str
    id: str  # The result names itself by this id, which differs in every run.
    text: str
    value: Any
    file_names: list[str] = field(default_factory=list)
    is_complete: bool = True
    doubts: list[str] = field(default_factory=list)
    rows_file_id: str | None = None  # This file has all rows, where the value has only the first ones.
    columns: dict[str, str] = field(default_factory=dict)  # These are its table's, each with its type.

    @property
    def is_cut_short(self) -> bool:
        if not isinstance(self.value, dict):
            return False
        shown = self.value.get("rows")
        count = self.value.get("row_count")
        return isinstance(shown, list) and isinstance(count, int) and len(shown) < count


async def load_output(db: Database, user_id: str, row: Step | StepRow) -> StepOutput:
    step = Step.model_validate(row)
    text = await text_of(db, user_id, step)
    value = await asyncio.to_thread(parse, text)
    doubts = doubts_in(step.server, value)
    if keeps_rows_in_parts(step.server, step.tool) and step.table_outline:
        text = await _read_first_rows(db, user_id, step, step.table_outline.columns, step.table_outline.row_count)
        value = await asyncio.to_thread(parse, text)
    names = [file.name for file in step.made_files]
    rows_file_id = next((file.id for file in step.files if file.media_type == rows.ROWS_TYPE), None)
    call = title(step.server, step.tool)
    columns = dict(step.table_outline.columns) if step.table_outline else {}
    return StepOutput(call, short_id(step.id), text, value, names, step.complete, doubts, rows_file_id, columns)


async def digest_of(db: Database, user_id: str, output: StepOutput) -> str:
    """Returns a digest that is the same for results with the same content, in whatever order."""
    if output.is_cut_short and output.rows_file_id:
        stored = await db.run(files.get_owned, user_id, output.rows_file_id)
        view = await asyncio.to_thread(lambda: str(sorted(stored.content.splitlines())))
    else:
        view = await asyncio.to_thread(_write_unordered, output.value)
    return hashlib.sha256(view.replace(output.id, "").encode(errors="replace")).hexdigest()


def parse(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return long_json.loads(text, parse_float=Decimal)
    return text


def write_table(columns: rows.Columns, cells: Iterable[Sequence[Any]], row_count: int) -> str:
    """Writes the first rows of a fetched table as a query's result has them."""
    _columns, *lines = rows.write_rows(columns, islice(cells, MAX_FETCHED_ROWS)).decode().split("\n")
    return f'{{"row_count": {row_count}, "rows": [{", ".join(lines)}]}}'


async def _read_first_rows(db: Database, user_id: str, step: Step, columns: rows.Columns, row_count: int) -> str:
    cells: list[Sequence[Any]] = []
    async for part in read_parts(db, user_id, await db.run(steps.get_succeeded, user_id, step.id)):
        cells += await asyncio.to_thread(list, islice(unpack_rows(part, columns), MAX_FETCHED_ROWS))
        if len(cells) >= MAX_FETCHED_ROWS:
            break
    return await asyncio.to_thread(write_table, columns, cells, row_count)


def _write_unordered(value: Any) -> str:
    if isinstance(value, dict):
        fields = [f"{json.dumps(name)}:{_write_unordered(inner)}" for name, inner in value.items()]
        return "{" + ",".join(sorted(fields)) + "}"
    if isinstance(value, list):
        return "[" + ",".join(sorted(map(_write_unordered, value))) + "]"
    if rows.is_number(value):
        return str(Decimal(str(value)).normalize())
    return json.dumps(value, default=str)
