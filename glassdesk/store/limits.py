"""Counts calls, sums and model use against their limits. A day is a day in UTC."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, TypeVar

from sqlmodel import Session, col, delete, func, select, update

from glassdesk.core.errors import LimitReached
from glassdesk.core.events import Usage
from glassdesk.core.i18n import _
from glassdesk.store import preferences, statements
from glassdesk.store.gate_tables import CountedCallRow, UsageRow
from glassdesk.store.tables import UserRow, now
from glassdesk.store.transactions import glancing, lock, reading

T = TypeVar("T")


@dataclass(frozen=True)
class Used:
    calls: int  # in the last minute
    calls_of_tool: int
    amount: float  # today, of this tool's argument


def count(session: Session, call: CountedCallRow, objection: Callable[[Used], T | None]) -> T | None:
    """Counts the call, unless there is an objection to it in view of what its user has used."""
    lock(session, call.user_id)
    if session.get(CountedCallRow, call.step_id):  # before a restart
        return None
    at, own = col(CountedCallRow.at), col(CountedCallRow.user_id) == call.user_id
    of_tool = (col(CountedCallRow.server) == call.server, col(CountedCallRow.tool) == call.tool)
    midnight = call.at.replace(hour=0, minute=0, second=0, microsecond=0)
    session.exec(delete(CountedCallRow).where(own, at < midnight - timedelta(minutes=1)))
    lately = select(func.count()).where(own, at > call.at - timedelta(minutes=1))
    today = select(func.sum(CountedCallRow.amount)).where(own, *of_tool, at >= midnight)
    used = Used(
        session.exec(lately).one(),
        session.exec(lately.where(*of_tool)).one(),
        session.exec(today.where(CountedCallRow.argument == call.argument)).one() or 0,
    )
    if (found := objection(used)) is None:
        session.add(call)
    return found


def give_back(session: Session, step_id: str) -> None:
    """The amount of a call that proved to do nothing. It still counts as a call."""
    session.exec(update(CountedCallRow).where(col(CountedCallRow.step_id) == step_id).values(amount=0))


def add_usage(session: Session, user_id: str, usage: Usage) -> None:
    amounts = {"tokens": usage.input_tokens + usage.output_tokens, "cost": usage.cost or 0}
    statements.add_to(session, UsageRow, {"day": now().date(), "user_id": user_id}, amounts)


@glancing
def check_budget(session: Session, user_id: str) -> None:
    controls = preferences.controls(session)
    if (most := controls.daily_tokens) is not None and _today(session, user_id).tokens >= most:
        raise _used_up(_("%(n)s tokens", n=f"{most:,}"))
    if (dollars := controls.daily_cost) is not None and _today(session, user_id).cost >= dollars:
        raise _used_up(f"${dollars:,.2f}")


@reading
def usage_since(session: Session, day: date, by_user: bool) -> list[tuple[date | str, int, float]]:
    """The tokens and the cost of each day, or of each user by name."""
    key: Any = UserRow.name if by_user else UsageRow.day
    sums = select(key, func.sum(UsageRow.tokens), func.sum(UsageRow.cost)).join_from(UsageRow, UserRow)
    return [
        (each, int(tokens), cost) for each, tokens, cost in session.exec(sums.where(UsageRow.day >= day).group_by(key))
    ]


def _used_up(budget: str) -> LimitReached:
    return LimitReached(
        _("Your daily budget of %(budget)s is used up: go on after midnight UTC, or ask an admin.", budget=budget)
    )


def _today(session: Session, user_id: str) -> UsageRow:
    day = now().date()
    return session.get(UsageRow, (day, user_id)) or UsageRow(day=day, user_id=user_id)
