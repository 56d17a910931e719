"""Stores collections, and says who may search and change each."""

from typing import NamedTuple

from sqlmodel import Session, col, func, select, update

from glassdesk.core.errors import Conflict, Forbidden, NotFound, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.users import User, is_in_group
from glassdesk.store import accounts
from glassdesk.store.db.config_version import SAME_CONFIG_VERSION, remember
from glassdesk.store.db.transactions import UNRECORDED, glancing, lock, reading
from glassdesk.store.tables.base import new_id
from glassdesk.store.tables.knowledge import CollectionRow
from glassdesk.store.tables.runs import RunRow, UserRow

MAX_COLLECTIONS = 100

_NOT_THE_SET_UP = {SAME_CONFIG_VERSION: True, UNRECORDED: True}


class Searchable(NamedTuple):
    id: str
    name: str

    def is_named(self, name_or_id: str) -> bool:
        return name_or_id.strip().casefold() in (self.id, self.name.casefold())


@glancing
def list_searchable(session: Session, user_id: str) -> list[Searchable]:
    """Lists the collections that the user owns or is granted, by their groups as those stand now."""

    def read() -> list[Searchable]:
        user = accounts.get_by_id(session, user_id)
        return [Searchable(row.id, row.name) for row in _list_all(session) if _is_granted(row, user)]

    return remember(session, ("collections", user_id), read)


@reading
def list_visible(session: Session, user: User) -> list[CollectionRow]:
    return [row for row in _list_all(session) if _is_visible(row, user)]


@reading
def get_visible(session: Session, user: User, collection_id: str) -> CollectionRow:
    row = session.get(CollectionRow, collection_id)
    if row is None or not _is_visible(row, user):
        raise NotFound(_("There is no such collection."))
    return row


@reading
def get_changeable(session: Session, user: User, collection_id: str) -> CollectionRow:
    row = get_visible(session, user, collection_id)
    if not may_change(row, user):
        raise Forbidden(_("Only its owner or an admin can change this collection."))
    return row


def may_change(row: CollectionRow, user: User) -> bool:
    """Tells whether a user who sees the collection may also change it."""
    return row.user_id == user.id or user.is_admin


def add(session: Session, row: CollectionRow) -> CollectionRow:
    lock(session, row.user_id)
    count = session.exec(select(func.count()).where(CollectionRow.user_id == row.user_id)).one()
    if count >= MAX_COLLECTIONS:
        raise TooLarge(_("You have %(n)d collections, which is the most: delete one first.", n=MAX_COLLECTIONS))
    _check_name_is_free(session, row, row.name)
    session.add(row)
    return row


def change(session: Session, user: User, collection_id: str, fields: dict[str, object]) -> CollectionRow:
    row = get_changeable(session, user, collection_id)
    lock(session, row.user_id)
    _check_name_is_free(session, row, str(fields.get("name", row.name)))
    row.sqlmodel_update(fields)
    return row


def remove(session: Session, user: User, collection_id: str) -> None:
    session.delete(get_changeable(session, user, collection_id))


def note_new_revision(session: Session, collection_id: str) -> None:
    _set(session, collection_id, revision=new_id())


def note_problem(session: Session, collection_id: str, problem: str) -> None:
    _set(session, collection_id, problem=problem)


@reading
def read_revisions(session: Session, collection_ids: list[str]) -> dict[str, str]:
    revisions = select(CollectionRow.id, CollectionRow.revision).where(col(CollectionRow.id).in_(collection_ids))
    return dict(session.exec(revisions.order_by(col(CollectionRow.id))).all())


@reading
def list_with_folders(session: Session) -> list[tuple[CollectionRow, User]]:
    rows = select(CollectionRow, UserRow).join(UserRow).where(col(CollectionRow.folder).is_not(None))
    return [(row, accounts.as_user(owner)) for row, owner in session.exec(rows)]


@reading
def find_owner(session: Session, collection_id: str) -> User | None:
    owner = session.exec(select(UserRow).join(CollectionRow).where(CollectionRow.id == collection_id)).first()
    return accounts.as_user(owner) if owner else None


@reading
def read_owner_names(session: Session) -> dict[str, str]:
    return dict(session.exec(select(CollectionRow.id, UserRow.name).join(UserRow)).all())


@glancing
def find_assistant_of_run(session: Session, run_id: str) -> str | None:
    return session.exec(select(RunRow.assistant).where(RunRow.id == run_id)).first()


def _list_all(session: Session) -> list[CollectionRow]:
    return list(session.exec(select(CollectionRow).order_by(func.lower(CollectionRow.name))))


def _is_granted(row: CollectionRow, user: User) -> bool:
    if row.user_id == user.id or row.groups is None:
        return True
    return any(is_in_group(group, user.groups) for group in row.groups)


def _is_visible(row: CollectionRow, user: User) -> bool:
    """Admins also see what is shared with others, so that they can withdraw it. Their searches leave it out."""
    return _is_granted(row, user) or (user.is_admin and row.groups != [])


def _check_name_is_free(session: Session, row: CollectionRow, name: str) -> None:
    others = select(CollectionRow.name).where(CollectionRow.user_id == row.user_id, CollectionRow.id != row.id)
    if name.casefold() in map(str.casefold, session.exec(others)):
        raise Conflict(_("There is a collection named %(name)s already: choose another name.", name=name))


def _set(session: Session, collection_id: str, **values: str) -> None:
    changed = update(CollectionRow).where(col(CollectionRow.id) == collection_id).values(**values)
    session.exec(changed, execution_options=_NOT_THE_SET_UP)
