"""The props of the cards and the receipt, in public/elements.

They hold text, which React shows as text. Only a card is HTML, from a template that escapes all it is given.
"""

from typing import Any

from glassdesk.core.events import RunEnded
from glassdesk.core.i18n import _
from glassdesk.core.questions import Question
from glassdesk.core.steps import SUCCEEDED, Step
from glassdesk.core.tools import label, title
from glassdesk.web.rendering import fragment
from glassdesk.web.views.cards import card_for
from glassdesk.web.views.wording import look_of, not_found, receipt, usage_words

_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def approval_card(step: Step) -> dict[str, Any]:
    card = card_for(step)
    heading = _("Needs your approval") if card["can_decide"] else _("Waiting for approval")
    heading = _("Paused") if card["asked"].is_only_a_pause else heading
    html, id = fragment("approval.html", card=card, action="", csrf=""), card["asked"].id
    return {"id": id, "path": f"/project/decide/{id}", "heading": heading, "html": html}


def _receipt_lines(steps: list[Step]) -> list[dict[str, Any]]:
    return [{"text": text, "tone": step and look_of(step), "step": step and step.id} for text, step in receipt(steps)]


def receipt_before_edit(changes: list[Step]) -> dict[str, Any]:
    return {"heading": _("Receipt"), "lines": _receipt_lines(changes), "links": []}


def run_receipt(steps: list[Step], sources: list[Step], end: RunEnded) -> dict[str, Any]:
    lines = _receipt_lines(steps)
    lines += [
        {"text": f"{str(number).translate(_RAISED)} {title(step.server, step.tool)}", "tone": None, "step": step.id}
        for number, step in enumerate(sources, 1)
    ]
    lines += [{"text": f"? {words}"}] if (words := not_found(end.figures)) else []
    usage = usage_words(end.usage) if end.usage.input_tokens or end.usage.output_tokens else ""
    has_calls = any(step.kind == "tool" and step.status in SUCCEEDED and not step.parent_id for step in steps)
    can_repeat = has_calls and end.status == "done"
    links = [{"path": f"/routines/new?run={end.run_id}", "text": _("Save as routine"), "icon": "routine"}] * can_repeat
    links += [
        {"path": f"/runs/{end.run_id}", "text": _("Inspect"), "icon": "inspect"},
        {"path": f"/runs/{end.run_id}/replay", "text": _("Replay"), "icon": "replay"},
    ]
    case = {"path": f"/api/runs/{end.run_id}/case", "text": _("Save as a test case")}
    return {"heading": _("Receipt"), "lines": lines, "usage": usage, "case": case, "links": links}


def question_card(step: Step, question: Question) -> dict[str, Any]:
    heading = _("Needs your answer") if question.kind in ("form", "link") else _("Needs your credentials")
    # In ASCII, so that a look-alike letter shows.
    host = ascii((question.url or "//").split("/")[2].partition("?")[0].partition("#")[0])[1:-1]
    html = fragment("question.html", question=question, heading=heading, title=label(step.server), host=host)
    return {"id": question.id, "path": f"/project/answer/{question.id}", "heading": heading, "html": html}
