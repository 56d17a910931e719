"""Collects the earlier tables and charts that a report or a Word document places, with what is in doubt about them."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Literal

from glassdesk.core import long_json
from glassdesk.core.builtin_servers import REPORTS
from glassdesk.core.charts import CHART_TYPE
from glassdesk.core.context import CallContext
from glassdesk.core.digits import write_column
from glassdesk.core.doubts import as_doubts_field, as_incomplete_field, describe_incomplete
from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.rows import Rows
from glassdesk.core.tools import in_words, is_table_name, short_id
from glassdesk.features.reports.limits import check_table
from glassdesk.store import steps
from glassdesk.store.db.database import Database
from glassdesk.store.tables.runs import StepRow
from glassdesk.toolbox.inherited_doubts import doubts_of, doubts_on_quoted, is_all_complete
from glassdesk.toolbox.result_tables import file_of, find_step, find_table

MARKDOWN_JOB = "glassdesk.features.reports.jobs.markdown"
MAX_PLACED = 40
MAX_PLACED_BYTES = 10_000_000
# Below a chart that was not placed, its numbers are shown if they are so few.
FEW_ROWS = 25
FEW_COLUMNS = 8


@dataclass(frozen=True)
class _ReportPart:
    kind: Literal["chart", "table"]
    caption: str
    content: bytes


@dataclass
class ReportDraft:
    """A draft collects the tables and charts of one report."""

    db: Database
    call: CallContext
    parts: list[_ReportPart] = field(default_factory=list)
    chart_titles: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    untrusted: bool = False
    is_complete: bool = True

    @property
    def warnings(self) -> list[str]:
        """Lists what the document must tell its reader: that rows are missing, and each doubt."""
        missing = [] if self.is_complete else [describe_incomplete()]
        return list(dict.fromkeys([*missing, *self.doubts]))

    async def place_all(self, references: Sequence[tuple[str, str]]) -> None:
        """Places the results that the text's pictures stand for. Each reference is an address and a caption."""
        if len(references) > MAX_PLACED:
            raise Invalid(_("A report places %(n)d tables and charts at most.", n=MAX_PLACED))
        for address, caption in references:
            await self._place(address, caption)

    async def inherit_from_quoted(self, markdown: str) -> None:
        """Takes on the doubts and the missing rows of the results whose figures the text may quote."""
        self.doubts += await doubts_on_quoted(self.db, self.call, markdown)
        self.is_complete &= await is_all_complete(self.db, self.call, [], markdown)

    def describe_file(self, name: str) -> dict[str, str]:
        """Returns the first fields of the tool's result."""
        return as_incomplete_field(self.is_complete) | {"given_to_the_user": name} | as_doubts_field(self.doubts)

    async def _place(self, address: str, caption: str) -> None:
        result = address.rpartition(":")[2]
        if not result.isalnum() and not is_table_name(result):
            raise Invalid(_("Only an earlier result can be placed, by its id, and %(what)s is none.", what=result[:80]))
        step = await find_step(self.db, self.call, result)
        self.untrusted |= step.untrusted
        self.is_complete &= step.complete
        self.doubts += await doubts_of(self.db, self.call, [step])
        chart = await file_of(self.db, self.call, step, CHART_TYPE)
        if chart:
            self._add(_ReportPart("chart", caption, chart))
            self.chart_titles.append(json.loads(chart)["title"])
        else:
            _step, table = await find_table(self.db, self.call, result)
            await self._add_table(table, caption)

    async def add_new_charts(self, title: str) -> None:
        """Adds the charts that were drawn since the chat's last report. A report of the same title does not count."""
        latest = await self.db.run(steps.list_latest_succeeded, self.call.ctx.thread_id)
        since = takewhile(lambda step: not _is_other_report(step, title), latest)
        for step in reversed(list(since)):
            if any(file["media_type"] == CHART_TYPE for file in step.files):
                await self._place(short_id(step.id), "")
                _step, table = await find_table(self.db, self.call, json.loads(self.parts[-1].content)["source"])
                if len(table.records) <= FEW_ROWS and len(table.names) <= FEW_COLUMNS:
                    await self._add_table(table, "")

    async def _add_table(self, table: Rows, caption: str) -> None:
        check_table(len(table.records), len(table.names))
        self._add(_ReportPart("table", caption, await asyncio.to_thread(_write_cells, table)))

    def _add(self, part: _ReportPart) -> None:
        self.parts.append(part)
        if sum(len(each.content) for each in self.parts) > MAX_PLACED_BYTES:
            raise TooLarge(_("A report's tables and charts may hold 10 MB together: place fewer, or smaller ones."))


def _is_other_report(step: StepRow, title: str) -> bool:
    return (step.server, step.tool) == (REPORTS, "make_report") and step.arguments.get("title") != title


def _write_cells(table: Rows) -> bytes:
    """Returns the table's rows of text as JSON, with the columns' names first."""
    columns = [[in_words(name), *write_column([record.get(name) for record in table.records])] for name in table.names]
    return long_json.dumps(list(zip(*columns, strict=True))).encode(errors="replace")
