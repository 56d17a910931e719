"""Reads the choice of a model as it is stored."""

from sqlmodel import Session

from glassdesk.store import preferences
from glassdesk.store.db.transactions import reading


@reading
def sealed_choice_for(session: Session, role: str) -> str:
    """Returns the stored choice without unsealing it, or an empty string if there is none."""
    name = "fallback_model" if role == "fallback" else "model"
    return preferences.get(session, name) or ""
