"""Reads what a memory's form was drawn from, so that a form that is out of date can be refused."""

from sqlmodel import Session

from glassdesk.features.memories import queries
from glassdesk.web.staleness import SubmittedForm


def read_text(session: Session, sent: SubmittedForm) -> str:
    return queries.get_owned(session, sent.user.id, sent["memory_id"]).text
