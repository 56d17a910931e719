"""Makes the props of the cards and the receipt, which public/elements draws.

They hold text, which React shows as text. Only a card is HTML, from a template that escapes all it is given.
"""

from typing import Any

from glassdesk.core.events import RunEnded
from glassdesk.core.i18n import _
from glassdesk.core.questions import Question
from glassdesk.core.steps import Step
from glassdesk.core.tools import proper_name, title
from glassdesk.web.rendering import render_template
from glassdesk.web.views.cards import card_for
from glassdesk.web.views.changes import describe_outcome, describe_part
from glassdesk.web.views.receipts import describe_unsourced, receipt_of
from glassdesk.web.views.wording import describe_usage, join_parts, look_of

_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def approval_card_for(step: Step) -> dict[str, Any]:
    card = card_for(step)
    approval = card["asked"]
    if approval.is_only_a_pause:
        heading = _("Paused")
    elif card["can_decide"]:
        heading = _("Needs your approval")
    else:
        heading = _("Waiting for approval")
    html = render_template("approval.html", card=card, action="", csrf="")
    return {"id": approval.id, "path": f"/project/decide/{approval.id}", "heading": heading, "html": html}


def shared_card_for(card_id: str, steps: list[Step]) -> dict[str, Any]:
    """Returns the props of the card for the writes that wait at the same time. One alone has the usual card."""
    if len(steps) == 1:
        return approval_card_for(steps[0]) | {"id": card_id}
    cards = [card_for(step) for step in steps]
    html = render_template("shared_card.html", cards=cards, decide_path="/project/decide", csrf="")
    return {"id": card_id, "heading": _("Needs your approval"), "html": html}


def _receipt_lines_of(steps: list[Step]) -> list[dict[str, Any]]:
    lines: list[dict[str, Any]] = []
    for text, step in receipt_of(steps):
        line: dict[str, Any] = {"text": text, "tone": step and look_of(step), "step": step and step.id}
        if step and step.may_have_written and not step.is_effect_unknown:
            line["change"] = _outcome_part_of(step)
        lines.append(line)
    lines += [{"text": "", "change": _outcome_part_of(step)} for step in steps if _was_held_back(step)]
    return lines


def _was_held_back(step: Step) -> bool:
    """Tells whether a change set sent nothing though nobody rejected it, as when its rows were stale or already so."""
    if step.may_have_written or step.status == "mocked":
        return False
    if step.approval is None or step.approval.change_id is None:
        return bool(describe_outcome(step))
    return step.approved_by is not None


def _outcome_part_of(step: Step) -> dict[str, str]:
    """Names the outcome of a step's change set, which has the step's id.

    In a receipt, the id of a nested step begins with the ids of the steps that hold it, so only its end is taken.
    """
    return describe_part(step.id.rpartition("_")[2], "outcome")


def receipt_for_replaced_runs(changes: list[Step]) -> dict[str, Any]:
    return {"heading": _("Receipt"), "lines": _receipt_lines_of(changes)}


def receipt_for_run(steps: list[Step], sources: list[Step], end: RunEnded) -> dict[str, Any]:
    lines = _receipt_lines_of(steps)
    for number, step in enumerate(sources, 1):
        text = f"{str(number).translate(_SUPERSCRIPTS)} {title(step.server, step.tool)}"
        lines.append({"text": text, "tone": None, "step": step.id})
    unsourced = describe_unsourced(end.figures)
    if unsourced:
        lines.append({"text": f"? {unsourced}"})
    usage = describe_usage(end.usage) if end.usage.input_tokens or end.usage.output_tokens else ""
    return {"heading": _("Receipt"), "lines": lines, "usage": join_parts(end.model or "", usage)}


def question_card_for(step: Step, question: Question) -> dict[str, Any]:
    heading = _("Needs your answer") if question.kind in ("form", "link") else _("Needs your credentials")
    host = _host_of(question.url) if question.url else ""
    html = render_template(
        "question.html", question=question, heading=heading, title=proper_name(step.server), host=host
    )
    return {"id": question.id, "path": f"/project/answer/{question.id}", "heading": heading, "html": html}


def _host_of(url: str) -> str:
    """Returns the host of an address in ASCII, so that a look-alike letter shows."""
    host = url.split("/")[2].partition("?")[0].partition("#")[0]
    return ascii(host)[1:-1]
