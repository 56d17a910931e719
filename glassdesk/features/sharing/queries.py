"""Stores shares, and reads the runs that one covers."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlmodel import Session, col, delete, func, select

from glassdesk.core.builtin_servers import MEMORIES
from glassdesk.core.errors import Invalid, NotFound, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.users import Audience, User
from glassdesk.features.sharing.shared_chat import MAX_READERS
from glassdesk.store import accounts, records, shares, threads
from glassdesk.store.audit import chain
from glassdesk.store.db.transactions import lock, reading
from glassdesk.store.records import UNLISTED, RunRecord
from glassdesk.store.tables.runs import StepRow, ThreadRow, UserRow
from glassdesk.store.tables.shares import ShareRow

_CONTENTS = {"thread_id", "title", "run_ids", "open_run_id", "withheld_step_ids", "upload_ids"}


@dataclass(frozen=True)
class Reader:
    """A reader is a user or a group that a chat is shared with."""

    name: str
    is_group: bool
    share: ShareRow


@dataclass(frozen=True)
class ListedChat:
    thread_id: str
    title: str
    owner: str
    shared_at: datetime


@reading
def list_readers(session: Session, owner_id: str, thread_id: str) -> list[Reader]:
    threads.get_owned(session, owner_id, thread_id)
    found = select(ShareRow, UserRow.name).outerjoin(UserRow).where(ShareRow.thread_id == thread_id)
    readers = [Reader(share.group or name, bool(share.group), share) for share, name in session.exec(found)]
    return sorted(readers, key=lambda reader: (reader.is_group, reader.name.casefold()))


def add(session: Session, owner_id: str, contents: ShareRow, audience: Audience) -> None:
    """Shares these contents with each of the audience, in place of what they had."""
    _remove(session, owner_id, contents.thread_id, audience)
    columns = contents.model_dump(include=_CONTENTS)
    for user_id in {_get_user_id(session, name) for name in audience.users}:
        session.add(ShareRow(**columns, user_id=user_id))
    for group in audience.groups:
        session.add(ShareRow(**columns, group=group, folded_group=group.casefold()))
    session.flush()
    if session.exec(select(func.count()).where(ShareRow.thread_id == contents.thread_id)).one() > MAX_READERS:
        raise TooLarge(_("A chat can be shared with %(n)d users and groups: use a group.", n=MAX_READERS))
    if audience.users or audience.groups:
        extent = {"messages": len(contents.run_ids), "uploads": len(contents.upload_ids)}
        chain.record(session, "share.add", contents.thread_id, after=_describe(audience) | extent)


def replace(session: Session, owner_id: str, contents: ShareRow, audience: Audience) -> None:
    """Makes the audience the only readers. Those who stay keep their share, unless the list is the same as before."""
    lock(session, contents.thread_id)
    readers = list_readers(session, owner_id, contents.thread_id)
    users = {reader.name.lower() for reader in readers if not reader.is_group}
    groups = {reader.name.casefold() for reader in readers if reader.is_group}
    leaving = Audience(
        sorted(users - {name.lower() for name in audience.users}),
        sorted(groups - {group.casefold() for group in audience.groups}),
    )
    joining = Audience(
        [name for name in audience.users if name.lower() not in users],
        [group for group in audience.groups if group.casefold() not in groups],
    )
    if not any((leaving.users, leaving.groups, joining.users, joining.groups)):
        joining = audience
    withdraw(session, owner_id, contents.thread_id, leaving)
    add(session, owner_id, contents, joining)


def withdraw(session: Session, owner_id: str, thread_id: str, audience: Audience) -> None:
    lock(session, thread_id)
    readers = list_readers(session, owner_id, thread_id)
    _remove(session, owner_id, thread_id, audience)
    staying = {reader.share.id for reader in list_readers(session, owner_id, thread_id)}
    gone = [reader for reader in readers if reader.share.id not in staying]
    if gone:
        users = [reader.name for reader in gone if not reader.is_group]
        groups = [reader.name for reader in gone if reader.is_group]
        chain.record(session, "share.remove", thread_id, before=_describe(Audience(users, groups)))


def _describe(audience: Audience) -> dict[str, Any]:
    """Names the readers for the audit log. That gets nothing of the chat, not even its title, since admins read it."""
    readers = {"users": list(audience.users), "groups": list(audience.groups)}
    return {kind: names for kind, names in readers.items() if names}


def _remove(session: Session, owner_id: str, thread_id: str, audience: Audience) -> None:
    lock(session, thread_id)
    threads.get_owned(session, owner_id, thread_id)
    user_ids = [_get_user_id(session, name) for name in audience.users]
    groups = [group.casefold() for group in audience.groups]
    is_named = col(ShareRow.user_id).in_(user_ids) | col(ShareRow.folded_group).in_(groups)
    session.exec(delete(ShareRow).where(col(ShareRow.thread_id) == thread_id, is_named))


def _get_user_id(session: Session, name: str) -> str:
    try:
        return accounts.get_by_name(session, name).id
    except NotFound as error:
        raise Invalid(str(error)) from None


@reading
def list_shared_with(session: Session, user: User, limit: int, offset: int) -> list[ListedChat]:
    """Lists other people's chats that the user can read, the latest shared first."""
    shared_at = func.max(ShareRow.created_at)
    chats = select(ShareRow.thread_id, func.max(ShareRow.title), UserRow.name, shared_at)
    chats = chats.join(ThreadRow, col(ThreadRow.id) == ShareRow.thread_id)
    chats = chats.join(UserRow, col(UserRow.id) == ThreadRow.user_id).where(shares.is_for(user), UserRow.id != user.id)
    chats = chats.group_by(ShareRow.thread_id, UserRow.name).order_by(shared_at.desc())
    return [ListedChat(*row) for row in session.exec(chats.limit(limit).offset(offset))]


@reading
def list_shared_by(session: Session, owner_id: str, limit: int) -> list[ThreadRow]:
    is_shared = select(ShareRow.id).where(ShareRow.thread_id == ThreadRow.id).exists()
    chats = select(ThreadRow).where(ThreadRow.user_id == owner_id, is_shared)
    return list(session.exec(chats.order_by(col(ThreadRow.updated_at).desc()).limit(limit)))


@reading
def load_shared(session: Session, share: ShareRow) -> tuple[User, list[RunRecord]]:
    """Returns the chat's owner, and the share's runs as they are stored, also those that an edit has since replaced."""
    thread = session.get(ThreadRow, share.thread_id)
    if thread is None:
        raise threads.not_found_error()
    runs = [records.load_run(session, thread.user_id, run_id) for run_id in share.run_ids]
    return accounts.get_by_id(session, thread.user_id), runs


@reading
def find_readers_of_memories(session: Session, run_ids: Sequence[str]) -> set[str]:
    """Finds the steps that have read memories from inside."""
    reads = select(StepRow.parent_id).where(StepRow.kind == UNLISTED, StepRow.server == MEMORIES)
    return {step_id for step_id in session.exec(reads.where(col(StepRow.run_id).in_(run_ids))) if step_id}


@reading
def is_owner(session: Session, user_id: str, thread_id: str) -> bool:
    return session.exec(select(ThreadRow.id).filter_by(id=thread_id, user_id=user_id)).first() is not None
