"""Reads the stored state that a form of the model page is compared with."""

from sqlmodel import Session

from glassdesk.features.models import queries
from glassdesk.web.staleness import SubmittedForm


def read_choice(session: Session, sent: SubmittedForm) -> str:
    return queries.sealed_choice_for(session, sent["role"])
