"""Reads what a workflow's form was drawn from, so that a form that is out of date can be refused."""

from sqlmodel import Session

from glassdesk.store import access
from glassdesk.web.staleness import SubmittedForm


def read_groups(session: Session, sent: SubmittedForm) -> object:
    snapshot = access.read_set_up(session)
    return [snapshot.groups_of_workflow(sent["name"], is_sample=bool(sent["is_sample"]))]
