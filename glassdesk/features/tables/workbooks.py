"""Defines the tool that makes an Excel workbook of earlier tables."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from glassdesk.core.builtin_servers import REPORTS
from glassdesk.core.context import CallContext
from glassdesk.core.doubts import as_doubts_field, as_incomplete_field, describe_incomplete
from glassdesk.core.errors import NotFound, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.tools import File, Result
from glassdesk.features.data.sql_runner import SqlRunner
from glassdesk.features.reports.service import SECONDS, XLSX_TYPE, name_file
from glassdesk.store.db.database import Database
from glassdesk.toolbox.builtin import tool
from glassdesk.toolbox.inherited_doubts import doubts_of
from glassdesk.toolbox.jobs.runner import JobRunner
from glassdesk.toolbox.result_tables import find_rows_file
from glassdesk.toolbox.signatures import Schema
from glassdesk.toolbox.table_text import quote_if_needed

WORKBOOK_JOB = "glassdesk.features.reports.jobs.workbook"
MAX_SHEETS = 30
MAX_CELLS = 2_000_000
MAX_BYTES = 60_000_000

# To name a spreadsheet that was uploaded is not to ask for one.
_CUES = (
    r"\b(?:an?|as|into|to|one) (?:\w+ )?(?:excel|workbook|spreadsheet|xlsx)\b"
    r"|(?:成|导出|输出)[^。]{0,6}(?:excel|工作簿|电子表格)|(?:excel|エクセル|ブック)(?:ファイル)?\s*(?:に|で|を作)"
)
_SHEET = {
    "type": "object",
    "properties": {
        "name": {"type": "string", "maxLength": 200},
        "table": {
            "type": "string",
            "description": "A step's or an upload's",
            "minLength": 1,
            "maxLength": 64,
        },
    },
    "required": ["name", "table"],
    "additionalProperties": False,
}


@dataclass(frozen=True)
class _Table:
    rows: bytes
    doubts: list[str]
    is_complete: bool
    is_untrusted: bool

    @property
    def warnings(self) -> list[str]:
        if self.is_complete:
            return self.doubts
        return [describe_incomplete(), *self.doubts]


@dataclass(frozen=True)
class Workbooks:
    db: Database
    jobs: JobRunner
    runner: SqlRunner

    @tool(REPORTS, "read", cues=_CUES, composed=("title", "sheets"))
    async def make_workbook(
        self,
        call: CallContext,
        title: Annotated[str, Schema(description="The file's name", minLength=1, maxLength=200)],
        sheets: Annotated[Sequence[dict[str, str]], Schema(items=_SHEET, minItems=1, maxItems=MAX_SHEETS)],
    ) -> Result:
        """Make an Excel workbook. Each sheet holds all rows of a table."""
        tables = []
        for sheet in sheets:
            tables.append(await self._find_table(call, sheet["table"]))
            await asyncio.to_thread(_check_size, [table.rows for table in tables])
        files = {f"table-{place}": table.rows for place, table in enumerate(tables)}
        warnings = [table.warnings for table in tables]
        names = [sheet["name"] for sheet in sheets]
        done = await self.jobs.run(call.user.id, WORKBOOK_JOB, SECONDS, files, names=names, doubts=warnings)
        file = File(name_file(title, ".xlsx"), XLSX_TYPE, done.files["file"])
        fields = as_incomplete_field(all(table.is_complete for table in tables))
        fields |= {"given_to_the_user": file.name, "sheets": ", ".join(done.value)}
        fields |= as_doubts_field(doubt for table in tables for doubt in table.doubts)
        untrusted = any(table.is_untrusted for table in tables)
        return Result(json.dumps(fields, ensure_ascii=False), files=[file], untrusted=untrusted)

    async def _find_table(self, call: CallContext, name: str) -> _Table:
        if any(table.name == name for table in await self.runner.list_uploaded_tables(call.user)):
            output = await self.runner.run(call.user, f"SELECT * FROM {quote_if_needed(name)}")
            return _Table(output.rows, output.doubts, is_complete=True, is_untrusted=True)
        try:
            step, content = await find_rows_file(self.db, call, name)
        except NotFound as error:
            advice = _("For the table of a database, query it first and give that result.")
            raise NotFound(f"{error} {advice}") from None
        return _Table(content, await doubts_of(self.db, call, [step]), step.complete, step.untrusted)


def _check_size(tables: Sequence[bytes]) -> None:
    """Refuses tables that are too large together. The first line of each lists its columns, and each other is a row."""
    cells = sum(table.count(b"\n") * len(json.loads(table.partition(b"\n")[0])) for table in tables)
    if cells > MAX_CELLS or sum(map(len, tables)) > MAX_BYTES:
        raise TooLarge(_("A workbook takes 2 million cells and 60 MB at most: leave out rows or columns."))
