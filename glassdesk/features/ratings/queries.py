"""Stores ratings. A user reaches their own, and the queries for admins reach only those that were sent."""

from sqlmodel import Session, col, delete, select

from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.store.db.transactions import lock, reading
from glassdesk.store.tables.ratings import RatingRow
from glassdesk.store.tables.runs import RunRow, UserRow

_SENT = select(RatingRow, UserRow.name).join(RunRow, col(RunRow.id) == RatingRow.run_id).join(UserRow)
_SENT = _SENT.where(col(RatingRow.is_sent))


def put(session: Session, user_id: str, rating: RatingRow) -> None:
    lock(session, user_id)
    _check_owner(session, user_id, rating.run_id)
    session.merge(rating)


@reading
def find(session: Session, user_id: str, run_id: str) -> RatingRow | None:
    _check_owner(session, user_id, run_id)
    return session.get(RatingRow, run_id)


def remove(session: Session, user_id: str, run_id: str) -> None:
    _check_owner(session, user_id, run_id)
    session.exec(delete(RatingRow).where(col(RatingRow.run_id) == run_id))


@reading
def list_verdicts(session: Session, user_id: str, thread_id: str) -> dict[str, bool]:
    verdicts = select(RatingRow.run_id, RatingRow.is_good).join(RunRow)
    return dict(session.exec(verdicts.where(RunRow.thread_id == thread_id, RunRow.user_id == user_id)).all())


@reading
def list_sent(session: Session, is_good: bool | None, limit: int, offset: int) -> list[tuple[RatingRow, str]]:
    """Lists the sent ratings, the latest first, each with the name of its user."""
    sent = _SENT
    if is_good is not None:
        sent = sent.where(RatingRow.is_good == is_good)
    return list(session.exec(sent.order_by(col(RatingRow.rated_at).desc()).limit(limit).offset(offset)))


@reading
def get_sent(session: Session, run_id: str) -> tuple[RatingRow, str]:
    found = session.exec(_SENT.where(RatingRow.run_id == run_id)).first()
    if found is None:
        raise NotFound(_("There is no such rating, or it has been taken back."))
    return found


def _check_owner(session: Session, user_id: str, run_id: str) -> None:
    run = session.get(RunRow, run_id)
    if run is None or run.user_id != user_id:
        raise NotFound(_("There is no such run."))
