"""Writes a tool call to the audit log: one entry for its intent, one for each approval, and one for its outcome."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date
from typing import Any, Literal, NamedTuple

from sqlalchemy import Executable, bindparam
from sqlmodel import Session, col, select

from glassdesk.core.builtin_servers import is_kept_out_of_audit
from glassdesk.core.cleaning import as_storable
from glassdesk.store.audit import chain
from glassdesk.store.db import statements
from glassdesk.store.tables.gate import AuditRow, TallyRow
from glassdesk.store.tables.runs import ApprovalRow, RunRow, StepRow, UserRow

# The step keeps the whole result. The log keeps its beginning.
RESULT_LENGTH = 2000
# A model can make up a name of any length, and PostgreSQL indexes none of over 2,700 bytes.
NAME_LENGTH = 200
# The outcome of a call has this action if whoever asked for it has taken the request back.
WITHDRAWN = "request.withdraw"

_COPIED_FROM_STEP = ("status", "duration_ms", "decision", "rule", "approved_by", "decided_by", "decided_at")
_OF_RUN: Executable = (
    select(col(UserRow.name).label("user"), RunRow.caller, RunRow.trace_id, RunRow.makers)
    .join(RunRow)
    .where(RunRow.id == bindparam("run"))
)
_DECIDERS_MAKERS = select(ApprovalRow.makers).where(ApprovalRow.id == bindparam("approval"))


Phase = Literal["intent", "approval", "outcome"]


class CallEntry(NamedTuple):
    phase: Phase
    step: StepRow
    action: str | None = None
    change: dict[str, Any] | None = None


def append(session: Session, phase: Phase, step: StepRow, change: dict[str, Any] | None = None) -> None:
    append_all(session, [CallEntry(phase, step, change=change)])


def append_all(session: Session, entries: Sequence[CallEntry]) -> None:
    """Appends entries for calls of one run."""
    of_run = statements.get_row(session, _OF_RUN, run=entries[0].step.run_id)
    of_run["makers"] = of_run["makers"] or []
    makers_by_approval: dict[str, Any] = {}
    rows = []
    for entry in entries:
        step = entry.step
        columns = of_run | _columns_of(entry)
        if step.decided_by and step.approval:
            id = step.approval["id"]
            if id not in makers_by_approval:
                makers_by_approval[id] = statements.execute(session, _DECIDERS_MAKERS, approval=id).scalar()
            columns["decider_makers"] = makers_by_approval[id]
        rows.append(AuditRow.plain(**columns))
    chain.append(session, *rows)
    _tally(session, rows)


def _columns_of(entry: CallEntry) -> dict[str, Any]:
    step = entry.step
    columns = {
        "phase": entry.phase,
        "action": entry.action,
        "change": entry.change,
        "run_id": step.run_id,
        "step_id": step.id,
        "server": as_storable(step.server)[:NAME_LENGTH],
        "tool": as_storable(step.tool)[:NAME_LENGTH],
        "arguments": step.logged_arguments or step.arguments,
        "result": step.result and as_storable(step.result[:RESULT_LENGTH]),
        **{name: getattr(step, name) for name in _COPIED_FROM_STEP},
    }
    if entry.action is None and step.approval and step.approval.get("withdrawn"):
        columns["action"] = WITHDRAWN
    if is_kept_out_of_audit(step.server):
        columns |= {"arguments": {}, "result": None}
    return columns


def _tally(session: Session, entries: Sequence[AuditRow]) -> None:
    tallies: dict[tuple[date, str, str], Counter[str]] = defaultdict(Counter)
    for entry in entries:
        counts = tallies[entry.time.date(), entry.server, entry.tool]
        counts["calls"] += entry.phase == "intent"
        counts["failed"] += entry.status in ("error", "unknown")
        counts["denied"] += entry.status == "denied"
    for (day, server, tool), counts in tallies.items():
        if any(counts.values()):
            statements.add_to(session, TallyRow, {"day": day, "server": server, "tool": tool}, counts)
