"""Reads past calls from the audit log, which also has those of deleted chats and each row of a change set."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import String, case, cast, null
from sqlalchemy import select as select_columns
from sqlmodel import Session, col, func, select

from glassdesk.core.builtin_servers import is_kept_out_of_audit
from glassdesk.core.tools import Arguments, Policy
from glassdesk.store import changes
from glassdesk.store.audit import chain
from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.changes import ChangeSetRow
from glassdesk.store.tables.gate import AuditRow
from glassdesk.store.tables.runs import UserRow

# Longer arguments are not read.
MAX_ARGUMENTS_LENGTH = 100_000


@dataclass(frozen=True)
class PastCall:
    entry_id: int
    step_id: str
    at: datetime
    user: str
    tool: str
    decision: Policy | None
    # Each of these three is None if it is not known.
    arguments: Arguments | None
    groups: tuple[str, ...] | None  # They are those of its user today.
    rows: int | None  # They are those of its change set.


@reading
def list_latest(session: Session, server: str, tool: str, before: int | None, limit: int) -> list[PastCall]:
    """Lists the ended calls of a tool, or of a whole server, that precede an entry, the latest first."""
    is_short = func.length(cast(AuditRow.arguments, String)) <= MAX_ARGUMENTS_LENGTH
    is_namesake = (col(UserRow.name) == AuditRow.user) & (col(UserRow.created_at) <= AuditRow.time)
    change_id = col(AuditRow.change)["id"].as_string()
    entries = (
        select_columns(
            *(getattr(AuditRow, name) for name in ("id", "step_id", "time", "user", "tool", "decision", "salt")),
            case((is_short, col(AuditRow.arguments)), else_=null()).label("arguments"),
            col(UserRow.groups),
            change_id.label("change_id"),
        )
        .select_from(AuditRow)
        .outerjoin(UserRow, is_namesake)
    )
    entries = entries.where(col(AuditRow.phase) == "outcome", col(AuditRow.server) == server)
    if tool:
        entries = entries.where(col(AuditRow.tool) == tool)
    if before:
        entries = entries.where(col(AuditRow.id) < before)
    found = session.connection().execute(entries.order_by(col(AuditRow.id).desc()).limit(limit)).all()
    sizes = _count_rows(session, {entry.change_id for entry in found if entry.change_id})

    calls = []
    for entry in found:
        arguments = entry.arguments
        rows = sizes.get(entry.change_id) if entry.change_id else 1
        if entry.salt.startswith(chain.ERASED):
            arguments = rows = None
        if is_kept_out_of_audit(server):
            arguments = None
        groups = None if entry.groups is None else tuple(entry.groups)
        known = (entry.id, entry.step_id, entry.time, entry.user, entry.tool, entry.decision)
        calls.append(PastCall(*known, arguments, groups, rows))
    return calls


def _count_rows(session: Session, change_ids: set[str]) -> dict[str, int]:
    sets = select(ChangeSetRow.id, ChangeSetRow.tallies).where(col(ChangeSetRow.id).in_(change_ids))
    return {id: sum(changes.count_statuses(tallies).values()) for id, tallies in session.exec(sets)}
