"""Reads what a collection's form was drawn from, so that a form that is out of date can be refused."""

from sqlmodel import Session

from glassdesk.features.knowledge.queries import collections
from glassdesk.web.staleness import SubmittedForm


def read_collection(session: Session, sent: SubmittedForm) -> object:
    row = collections.get_changeable(session, sent.user, sent["collection_id"])
    return [row.name, row.groups]
