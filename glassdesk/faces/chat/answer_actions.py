"""Describes the buttons under an answer, which public/elements/Receipt.jsx draws."""

from collections.abc import Iterable
from typing import Any

from glassdesk.core.events import RunEnded
from glassdesk.core.i18n import _
from glassdesk.core.steps import SUCCEEDED, Step


def actions_for(
    steps: list[Step], end: RunEnded, working_run_id: str, answer: str, is_chat: bool, is_good: bool | None
) -> dict[str, Any]:
    """Returns the buttons' props. `working_run_id` made the calls, which may be the run before a regenerated one."""
    actions: dict[str, Any] = {"run": end.run_id, "menu": {"text": _("More"), "links": _menu_for(end.run_id)}}
    if answer.strip():
        actions["copy"] = {"text": _("Copy the answer"), "done": _("Copied"), "answer": answer}
    if is_chat:
        actions["regenerate"] = {"text": _("Regenerate the answer, without changing anything")}
        actions["rate"] = {"good": _("Good answer"), "bad": _("Bad answer"), "is_good": is_good}
    if has_calls(steps) and end.status == "done":
        actions["routine"] = {"path": f"/routines/new?run={working_run_id}", "text": _("Save as routine")}
    return actions


def has_calls(steps: Iterable[Step]) -> bool:
    return any(step.kind == "tool" and step.status in SUCCEEDED and not step.parent_id for step in steps)


def _menu_for(run_id: str) -> list[dict[str, str]]:
    return [
        {"path": f"/runs/{run_id}", "text": _("Inspect"), "icon": "inspect"},
        {"path": f"/runs/{run_id}/replay", "text": _("Replay"), "icon": "replay"},
        {"path": f"/api/runs/{run_id}/case", "text": _("Save as a test case"), "icon": "case"},
    ]
