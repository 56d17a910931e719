"""Defines what is reported of use and budgets, on the page and in the API."""

from pydantic import BaseModel

from glassdesk.core.controls import Amount, Count
from glassdesk.store.tables.costs import Scope


class Use(BaseModel):
    tokens: int = 0
    cost: float = 0  # in US dollars
    unpriced_tokens: int = 0  # those of the tokens that `cost` leaves out

    def add(self, other: "Use") -> None:
        self.tokens += other.tokens
        self.cost += other.cost
        self.unpriced_tokens += other.unpriced_tokens


class UseLine(Use):
    month: str
    scope: Scope
    group: str | None
    model: str | None


class Limits(BaseModel, extra="forbid"):
    tokens: Count | None = None
    cost: Amount | None = None


class GroupBudget(Limits):
    group: str
    used: Use  # in this month
    is_used_up: bool
