"""The rule and the switch that the guided tour shows. They hold for its run alone, and can only forbid."""

from dataclasses import replace

from glassdesk.core.rules import Condition, Rule
from glassdesk.store.access import Standing

_ABOVE_FIVE = Condition(argument="quantity", test="above", value="5")
_RULE = Rule(id=0, server="inventory", tool="deduct_stock", conditions=[_ABOVE_FIVE], policy="deny")


def for_the_tour(now: Standing) -> Standing:
    return replace(now, rules=[_RULE, *now.rules], switches=now.switches | {"support": False})
