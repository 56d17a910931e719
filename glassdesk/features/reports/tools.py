"""Defines the tool that makes a PDF of Markdown, with earlier tables and charts placed in it by their ids."""

import asyncio
import json
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Annotated, Literal

from glassdesk.core import long_json
from glassdesk.core.builtin_servers import REPORTS
from glassdesk.core.charts import CHART_TYPE
from glassdesk.core.cleaning import as_file_name
from glassdesk.core.context import CallContext
from glassdesk.core.digits import write_column
from glassdesk.core.doubts import as_doubts_field, as_incomplete_field, describe_incomplete
from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.rows import Rows
from glassdesk.core.tools import File, Order, Result, in_words, is_table_name, short_id
from glassdesk.features.reports.limits import check_table
from glassdesk.features.reports.service import SECONDS, Exports
from glassdesk.store import steps
from glassdesk.store.db.database import Database
from glassdesk.store.tables.runs import StepRow
from glassdesk.toolbox.builtin import tool
from glassdesk.toolbox.inherited_doubts import doubts_of, doubts_on_quoted, is_all_complete
from glassdesk.toolbox.jobs.runner import JobResult
from glassdesk.toolbox.result_tables import file_of, find_step, find_table
from glassdesk.toolbox.signatures import Schema

REPORT_JOB = "glassdesk.features.reports.jobs.report"
MARKDOWN_JOB = "glassdesk.features.reports.jobs.markdown"
MAX_PLACED = 40
MAX_PLACED_BYTES = 10_000_000
# Below a chart that was not placed, its numbers are shown if they are so few.
FEW_ROWS = 25
FEW_COLUMNS = 8

_CUES = r"(?<!\.)\bpdf\b|\b(?:a|the|monthly|weekly|sales) report\b|报告|報告|レポート"
_ORDER = Order(
    r"\b(?:a|as|into|to) (?:\w+ )?pdf\b|\bpdf report\b"
    r"|(?:成|生成|导出)\s*pdf|(?<!\.)pdf\s*(?:にし|で|报告|レポート)"
)


@dataclass(frozen=True)
class _ReportPart:
    kind: Literal["chart", "table"]
    caption: str
    content: bytes


@dataclass(frozen=True)
class Reports:
    db: Database
    exports: Exports

    @tool(REPORTS, "read", cues=_CUES, order=_ORDER, composed=("title", "markdown"))
    async def make_report(
        self,
        call: CallContext,
        title: Annotated[str, Schema(minLength=1, maxLength=200)],
        markdown: Annotated[str, Schema(description="Its whole text", maxLength=200_000)],
    ) -> Result:
        """Make a PDF report.

        ![caption](id) places an earlier result's table or chart. If none is placed, this chat's new charts are added.
        """
        parsed = await self.exports.jobs.run(call.user.id, MARKDOWN_JOB, SECONDS, {}, title=title, markdown=markdown)
        references = parsed.value
        draft = ReportDraft(self.db, call)
        if len(references) > MAX_PLACED:
            raise Invalid(_("A report places %(n)d tables and charts at most.", n=MAX_PLACED))
        for result, caption in references:
            await draft.place(result, caption)
        if not references:
            await draft.add_new_charts(title)
        draft.doubts += await doubts_on_quoted(self.db, call, markdown)
        draft.is_complete &= await is_all_complete(self.db, call, [], markdown)
        done = await self._typeset(call, title, parsed.files["tree"], draft)
        name = f"{as_file_name(title)}.pdf"
        missing_signs = done.value
        fields = {**as_incomplete_field(draft.is_complete), "given_to_the_user": name, **as_doubts_field(draft.doubts)}
        if draft.chart_titles:
            fields["charts"] = ", ".join(draft.chart_titles)
        if missing_signs:
            signs = " ".join(missing_signs[:40])
            warning = _("The report's fonts lack these signs, so a box stands for each: %(signs)s", signs=signs)
            fields["warning"] = await call.tell(warning)
        file = File(name, "application/pdf", done.files["file"])
        return Result(json.dumps(fields, ensure_ascii=False), files=[file], untrusted=draft.untrusted)

    async def _typeset(self, call: CallContext, title: str, tree: bytes, draft: "ReportDraft") -> JobResult:
        files = {f"part-{place}": part.content for place, part in enumerate(draft.parts)}
        return await self.exports.jobs.run(
            call.user.id,
            REPORT_JOB,
            SECONDS,
            {"tree": tree, **files},
            title=title,
            byline=f"{call.ctx.today} · {call.user.name}",
            parts=[(part.kind, part.caption) for part in draft.parts],
            doubts=draft.warnings,
            font_folder=str(self.exports.font_folder),
        )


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

    async def place(self, address: str, caption: str) -> None:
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
                await self.place(short_id(step.id), "")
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
