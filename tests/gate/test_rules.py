import pytest

from glassdesk.core.controls import ToolSettings
from glassdesk.core.tools import Tool
from glassdesk.gate.catalogue import AvailableTool
from glassdesk.store.rule_conditions import Condition
from glassdesk.store.rules import Rule

PAY = Tool("till", "pay", "", {"properties": {"amount": {}, "to": {}, "lines": {}, "fee": {"default": 9}}}, "write")


def rule(policy, *conditions):
    tests = [dict(zip(("argument", "test", "value"), each, strict=True)) for each in conditions]
    return Rule(id=1, server="till", policy=policy, conditions=tests)


@pytest.mark.parametrize(
    ("condition", "arguments", "fits_ask", "fits_allow"),
    [
        (("amount", "above", 5), {"amount": 6}, True, True),
        (("amount", "above", 5), {"amount": 5}, False, False),
        (("amount", "above", 5), {"amount": " 6e0"}, True, True),
        (("amount", "below", 5), {"amount": "1,500"}, True, False),
        (("amount", "below", 5), {"amount": True}, True, False),
        (("amount", "below", 5), {}, True, False),
        (("fee", "above", 5), {}, True, True),
        (("unknown", "above", 5), {}, False, False),
        (("lines.n", "above", 5), {"lines": [{"n": 1}, {"n": 9}]}, True, False),
        (("to", "is", "Acme"), {"to": " ＡＣＭＥ"}, True, True),
        (("amount", "is", 5), {"amount": 5.0}, True, True),
        (("to", "lacks", "@acme."), {"to": ["a@acme.example", "b@other.example"]}, True, False),
    ],
)
def test_in_doubt_a_rule_asks_and_does_not_allow(condition, arguments, fits_ask, fits_allow):
    assert [rule(policy, condition).fits(PAY, arguments) for policy in ("ask", "allow")] == [fits_ask, fits_allow]


def test_a_tool_is_offered_if_any_call_of_it_can_pass():
    small, rest = rule("allow", ("amount", "below", 5)), rule("deny")
    offers = [AvailableTool(None, PAY, ToolSettings(), rules, False) for rules in ([small, rest], [rest, small])]

    assert [offer.is_usable for offer in offers] == [True, False]
    assert [offers[0].verdict_on({"amount": amount}).policy for amount in (1, 7)] == ["allow", "deny"]


def test_a_rule_in_words_does_not_show_a_secret_that_it_compares_with():
    assert str(Condition(argument="password", test="is", value="hunter2")) == "password is ••••••"
    assert str(Condition(argument="token", test="is", value="BTC")) == "token is BTC"
