"""Builds the audit entries that are not calls: changes to the set-up, and what was done to the log itself.

Their states before and after are sealed, since much of what they describe is sealed too.
"""

from contextlib import suppress
from typing import Any

from sqlmodel import Session, col, select

from glassdesk.core.actors import Actor, actor
from glassdesk.core.cleaning import as_storable
from glassdesk.core.errors import SetupError
from glassdesk.store.tables.gate import AuditRow

SETUP = "setup"
# Such an entry has this as its phase and as its status. The status has an index.
IS_SETUP = col(AuditRow.status) == SETUP
IS_CALL = col(AuditRow.phase) != SETUP

State = dict[str, Any]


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
        target=as_storable(target),
        arguments={"sealed": session.info["vault"].seal([before, after])},
        **call_columns,
    )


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


def unseal_states(session: Session, payload: Any) -> tuple[State | None, State | None]:
    """Returns an entry's states before and after. An entry that was erased or altered has neither."""
    with suppress(SetupError, KeyError, TypeError, ValueError):
        before, after = session.info["vault"].open(payload["sealed"])
        return before, after
    return None, None
