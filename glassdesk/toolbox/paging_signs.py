"""Reads from the fields around a reply's records whether its list goes on, and where."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

# These match names in lower case, with only their letters. The first four are for arguments.
CURSOR_NAME = re.compile(
    r".*cursor|.*(?:page|next|continuation|pagination)token|continuation|(?:starting)?after|afterid"
)
PAGE_NAME = re.compile(r"page(?:number|num|no|index)?")
OFFSET_NAME = re.compile(r"offset|skip|start(?:at|index|position|row)?")
SIZE_NAME = re.compile(r"(?:page)?(?:limit|size)|perpage|max(?:results|records|rows|items)|top|first")
_TRUE_IF_MORE = re.compile(r"(?:has|is)?(?:more|next)(?:pages?|records|results|items|rows)?")
# If this is false, it says only that the page at hand was not cut.
_TRUNCATED = re.compile(r"(?:is)?truncated")
_FALSE_IF_MORE = re.compile(r"(?:is)?last(?:page)?|done")
_NEXT = re.compile(r"(?:odata)?next(?:page|records)?(?:cursor|token|ur[il]|link|offset|start|after)?|continuation.*")
# These may name the next page or the one at hand, so they come second.
_MAYBE_NEXT = re.compile(r"(?:end)?cursor|after|offset|pagetoken")
_TOTAL = re.compile(r"total(?:count|size|results|items|records|rows|entries|elements)?")
# Unlike a bare `total`, none of these can be a sum of money.
_ROW_COUNT = re.compile(r"(?:odata)?count|total(?:count|results|records|rows|entries|elements)")
_PAGE_COUNT = re.compile(r"(?:total|num)pages|pagecount")

_MAX_DEPTH = 4


@dataclass(frozen=True)
class Signs:
    """Signs are what a reply says about the rest of its list."""

    has_more: bool | None = None  # None if it does not say
    is_flagged_last: bool = False  # a true-or-false field says so, which overrules any cursor
    cursor: str | int | None = None  # where the next page begins
    total: int | None = None  # the rows of all pages
    page_count: int | None = None
    least_rows: int = 0  # the list has at least so many, by a count that is either of one page or of all
    has_unknown_field: bool = False  # it has a field that could be a cursor under a name that is not known here


def read_signs(reply: Any) -> Signs:
    """Reads the fields that stand around the records of a parsed reply."""
    found: dict[str, list[Any]] = defaultdict(list)
    least_rows = 0
    for name, value in _fields_of(reply):
        found[_meaning_of(name, value)].append(value)
        if type(value) is int and _ROW_COUNT.fullmatch(name):
            least_rows = max(least_rows, value)
    flags = found["true if more"] + [not value for value in found["false if more"]]
    cursors = found["next"]

    named = cursors or found["maybe next"]
    cursor = next((each for each in named if each and type(each) in (str, int)), None)
    has_more = None
    if flags:
        has_more = any(flags)
    elif cursor is not None:
        has_more = True
    elif cursors:
        has_more = False
    is_flagged_last = bool(flags) and not any(flags)
    total = max(found["total"], default=None)
    page_count = max(found["page count"], default=None)
    return Signs(
        has_more, is_flagged_last, cursor, total, page_count, least_rows, has_unknown_field=bool(found["unknown"])
    )


def _meaning_of(name: str, value: Any) -> str:
    if isinstance(value, bool) and _TRUE_IF_MORE.fullmatch(name):
        return "true if more"
    if value is True and _TRUNCATED.fullmatch(name):
        return "true if more"
    if isinstance(value, bool) and _FALSE_IF_MORE.fullmatch(name):
        return "false if more"
    if _NEXT.fullmatch(name):
        return "next"
    is_own_offset = name == "offset" and type(value) is int
    if _MAYBE_NEXT.fullmatch(name) and not is_own_offset:
        return "maybe next"
    if type(value) is int and value >= 0 and _TOTAL.fullmatch(name):
        return "total"
    if type(value) is int and _PAGE_COUNT.fullmatch(name):
        return "page count"
    is_about_this_page = name == "count" or any(
        each.fullmatch(name) for each in (SIZE_NAME, PAGE_NAME, OFFSET_NAME, _TOTAL)
    )
    if type(value) in (str, int) and not is_about_this_page:
        return "unknown"
    return "other"


def _fields_of(value: Any, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Yields the plain fields of nested objects, but not those of a list's items or of a link to an earlier page."""
    if not isinstance(value, dict) or depth > _MAX_DEPTH:
        return
    for key, inner in value.items():
        name = letters_of(key)
        if isinstance(inner, dict):
            if not name.startswith("prev"):
                yield from _fields_of(inner, depth + 1)
        elif not isinstance(inner, list):
            yield name, inner


def letters_of(name: str) -> str:
    """Returns a name as the patterns here match it."""
    return re.sub("[^a-z]", "", name.lower())
