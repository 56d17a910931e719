"""Stores the outbox: the mail that was not sent, because no server is set."""

from datetime import datetime

from sqlalchemy.orm import defer
from sqlmodel import Session, col, delete, func, select

from glassdesk.core.errors import NotFound, TooLarge
from glassdesk.core.i18n import _
from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.files import OutboxRow

MAX_MESSAGES = 500


def add(session: Session, row: OutboxRow) -> None:
    count = session.exec(select(func.count()).where(OutboxRow.user_id == row.user_id)).one()
    if count >= MAX_MESSAGES:
        raise TooLarge(_("Your outbox holds %(n)d messages: delete some under Files.", n=MAX_MESSAGES))
    session.add(row)


@reading
def list_all(session: Session, user_id: str) -> list[OutboxRow]:
    """Lists the user's messages, newest first and without their content."""
    rows = select(OutboxRow).where(OutboxRow.user_id == user_id).options(defer(OutboxRow.content))  # type: ignore[arg-type]
    return list(session.exec(rows.order_by(col(OutboxRow.created_at).desc())))


@reading
def get_owned(session: Session, user_id: str, message_id: str) -> OutboxRow:
    row = session.get(OutboxRow, message_id)
    if row is None or row.user_id != user_id:
        raise NotFound(_("There is no such message."))
    return row


def remove(session: Session, user_id: str, message_id: str) -> None:
    session.delete(get_owned(session, user_id, message_id))


def remove_older(session: Session, time: datetime) -> int:
    old = select(OutboxRow.id).where(OutboxRow.created_at < time).limit(10)
    return session.exec(delete(OutboxRow).where(col(OutboxRow.id).in_(old))).rowcount
