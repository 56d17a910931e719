"""Defines the tool that makes a Word document of Markdown, on the letterhead if there is one."""

import json
from dataclasses import dataclass
from typing import Annotated

from glassdesk.core.builtin_servers import REPORTS
from glassdesk.core.context import CallContext
from glassdesk.core.i18n import _
from glassdesk.core.tools import File, Result
from glassdesk.features.reports import queries
from glassdesk.features.reports.draft import MARKDOWN_JOB, ReportDraft
from glassdesk.features.reports.service import DOCX_TYPE, SECONDS, Exports, name_file
from glassdesk.store.db.database import Database
from glassdesk.toolbox.builtin import tool
from glassdesk.toolbox.signatures import Schema

DOCUMENT_JOB = "glassdesk.features.reports.jobs.document"

# To name a document that was uploaded is not to ask for one.
_CUES = (
    r"\b(?:a|as|into|to) (?:\w+ )?(?:word (?:doc|file|letter)|docx\b)|\b(?:in|as|into|to) word\b(?! (?:it|this|that))"
    r"|\bletterhead\b|(?:成|导出|输出)[^。]{0,6}word|信头|信笺"
    r"|(?:word|(?<![ァ-ー])ワード)\s*(?:文書|ファイル)?\s*(?:に|で|を作)|レターヘッド"
)


@dataclass(frozen=True)
class Documents:
    db: Database
    exports: Exports

    @tool(REPORTS, "read", cues=_CUES, composed=("title", "markdown"))
    async def make_document(
        self,
        call: CallContext,
        title: Annotated[str, Schema(description="The file's name. It is not printed", minLength=1, maxLength=200)],
        markdown: Annotated[str, Schema(description="Its whole text", maxLength=200_000)],
    ) -> Result:
        """Make a Word document, such as a letter, on the company's letterhead.

        ![caption](id) places an earlier result's table or chart.
        """
        parsed = await self.exports.jobs.run(call.user.id, MARKDOWN_JOB, SECONDS, {}, title=None, markdown=markdown)
        draft = ReportDraft(self.db, call)
        await draft.place_all(parsed.value)
        await draft.inherit_from_quoted(markdown)
        files = {"tree": parsed.files["tree"], **await self._draw_parts(call, draft)}
        letterhead = await self.db.run(queries.find_letterhead_file)
        if letterhead:
            files["letterhead"] = letterhead.content
        done = await self.exports.jobs.run(
            call.user.id,
            DOCUMENT_JOB,
            SECONDS,
            files,
            title=title,
            author=call.user.name,
            parts=[(part.kind, part.caption) for part in draft.parts],
            doubts=draft.warnings,
        )
        file = File(name_file(title, ".docx"), DOCX_TYPE, done.files["file"])
        fields = draft.describe_file(file.name)
        if not letterhead:
            fields["note"] = _("There is no letterhead.")
        return Result(json.dumps(fields, ensure_ascii=False), files=[file], untrusted=draft.untrusted)

    async def _draw_parts(self, call: CallContext, draft: ReportDraft) -> dict[str, bytes]:
        """Returns the job's file for each part. A chart becomes a picture, and a table stays as it is."""
        files = {}
        for place, part in enumerate(draft.parts):
            content = part.content
            if part.kind == "chart":
                chart = json.loads(content)
                chart["title"] = part.caption or chart["title"]
                content = await self.exports.draw_chart(call.user, chart, "png")
            files[f"part-{place}"] = content
        return files
