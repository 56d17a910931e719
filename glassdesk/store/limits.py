"""Counts calls and sums against their limits. A day is a day in UTC.

A call gets a row only while a limit applies to it. What was done before a limit was set is read from the audit log,
which outlives its chat.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Exists
from sqlmodel import Session, col, delete, false, func, or_, select, update

from glassdesk.core.changes import CHECK_ACTION
from glassdesk.core.steps import OPEN
from glassdesk.core.tools import Arguments
from glassdesk.store.db.transactions import lock, reading
from glassdesk.store.tables.gate import AuditRow, CountedCallRow
from glassdesk.store.tables.runs import IS_OPEN, RunRow, StepRow, UserRow

T = TypeVar("T")

MINUTE = timedelta(minutes=1)
# This marks, in the column `argument`, a call that no sum has counted and that may have acted although it failed.
_DOUBTFUL = ""

# Such a function gives what a call with these arguments adds to the daily sum.
AmountOf = Callable[[Arguments], float]


@dataclass(frozen=True)
class Used:
    calls: int  # of any tool, in the last minute
    calls_of_tool: int  # of this tool, in the last minute
    amount: float  # today's sum of this tool's argument


def count(
    session: Session, call: CountedCallRow, amount_of: AmountOf, objection: Callable[[Used], T | None]
) -> T | None:
    """Counts the call, unless `objection` finds one in what its user has used. Returns that objection."""
    lock(session, call.user_id)
    if session.get(CountedCallRow, call.step_id):  # it was counted before a restart
        return None
    is_old = col(CountedCallRow.at) < _midnight_before(call.at) - MINUTE
    session.exec(delete(CountedCallRow).where(col(CountedCallRow.user_id) == call.user_id, is_old))
    found = objection(measure_use_before(session, call, amount_of))
    if found is None:
        session.add(call)
    return found


@reading
def measure_use_before(session: Session, call: CountedCallRow, amount_of: AmountOf) -> Used:
    user = session.get_one(UserRow, call.user_id)
    lately = _list_tools_called_since(session, user, call.at - MINUTE)
    amount = 0.0
    if call.argument:
        today = select(func.sum(CountedCallRow.amount)).where(
            CountedCallRow.user_id == user.id,
            CountedCallRow.at >= _midnight_before(call.at),
            *_is_of_tool(CountedCallRow, call),
            CountedCallRow.argument == call.argument,
        )
        amount = session.exec(today).one() or 0
        amount += sum(map(amount_of, _find_unsummed_today(session, user, call)))
    return Used(len(lately), lately.count((call.server, call.tool)), amount)


def give_back(session: Session, step_id: str) -> None:
    """Takes back the amount of a call that proved to do nothing. It still counts as a call."""
    session.exec(update(CountedCallRow).where(col(CountedCallRow.step_id) == step_id).values(amount=0))


def note_doubtful(session: Session, user_id: str, step: StepRow) -> None:
    """Lets a later limit count a write with a faulty reply, even once its step has been deleted."""
    row = session.get(CountedCallRow, step.id)
    row = row or CountedCallRow(step_id=step.id, user_id=user_id, server=step.server, tool=step.tool)
    row.argument = row.argument or _DOUBTFUL
    session.add(row)


def _list_tools_called_since(session: Session, user: UserRow, since: datetime) -> list[tuple[str, str]]:
    """Lists the server and tool of each of the user's calls that has passed the limits since then."""
    counted = select(CountedCallRow.server, CountedCallRow.tool).where(
        CountedCallRow.user_id == user.id, CountedCallRow.at > since
    )
    was_let_through = or_(
        col(AuditRow.status).in_(("cached", "mocked", "unknown")), col(AuditRow.duration_ms).is_not(None)
    )
    ended = select(AuditRow.server, AuditRow.tool).where(
        *_is_outcome_since(session, user, since),
        was_let_through,
        col(AuditRow.action).is_distinct_from(CHECK_ACTION),
        ~_is_counted(AuditRow.step_id),
    )
    under_way = select(StepRow.server, StepRow.tool).join(RunRow)
    under_way = under_way.where(*_is_open_step_of(user), col(StepRow.may_have_written), ~_is_counted(StepRow.id))
    return [(server, tool) for calls in (counted, ended, under_way) for server, tool in session.exec(calls)]


def _find_unsummed_today(session: Session, user: UserRow, call: CountedCallRow) -> Iterator[Arguments]:
    """Yields the arguments of today's calls of the tool that its daily sum has not counted.

    Those calls were made under no daily limit, or under a limit on another argument.
    """
    is_same_sum = col(CountedCallRow.argument) == call.argument
    may_have_acted = or_(
        col(AuditRow.status).in_(("ok", "cached", "unknown")),
        col(StepRow.may_have_written),
        _is_counted(AuditRow.step_id, or_(col(CountedCallRow.amount) > 0, col(CountedCallRow.argument) == _DOUBTFUL)),
    )
    ended = select(AuditRow.arguments, StepRow.sealed_arguments).outerjoin(StepRow, col(StepRow.id) == AuditRow.step_id)
    ended = ended.where(
        *_is_outcome_since(session, user, _midnight_before(call.at)),
        *_is_of_tool(AuditRow, call),
        may_have_acted,
        ~_is_counted(AuditRow.step_id, is_same_sum),
    )
    under_way = select(StepRow.arguments, StepRow.sealed_arguments).join(RunRow)
    under_way = under_way.where(
        *_is_open_step_of(user),
        *_is_of_tool(StepRow, call),
        or_(col(StepRow.may_have_written), _is_counted(StepRow.id)),
        ~_is_counted(StepRow.id, is_same_sum),
    )
    # Both are read in one statement, so that a call which ends meanwhile is seen exactly once.
    for logged, sealed in session.connection().execute(ended.union_all(under_way)):
        if sealed:
            yield session.info["vault"].open(sealed)
        else:
            yield dict(logged)


def _is_outcome_since(session: Session, user: UserRow, since: datetime) -> list[ColumnElement[bool]]:
    """Returns the conditions that an audit entry is the outcome of one of the user's calls since then.

    They bound the entries by id too. Otherwise the index on users would lead through this user's whole history.
    """
    is_recent = col(AuditRow.time) >= max(since, user.created_at)  # a deleted user may have had the name
    first = session.exec(select(AuditRow.id).where(is_recent).order_by(col(AuditRow.time)).limit(1)).first()
    if first is None:
        return [false()]
    return [col(AuditRow.id) >= first, is_recent, col(AuditRow.user) == user.name, col(AuditRow.phase) == "outcome"]


def _is_open_step_of(user: UserRow) -> list[ColumnElement[bool]]:
    open_runs = select(RunRow.id).where(IS_OPEN).correlate(None)
    return [col(StepRow.run_id).in_(open_runs), col(RunRow.user_id) == user.id, col(StepRow.status).in_(OPEN)]


def _is_of_tool(table: Any, call: CountedCallRow) -> list[ColumnElement[bool]]:
    return [table.server == call.server, table.tool == call.tool]


def _is_counted(step_id: str, *conditions: ColumnElement[bool]) -> Exists:
    return select(CountedCallRow.step_id).where(CountedCallRow.step_id == step_id, *conditions).exists()


def _midnight_before(time: datetime) -> datetime:
    return time.replace(hour=0, minute=0, second=0, microsecond=0)
