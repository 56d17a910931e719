import pytest
from pydantic import ValidationError

from glassdesk.core.call_facts import CallFacts, PresentValue
from glassdesk.core.tools import Tool
from glassdesk.store.rule_conditions import Condition
from glassdesk.store.rules import Rule

TOOL = Tool("erp", "update", "", {"properties": {"sku": {}, "fields": {}, "cost": {}}}, "write")


def rule(policy, test, value, argument="fields.cost"):
    return Rule(id=1, server="erp", policy=policy, conditions=[Condition(argument=argument, test=test, value=value)])


def facts(now, is_proved=True):
    return CallFacts(present={("fields", "cost"): PresentValue(now, is_proved)})


def cost(value):
    return {"sku": "A", "fields": {"cost": value}}


@pytest.mark.parametrize(
    ("now", "requested", "bound", "is_beyond"),
    [
        (100, 120, "20%", False),
        (100, 120.01, "20%", True),
        ("100.00", "79", "20 %", True),
        (0.1, 0.12, "20%", False),
        (-100, -110, "20%", False),
        (0, 0, "20%", False),
        (1000, 1021, "20", True),
        (0, 20, "20", False),
    ],
)
def test_a_move_is_measured_in_either_direction(now, requested, bound, is_beyond):
    assert rule("ask", "moves_more_than", bound).fits(TOOL, cost(requested), facts(now)) == is_beyond
    assert rule("allow", "moves_at_most", bound).fits(TOOL, cost(requested), facts(now)) != is_beyond


@pytest.mark.parametrize(
    ("arguments", "known"),
    [
        (cost(101), CallFacts()),
        (cost(1), facts(0)),
        (cost(1), facts(None)),
        (cost(None), facts(100)),
        (cost("1,01"), facts(100)),
        ({"fields": '{"cost": 900}'}, CallFacts()),
    ],
)
@pytest.mark.parametrize("test", ["moves_more_than", "moves_at_most"])
def test_a_move_that_cannot_be_measured_is_never_allowed(arguments, known, test):
    fits = [rule(policy, test, "20%").fits(TOOL, arguments, known) for policy in ("allow", "ask", "deny")]
    assert fits == [False, True, True]


def test_a_value_that_is_not_sent_does_not_move():
    assert not rule("deny", "moves_more_than", "20%").fits(TOOL, {"sku": "A", "fields": {"name": "Reel"}})


def test_an_unproved_field_allows_nothing_and_is_known_for_a_guess():
    guessed, deny = facts(100, is_proved=False), rule("deny", "moves_more_than", "20%")

    assert not rule("allow", "moves_at_most", "20%").fits(TOOL, cost(101), guessed)
    assert (deny.fits(TOOL, cost(101), guessed), deny.fits(TOOL, cost(200), guessed)) == (False, True)
    assert deny.is_escaped_by_a_guess(TOOL, cost(101), guessed)
    assert not deny.is_escaped_by_a_guess(TOOL, cost(101), facts(100))


def test_rows_are_counted_and_a_single_write_is_one():
    many, few = rule("ask", "rows_above", 100, ""), rule("ask", "rows_at_most", 100, "")

    assert [many.fits(TOOL, {}, CallFacts(rows=rows)) for rows in (1, 100, 101)] == [False, False, True]
    assert (few.fits(TOOL, {}), few.fits(TOOL, {}, CallFacts(rows=101))) == (True, False)
    assert str(many).endswith("when there are more than 100 rows")


@pytest.mark.parametrize(
    ("argument", "test", "value"),
    [
        ("cost", "moves_more_than", "much"),
        ("cost", "moves_at_most", "-5%"),
        ("", "moves_more_than", "5%"),
        ("", "is", "A"),
        ("", "rows_above", "1.5"),
        ("cost", "rows_above", "5"),
    ],
)
def test_a_condition_that_makes_no_sense_is_refused(argument, test, value):
    with pytest.raises(ValidationError):
        Condition(argument=argument, test=test, value=value)
