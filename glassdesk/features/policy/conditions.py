"""Words and reads the conditions on a rule's form, and makes up the facts with which an admin tries the rules."""

from collections.abc import Iterable, Mapping
from typing import Any

from glassdesk.core.call_facts import CallFacts, PresentValue, find_places, name_place
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments
from glassdesk.store.rule_conditions import MOVE_TESTS, ROW_TESTS, Test
from glassdesk.store.rules import Rule

MAX_CONDITIONS = 10


def describe_tests() -> dict[Test, str]:
    """Words the tests of an argument."""
    return {
        "above": _("is above"),
        "below": _("is below"),
        "is": _("is"),
        "is_not": _("is not"),
        "contains": _("contains"),
        "lacks": _("does not contain"),
        "moves_more_than": _("moves by more than"),
        "moves_at_most": _("moves by at most"),
    }


def read_conditions(given: dict[str, str]) -> list[dict[str, str]]:
    conditions = []
    for row in range(MAX_CONDITIONS):
        condition = {name: given.get(f"{name}{row}", "") for name in ("argument", "test", "value")}
        if condition["argument"] or condition["value"]:
            conditions.append(condition)
    return conditions + [{"test": test, "value": given[test]} for test in ROW_TESTS if test in given]


def list_moving_arguments(rules: Iterable[Rule]) -> list[str]:
    """Lists the arguments whose move one of these rules tests."""
    return sorted({each.argument for rule in rules for each in rule.conditions if each.test in MOVE_TESTS})


def suppose_facts(arguments: Arguments, rows: int, present: Mapping[str, Any]) -> CallFacts:
    """Returns the facts of a call whose record holds the `present` values, which go by the names of arguments."""
    names = {place: name_place(place) for place, _value in find_places(arguments)}
    known = {place: PresentValue(present[name], is_proved=True) for place, name in names.items() if name in present}
    return CallFacts(rows, known)
