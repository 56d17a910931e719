"""The audit log: an entry for the intent of each call, for each approval of it, and for its outcome."""

import re
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Literal

from sqlalchemy import ColumnElement, Row, bindparam
from sqlalchemy.orm import aliased
from sqlmodel import Session, col, func, select
from sqlmodel.sql.expression import SelectOfScalar

from glassdesk.core.builtin_servers import is_kept_out_of_audit
from glassdesk.core.cleaning import storable
from glassdesk.core.steps import OPEN
from glassdesk.store.audit import chain
from glassdesk.store.audit.setup_log import IS_CALL
from glassdesk.store.db import statements
from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.gate import AuditRow, TallyRow
from glassdesk.store.tables.runs import IS_OPEN, ApprovalRow, RunRow, StepRow, UserRow

# The step keeps the whole result. The log keeps its beginning.
RESULT_LENGTH = 2000
# A model can make up a name of any length, and PostgreSQL indexes none of over 2,700 bytes.
NAME_LENGTH = 200

_OF_THE_STEP = (
    *("status", "duration_ms"),
    *("decision", "rule", "approved_by", "decided_by", "decided_at"),
)
_OF_RUN = (
    select(UserRow.name, RunRow.caller, RunRow.trace_id, RunRow.makers)
    .join(RunRow)
    .where(RunRow.id == bindparam("run"))
)
_DECIDERS_MAKERS = select(ApprovalRow.makers).where(ApprovalRow.id == bindparam("approval"))


@dataclass(frozen=True)
class CallFilter:
    equal: dict[str, str]
    since: datetime | None = None
    until: datetime | None = None


def append(session: Session, phase: Literal["intent", "approval", "outcome"], step: StepRow) -> None:
    user, caller, trace_id, makers = statements.execute(session, _OF_RUN, run=step.run_id).one()
    entry = AuditRow(
        phase=phase,
        user=user,
        caller=caller,
        makers=makers or [],
        run_id=step.run_id,
        trace_id=trace_id,
        step_id=step.id,
        server=storable(step.server)[:NAME_LENGTH],
        tool=storable(step.tool)[:NAME_LENGTH],
        arguments=step.logged_arguments or step.arguments,
        result=step.result and storable(step.result[:RESULT_LENGTH]),
        **{name: getattr(step, name) for name in _OF_THE_STEP},
    )
    if step.decided_by and step.approval:
        entry.decider_makers = statements.execute(session, _DECIDERS_MAKERS, approval=step.approval["id"]).scalar()
    if is_kept_out_of_audit(step.server):
        entry.arguments, entry.result = {}, None
    chain.append(session, entry)
    _tally(session, entry)


def _tally(session: Session, entry: AuditRow) -> None:
    counts = {
        "calls": int(entry.phase == "intent"),
        "failed": int(entry.status in ("error", "unknown")),
        "denied": int(entry.status == "denied"),
    }
    if any(counts.values()):
        statements.add_to(
            session, TallyRow, {"day": entry.time.date(), "server": entry.server, "tool": entry.tool}, counts
        )


@reading
def listing(
    session: Session, which: CallFilter, limit: int, offset: int = 0, before: int | None = None
) -> list[AuditRow]:
    return list(session.exec(_newest_first(session, which, before).limit(limit).offset(offset)))


@reading
def calls(session: Session, which: CallFilter, limit: int, before: int | None) -> list[AuditRow]:
    """One entry for each call: its latest."""
    later, entries = aliased(AuditRow), _newest_first(session, which, before)
    has_later = select(later.id).where(later.step_id == AuditRow.step_id, later.id > AuditRow.id).exists()
    if which.equal.get("status") in OPEN:  # as half of all entries are, and hardly any call
        steps = select(StepRow.id).join(RunRow).where(IS_OPEN)
        ids = session.exec(select(AuditRow.id).where(col(AuditRow.step_id).in_(steps))).all()
        entries = entries.where(col(AuditRow.id).in_(ids))
    return list(session.exec(entries.where(~has_later).limit(limit)))


@reading
def tallies(session: Session, since: date) -> list[Row[Any]]:
    return list(session.connection().execute(select(TallyRow).where(TallyRow.day >= since)))


def _newest_first(session: Session, which: CallFilter, before: int | None) -> SelectOfScalar[AuditRow]:
    entries = select(AuditRow).where(IS_CALL, *(_fits(session, name, value) for name, value in which.equal.items()))
    if which.since:
        entries = entries.where(AuditRow.time >= which.since)
    if which.until:
        entries = entries.where(AuditRow.time < which.until)
    if which.until and not before:  # by the index on time, which the + 0 makes it use. Or all later entries are read
        before = (session.exec(select(func.max(AuditRow.id + 0)).where(AuditRow.time < which.until)).one() or 0) + 1
    if before:
        entries = entries.where(AuditRow.id < before)
    return entries.order_by(col(AuditRow.id).desc())


def _fits(session: Session, name: str, value: str) -> ColumnElement[bool]:
    """A server or a tool is also found as the pages show it: "Deduct stock" for deduct_stock."""
    known = session.exec(select(getattr(TallyRow, name)).distinct()) if name in ("server", "tool") else ()
    return col(getattr(AuditRow, name)).in_([each for each in known if _bare(each) == _bare(value)] or [value])


def _bare(name: str) -> str:
    return re.sub(r"[_. -]", "", name.lower())
