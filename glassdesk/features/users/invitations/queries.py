"""Stores invitations. Each is a credential, of which only the digest is kept, and a user has one at most."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy import ColumnElement
from sqlmodel import Session, col, delete, insert, select

from glassdesk.core.actors import actor
from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.core.users import User
from glassdesk.store import accounts
from glassdesk.store.audit import chain
from glassdesk.store.db.transactions import UNRECORDED, lock, reading
from glassdesk.store.tables.base import now
from glassdesk.store.tables.runs import CredentialRow, UserRow

_IS_INVITATION = col(CredentialRow.kind) == "invitation"


def _is_newcomer() -> ColumnElement[bool]:
    """Matches the active users who have no way to sign in. An invitation can thus not take over an account in use."""
    has_credential = select(CredentialRow.digest).where(CredentialRow.user_id == UserRow.id, ~_IS_INVITATION).exists()
    has_no_password = col(UserRow.password_hash).is_(None) & col(UserRow.subject).is_(None)
    return has_no_password & ~col(UserRow.disabled) & ~has_credential


@reading
def list_newcomers(session: Session) -> list[str]:
    return list(session.exec(select(UserRow.name).where(_is_newcomer()).order_by(UserRow.name)))


@reading
def list_expiries(session: Session) -> dict[str, datetime]:
    """Returns the end of each open invitation, by its user's name."""
    invitations = select(UserRow.name, CredentialRow.expires_at).join(CredentialRow).where(_IS_INVITATION)
    rows = session.exec(invitations.order_by(UserRow.name))
    return {name: expires_at for name, expires_at in rows if expires_at and expires_at > now()}


def put(session: Session, digests: dict[str, str], expires_at: datetime) -> list[User]:
    """Stores a digest for each of these names, in place of any earlier one. Returns those who could be invited."""
    lock(session, "policy")
    rows = session.exec(select(UserRow).where(col(UserRow.name).in_(digests), _is_newcomer())).all()
    _remove(session, [row.id for row in rows])
    for row in rows:
        makers = actor.get().makers_for(row.name, "invitation")
        columns = {"user_id": row.id, "kind": "invitation", "created_at": now(), "expires_at": expires_at}
        session.exec(insert(CredentialRow).values(digest=digests[row.name], makers=makers, **columns))
    return [accounts.as_user(row) for row in rows]


def withdraw(session: Session, name: str) -> None:
    lock(session, "policy")
    user = accounts.get_by_name(session, name)
    if not _remove(session, [user.id]):
        raise NotFound(_("%(name)s has no open invitation. It may have been used.", name=user.name))


def _remove(session: Session, user_ids: Sequence[str]) -> int:
    return session.exec(delete(CredentialRow).where(_IS_INVITATION, col(CredentialRow.user_id).in_(user_ids))).rowcount


@reading
def get_invited(session: Session, digest: str) -> User:
    user = accounts.find_holder(session, digest, ("invitation",))
    if user is None:
        raise NotFound(_("This invitation has been used, has expired or was withdrawn: sign in, or ask for a new one."))
    return user


def use(session: Session, digest: str, password_hash: str) -> User:
    """Uses up an invitation, and sets its user's password. Whoever made the link could know that password."""
    lock(session, "policy")
    user = get_invited(session, digest)
    session.exec(delete(CredentialRow).filter_by(digest=digest), execution_options={UNRECORDED: True})
    session.get_one(UserRow, user.id).sqlmodel_update(
        {"password_hash": password_hash, "password_makers": list(user.makers)}
    )
    accounts.forget_tries(session, user.name.lower())
    if user.is_admin:
        accounts.revoke_all(session, "link")
    session.flush()
    chain.record(session, "invitation.use", user.name)
    return replace(user, has_password=True)
