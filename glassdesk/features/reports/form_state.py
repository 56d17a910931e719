"""Reads what the letterhead's forms were drawn from, so that a form that is out of date can be refused."""

from sqlmodel import Session

from glassdesk.features.reports import queries
from glassdesk.web.staleness import SubmittedForm


def read_letterhead(session: Session, _sent: SubmittedForm) -> object:
    return {"letterhead": queries.find_letterhead(session)}
