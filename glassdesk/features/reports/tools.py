"""Defines the tool that makes a PDF of Markdown, with earlier tables and charts placed in it by their ids."""

import json
from dataclasses import dataclass
from typing import Annotated

from glassdesk.core.builtin_servers import REPORTS
from glassdesk.core.context import CallContext
from glassdesk.core.i18n import _
from glassdesk.core.tools import File, Order, Result
from glassdesk.features.reports.draft import MARKDOWN_JOB, ReportDraft
from glassdesk.features.reports.service import SECONDS, Exports, name_file
from glassdesk.store.db.database import Database
from glassdesk.toolbox.builtin import tool
from glassdesk.toolbox.jobs.runner import JobResult
from glassdesk.toolbox.signatures import Schema

REPORT_JOB = "glassdesk.features.reports.jobs.report"

_CUES = r"(?<!\.)\bpdf\b|\b(?:a|the|monthly|weekly|sales) report\b|报告|報告|レポート"
_ORDER = Order(
    r"\b(?:a|as|into|to) (?:\w+ )?pdf\b|\bpdf report\b"
    r"|(?:成|生成|导出)\s*pdf|(?<!\.)pdf\s*(?:にし|で|报告|レポート)"
)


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
        await draft.place_all(references)
        if not references:
            await draft.add_new_charts(title)
        await draft.inherit_from_quoted(markdown)
        done = await self._typeset(call, title, parsed.files["tree"], draft)
        name = name_file(title, ".pdf")
        missing_signs = done.value
        fields = draft.describe_file(name)
        if draft.chart_titles:
            fields["charts"] = ", ".join(draft.chart_titles)
        if missing_signs:
            signs = " ".join(missing_signs[:40])
            warning = _("The report's fonts lack these signs, so a box stands for each: %(signs)s", signs=signs)
            fields["warning"] = await call.tell(warning)
        file = File(name, "application/pdf", done.files["file"])
        return Result(json.dumps(fields, ensure_ascii=False), files=[file], untrusted=draft.untrusted)

    async def _typeset(self, call: CallContext, title: str, tree: bytes, draft: ReportDraft) -> JobResult:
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
