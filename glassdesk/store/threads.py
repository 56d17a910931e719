"""Stores users' threads. Each query on a user's behalf takes the owner, so that none can reach another's thread."""

from datetime import datetime

from sqlmodel import Session, col, delete, func, or_, select

from glassdesk.core.context import Mode
from glassdesk.core.errors import Conflict, Invalid, NotFound
from glassdesk.core.i18n import _
from glassdesk.store.db.transactions import glancing, lock, reading
from glassdesk.store.tables.runs import MessageRow, RunRow, ThreadRow

TITLE_LENGTH = 80


def as_title(text: str) -> str:
    line = " ".join(text.split())
    if len(line) <= TITLE_LENGTH:
        return line
    return line[: TITLE_LENGTH - 1] + "…"


@reading
def get_owned(session: Session, user_id: str, thread_id: str) -> ThreadRow:
    thread = session.get(ThreadRow, thread_id)
    if thread is None or thread.user_id != user_id:
        raise not_found_error()
    return thread


def not_found_error() -> NotFound:
    return NotFound(_("This chat does not exist, or was deleted: start a new one."))


@reading
def list_threads(session: Session, user_id: str, search: str, limit: int, offset: int) -> list[ThreadRow]:
    """Lists the user's threads, the latest first. Each word of `search` must be in the title or in some message."""
    threads = select(ThreadRow).where(ThreadRow.user_id == user_id, col(ThreadRow.is_listed))
    for word in search.lower().split()[:20]:
        said = select(MessageRow.id).join(RunRow).where(RunRow.thread_id == ThreadRow.id)
        said = said.where(col(RunRow.number).is_not(None))
        said = said.where(func.lower(MessageRow.text).contains(word, autoescape=True))
        threads = threads.where(or_(func.lower(ThreadRow.title).contains(word, autoescape=True), said.exists()))
    return list(session.exec(threads.order_by(col(ThreadRow.updated_at).desc()).limit(limit).offset(offset)))


def rename(session: Session, user_id: str, thread_id: str, title: str) -> None:
    thread = get_owned(session, user_id, thread_id)
    if not title.strip():
        raise Invalid(_("A chat needs a name: type one."))
    thread.title = as_title(title)


@glancing
def get_mode(session: Session, user_id: str, thread_id: str) -> Mode:
    thread = session.get(ThreadRow, thread_id)
    if thread is None or thread.user_id != user_id:
        return "live"
    return thread.mode


def set_mode(session: Session, user_id: str, thread_id: str, mode: Mode) -> None:
    lock(session, user_id)
    thread = get_owned(session, user_id, thread_id)
    if session.exec(select(RunRow.id).where(RunRow.lock == thread_id)).first():
        raise Conflict(_("This chat is still working on a message: wait for it, or stop it."))
    thread.mode = mode


@glancing
def get_model(session: Session, user_id: str, thread_id: str) -> str | None:
    thread = session.get(ThreadRow, thread_id)
    if thread is None or thread.user_id != user_id:
        return None
    return thread.model


def set_model(session: Session, user_id: str, thread_id: str, name: str | None) -> None:
    get_owned(session, user_id, thread_id).model = name


def remove(session: Session, user_id: str, thread_id: str) -> None:
    session.delete(get_owned(session, user_id, thread_id))


def remove_older(session: Session, time: datetime) -> int:
    """Deletes one batch of the threads whose last message is older than this. A thread with an open run stays."""
    is_working = select(RunRow.id).where(RunRow.lock == ThreadRow.id).exists()
    is_old = col(ThreadRow.updated_at) < time
    old = session.exec(select(ThreadRow.id).where(is_old, ~is_working).limit(50)).all()
    return session.exec(delete(ThreadRow).where(col(ThreadRow.id).in_(old), is_old)).rowcount
