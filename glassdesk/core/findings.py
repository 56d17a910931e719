"""Tells whether a check has found nothing, and words the answer by which a run says so."""

import json
from collections.abc import Sequence
from typing import Any

from glassdesk.core.builtin_servers import CHARTS, REPORTS, holds_data
from glassdesk.core.doubts import doubts_in
from glassdesk.core.i18n import _
from glassdesk.core.steps import Step
from glassdesk.core.tools import in_words, short_id, table_name

# A longer result is not read as an empty list.
EMPTY_LENGTH = 5000


def nothing_to_report() -> str:
    return _("Nothing to report.")


def says_nothing_to_report(answer: str) -> bool:
    """Tells whether the answer is those words and no others, in English or in the current language."""
    return _letters_of(answer) in (_letters_of(nothing_to_report()), "nothingtoreport")


def is_sound(step: Step) -> bool:
    """Tells whether the step gave a real and whole result, with no doubt about it."""
    if step.status not in ("ok", "cached") or not step.complete:
        return False
    return not doubts_in(step.server, _parse(step.result or ""))


def found_nothing(steps: Sequence[Step]) -> bool:
    """Tells whether these steps are all sound, and end in an empty list.

    An earlier table with rows is a finding too, unless a later step has taken it as its input.
    """
    calls = [step for step in steps if step.kind == "tool"]
    reads = [step for step in calls if holds_data(step.server, step.tool) and step.server not in (CHARTS, REPORTS)]
    if not reads or not all(map(is_sound, calls)) or not is_empty(reads[-1]):
        return False
    arguments = json.dumps([step.arguments for step in reads]).lower()
    with_rows = [step for step in reads if step.table_outline and step.table_outline.row_count]
    return all(short_id(step.id).lower() in arguments or table_name(step.id) in arguments for step in with_rows)


def is_empty(step: Step) -> bool:
    """Tells whether the step's result is a sound table or list with no rows. Prose is never taken for one."""
    if not is_sound(step):
        return False
    if step.table_outline:
        return step.table_outline.row_count == 0
    result = step.result or ""
    return len(result) <= EMPTY_LENGTH and _is_empty_list(_parse(result))


def _is_empty_list(value: Any) -> bool:
    """Accepts `[]`, and an empty list beside fields that only say where it ends, such as a total of 0."""
    if not isinstance(value, dict):
        return bool(value == [])
    others = {name: inner for name, inner in value.items() if not _is_empty_list(inner)}
    has_list = len(others) < len(value)
    return has_list and all(_says_nothing(name, inner) for name, inner in others.items())


def _says_nothing(name: str, value: Any) -> bool:
    """Tells whether a field beside an empty list can neither be a finding nor tell of a failure."""
    words = in_words(name).lower()
    if isinstance(value, bool):
        return not value and words == "has more"
    return not value or words in ("page", "limit", "per page", "page size")


def _parse(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _letters_of(text: str) -> str:
    return "".join(character for character in text.casefold() if character.isalnum())
