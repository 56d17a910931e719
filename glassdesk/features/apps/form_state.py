"""Says which stored values the form of an app's domains is drawn from."""

from sqlmodel import Session

from glassdesk.store import access
from glassdesk.web.staleness import SubmittedForm


def read_domains(session: Session, sent: SubmittedForm) -> object:
    snapshot = access.read_set_up(session)
    return snapshot.settings_of(sent["server"], sent["tool"]).app_domains or []
