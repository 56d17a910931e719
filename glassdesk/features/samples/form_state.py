"""Reads what the sample company's switch was drawn from, so that a form that is out of date can be refused."""

from sqlmodel import Session

from glassdesk.store import samples
from glassdesk.web.staleness import SubmittedForm


def read_switch(session: Session, _sent: SubmittedForm) -> bool:
    return samples.is_present(session)
