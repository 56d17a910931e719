"""Recognises what a tool that adds or subtracts has done to a field: `add_credit(credit=5)` makes 20 into 25."""

from typing import Any

from glassdesk.features.changes.readers.names import word_set, words_of
from glassdesk.features.changes.readers.values import as_decimal, is_rounded, shows_value

# Only a name that says so counts. If `adjust_stock` adds, its user may have meant it to set, and is asked.
_ADDING = word_set("add append attach increase increment tag")
_SUBTRACTING = word_set("deduct subtract decrease decrement reduce")
_SETTING = word_set("set update replace")
# A longer list is not searched item by item.
MAX_ITEMS = 200


def find_sign(tool_name: str) -> int:
    """Returns 1 if the tool's name says that it adds, -1 if it says that it subtracts, and otherwise 0."""
    for word in words_of(tool_name):
        if word in _SETTING:
            return 0
        if word in _ADDING:
            return 1
        if word in _SUBTRACTING:
            return -1
    return 0


def is_sum(sign: int, old: Any, requested: Any, new: Any) -> bool:
    """Tells whether a field has moved by just the requested amount, or has gained just the requested items."""
    if sign > 0 and all(isinstance(each, list) for each in (old, requested, new)):
        return _is_union([*old, *requested], new)
    start = as_decimal(old)
    amount = as_decimal(requested)
    if not sign or start is None or amount is None:
        return False
    return is_rounded(new, start + sign * amount)


def _is_union(items: list[Any], stored: list[Any]) -> bool:
    if max(len(items), len(stored)) > MAX_ITEMS:
        return False
    has_all = all(any(shows_value(each, item) for each in stored) for item in items)
    return has_all and all(any(shows_value(each, item) for item in items) for each in stored)
