"""Reads the state that a routine's form was drawn from, so that a stale form can be refused."""

from sqlmodel import Session

from glassdesk.features.routines import queries
from glassdesk.features.routines.plan import Routine
from glassdesk.web.staleness import SubmittedForm


def state_of(routine: Routine) -> object:
    return [routine.name, routine.group, routine.plan.digest, routine.plan.revision]


def read_routine_state(session: Session, sent: SubmittedForm) -> object:
    return state_of(queries.get_owned(session, sent.user, sent["routine_id"]))
