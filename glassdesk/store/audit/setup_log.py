"""Builds the audit entries that are not calls: changes to the set-up, and what was done to the log itself.

Their states before and after are sealed, since much of what they describe is sealed too.
"""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlmodel import Session, col, func, select

from glassdesk.core.actors import Actor, actor
from glassdesk.core.cleaning import storable
from glassdesk.core.errors import SetupError
from glassdesk.core.users import Maker, makers_in
from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.gate import AuditRow

SETUP = "setup"
# Such an entry has this as its phase and as its status. The status has an index.
IS_SETUP = col(AuditRow.status) == SETUP
IS_CALL = col(AuditRow.phase) != SETUP

State = dict[str, Any]


@dataclass(frozen=True)
class SetupLogEntry:
    id: int
    at: datetime
    user: str
    caller: str
    makers: tuple[Maker, ...]
    action: str
    target: str
    before: State | None
    after: State | None


@dataclass(frozen=True)
class SetupFilter:
    user: str = ""
    action: str = ""  # or its first part, such as "rule"
    target: str = ""  # or any part of it
    since: datetime | None = None
    until: datetime | None = None


def make_row(
    session: Session, action: str, target: str, before: State | None, after: State | None, by: Actor | None = None
) -> AuditRow:
    by = by or actor.get()
    call_columns: dict[str, Any] = dict.fromkeys(("run_id", "step_id", "trace_id", "server", "tool"), "")
    return AuditRow(
        phase=SETUP,
        status=SETUP,
        user=by.name,
        caller=by.caller,
        makers=list(by.makers),
        action=action,
        target=storable(target),
        arguments={"sealed": session.info["vault"].seal([before, after])},
        **call_columns,
    )


@reading
def listing(
    session: Session, which: SetupFilter, limit: int | None, offset: int = 0, before: int | None = None
) -> list[SetupLogEntry]:
    """Returns the newest first."""
    rows, action = select(AuditRow).where(IS_SETUP), col(AuditRow.action)
    if which.user:
        rows = rows.where(func.lower(AuditRow.user) == which.user.lower())
    if which.action:
        rows = rows.where((action == which.action) | action.startswith(f"{which.action}.", autoescape=True))
    if which.target:
        rows = rows.where(func.lower(AuditRow.target).contains(which.target.lower(), autoescape=True))
    if which.since:
        rows = rows.where(AuditRow.time >= which.since)
    if which.until:
        rows = rows.where(AuditRow.time < which.until)
    if before:
        rows = rows.where(AuditRow.id < before)
    rows = rows.order_by(col(AuditRow.id).desc()).limit(limit).offset(offset)
    return [_as_entry(session, row) for row in session.exec(rows)]


def read_facts(session: Session, action: str) -> list[tuple[int, State]]:
    """Returns the id and the `after` of each entry with this action, which nobody without the key can make up."""
    rows = select(AuditRow.id, AuditRow.arguments).where(IS_SETUP, AuditRow.action == action)
    facts = []
    try:
        for id, payload in session.exec(rows.order_by(col(AuditRow.id))):
            _before, after = unseal_states(session, payload)
            facts.append((id, after or {}))
    except ValueError:  # an altered column may not be JSON. The check of the chain reports that
        return []
    return facts


def _as_entry(session: Session, row: AuditRow) -> SetupLogEntry:
    before, after = unseal_states(session, row.arguments)
    makers = makers_in(row.makers)
    return SetupLogEntry(
        row.id, row.time, row.user, row.caller, makers, row.action or "", row.target or "", before, after
    )


def unseal_states(session: Session, payload: Any) -> tuple[State | None, State | None]:
    """Returns an entry's states before and after. An entry that was erased or altered has neither."""
    with suppress(SetupError, KeyError, TypeError, ValueError):
        before, after = session.info["vault"].open(payload["sealed"])
        return before, after
    return None, None
