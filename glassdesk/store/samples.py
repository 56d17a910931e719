"""Stores whether the sample company is there. Removing it deletes nothing, so that it can come back as it was."""

from sqlmodel import Session, select

from glassdesk.core.samples import NUTRITION, NUTRITION_PLANNERS, SAMPLE_SERVERS
from glassdesk.store import preferences
from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.automations import WorkflowGrantRow
from glassdesk.store.tables.gate import ServerRow

PREFERENCE = "sample_company"
REMOVED = "removed"


@reading
def is_present(session: Session) -> bool:
    return preferences.get(session, PREFERENCE) != REMOVED


def set_present(session: Session, is_present: bool) -> None:
    preferences.put(session, PREFERENCE, "present" if is_present else REMOVED)


def is_sample(session: Session, server: ServerRow) -> bool:
    """Tells whether the server goes with the sample company. One that an admin has added or re-pointed never does."""
    if server.sealed_config is not None:
        return False
    if server.name == NUTRITION:
        granted = session.exec(select(WorkflowGrantRow.name))
        return not any(name in NUTRITION_PLANNERS for name in granted)
    return server.name in SAMPLE_SERVERS


def is_removed(session: Session, server: ServerRow) -> bool:
    return is_sample(session, server) and not is_present(session)
