"""Tells the agent which memories a user still has. The memories feature holds all other queries on them."""

from collections.abc import Collection

from sqlmodel import Session, col, select

from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.runs import MemoryRow


@reading
def find_saved(session: Session, user_id: str, texts: Collection[str]) -> set[str]:
    saved = select(MemoryRow.text).where(MemoryRow.user_id == user_id, col(MemoryRow.text).in_(texts))
    return set(session.exec(saved))
