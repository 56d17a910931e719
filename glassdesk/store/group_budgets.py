"""Counts each group's use of models, and holds it to the group's monthly budget. A month is a month in UTC."""

from collections.abc import Mapping
from datetime import date, timedelta
from typing import NamedTuple

from sqlalchemy import bindparam
from sqlmodel import Session, func, select

from glassdesk.core.errors import LimitReached
from glassdesk.core.i18n import _
from glassdesk.store.db import statements
from glassdesk.store.db.config_version import remember
from glassdesk.store.tables.base import now
from glassdesk.store.tables.costs import GroupBudgetRow, MonthlyUsageRow, Scope
from glassdesk.store.tables.runs import UserRow

_USED = select(func.sum(MonthlyUsageRow.tokens), func.sum(MonthlyUsageRow.cost)).where(
    MonthlyUsageRow.month == bindparam("month"),
    MonthlyUsageRow.scope == "group",
    MonthlyUsageRow.folded_group == bindparam("folded"),
)


class Budget(NamedTuple):
    group: str
    tokens: int | None
    cost: float | None

    def find_limit_reached(self, tokens: int, cost: float) -> str | None:
        """Returns, in words, the limit that this much use has reached."""
        if self.tokens is not None and tokens >= self.tokens:
            return _("%(n)s tokens", n=f"{self.tokens:,}")
        if self.cost is not None and cost >= self.cost:
            return f"${self.cost:,.2f}"
        return None


def this_month() -> date:
    return now().date().replace(day=1)


def add_usage(session: Session, user_id: str, model: str, amounts: Mapping[str, float]) -> None:
    """Counts a request once in the month's total, and in full for each group that its user is in now."""
    month = this_month()

    def add_to(scope: Scope, group: str = "") -> None:
        key = {"month": month, "scope": scope, "folded_group": group.casefold(), "group": group, "model": model}
        statements.add_to(session, MonthlyUsageRow, key, amounts)

    add_to("all")  # Every transaction takes this row first, so that no two wait for each other.
    groups = _read_groups_of(session, user_id)
    for group in groups.values():
        add_to("group", group)
    if not groups:
        add_to("no_group")


def check(session: Session, user_id: str) -> None:
    """Refuses a user of whose groups any has used up its budget."""
    for budget in list_for(session, user_id):
        month = this_month()
        tokens, cost = statements.execute(session, _USED, month=month, folded=budget.group.casefold()).one()
        limit = budget.find_limit_reached(tokens or 0, cost or 0)
        if limit:
            next_month = (month + timedelta(days=31)).replace(day=1)
            raise LimitReached(
                _(
                    "Your group %(group)s has used up its monthly budget of %(budget)s: "
                    "go on from %(day)s (UTC), or ask an admin to raise it.",
                    group=budget.group,
                    budget=limit,
                    day=next_month.isoformat(),
                )
            )


def list_for(session: Session, user_id: str | None) -> list[Budget]:
    """Lists the budgets of a user's groups, or all budgets if no user is named."""
    budgets = remember(session, "group_budgets", lambda: read_all(session))
    if user_id is None or not budgets:
        return list(budgets.values())
    return [budgets[folded] for folded in _read_groups_of(session, user_id) if folded in budgets]


def read_all(session: Session) -> dict[str, Budget]:
    """Returns each budget by its group's case-folded name."""
    return {row.folded_group: Budget(row.group, row.tokens, row.cost) for row in session.exec(select(GroupBudgetRow))}


def _read_groups_of(session: Session, user_id: str) -> dict[str, str]:
    def read() -> dict[str, str]:
        groups = session.exec(select(UserRow.groups).filter_by(id=user_id)).first()
        return {group.casefold(): group for group in groups or ()}

    return remember(session, ("groups_of", user_id), read)
