"""The inside of an open step, as text in fields and tables. The chat, the replay and the export each draw it."""

import json
from typing import Any

from glassdesk.core.i18n import _
from glassdesk.core.steps import Step
from glassdesk.core.tools import WORKFLOWS, label
from glassdesk.web.views.card_values import visible
from glassdesk.web.views.wording import argument_fields, duration, moment, plain, policy_words, status_words

# A page shows this much of a result. The API gives all of it.
MAX_TEXT, MAX_ROWS, MAX_COLUMNS, MAX_DEPTH = 20_000, 100, 12, 3


def step_details(step: Step) -> dict[str, Any]:
    if step.kind in ("thinking", "memory"):
        return {"view": {"text": _cut(step.result or "…")}}
    if step.kind != "tool" or step.server == WORKFLOWS:  # the steps inside it tell the rest
        is_shown = step.result and (step.kind != "tool" or step.status != "ok")
        return {"view": _result_view(step.result or "") if is_shown else {"text": ""}}
    facts = [
        (_("Server"), step.server),
        (_("Tool"), step.tool),
        (_("Status"), status_words(step)),
        (_("Policy"), step.decision and f"{policy_words()[step.decision]} · {step.rule}"),
        (_("Decided by"), step.decided_at and f"{step.decided_by} · {moment(step.decided_at)}"),
        (_("Edited"), visible(", ".join(map(label, step.editors)))),
        (_("Duration"), duration(step)),
    ]
    sections: list[dict[str, Any]] = [
        {
            "heading": _("Arguments"),
            "view": _fields([(name, {"text": value}) for name, value in argument_fields(step)]),
        },
        {"heading": _("Log"), "view": step.log and {"text": "\n".join(step.log)}},
        {"heading": _("Result"), "view": step.result and _result_view(step.result)},
    ]
    raw = f"{json.dumps(step.arguments, ensure_ascii=False, indent=2)}\n\n{_cut(step.result or '')}"
    return {
        "facts": [fact for fact in facts if fact[1]],
        "sections": [section for section in sections if section["view"]],
        "raw": {"heading": _("Raw"), "text": raw.strip()},
    }


def _result_view(result: str) -> dict[str, Any] | None:
    try:
        # Numbers stay as the tool wrote them.
        return (
            _view(json.loads(result, parse_float=str, parse_int=str), 0)
            if len(result) <= MAX_TEXT * 10
            else {"text": _cut(result)}
        )
    except (ValueError, RecursionError):
        return {"text": _cut(result)}


def _view(value: Any, depth: int) -> dict[str, Any] | None:
    if isinstance(value, dict) and 0 < len(value) <= MAX_ROWS and depth < MAX_DEPTH:
        return _fields([(label(name), _view(inner, depth + 1)) for name, inner in value.items()])
    if isinstance(value, list) and value and all(isinstance(row, dict) for row in value):
        columns = list(dict.fromkeys(name for row in value[:MAX_ROWS] for name in row))
        if len(columns) <= MAX_COLUMNS:
            return {
                "columns": [label(name) for name in columns],
                "rows": [[plain(row.get(name, "")) for name in columns] for row in value[:MAX_ROWS]],
                "more": _("%(n)d more rows are not shown.", n=len(value) - MAX_ROWS) if len(value) > MAX_ROWS else "",
            }
    return {"text": _("None") if value in (None, [], {}) else _cut(plain(value))}


def _fields(fields: list[tuple[str, Any]]) -> dict[str, Any] | None:
    return {"fields": fields} if fields else None


def _cut(text: str) -> str:
    if len(text) <= MAX_TEXT:
        return text
    return text[:MAX_TEXT] + "\n" + _("[%(n)d more characters are not shown.]", n=len(text) - MAX_TEXT)
