"""The tool that makes a PDF of Markdown, with earlier tables and charts placed in it by their ids."""

import json
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any

from glassdesk.core.charts import CHART_TYPE
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.text import as_file_name
from glassdesk.core.tools import File, Order, Requester, Result, short_id
from glassdesk.store import steps
from glassdesk.store.database import Database
from glassdesk.toolbox.builtin import Builtin, builtin_tool
from glassdesk.toolbox.business.exports import Exports
from glassdesk.toolbox.business.markdown import Node, nodes_in, table_node, tree_of
from glassdesk.toolbox.business.tables import file_of, step_named, table_named

MAX_PLACED = 40
# A table of so many letters a line turns the pages sideways.
WIDE = 130
# Below a chart that was not placed, its numbers are shown if they are so few.
FEW_ROWS = 25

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
class Reports:
    db: Database
    exports: Exports

    def builtins(self) -> list[Builtin]:
        cues = r"(?<!\.)\bpdf\b|\b(?:a|the|monthly|weekly|sales) report\b|报告|報告|レポート"
        order = r"\b(?:a|as|into|to) (?:\w+ )?pdf\b|\bpdf report\b"
        order += r"|(?:成|生成|导出)\s*pdf|(?<!\.)pdf\s*(?:にし|で|报告|レポート)"
        return [Builtin(replace(_MAKE, cues=cues, order=Order(order), composed=("title", "markdown")), self._make)]

    async def _make(self, requester: Requester, title: str, markdown: str) -> Result:
        tree, draft = tree_of(markdown), _Draft(self.db, requester)
        if tree and isinstance(tree[0], dict) and tree[0].get("text", "").casefold() == title.strip().casefold():
            del tree[0]
        references = [node for node in nodes_in(tree) if node["type"] == "reference"]
        if len(references) > MAX_PLACED:
            raise Invalid(_("A report places %(n)d tables and charts at most.", n=MAX_PLACED))
        for node in references:
            node.update(await draft.placed(node["to"], node["title"]))
        tree += [] if references else await draft.new_charts(title)
        is_wide = any(sum(node.get("widths", ())) > WIDE for node in nodes_in(tree))
        byline = f"{requester.ctx.today} · {requester.user.name}"
        report = {"title": title, "byline": byline, "children": tree, "is_wide": is_wide}
        content, missing = await self.exports.typeset(requester.user, report, draft.charts, "pdf")
        told = {"given_to_the_user": (name := f"{as_file_name(title)}.pdf")}
        told |= {"charts": ", ".join(chart["title"] for chart in draft.charts)} if draft.charts else {}
        if missing:
            told["warning"] = await requester.tell(
                _(
                    "The report's fonts lack these signs, so a box stands for each: %(signs)s",
                    signs=" ".join(missing[:40]),
                )
            )
        file = File(name, "application/pdf", content)
        return Result(json.dumps(told, ensure_ascii=False), files=[file], untrusted=draft.untrusted)


@dataclass
class _Draft:
    db: Database
    requester: Requester
    charts: list[dict[str, Any]] = field(default_factory=list)
    untrusted: bool = False

    async def placed(self, result: str, caption: str) -> Node:
        if not (result := result.rpartition(":")[2]).isalnum():
            raise Invalid(_("Only an earlier result can be placed, by its id, and %(what)s is none.", what=result[:80]))
        step = await step_named(self.db, self.requester, result)
        self.untrusted |= step.untrusted
        if content := await file_of(self.db, self.requester, step, CHART_TYPE):
            self.charts.append(chart := json.loads(content))
            return {"type": "chart", "file": f"{len(self.charts) - 1}.svg", "title": caption or chart["title"]}
        return table_node((await table_named(self.db, self.requester, result))[1], caption)

    async def new_charts(self, title: str) -> list[Node]:
        """Since the chat's last report, but for earlier drafts of this one."""
        latest, nodes = await self.db.run(steps.latest_succeeded, self.requester.ctx.thread_id), []
        since = takewhile(lambda step: step.server != _MAKE.server or step.arguments.get("title") == title, latest)
        for step in reversed(list(since)):
            if any(file["media_type"] == CHART_TYPE for file in step.files):
                nodes.append(await self.placed(short_id(step.id), ""))
                table = (await table_named(self.db, self.requester, self.charts[-1]["source"]))[1]
                nodes += [table_node(table, "")] if len(table.records) <= FEW_ROWS and len(table.names) <= 8 else []
        return nodes
