"""Gives a user pages of the tables that they can read. The gate masked the rows before they were stored."""

import asyncio
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from glassdesk.core.errors import TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.rows import MAX_ROWS, Columns, Form
from glassdesk.core.steps import Step
from glassdesk.core.tools import File, title
from glassdesk.core.users import User
from glassdesk.features.data.step_tables import write_rows_of
from glassdesk.features.reports.service import XLSX_TYPE
from glassdesk.features.tables import queries
from glassdesk.features.tables.selection import ListedRows, RowsPage, Selection, select_page
from glassdesk.features.tables.sources import open_source
from glassdesk.store import shares
from glassdesk.store.db.database import Database
from glassdesk.store.tables.runs import StepRow
from glassdesk.toolbox.jobs.runner import JobRunner, temporary_folder
from glassdesk.web.views.tables import columns_of_calls
from glassdesk.web.views.wording import argument_fields_of, describe_status, fit_in_line

SheetFormat = Literal["csv", "xlsx"]

PAGE_JOB = "glassdesk.features.tables.jobs.page"
DOWNLOAD_JOB = "glassdesk.features.tables.jobs.download"
SECONDS = 120
# A table within both limits is read in a thread, sooner than a job could start.
QUICK_CELLS = 30_000
QUICK_BYTES = 500_000
# So much is shown of the result of a call that a step made.
RESULT_LENGTH = 90

_MEDIA_TYPES = {"csv": "text/csv", "xlsx": XLSX_TYPE}


@dataclass(frozen=True)
class _TableFile:
    path: str
    form: Form
    columns: Columns

    def select(self, selection: Selection) -> RowsPage:
        return select_page(open_source(Path(self.path), self.form, self.columns), selection)


@dataclass(frozen=True)
class Tables:
    db: Database
    jobs: JobRunner

    async def read_page(self, user: User, step_id: str, selection: Selection) -> RowsPage:
        step, owner_id = await self.db.run(shares.get_readable_step, user, step_id)
        async with temporary_folder() as folder:
            table = await self._write_table(owner_id, step, folder / "table")
            cells = _count_rows(step) * len(table.columns)
            if cells <= QUICK_CELLS and Path(table.path).stat().st_size <= QUICK_BYTES:
                return await asyncio.to_thread(table.select, selection)
            done = await self.jobs.run(user.id, PAGE_JOB, SECONDS, {}, **asdict(table), selection=asdict(selection))
        return RowsPage(**done.value)

    async def download(self, user: User, step_id: str, format: SheetFormat) -> File:
        step, owner_id = await self.db.run(shares.get_readable_step, user, step_id)
        if format == "xlsx" and _count_rows(step) > MAX_ROWS:
            raise TooLarge(_("This table has more than 100,000 rows: download it as CSV."))
        async with temporary_folder() as folder:
            table = await self._write_table(owner_id, step, folder / "table")
            done = await self.jobs.run(user.id, DOWNLOAD_JOB, SECONDS, {}, **asdict(table), format=format)
        name = "table" if step.complete else "incomplete table"
        return File(f"{name}.{format}", _MEDIA_TYPES[format], done.files["file"])

    async def read_calls(self, user: User, step_id: str, selection: Selection) -> RowsPage:
        """Returns a page of the reads that the step made, such as the pages that it fetched."""
        step = await self.db.run(queries.get_owned_step, user.id, step_id)
        reads = await self.db.run(queries.list_nested_reads, step)
        return await asyncio.to_thread(_select_calls, reads, selection)

    async def _write_table(self, owner_id: str, step: StepRow, path: Path) -> _TableFile:
        columns = step.table_outline["columns"] if step.table_outline else []
        form = await write_rows_of(self.db, owner_id, step, path)
        return _TableFile(str(path), form, columns)


def _count_rows(step: StepRow) -> int:
    """Returns the count of the step's rows, or 0 for a query that an earlier release stored without it."""
    return int(step.table_outline["row_count"]) if step.table_outline else 0


def _select_calls(reads: Sequence[Any], selection: Selection) -> RowsPage:
    rows = [_describe_read(number, read) for number, read in enumerate(reads, 1)]
    return select_page(ListedRows(columns_of_calls(), rows), selection)


def _describe_read(number: int, read: Any) -> list[Any]:
    step = Step(id="", server=read.server, tool=read.tool, arguments={}, status=read.status)
    arguments = read.arguments
    with suppress(ValueError):  # Long arguments were cut, so they stay as text.
        fields = argument_fields_of(step.model_copy(update={"arguments": json.loads(arguments)}))
        arguments = ", ".join(f"{name}: {value}" for name, value in fields)
    result = fit_in_line(read.result or "", RESULT_LENGTH)
    return [number, title(read.server, read.tool), arguments, describe_status(step), read.duration_ms, result]
