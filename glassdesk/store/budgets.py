"""Counts each user's use of models, and holds it to the daily budget and to their groups'. A day is a day in UTC."""

from sqlmodel import Session, select

from glassdesk.core.errors import LimitReached
from glassdesk.core.events import Usage
from glassdesk.core.i18n import _
from glassdesk.core.time_zones import format_end_of_day
from glassdesk.core.users import User
from glassdesk.store import group_budgets, preferences
from glassdesk.store.db import statements
from glassdesk.store.db.transactions import glancing
from glassdesk.store.tables.base import now
from glassdesk.store.tables.gate import FormerUsageRow, UsageRow


def add_usage(session: Session, user_id: str, model: str, usage: Usage) -> None:
    tokens = usage.input_tokens + usage.output_tokens
    amounts = {"tokens": tokens, "cost": usage.cost or 0, "unpriced_tokens": tokens if usage.cost is None else 0}
    statements.add_to(session, UsageRow, {"day": now().date(), "user_id": user_id}, amounts)
    group_budgets.add_usage(session, user_id, model, amounts)


@glancing
def check_budget(session: Session, user_id: str) -> None:
    controls = preferences.get_controls(session)
    if controls.daily_tokens is not None and _read_todays_usage(session, user_id).tokens >= controls.daily_tokens:
        raise _used_up_error(_("%(n)s tokens", n=f"{controls.daily_tokens:,}"))
    if controls.daily_cost is not None and _read_todays_usage(session, user_id).cost >= controls.daily_cost:
        raise _used_up_error(f"${controls.daily_cost:,.2f}")
    group_budgets.check(session, user_id)


@glancing
def check_unpriced_use(session: Session, model: str, user_id: str | None = None) -> None:
    """Refuses a model whose price is unknown if there is a budget in dollars, which it would escape.

    Without a user, the budget of any group counts.
    """
    if preferences.get_controls(session).daily_cost is not None:
        raise LimitReached(
            _(
                "There is a daily budget in dollars, but the price of %(model)s is unknown: an admin can enter "
                "its prices, 0 if it is free, under Admin, Model or in GLASSDESK_MODEL_PRICES, "
                "or set the budget in tokens.",
                model=model,
            )
        )
    for budget in group_budgets.list_for(session, user_id):
        if budget.cost is not None:
            raise LimitReached(
                _(
                    "The group %(group)s has a budget in dollars, but the price of %(model)s is unknown: an admin can "
                    "enter its prices, 0 if it is free, or set the budget in tokens.",
                    group=budget.group,
                    model=model,
                )
            )


def keep_usage_of(session: Session, user: User) -> None:
    """Keeps a user's usage under their name, since their own rows are deleted with their account."""
    for row in session.exec(select(UsageRow).filter_by(user_id=user.id)).all():
        amounts = {"tokens": row.tokens, "cost": row.cost, "unpriced_tokens": row.unpriced_tokens}
        statements.add_to(session, FormerUsageRow, {"day": row.day, "name": user.name}, amounts)


def _used_up_error(budget: str) -> LimitReached:
    return LimitReached(
        _(
            "Your daily budget of %(budget)s is used up: go on after %(time)s, or ask an admin.",
            budget=budget,
            time=format_end_of_day(),
        )
    )


def _read_todays_usage(session: Session, user_id: str) -> UsageRow:
    day = now().date()
    return session.get(UsageRow, (day, user_id)) or UsageRow(day=day, user_id=user_id)
