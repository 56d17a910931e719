"""Adds the rule and the switch that the guided tour shows. They hold for its run alone, and can only forbid."""

from dataclasses import replace

from glassdesk.core.context import TOUR, RunContext
from glassdesk.store.access import AccessSnapshot
from glassdesk.store.rule_conditions import Condition
from glassdesk.store.rules import Rule

_ABOVE_FIVE = Condition(argument="quantity", test="above", value="5")
_RULE = Rule(id=0, server="inventory", tool="deduct_stock", conditions=[_ABOVE_FIVE], policy="deny")


def restrict_tour(ctx: RunContext, access: AccessSnapshot) -> AccessSnapshot:
    if ctx.caller != TOUR:
        return access
    return replace(access, rules=[_RULE, *access.rules], switches=access.switches | {"support": False})
