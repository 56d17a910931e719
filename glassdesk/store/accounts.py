"""Users, their credentials, and tries at their passwords."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import chain, count
from typing import Any, Literal, get_args

from sqlalchemy import Row, bindparam
from sqlmodel import Session, col, delete, func, insert, or_, select

from glassdesk.core.actors import actor
from glassdesk.core.errors import Conflict, NotFound
from glassdesk.core.i18n import _
from glassdesk.core.users import Maker, Role, User, makers_in
from glassdesk.store import budgets, servers
from glassdesk.store.db.transactions import UNRECORDED, glancing, is_shared, lock, reading
from glassdesk.store.tables.base import now
from glassdesk.store.tables.runs import AttemptRow, CredentialRow, UserRow

# "setting" is the token in GLASSDESK_ADMIN_TOKEN, "agent" an API token for another agent, and "metrics" one that
# reads /metrics and nothing else.
CredentialKind = Literal["browser", "api", "agent", "metrics", "setting", "link"]
TokenKind = Literal["api", "agent", "metrics"]
TOKEN_KINDS: tuple[TokenKind, ...] = get_args(TokenKind)

FIRST_ADMIN = "admin"


_HOLDERS = (
    select(UserRow, CredentialRow.digest, CredentialRow.kind, CredentialRow.expires_at)
    .add_columns(col(CredentialRow.makers))
    .join(CredentialRow)
    .where(col(CredentialRow.digest).in_(bindparam("digests")))
)


def as_user(row: UserRow | Row[Any]) -> User:
    same = {name: getattr(row, name) for name in ("id", "name", "role", "disabled", "email", "timezone", "language")}
    return User(
        groups=tuple(row.groups), has_password=bool(row.password_hash), is_from_provider=bool(row.subject), **same
    )


@reading
def find(session: Session, name: str) -> UserRow | None:
    return session.exec(select(UserRow).where(func.lower(UserRow.name) == name.lower())).first()


@reading
def named(session: Session, name: str) -> UserRow:
    if row := find(session, name):
        return row
    raise NotFound(_("There is no user named %(name)s.", name=name))


@reading
def by_id(session: Session, user_id: str) -> User:
    if row := session.get(UserRow, user_id):
        return as_user(row)
    raise NotFound(_("This user has been deleted."))


@reading
def listing(session: Session, limit: int | None, offset: int) -> list[User]:
    return [as_user(row) for row in session.exec(select(UserRow).order_by(UserRow.name).limit(limit).offset(offset))]


def add(session: Session, name: str, role: Role, password_hash: str | None, groups: list[str]) -> User:
    lock(session, "policy")
    if find(session, name):
        raise Conflict(_("A user named %(name)s exists already: choose another name.", name=name))
    row = UserRow(name=name, role=role, password_hash=password_hash, groups=groups)
    if password_hash:
        row.password_makers = actor.get().makers_for(name, "first password")
    session.add(row)
    return as_user(row)


def from_provider(session: Session, subject: str, name: str, role: Role | None, groups: list[str]) -> User:
    """By the subject alone: whoever could choose a name there must not get the account that has it here."""
    lock(session, "policy")
    if not (row := session.exec(select(UserRow).filter_by(subject=subject)).first()):
        free = next(each for each in chain([name], (f"{name}-{n}" for n in count(2))) if not find(session, each))
        session.add(row := UserRow(name=free, role="member", subject=subject))
    row.groups = groups
    if role == "admin" or (role and any(admin.id != row.id for admin in active_admins(session))):
        row.role = role
    return as_user(row)


def change(session: Session, name: str, fields: dict[str, Any]) -> User:
    lock(session, "policy")
    row = named(session, name).sqlmodel_update(fields)
    if not active_admins(session):
        raise Conflict(_("Glassdesk needs one active admin: make someone else an admin first."))
    return as_user(row)


def remove(session: Session, user: User) -> None:
    """With all that is theirs, by the tables' cascades. What they have cost stays."""
    lock(session, "policy")
    servers.take_from_audiences(session, user.name)
    budgets.keep_usage_of(session, user)
    session.exec(delete(UserRow).where(col(UserRow.id) == user.id))
    forget_tries(session, user.name.lower())


def set_own(session: Session, /, user_id: str, **fields: str | None) -> None:
    session.get_one(UserRow, user_id).sqlmodel_update(fields)


def active_admins(session: Session) -> list[User]:
    admins = select(UserRow).where(UserRow.role == "admin", ~col(UserRow.disabled))
    return [as_user(row) for row in session.exec(admins.order_by(col(UserRow.created_at)))]


def first_admin(session: Session) -> User:
    lock(session, "policy")
    admins = active_admins(session)
    return admins[0] if admins else add(session, FIRST_ADMIN, "admin", None, [])


def set_password(session: Session, name: str, password_hash: str, keep: str, revoke_tokens: bool) -> None:
    """Ends the user's sign-ins, but for the one with the digest `keep`."""
    lock(session, "policy")
    row = named(session, name)
    if row.subject:
        raise Conflict(_("%(name)s uses single sign-on, and so has no password here.", name=row.name))
    row.password_hash = password_hash
    is_own_choice = actor.get().name == row.name
    row.password_makers = [] if is_own_choice else actor.get().makers_for(row.name, "password")
    revoke_all(session, "browser", row.id, keep)
    if (kept := session.get(CredentialRow, keep)) and kept.user_id == row.id:
        kept.makers = row.password_makers
    if revoke_tokens:
        for kind in TOKEN_KINDS:
            revoke_all(session, kind, row.id)
    forget_tries(session, name.lower())
    if row.role == "admin":
        revoke_all(session, "link")


def set_admin_token(session: Session, digest: str | None) -> None:
    lock(session, "policy")
    revoke_all(session, "setting")
    if digest:
        revoke(session, digest)  # it may be an API token that was made here
        admin = find(session, FIRST_ADMIN) or add(session, FIRST_ADMIN, "admin", None, [])
        grant(session, admin.id, "setting", digest, None)


def offer_link(session: Session, digest: str, life: timedelta) -> bool:
    needed = not any(admin.has_password or admin.is_from_provider for admin in active_admins(session))
    if not (needed and is_shared(session)):  # replicas that start together each print one
        revoke_all(session, "link")
    if needed:
        grant(session, None, "link", digest, life)
    return needed


def grant(
    session: Session,
    user_id: str | None,
    kind: CredentialKind,
    digest: str,
    life: timedelta | None,
    makers: Sequence[Maker] = (),
) -> None:
    expired = delete(CredentialRow).where(col(CredentialRow.expires_at) < now())
    session.exec(expired, execution_options={UNRECORDED: True})
    expires_at = now() + life if life else None
    new = insert(CredentialRow).values(
        digest=digest, user_id=user_id, kind=kind, created_at=now(), expires_at=expires_at, makers=list(makers)
    )
    session.exec(new, execution_options={UNRECORDED: True} if kind == "browser" else {})


@glancing
def holder(session: Session, digest: str, kinds: tuple[CredentialKind, ...]) -> User | None:
    return holders(session, [digest], kinds).get(digest)


@reading
def holders(session: Session, digests: list[str], kinds: tuple[CredentialKind, ...]) -> dict[str, User]:
    return {
        row.digest: replace(as_user(row), is_agent=row.kind == "agent", makers=makers_in(row.makers))
        for row in session.connection().execute(_HOLDERS, {"digests": digests})
        if row.kind in kinds and not row.disabled and (row.expires_at is None or row.expires_at > now())
    }


def use_link(session: Session, digest: str) -> bool:
    link = delete(CredentialRow).where(col(CredentialRow.digest) == digest, col(CredentialRow.kind) == "link")
    if is_valid := session.exec(link.where(col(CredentialRow.expires_at) > now())).rowcount > 0:
        revoke_all(session, "link")
    return is_valid


def revoke(session: Session, digest: str, user_id: str | None = None) -> bool:
    owned = [col(CredentialRow.user_id) == user_id] if user_id else []
    return session.exec(delete(CredentialRow).where(col(CredentialRow.digest) == digest, *owned)).rowcount > 0


def revoke_all(session: Session, kind: CredentialKind, user_id: str | None = None, keep: str = "") -> None:
    owned = [col(CredentialRow.user_id) == user_id] if user_id else []
    session.exec(
        delete(CredentialRow).where(col(CredentialRow.kind) == kind, col(CredentialRow.digest) != keep, *owned)
    )


@reading
def api_tokens(session: Session, user_id: str) -> list[CredentialRow]:
    tokens = select(CredentialRow).where(CredentialRow.user_id == user_id, col(CredentialRow.kind).in_(TOKEN_KINDS))
    return list(session.exec(tokens.order_by(col(CredentialRow.created_at))))


def try_password(session: Session, name: str, address: str, window: timedelta, most: int, most_shared: int) -> bool:
    """Counts a try, unless there have been too many: for this name from this address, or for either alone."""
    lock(session, "attempts")
    session.exec(delete(AttemptRow).where(col(AttemptRow.at) < now() - window))
    tries = session.exec(select(AttemptRow).where(or_(AttemptRow.name == name, AttemptRow.address == address))).all()
    by_name = [attempt for attempt in tries if attempt.name == name]
    by_address = sum(attempt.address == address for attempt in tries)
    if sum(attempt.address == address for attempt in by_name) >= most or max(len(by_name), by_address) >= most_shared:
        return False
    session.add(AttemptRow(name=name, address=address))
    return True


def forget_tries(session: Session, name: str) -> None:
    session.exec(delete(AttemptRow).where(col(AttemptRow.name) == name))
