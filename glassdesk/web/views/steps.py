"""Describes the inside of an open step, in fields and tables. The chat, the replay and the export each draw it."""

import json
from contextlib import suppress
from typing import Any

from glassdesk.core.builtin_servers import carries_doubts, has_inner_steps
from glassdesk.core.i18n import _
from glassdesk.core.steps import Step
from glassdesk.core.tools import label
from glassdesk.web.views.card_values import make_visible
from glassdesk.web.views.outputs import describe_counted
from glassdesk.web.views.tables import calls_of, table_of
from glassdesk.web.views.wording import (
    argument_fields_of,
    as_plain_text,
    describe_duration,
    describe_policies,
    describe_status,
    format_time,
)

# A page shows this much of a result. The API gives all of it.
MAX_TEXT = 20_000
MAX_ROWS = 100
MAX_COLUMNS = 12
MAX_DEPTH = 3
# A longer result is shown as text, without being parsed.
MAX_PARSED = MAX_TEXT * 10


def details_of(step: Step) -> dict[str, Any]:
    if step.kind in ("thinking", "memory"):
        return {"view": {"text": _cut(step.result or "…")}}
    if step.kind != "tool" or has_inner_steps(step.server):  # the steps inside it tell the rest
        if step.result and (step.kind != "tool" or step.status != "ok"):
            return {"view": _view_of_result(step.result)}
        return {"view": {"text": ""}}
    raw = f"{json.dumps(step.arguments, ensure_ascii=False, indent=2)}\n\n{_cut(step.result or '')}"
    return {
        "facts": _facts_of(step),
        "sections": _sections_of(step),
        "raw": {"heading": _("Raw"), "text": raw.strip()},
    }


def live_details_of(step: Step) -> dict[str, Any]:
    """Describes the step for the chat, where its whole table takes the place of the rows in its result."""
    details = details_of(step)
    if "sections" not in details:
        return details
    table = table_of(step, "step")
    if table and step.result:
        *sections, result = details["sections"]
        beside = _fields_beside_table(step, result["view"])
        if beside:
            sections.append(result | {"view": beside})
        details["sections"] = sections
    return details | {"tables": [each for each in (table, calls_of(step)) if each]}


def _fields_beside_table(step: Step, view: dict[str, Any]) -> dict[str, Any] | None:
    """Returns the view of what a server's result holds apart from the list that is its table."""
    if carries_doubts(step.server) or not step.table_outline or "columns" in view:
        return None
    if "fields" not in view:
        return view if len(step.result or "") <= MAX_TEXT else None
    listed = label(step.table_outline.list_name)
    fields = [(name, inner) for name, inner in view["fields"] if name != listed]
    return {"fields": fields} if fields else None


def _facts_of(step: Step) -> list[tuple[str, str]]:
    facts = [(_("Server"), step.server), (_("Tool"), step.tool), (_("Status"), describe_status(step))]
    facts.append((_("Table"), step.table or ""))
    counted = describe_counted(step)
    if counted and "query" not in counted:  # The query itself stands among the arguments.
        facts.append((_("Counted"), counted["words"]))
    if step.decision:
        facts.append((_("Policy"), f"{describe_policies()[step.decision]} · {step.rule}"))
    if step.decided_at:
        facts.append((_("Decided by"), f"{step.decided_by} · {format_time(step.decided_at)}"))
    facts.append((_("Edited"), make_visible(", ".join(map(label, step.editors)))))
    facts.append((_("Duration"), describe_duration(step)))
    return [(name, text) for name, text in facts if text]


def _sections_of(step: Step) -> list[dict[str, Any]]:
    sections: list[dict[str, Any]] = []
    if step.arguments:
        fields = [(name, {"text": value}) for name, value in argument_fields_of(step)]
        sections.append({"heading": _("Arguments"), "view": {"fields": fields}})
    if step.log:
        sections.append({"heading": _("Log"), "view": {"text": "\n".join(step.log)}})
    if step.result:
        sections.append({"heading": _("Result"), "view": _view_of_result(step.result)})
    return sections


def _view_of_result(result: str) -> dict[str, Any]:
    if len(result) <= MAX_PARSED:
        with suppress(ValueError, RecursionError):
            parsed = json.loads(result, parse_float=str, parse_int=str)  # numbers stay as the tool wrote them
            return _view_of(parsed, 0)
    return {"text": _cut(result)}


def _view_of(value: Any, depth: int) -> dict[str, Any]:
    """Shows an object as fields, a list of objects as a table, and anything else as text."""
    if isinstance(value, dict) and value and len(value) <= MAX_ROWS and depth < MAX_DEPTH:
        return {"fields": [(label(name), _view_of(inner, depth + 1)) for name, inner in value.items()]}
    if isinstance(value, list) and value and all(isinstance(row, dict) for row in value):
        columns = list(dict.fromkeys(name for row in value[:MAX_ROWS] for name in row))
        if len(columns) <= MAX_COLUMNS:
            return _view_of_table(value, columns)
    if value in (None, [], {}):
        return {"text": _("None")}
    return {"text": _cut(as_plain_text(value))}


def _view_of_table(rows: list[dict[str, Any]], columns: list[str]) -> dict[str, Any]:
    more = ""
    if len(rows) > MAX_ROWS:
        more = _("%(n)d more rows are not shown.", n=len(rows) - MAX_ROWS)
    return {
        "columns": [label(name) for name in columns],
        "rows": [[as_plain_text(row.get(name, "")) for name in columns] for row in rows[:MAX_ROWS]],
        "more": more,
    }


def _cut(text: str) -> str:
    if len(text) <= MAX_TEXT:
        return text
    return text[:MAX_TEXT] + "\n" + _("[%(n)d more characters are not shown.]", n=len(text) - MAX_TEXT)
