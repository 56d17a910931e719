"""The audit log: an entry for the intent of each call, for each approval of it, and for its outcome."""

from dataclasses import dataclass
from datetime import date, datetime
from functools import reduce
from typing import Literal

from sqlalchemy import ColumnElement, case
from sqlalchemy.orm import aliased
from sqlmodel import Session, col, func, select
from sqlmodel.sql.expression import SelectOfScalar

from glassdesk.core.tools import MEMORIES
from glassdesk.store import chain
from glassdesk.store.tables import AuditRow, RunRow, StepRow, UserRow

# The step keeps the whole result. The log keeps its beginning.
RESULT_LENGTH = 2000

_OF_THE_STEP = (
    *("server", "tool", "arguments", "status", "duration_ms"),
    *("decision", "rule", "approved_by", "decided_by", "decided_at"),
)


@dataclass(frozen=True)
class Filter:
    equal: dict[str, str]
    since: datetime | None = None
    until: datetime | None = None


@dataclass(frozen=True)
class Tally:
    day: date
    server: str
    tool: str
    calls: int
    failed: int
    denied: int


def append(session: Session, phase: Literal["intent", "approval", "outcome"], step: StepRow) -> None:
    of_run = select(UserRow.name, RunRow.caller, RunRow.trace_id).join(RunRow).where(RunRow.id == step.run_id)
    user, caller, trace_id = session.exec(of_run).one()
    entry = AuditRow(
        phase=phase,
        user=user,
        caller=caller,
        run_id=step.run_id,
        trace_id=trace_id,
        step_id=step.id,
        result=step.result and step.result[:RESULT_LENGTH],
        **{name: getattr(step, name) for name in _OF_THE_STEP},
    )
    if step.server == MEMORIES:  # admins read this log, and it outlives a memory
        entry.arguments, entry.result = {}, None
    chain.append(session, entry)


def listing(session: Session, which: Filter, limit: int, offset: int = 0, before: int | None = None) -> list[AuditRow]:
    return list(session.exec(_newest_first(which, before).limit(limit).offset(offset)))


def calls(session: Session, which: Filter, limit: int, before: int | None) -> list[AuditRow]:
    """One entry for each call: its latest."""
    later = aliased(AuditRow)
    has_later = select(later.id).where(later.step_id == AuditRow.step_id, later.id > AuditRow.id).exists()
    return list(session.exec(_newest_first(which, before).where(~has_later).limit(limit)))


def _newest_first(which: Filter, before: int | None) -> SelectOfScalar[AuditRow]:
    entries = select(AuditRow).where(*(_fits(name, value) for name, value in which.equal.items()))
    if which.since:
        entries = entries.where(AuditRow.time >= which.since)
    if which.until:
        entries = entries.where(AuditRow.time < which.until)
    if before:
        entries = entries.where(AuditRow.id < before)
    return entries.order_by(col(AuditRow.id).desc())


def _fits(name: str, value: str) -> ColumnElement[bool]:
    """A server or a tool is also found as the pages show it: "Deduct stock" for deduct_stock."""
    column = col(getattr(AuditRow, name))
    return _bare(column) == _bare(value) if name in ("server", "tool") else column == value


def _bare(name: object) -> ColumnElement[str]:
    return reduce(lambda text, mark: func.replace(text, mark, ""), "_-. ", func.lower(name))


def tallies(session: Session, since: datetime) -> list[Tally]:
    keys = (func.date(AuditRow.time), col(AuditRow.server), col(AuditRow.tool))
    failed, denied = (
        func.sum(case((col(AuditRow.status).in_(statuses), 1), else_=0))
        for statuses in (("error", "unknown"), ("denied",))
    )
    outcomes = select(*keys).add_columns(func.count(), failed, denied)
    rows = session.connection().execute(
        outcomes.where(col(AuditRow.phase) == "outcome", col(AuditRow.time) >= since).group_by(*keys)
    )
    return [Tally(date.fromisoformat(str(day)), *rest) for day, *rest in rows]
