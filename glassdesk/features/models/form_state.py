"""Reads the stored state that a form of the model page is compared with."""

from sqlmodel import Session

from glassdesk.features.models import queries
from glassdesk.store import model_access
from glassdesk.web.staleness import SubmittedForm


def read_choice(session: Session, sent: SubmittedForm) -> str:
    return queries.sealed_choice_for(session, sent["role"])


def read_offer(session: Session, sent: SubmittedForm) -> object:
    return queries.read_sealed_offers(session).get(sent["offer"])


def read_default(session: Session, _sent: SubmittedForm) -> object:
    access = model_access.read_access(session)
    return [access.default, access.main_groups]


def read_kept_groups(session: Session, _sent: SubmittedForm) -> object:
    return model_access.read_access(session).kept_from
