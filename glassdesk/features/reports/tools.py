"""The tool that makes a PDF of Markdown, with earlier tables and charts placed in it by their ids."""

import asyncio
import json
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Literal

from glassdesk.core import long_json
from glassdesk.core.charts import CHART_TYPE
from glassdesk.core.cleaning import as_file_name
from glassdesk.core.context import CallContext
from glassdesk.core.digits import write_column
from glassdesk.core.doubts import doubts_field
from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.rows import Rows
from glassdesk.core.tools import File, Order, Result, in_words, short_id
from glassdesk.features.reports.limits import check_table
from glassdesk.features.reports.service import SECONDS, Exports
from glassdesk.store import steps
from glassdesk.store.db.database import Database
from glassdesk.toolbox.builtin import Builtin, builtin_tool
from glassdesk.toolbox.inherited_doubts import doubts_of, doubts_on_quoted
from glassdesk.toolbox.jobs.runner import Done
from glassdesk.toolbox.result_tables import file_of, step_named, table_named

REPORT_JOB = "glassdesk.features.reports.jobs.report"
MARKDOWN_JOB = "glassdesk.features.reports.jobs.markdown"
MAX_PLACED, MAX_PLACED_BYTES = 40, 10_000_000
# Below a chart that was not placed, its numbers are shown if they are so few.
FEW_ROWS, FEW_COLUMNS = 25, 8

_MAKE = builtin_tool(
    "reports",
    "make_report",
    "Make a PDF report. ![caption](id) places an earlier result's table or chart. If none is placed, this chat's new "
    "charts are added.",
    "read",
    ["title", "markdown"],
    title={"type": "string", "minLength": 1, "maxLength": 200},
    markdown={"type": "string", "description": "Its whole text", "maxLength": 200_000},
)


@dataclass(frozen=True)
class _Part:
    kind: Literal["chart", "table"]
    caption: str
    content: bytes


@dataclass(frozen=True)
class Reports:
    db: Database
    exports: Exports

    def builtins(self) -> list[Builtin]:
        cues = r"(?<!\.)\bpdf\b|\b(?:a|the|monthly|weekly|sales) report\b|报告|報告|レポート"
        order = r"\b(?:a|as|into|to) (?:\w+ )?pdf\b|\bpdf report\b"
        order += r"|(?:成|生成|导出)\s*pdf|(?<!\.)pdf\s*(?:にし|で|报告|レポート)"
        return [Builtin(replace(_MAKE, cues=cues, order=Order(order), composed=("title", "markdown")), self._make)]

    async def _make(self, requester: CallContext, title: str, markdown: str) -> Result:
        read = await self.exports.jobs.run(requester.user.id, MARKDOWN_JOB, SECONDS, {}, title=title, markdown=markdown)
        references, draft = read.value, _Draft(self.db, requester)
        if len(references) > MAX_PLACED:
            raise Invalid(_("A report places %(n)d tables and charts at most.", n=MAX_PLACED))
        for result, caption in references:
            await draft.place(result, caption)
        if not references:
            await draft.add_new_charts(title)
        draft.doubts += await doubts_on_quoted(self.db, requester, markdown)
        done = await self._typeset(requester, title, read.files["tree"], draft)
        name, missing = f"{as_file_name(title)}.pdf", done.value
        told = {"given_to_the_user": name, **doubts_field(draft.doubts)}
        if draft.chart_titles:
            told["charts"] = ", ".join(draft.chart_titles)
        if missing:
            told["warning"] = await requester.tell(
                _(
                    "The report's fonts lack these signs, so a box stands for each: %(signs)s",
                    signs=" ".join(missing[:40]),
                )
            )
        file = File(name, "application/pdf", done.files["file"])
        return Result(json.dumps(told, ensure_ascii=False), files=[file], untrusted=draft.untrusted)

    async def _typeset(self, requester: CallContext, title: str, tree: bytes, draft: "_Draft") -> Done:
        files = {f"part-{place}": part.content for place, part in enumerate(draft.parts)}
        return await self.exports.jobs.run(
            requester.user.id,
            REPORT_JOB,
            SECONDS,
            {"tree": tree, **files},
            title=title,
            byline=f"{requester.ctx.today} · {requester.user.name}",
            parts=[(part.kind, part.caption) for part in draft.parts],
            doubts=list(dict.fromkeys(draft.doubts)),
            font_folder=str(self.exports.font_folder),
        )


@dataclass
class _Draft:
    """The tables and charts of one report."""

    db: Database
    requester: CallContext
    parts: list[_Part] = field(default_factory=list)
    chart_titles: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    untrusted: bool = False

    async def place(self, address: str, caption: str) -> None:
        result = address.rpartition(":")[2]
        if not result.isalnum():
            raise Invalid(_("Only an earlier result can be placed, by its id, and %(what)s is none.", what=result[:80]))
        step = await step_named(self.db, self.requester, result)
        self.untrusted |= step.untrusted
        self.doubts += await doubts_of(self.db, self.requester, [step])
        if chart := await file_of(self.db, self.requester, step, CHART_TYPE):
            self._add(_Part("chart", caption, chart))
            self.chart_titles.append(json.loads(chart)["title"])
        else:
            _step, table = await table_named(self.db, self.requester, result)
            await self._add_table(table, caption)

    async def add_new_charts(self, title: str) -> None:
        """Adds those since the chat's last report, where an earlier draft of this one does not count."""
        latest = await self.db.run(steps.latest_succeeded, self.requester.ctx.thread_id)
        since = takewhile(lambda step: step.server != _MAKE.server or step.arguments.get("title") == title, latest)
        for step in reversed(list(since)):
            if any(file["media_type"] == CHART_TYPE for file in step.files):
                await self.place(short_id(step.id), "")
                _step, table = await table_named(self.db, self.requester, json.loads(self.parts[-1].content)["source"])
                if len(table.records) <= FEW_ROWS and len(table.names) <= FEW_COLUMNS:
                    await self._add_table(table, "")

    async def _add_table(self, table: Rows, caption: str) -> None:
        check_table(len(table.records), len(table.names))
        self._add(_Part("table", caption, await asyncio.to_thread(_write_cells, table)))

    def _add(self, part: _Part) -> None:
        self.parts.append(part)
        if sum(len(each.content) for each in self.parts) > MAX_PLACED_BYTES:
            raise TooLarge(_("A report's tables and charts may hold 10 MB together: place fewer, or smaller ones."))


def _write_cells(table: Rows) -> bytes:
    """Returns the table's rows of text as JSON, with the columns' names first."""
    columns = [[in_words(name), *write_column([record.get(name) for record in table.records])] for name in table.names]
    return long_json.dumps(list(zip(*columns, strict=True))).encode(errors="replace")
