"""Finds the tables of earlier steps that a query names, and writes them to files for its job."""

import asyncio
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from glassdesk.core.builtin_servers import keeps_rows_in_parts
from glassdesk.core.errors import Invalid, NotFound, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.rows import Form
from glassdesk.core.steps import TableOutline
from glassdesk.core.tools import TABLE_PREFIX, is_table_name
from glassdesk.store import steps
from glassdesk.store.db.database import Database
from glassdesk.store.tables.runs import StepRow
from glassdesk.toolbox.result_tables import read_parts, stored_rows_of, text_of

MAX_STEP_TABLES = 50


async def find_named_steps(db: Database, user_id: str, words: Iterable[str]) -> list[StepRow]:
    """Returns the user's own steps whose tables are among these words. Any other word is left to SQL."""
    names = sorted(filter(is_table_name, words))
    if len(names) > MAX_STEP_TABLES:
        raise TooLarge(_("A query reads the tables of %(n)d results at most.", n=MAX_STEP_TABLES))
    found = []
    for name in names:
        try:
            step = await db.run(steps.get_succeeded, user_id, name.removeprefix(TABLE_PREFIX))
        except NotFound:
            continue
        if not step.table:
            raise Invalid(_("The result %(id)s holds no table.", id=name))
        found.append(step)
    return found


async def write_table(db: Database, user_id: str, step: StepRow, folder: Path) -> dict[str, Any]:
    """Writes a step's rows to a file in the folder. Returns the arguments of `create_table` in jobs/step_tables.py."""
    path = folder / step.id
    form = await write_rows_of(db, user_id, step, path)
    columns = TableOutline.model_validate(step.table_outline).columns
    return {"name": step.table, "path": str(path), "form": form, "columns": columns}


async def write_rows_of(db: Database, user_id: str, step: StepRow, path: Path) -> Form:
    """Writes a step's rows to a new file as the step keeps them, and returns which form that is."""
    rows_file = await stored_rows_of(db, user_id, step)
    if rows_file:
        await asyncio.to_thread(_append, path, rows_file)
        return "rows"
    if not step.table:
        raise NotFound(_("The result %(id)s holds no table.", id=step.id))
    if keeps_rows_in_parts(step.server, step.tool):
        async for part in read_parts(db, user_id, step):
            await asyncio.to_thread(_append, path, part)
        return "packed"
    text = await text_of(db, user_id, step)
    await asyncio.to_thread(_append, path, text.encode())
    return "text"


def _append(path: Path, content: bytes) -> None:
    with path.open("ab") as file:
        file.write(content)
