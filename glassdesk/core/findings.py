"""Tells whether a reply has failed, and whether a check has found nothing. It words the answer that says so."""

import json
from collections.abc import Sequence
from typing import Any

from glassdesk.core.builtin_servers import holds_data, only_presents
from glassdesk.core.doubts import doubts_in
from glassdesk.core.i18n import _
from glassdesk.core.steps import ANSWERED, Step
from glassdesk.core.tools import short_id, table_name


def nothing_to_report() -> str:
    return _("Nothing to report.")


def says_nothing_to_report(answer: str) -> bool:
    """Tells whether the answer is those words and no others, in English or in the current language."""
    return _letters_of(answer) in (_letters_of(nothing_to_report()), "nothingtoreport")


def is_sound(step: Step) -> bool:
    """Tells whether the step gave a real and whole result, with no doubt about it."""
    if step.status not in ANSWERED or not step.complete:
        return False
    result = _parse(step.result or "")
    return not doubts_in(step.server, result) and not reports_failure(result) and not _has_warnings(result)


def found_nothing(steps: Sequence[Step]) -> bool:
    """Tells whether these steps are all sound, and end in an empty list.

    An earlier table with rows is a finding too, unless a later step has taken it as its input.
    """
    calls = [step for step in steps if step.kind == "tool"]
    reads = [step for step in calls if holds_data(step.server, step.tool) and not only_presents(step.server)]
    if not reads or not all(map(is_sound, calls)) or not is_empty(reads[-1]):
        return False
    arguments = json.dumps([step.arguments for step in reads]).lower()
    with_rows = [step for step in reads if step.table_outline and step.table_outline.row_count]
    return all(short_id(step.id).lower() in arguments or table_name(step.id) in arguments for step in with_rows)


def is_empty(step: Step) -> bool:
    """Tells whether the step's result is a sound table with no rows. Prose is never taken for one."""
    return is_sound(step) and step.table_outline is not None and step.table_outline.row_count == 0


def reports_failure(reply: Any) -> bool:
    """Tells whether a reply says in its body that it failed, as many servers do in place of `isError`."""
    if not isinstance(reply, dict):
        return False
    has_errors = bool(reply.get("error") or reply.get("errors"))
    is_named_an_error = "error" in (reply.get("object"), reply.get("status"))
    return has_errors or is_named_an_error or reply.get("ok") is False or reply.get("success") is False


def _has_warnings(reply: Any) -> bool:
    return isinstance(reply, dict) and bool(reply.get("warning") or reply.get("warnings"))


def _parse(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _letters_of(text: str) -> str:
    return "".join(character for character in text.casefold() if character.isalnum())
