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
from glassdesk.features.reports.service import SECONDS, XLSX_TYPE, name_file
from glassdesk.store.db.database import Database
from glassdesk.store.tables.runs import StepRow
from glassdesk.toolbox.builtin import tool
from glassdesk.toolbox.inherited_doubts import doubts_of
from glassdesk.toolbox.jobs.runner import JobRunner
from glassdesk.toolbox.result_tables import find_rows_file
from glassdesk.toolbox.signatures import Schema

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
            "description": "An earlier result's id, or its table's name",
            "minLength": 1,
            "maxLength": 64,
        },
    },
    "required": ["name", "table"],
    "additionalProperties": False,
}


@dataclass(frozen=True)
class Workbooks:
    db: Database
    jobs: JobRunner

    @tool(REPORTS, "read", cues=_CUES, composed=("title", "sheets"))
    async def make_workbook(
        self,
        call: CallContext,
        title: Annotated[str, Schema(description="The file's name", minLength=1, maxLength=200)],
        sheets: Annotated[Sequence[dict[str, str]], Schema(items=_SHEET, minItems=1, maxItems=MAX_SHEETS)],
    ) -> Result:
        """Make an Excel workbook. Each sheet holds all rows of an earlier result's table, so query those first."""
        steps = []
        tables: dict[str, bytes] = {}
        for place, sheet in enumerate(sheets):
            step, content = await self._find_rows(call, sheet["table"])
            steps.append(step)
            tables[f"table-{place}"] = content
            await asyncio.to_thread(_check_size, list(tables.values()))
        doubts = [await doubts_of(self.db, call, [step]) for step in steps]
        warnings = list(map(_warnings_on, steps, doubts))
        names = [sheet["name"] for sheet in sheets]
        done = await self.jobs.run(call.user.id, WORKBOOK_JOB, SECONDS, tables, names=names, doubts=warnings)
        file = File(name_file(title, ".xlsx"), XLSX_TYPE, done.files["file"])
        fields = as_incomplete_field(all(step.complete for step in steps))
        fields |= {"given_to_the_user": file.name, "sheets": ", ".join(done.value)}
        fields |= as_doubts_field(doubt for of_sheet in doubts for doubt in of_sheet)
        untrusted = any(step.untrusted for step in steps)
        return Result(json.dumps(fields, ensure_ascii=False), files=[file], untrusted=untrusted)

    async def _find_rows(self, call: CallContext, table: str) -> tuple[StepRow, bytes]:
        try:
            return await find_rows_file(self.db, call, table)
        except NotFound as error:
            advice = _("For the table of an upload or a database, query it first and give that result.")
            raise NotFound(f"{error} {advice}") from None


def _warnings_on(step: StepRow, doubts: list[str]) -> list[str]:
    if step.complete:
        return doubts
    return [describe_incomplete(), *doubts]


def _check_size(tables: Sequence[bytes]) -> None:
    """Refuses tables that are too large together. The first line of each lists its columns, and each other is a row."""
    cells = sum(table.count(b"\n") * len(json.loads(table.partition(b"\n")[0])) for table in tables)
    if cells > MAX_CELLS or sum(map(len, tables)) > MAX_BYTES:
        raise TooLarge(_("A workbook takes 2 million cells and 60 MB at most: leave out rows or columns."))
