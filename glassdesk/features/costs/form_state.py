"""Reads the stored state that the form for a group's budget is compared with."""

from sqlmodel import Session

from glassdesk.features.costs.shapes import Limits
from glassdesk.store import group_budgets
from glassdesk.web.staleness import SubmittedForm


def state_of(budget: Limits | group_budgets.Budget | None) -> object:
    if budget is None:
        return None, None
    return budget.tokens, budget.cost


def read_budget(session: Session, sent: SubmittedForm) -> object:
    return state_of(group_budgets.read_all(session).get(sent["group"].casefold()))
