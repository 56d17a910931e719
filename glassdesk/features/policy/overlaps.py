"""Compares rules and conditions with each other. Where it cannot be sure, the answer is no."""

from glassdesk.core.arguments import as_number, as_words
from glassdesk.store.rule_conditions import Condition
from glassdesk.store.rules import Rule

_ARGUMENT_TESTS = ("above", "below", "is", "is_not", "contains", "lacks")
# Each test of a lower bound has its opposite, which tests an upper bound.
_OPPOSITES = {"above": "below", "moves_more_than": "moves_at_most", "rows_above": "rows_at_most"}


def covers(wide: Rule, narrow: Rule) -> bool:
    """Says whether one rule is about all the tools, users and values that the other is about."""
    if wide.server != narrow.server or not _covers_tools(wide, narrow):
        return False
    if wide.group and wide.group.casefold() != narrow.group.casefold():
        return False
    return all(any(_implies(given, needed) for given in narrow.conditions) for needed in wide.conditions)


def exclude_each_other(one: Condition, other: Condition) -> bool:
    return _excludes(one, other) or _excludes(other, one)


def _covers_tools(wide: Rule, narrow: Rule) -> bool:
    if wide.tool:
        return wide.tool == narrow.tool
    if wide.covers is None:
        return True
    if narrow.tool:
        return narrow.tool in wide.covers
    return set(narrow.covers or ()) <= set(wide.covers)


def _implies(given: Condition, needed: Condition) -> bool:
    """Says whether each value that meets the given condition meets the needed one too."""
    if given.argument != needed.argument:
        return False
    if given.test == "is" and needed.test in _ARGUMENT_TESTS:
        return bool(needed.holds_for(given.value))
    if given.test != needed.test:
        return False
    order = _compare_bounds(given, needed)
    if order is not None and given.test in _OPPOSITES:
        return order >= 0
    if order is not None and given.test in _OPPOSITES.values():
        return order <= 0
    if given.test == "contains":
        return bool(needed.holds_for(given.value))
    return as_words(given.value) == as_words(needed.value)


def _excludes(one: Condition, other: Condition) -> bool:
    if one.argument != other.argument:
        return False
    if one.test == "is" and other.test in _ARGUMENT_TESTS:
        return other.holds_for(one.value) is False
    if (one.test, other.test) == ("contains", "lacks"):
        return other.holds_for(one.value) is False
    if _OPPOSITES.get(one.test) == other.test:
        order = _compare_bounds(one, other)
        return order is not None and order >= 0
    return False


def _compare_bounds(one: Condition, other: Condition) -> int | None:
    """Returns 1, 0 or -1 as the first number is larger, equal or smaller, and None unless they have the same unit."""
    texts = [as_words(one.value), as_words(other.value)]
    first, second = (as_number(text.removesuffix("%")) for text in texts)
    if first is None or second is None or texts[0].endswith("%") != texts[1].endswith("%"):
        return None
    return int(first.compare(second))
