"""Reads the stored state that a form of the assistants page is compared with."""

from sqlmodel import Session

from glassdesk.agent.assistants import Assistant
from glassdesk.features.assistants.form import name_for
from glassdesk.store.tables.automations import AssistantRow
from glassdesk.web.staleness import SubmittedForm


def read_assistant(session: Session, sent: SubmittedForm) -> Assistant | None:
    """Returns what an admin has saved. For an assistant that comes from a file, that may be nothing."""
    row = session.get(AssistantRow, name_for(sent["name"], bool(sent["is_new"])))
    return Assistant(**row.fields) if row else None
