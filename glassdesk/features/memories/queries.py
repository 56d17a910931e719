"""Stores users' memories. Each query takes the owner, so that none can reach another user's."""

from collections.abc import Sequence

from sqlalchemy import bindparam
from sqlalchemy.orm import defer
from sqlmodel import Session, col, select, update

from glassdesk.core.errors import NotFound, TooLarge
from glassdesk.core.i18n import _
from glassdesk.store import vectors
from glassdesk.store.db.statements import execute
from glassdesk.store.db.transactions import glancing, lock, reading
from glassdesk.store.tables.base import now
from glassdesk.store.tables.runs import MemoryRow

MAX_MEMORIES = 2000
# A memory keeps so many of the texts that it has replaced.
MAX_REPLACED = 5

_ANY = select(MemoryRow.id).limit(1)
_ANY_OWN = _ANY.where(MemoryRow.user_id == bindparam("user"))


@reading
def list_all(session: Session, user_id: str) -> list[MemoryRow]:
    """Lists the user's memories, newest first and without their vectors."""
    rows = select(MemoryRow).where(MemoryRow.user_id == user_id).options(defer(MemoryRow.vector))  # type: ignore[arg-type]
    return list(session.exec(rows.order_by(col(MemoryRow.updated_at).desc())))


def get_owned(session: Session, user_id: str, memory_id: str) -> MemoryRow:
    row = session.get(MemoryRow, memory_id)
    if row is None or row.user_id != user_id:
        raise NotFound(_("There is no such memory."))
    return row


def add(session: Session, user_id: str, text: str, replaces: str | None = None) -> tuple[MemoryRow, list[str]]:
    """Adds a memory, and returns it with the texts that it replaced. One that is there already is not doubled."""
    lock(session, user_id)
    rows = list_all(session, user_id)
    outdated = [row for row in rows if row.text in (text, replaces)]
    if len(rows) - len(outdated) >= MAX_MEMORIES:
        raise TooLarge(_("You have %(n)d memories, which is the most: delete some first.", n=MAX_MEMORIES))
    replaced = [row.text for row in outdated if row.text != text]
    for row in outdated[1:]:
        session.delete(row)
    kept = outdated[0] if outdated else MemoryRow(user_id=user_id, text=text)
    session.add(kept)
    kept.replaced = [*replaced, *kept.replaced][:MAX_REPLACED]
    return _reword(kept, text), replaced


def edit(session: Session, user_id: str, memory_id: str, text: str) -> MemoryRow:
    return _reword(get_owned(session, user_id, memory_id), text)


def remove(session: Session, user_id: str, memory_id: str) -> None:
    session.delete(get_owned(session, user_id, memory_id))


@reading
def read_cosines(session: Session, user_id: str, model: str, asked: bytes) -> dict[str, float]:
    """Returns the cosine between `asked` and each memory that has a vector of this model and size, by its id."""
    return vectors.read_cosines(session, MemoryRow, asked, MemoryRow.user_id == user_id, MemoryRow.model == model)


def store_vectors(session: Session, model: str, made: Sequence[tuple[MemoryRow, bytes]]) -> None:
    """Stores each memory's vector, unless its text has been edited meanwhile."""
    for row, vector in made:
        same = update(MemoryRow).where(col(MemoryRow.id) == row.id, col(MemoryRow.text) == row.text)
        session.exec(same.values(model=model, vector=vector))


@glancing
def any_exist(session: Session, user_id: str | None = None) -> bool:
    """Tells whether the user has any memory, or without a user, whether anyone has."""
    statement = _ANY_OWN if user_id else _ANY
    return execute(session, statement, user=user_id).first() is not None


def _reword(row: MemoryRow, text: str) -> MemoryRow:
    if row.text != text:
        row.text = text
        row.model = None
        row.vector = None
    row.updated_at = now()
    return row
