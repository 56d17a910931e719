"""What users have had remembered. Each query takes the owner, so none can reach another's."""

from collections.abc import Callable, Sequence

from sqlmodel import Session, col, select, update

from glassdesk.core.errors import NotFound, TooLarge
from glassdesk.core.i18n import _
from glassdesk.store.tables import MemoryRow, now

MAX_MEMORIES, MAX_REPLACED = 2000, 5


def listing(session: Session, user_id: str) -> list[MemoryRow]:
    """Newest first."""
    rows = select(MemoryRow).where(MemoryRow.user_id == user_id)
    return list(session.exec(rows.order_by(col(MemoryRow.updated_at).desc())))


def owned(session: Session, user_id: str, memory_id: str) -> MemoryRow:
    row = session.get(MemoryRow, memory_id)
    if row is None or row.user_id != user_id:
        raise NotFound(_("There is no such memory."))
    return row


def add(session: Session, user_id: str, text: str, is_outdated: Callable[[str], bool]) -> tuple[MemoryRow, list[str]]:
    """Returns the memory, and the texts that it replaced. One that is there already is kept, not doubled."""
    rows = listing(session, user_id)
    outdated = [row for row in rows if row.text == text or is_outdated(row.text)]
    if len(rows) - len(outdated) >= MAX_MEMORIES:
        raise TooLarge(_("You have %(n)d memories, which is the most: delete some first.", n=MAX_MEMORIES))
    replaced = [row.text for row in outdated if row.text != text]
    for row in outdated[1:]:
        session.delete(row)
    session.add(kept := outdated[0] if outdated else MemoryRow(user_id=user_id, text=text))
    kept.replaced = [*replaced, *kept.replaced][:MAX_REPLACED]
    return _reworded(kept, text), replaced


def edit(session: Session, user_id: str, memory_id: str, text: str) -> MemoryRow:
    return _reworded(owned(session, user_id, memory_id), text)


def remove(session: Session, user_id: str, memory_id: str) -> None:
    session.delete(owned(session, user_id, memory_id))


def keep_vectors(session: Session, rows: Sequence[MemoryRow]) -> None:
    """Unless the text has been edited meanwhile."""
    for row in rows:
        same = update(MemoryRow).where(col(MemoryRow.id) == row.id, col(MemoryRow.text) == row.text)
        session.exec(same.values(model=row.model, vector=row.vector))


def any_exist(session: Session, /, **equal: str) -> bool:
    return session.exec(select(MemoryRow.id).filter_by(**equal).limit(1)).first() is not None


def _reworded(row: MemoryRow, text: str) -> MemoryRow:
    if row.text != text:
        row.text, row.model, row.vector = text, None, None
    row.updated_at = now()
    return row
