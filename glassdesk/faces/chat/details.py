"""The props of our custom elements in public/elements.

They hold text, which React shows as text. Only a card is HTML, from a template that escapes all it is given.
"""

import json
from typing import Any

from glassdesk.core.events import RunEnded
from glassdesk.core.i18n import _
from glassdesk.core.questions import Question
from glassdesk.core.steps import SUCCEEDED, Step
from glassdesk.core.tools import WORKFLOWS, label, title
from glassdesk.faces.cards import card_for
from glassdesk.faces.pages.page import fragment
from glassdesk.faces.wording import (
    argument_fields,
    duration,
    moment,
    not_found,
    plain,
    policy_words,
    receipt,
    status_words,
    usage_words,
)

# A page shows this much of a result. The API gives all of it.
MAX_TEXT, MAX_ROWS, MAX_COLUMNS, MAX_DEPTH = 20_000, 100, 12, 3

_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def approval_card(step: Step) -> dict[str, Any]:
    card = card_for(step)
    heading = _("Needs your approval") if card["can_decide"] else _("Waiting for approval")
    html, id = fragment("approval.html", card=card, action="", csrf=""), card["asked"].id
    return {"id": id, "path": f"/project/decide/{id}", "heading": heading, "html": html}


def run_receipt(steps: list[Step], sources: list[Step], end: RunEnded) -> dict[str, Any]:
    lines = [{"text": text, "tone": step and step.status, "step": step and step.id} for text, step in receipt(steps)]
    lines += [
        {"text": f"{str(number).translate(_RAISED)} {title(step.server, step.tool)}", "tone": None, "step": step.id}
        for number, step in enumerate(sources, 1)
    ]
    lines += [{"text": f"? {words}"}] if (words := not_found(end.figures)) else []
    usage = usage_words(end.usage) if end.usage.input_tokens or end.usage.output_tokens else ""
    case = {"path": f"/api/runs/{end.run_id}/case", "text": _("Save as a test case")}
    can_repeat = any(step.kind == "tool" and step.status in SUCCEEDED and not step.parent_id for step in steps)
    routine = {"path": f"/routines/new?run={end.run_id}", "text": _("Save as routine")} if can_repeat else None
    return {"heading": _("Receipt"), "lines": lines, "usage": usage, "case": case, "routine": routine}


def question_card(step: Step, question: Question) -> dict[str, Any]:
    heading = _("Needs your answer") if question.kind in ("form", "link") else _("Needs your credentials")
    # In ASCII, so that a look-alike letter shows.
    host = ascii((question.url or "//").split("/")[2].partition("?")[0].partition("#")[0])[1:-1]
    html = fragment("question.html", question=question, heading=heading, title=label(step.server), host=host)
    return {"id": question.id, "path": f"/project/answer/{question.id}", "heading": heading, "html": html}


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
