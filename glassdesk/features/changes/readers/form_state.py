"""Says which stored values each form is drawn from, so that a form that is out of date can be refused."""

from sqlmodel import Session

from glassdesk.features.changes.readers import queries
from glassdesk.features.changes.readers.definitions import ReaderCorrection
from glassdesk.web.staleness import SubmittedForm


def of_reader(correction: ReaderCorrection) -> object:
    return correction.model_dump(include={"reader", "is_off"})


def of_inverse(correction: ReaderCorrection) -> object:
    return correction.model_dump(include={"inverse"})


def read_reader(session: Session, sent: SubmittedForm) -> object:
    return of_reader(queries.get_correction(session, sent["server"], sent["tool"]))


def read_inverse(session: Session, sent: SubmittedForm) -> object:
    return of_inverse(queries.get_correction(session, sent["server"], sent["tool"]))
