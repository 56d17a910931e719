"""Writes a tool call to the audit log: one entry for its intent, one for each approval, and one for its outcome."""

from typing import Literal

from sqlalchemy import bindparam
from sqlmodel import Session, select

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

_COPIED_FROM_STEP = ("status", "duration_ms", "decision", "rule", "approved_by", "decided_by", "decided_at")
_OF_RUN = (
    select(UserRow.name, RunRow.caller, RunRow.trace_id, RunRow.makers)
    .join(RunRow)
    .where(RunRow.id == bindparam("run"))
)
_DECIDERS_MAKERS = select(ApprovalRow.makers).where(ApprovalRow.id == bindparam("approval"))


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
        server=as_storable(step.server)[:NAME_LENGTH],
        tool=as_storable(step.tool)[:NAME_LENGTH],
        arguments=step.logged_arguments or step.arguments,
        result=step.result and as_storable(step.result[:RESULT_LENGTH]),
        **{name: getattr(step, name) for name in _COPIED_FROM_STEP},
    )
    if step.decided_by and step.approval:
        entry.decider_makers = statements.execute(session, _DECIDERS_MAKERS, approval=step.approval["id"]).scalar()
    if is_kept_out_of_audit(step.server):
        entry.arguments = {}
        entry.result = None
    chain.append(session, entry)
    _tally(session, entry)


def _tally(session: Session, entry: AuditRow) -> None:
    counts = {
        "calls": int(entry.phase == "intent"),
        "failed": int(entry.status in ("error", "unknown")),
        "denied": int(entry.status == "denied"),
    }
    if any(counts.values()):
        key = {"day": entry.time.date(), "server": entry.server, "tool": entry.tool}
        statements.add_to(session, TallyRow, key, counts)
