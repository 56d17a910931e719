"""Stores each user's own secrets for a server, sealed."""

from sqlmodel import Session, col, delete, update

from glassdesk.store import servers
from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.gate import IdentityRow


@reading
def get(session: Session, server: str, user_id: str) -> str | None:
    row = session.get(IdentityRow, (server, user_id))
    return row.sealed if row else None


def put(session: Session, server: str, user_id: str, sealed: str) -> None:
    session.merge(IdentityRow(server=servers.get_by_name(session, server).name, user_id=user_id, sealed=sealed))


def swap(session: Session, server: str, user_id: str, old: str, new: str) -> bool:
    """Replaces the secrets only if they are still the old ones, and says whether they were."""
    row = update(IdentityRow).filter_by(server=server, user_id=user_id, sealed=old)
    return session.exec(row.values(sealed=new)).rowcount == 1


def remove(session: Session, server: str, user_id: str) -> None:
    session.exec(delete(IdentityRow).where(col(IdentityRow.server) == server, col(IdentityRow.user_id) == user_id))
