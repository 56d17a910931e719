"""Reads what a database's form was drawn from, so that a form that is out of date can be refused."""

from sqlmodel import Session

from glassdesk.features.data import queries
from glassdesk.web.staleness import SubmittedForm


def read_database(session: Session, sent: SubmittedForm) -> object:
    return queries.read_form_states(session).get(sent["name"])
