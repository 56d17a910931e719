"""Reads the stored state that the forms for users and accounts are compared with."""

from sqlmodel import Session

from glassdesk.core.users import User
from glassdesk.store import accounts
from glassdesk.web.staleness import SubmittedForm


def state_of(user: User) -> object:
    """Returns the values that a user's form on the users page is drawn from."""
    return user.id, user.role, user.groups, user.disabled, user.email


def read_user(session: Session, sent: SubmittedForm) -> object:
    return state_of(accounts.as_user(accounts.get_by_name(session, sent["name"])))


def read_own_email(session: Session, sent: SubmittedForm) -> str:
    return accounts.get_by_id(session, sent.user.id).email or ""
