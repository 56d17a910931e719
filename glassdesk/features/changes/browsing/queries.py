"""Finds the rows that a card or a page shows. The first page costs the same for any number of rows."""

from collections.abc import Sequence

from sqlalchemy import false, true
from sqlmodel import Session, col, func, select

from glassdesk.features.changes.queries import Conditions
from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.changes import ChangeItemRow, ChangeSetRow
from glassdesk.store.tables.runs import RunRow

_NUMBER = col(ChangeItemRow.number)
_STANDS_OUT = col(ChangeItemRow.stands_out)


@reading
def count_rows(session: Session, conditions: Conditions) -> int:
    return session.exec(select(func.count()).select_from(ChangeItemRow).where(*conditions)).one()


@reading
def list_page(session: Session, conditions: Conditions, limit: int, offset: int) -> list[ChangeItemRow]:
    """Returns a page of rows. Those that stand out come before all others, so that nobody has to look for them."""
    rows = select(ChangeItemRow).where(*conditions).order_by(_NUMBER)
    first = list(session.exec(rows.where(true() == _STANDS_OUT).limit(limit).offset(offset)))
    if len(first) == limit:
        return first
    passed = 0
    if offset and not first:
        passed = offset - count_rows(session, [*conditions, true() == _STANDS_OUT])
    return first + list(session.exec(rows.where(false() == _STANDS_OUT).limit(limit - len(first)).offset(passed)))


@reading
def list_numbers(session: Session, conditions: Conditions, statuses: Sequence[str]) -> list[tuple[int, str]]:
    """Returns the number of each row that has one of the statuses, with the group that decides it."""
    rows = select(_NUMBER, col(ChangeItemRow.approvers)).where(*conditions, col(ChangeItemRow.status).in_(statuses))
    return [(number, approvers) for number, approvers in session.connection().execute(rows)]


@reading
def find_first_names(session: Session, change_ids: Sequence[str]) -> dict[str, str]:
    """Returns the name of the first row's record, for each of these sets."""
    rows = select(ChangeItemRow.change_id, ChangeItemRow.name).filter_by(number=1)
    return dict(session.exec(rows.where(col(ChangeItemRow.change_id).in_(change_ids))).all())


@reading
def is_in_outbox(session: Session, change_id: str) -> bool:
    """Tells whether the first letter that the mailer took has stayed in the outbox."""
    taken = select(ChangeItemRow.is_sent).filter_by(change_id=change_id, status="sent").order_by(_NUMBER)
    return session.exec(taken.limit(1)).first() is False


@reading
def find_thread_id(session: Session, run_id: str) -> str | None:
    """Returns the run's thread, or None if that has been deleted."""
    return session.exec(select(RunRow.thread_id).where(RunRow.id == run_id)).first()


@reading
def list_follow_ups(session: Session, change: ChangeSetRow, limit: int) -> list[ChangeSetRow]:
    """Lists the latest sets that undo this one, or try its rows again."""
    later = select(ChangeSetRow).filter_by(source=change.id, user_id=change.user_id)
    return list(session.exec(later.order_by(col(ChangeSetRow.created_at).desc()).limit(limit)))
