"""Counts calls and sums against their limits. A day is a day in UTC."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

from sqlmodel import Session, col, delete, func, select, update

from glassdesk.store.gate_tables import CountedCallRow
from glassdesk.store.transactions import lock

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
