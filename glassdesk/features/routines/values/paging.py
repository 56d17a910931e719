"""Looks for signs that a list goes on beyond the pages that were read. They only ever stop a routine."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from glassdesk.core.arguments import Path, as_number, find_leaves_with_paths
from glassdesk.core.tools import Arguments
from glassdesk.features.routines.plan import PlannedCall, RoutinePlan, field_name_of
from glassdesk.store.tables.runs import StepRow
from glassdesk.toolbox.paging_signs import letters_of

# These match names in lower case, with only their letters.
_POSITION = re.compile(r"page|cursor|offset|skip|after|token|^start(?:at|index|position)?$")
_SIZE = re.compile(r"limit|pagesize|perpage|maxresults|top|first|count|size")
_TRUE_IF_MORE = re.compile(r"(?:has|is)?(?:more|next)(?:pages?|records|results|items)?|(?:is)?truncated")
_FALSE_IF_MORE = re.compile(r"(?:is)?(?:last(?:page)?|done|complete)")
_NEXT_PAGE = re.compile(
    r"(?:odata)?next(?:page|records)?(?:cursor|token|ur[il]|link|offset|start)?|cursor|offset|after"
)
_TOTAL = re.compile(r"count|total(?:count|size|results|items|records|rows|entries|elements)?")
_PAGES = re.compile(r"(?:total|num)?pages|pagecount|lastpage")
_IN_WORDS = re.compile(r"(?i)\b(?:has_?more\W+true|next[ _]?(?:page|cursor)|more (?:results|items|records|rows)\b)")

# A smaller limit on a single call asks for the first few, and not for all.
MIN_PAGE_SIZE = 20
FULL_PAGE = "full page"

# A page is a call's arguments, with its result.
Page = tuple[Arguments, Any]


def is_position(path: Path) -> bool:
    """Tells whether an argument says where a page begins."""
    name = letters_of(field_name_of(path))
    return bool(_POSITION.search(name)) and not is_size(path)


def is_size(path: Path) -> bool:
    return bool(_SIZE.fullmatch(letters_of(field_name_of(path))))


def pages_up_to(plan: RoutinePlan, index: int) -> list[int]:
    """Returns the indexes of the steps, up to this one, that ask for the pages of the same list."""
    question = question_of(plan.steps[index])
    alike = [each for each in range(index + 1) if question_of(plan.steps[each]) == question]
    last_of_each_page = {str(plan.steps[each].arguments): each for each in alike}
    return sorted(last_of_each_page.values())


def signs_of_more(pages: Sequence[Page]) -> set[str]:
    """Returns the names of the last page's fields that say there is more."""
    last = pages[-1][1]
    if isinstance(last, str) and _IN_WORDS.search(last):
        return {"text"}
    if not any(isinstance(value, list) for _name, value in _fields_of(last)):
        return set()

    items_read = sum(_length_of(result) for _arguments, result in pages)
    verdicts = [(name, _says_more(name, value, items_read, len(pages))) for name, value in _fields_of(last)]
    if any(verdict is not None for _name, verdict in verdicts):
        return {name for name, verdict in verdicts if verdict}
    return {FULL_PAGE} if _is_full(pages) else set()


def question_of(step: PlannedCall | StepRow) -> tuple[str, str, set[str]]:
    """Returns what a step asks, without the page that it asks for."""
    arguments = {str((path, value)) for path, value in find_leaves_with_paths(step.arguments) if not is_position(path)}
    return step.server, step.tool, arguments


def _says_more(name: str, value: Any, items_read: int, pages_read: int) -> bool | None:
    """Tells whether a field says that there is more. Returns None if it says nothing either way."""
    if isinstance(value, bool) and _TRUE_IF_MORE.fullmatch(name):
        return value
    if isinstance(value, bool) and _FALSE_IF_MORE.fullmatch(name):
        return not value
    if type(value) is int and _PAGES.fullmatch(name):
        return value > pages_read
    if type(value) is int and _TOTAL.fullmatch(name):
        may_count_the_page = name == "count" and value <= items_read
        return None if may_count_the_page else value > items_read
    is_own_position = name == "offset" and not isinstance(value, str)
    if (_NEXT_PAGE.fullmatch(name) or "continuation" in name) and not is_own_position:
        return bool(value)
    return None


def _is_full(pages: Sequence[Page]) -> bool:
    """Tells whether the last page is as long as the first, or as long as the size that it asked for."""
    arguments, result = pages[-1]
    if len(pages) > 1:
        return _length_of(result) >= max(1, _length_of(pages[0][1]))
    sizes = [as_number(value) for path, value in find_leaves_with_paths(arguments) if is_size(path)]
    return _length_of(result) >= MIN_PAGE_SIZE and _length_of(result) in sizes


def _length_of(result: Any) -> int:
    return max((len(value) for _name, value in _fields_of(result) if isinstance(value, list)), default=0)


def _fields_of(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Yields the fields at any depth, but not those of a list's items."""
    yield name, value
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _fields_of(inner, letters_of(key))
