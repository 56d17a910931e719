"""Keeps the queue of deliveries: whose turn it is, and what became of each attempt."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement
from sqlmodel import Session, col, delete, func, or_, select, update

from glassdesk.store.db.transactions import lock, reading
from glassdesk.store.tables.base import now
from glassdesk.store.tables.notices import DeliveryRow, NoticeRow

# No other process takes a claimed delivery for this long, which is longer than an attempt may last.
CLAIM = timedelta(seconds=60)
MAX_PAUSE_SECONDS = 600
GIVE_UP_AFTER = timedelta(hours=24)
MAX_FAILURE_LENGTH = 300

_RECIPIENT = func.coalesce(DeliveryRow.user_id, DeliveryRow.channel_id)


@dataclass(frozen=True)
class Failure:
    cause: str
    at: datetime
    waiting: int  # the number of notices that will be tried again


@reading
def find_next_time(session: Session, busy_ids: Collection[str]) -> datetime | None:
    """Returns when there is next something to do, leaving out the recipients that are being served."""
    notice = session.exec(select(func.min(NoticeRow.due_at))).one()
    delivery = session.exec(select(func.min(DeliveryRow.due_at)).where(_RECIPIENT.not_in(busy_ids))).one()
    return min(filter(None, (notice, delivery)), default=None)


def claim_next(session: Session, busy_ids: Collection[str]) -> DeliveryRow | None:
    """Takes the delivery that has been due the longest. If the process dies with it, it comes due again."""
    lock(session, "notices")
    due = select(DeliveryRow).where(col(DeliveryRow.due_at) <= now(), _RECIPIENT.not_in(busy_ids))
    delivery = session.exec(due.order_by(col(DeliveryRow.due_at)).limit(1)).first()
    if delivery:
        delivery.due_at = now() + CLAIM
        delivery.attempts += 1
    return delivery


def note_arrival(session: Session, delivery: DeliveryRow) -> None:
    session.exec(delete(DeliveryRow).where(col(DeliveryRow.id) == delivery.id))
    forget_failures(session, delivery.recipient_id)


def forget_failures(session: Session, recipient_id: str) -> None:
    _delete_given_up(session, recipient_id)
    session.exec(update(DeliveryRow).where(_is_for(recipient_id)).values(failure=None, failed_at=None))


def note_failure(session: Session, delivery: DeliveryRow, cause: str) -> None:
    """Has the delivery tried again, after twice as long each time."""
    pause = timedelta(seconds=min(2**delivery.attempts, MAX_PAUSE_SECONDS))
    failed = update(DeliveryRow).where(col(DeliveryRow.id) == delivery.id)
    session.exec(failed.values(failure=cause[:MAX_FAILURE_LENGTH], failed_at=now(), due_at=now() + pause))
    if now() - delivery.created_at > GIVE_UP_AFTER:
        give_up(session, delivery.id)


def give_up(session: Session, delivery_id: str) -> None:
    """Ends a delivery that has not arrived. If it has failed, it stays as the record of that."""
    delivery = session.get(DeliveryRow, delivery_id)
    if delivery is None:
        return
    if delivery.failure:
        _delete_given_up(session, delivery.recipient_id)
        delivery.due_at = None
    else:
        session.delete(delivery)


@reading
def list_failures(session: Session) -> dict[str, Failure]:
    """Returns the latest failure of each user and channel that nothing has reached since, by their id."""
    failures: dict[str, Failure] = {}
    failed = select(DeliveryRow).where(col(DeliveryRow.failure).is_not(None)).order_by(col(DeliveryRow.failed_at))
    for delivery in session.exec(failed):
        assert delivery.failure is not None
        assert delivery.failed_at
        earlier = failures.get(delivery.recipient_id)
        waiting = earlier.waiting if earlier else 0
        if delivery.due_at:
            waiting += 1
        failures[delivery.recipient_id] = Failure(delivery.failure, delivery.failed_at, waiting)
    return failures


def _delete_given_up(session: Session, recipient_id: str) -> None:
    session.exec(delete(DeliveryRow).where(_is_for(recipient_id), col(DeliveryRow.due_at).is_(None)))


def _is_for(recipient_id: str) -> ColumnElement[bool]:
    return or_(DeliveryRow.user_id == recipient_id, DeliveryRow.channel_id == recipient_id)
