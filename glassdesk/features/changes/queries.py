"""Stores and finds change sets and their rows. store/changes.py keeps their counts, and closes them."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, true
from sqlmodel import Session, col, delete, func, select

from glassdesk.core.changes import ROW_FLAGS, ChangeState, RowStatus
from glassdesk.core.context import RunContext
from glassdesk.core.errors import Conflict, NotFound
from glassdesk.core.i18n import _
from glassdesk.core.users import User
from glassdesk.features.changes.shapes import RowFilter
from glassdesk.store import changes, runs
from glassdesk.store.db import statements
from glassdesk.store.db.transactions import lock, reading
from glassdesk.store.tables.changes import ChangeItemRow, ChangeSetRow
from glassdesk.store.tables.runs import ApprovalRow, MessageRow, UserRow

Conditions = Sequence[ColumnElement[bool]]

_NUMBER = col(ChangeItemRow.number)
_SENT = ("applied", "unconfirmed", "sent", "unknown")


class OpenRow(NamedTuple):
    number: int
    status: RowStatus
    approvers: str
    lane: int | None
    looks_done: bool
    is_unread: bool


class Visible(NamedTuple):
    change: ChangeSetRow
    owner: str
    words: str
    # These are the groups whose rows the user may see. The owner has None, and sees all.
    groups: list[str] | None


def _of(change_id: str) -> ColumnElement[bool]:
    return col(ChangeItemRow.change_id) == change_id


def begin(session: Session, ctx: RunContext, change: ChangeSetRow) -> None:
    """Stores a set without rows, in the place of any that a restart has left half planned."""
    runs.hold(session, ctx)
    if change.kind != "table":
        lock(session, f"change {change.source}")
        check_no_follow_up(session, change.source, change.id)
    session.exec(delete(ChangeItemRow).where(_of(change.id)))
    statements.put(session, change)


@reading
def check_no_follow_up(session: Session, source_id: str, own_id: str = "") -> None:
    """Refuses a second undo or retry while one is open, since both could send the same row."""
    others = select(ChangeSetRow.id).where(ChangeSetRow.source == source_id, ChangeSetRow.id != own_id)
    if session.exec(others.where(ChangeSetRow.state != "ended")).first():
        raise Conflict(_("An undo or another try of this change set is still open: decide that one first."))


def put_single(session: Session, ctx: RunContext, change: ChangeSetRow, row: ChangeItemRow) -> None:
    """Stores a single write's set with its row, in the place of an earlier preview."""
    runs.hold(session, ctx)
    change.tallies = {row.approvers: {row.status: 1} | {flag: int(getattr(row, flag)) for flag in ROW_FLAGS}}
    statements.put(session, change)
    session.connection().execute(delete(ChangeItemRow).where(_of(change.id)))
    statements.add(session, row)


def add_rows(session: Session, ctx: RunContext, rows: Sequence[ChangeItemRow]) -> None:
    runs.hold(session, ctx)
    statements.add_all(session, rows)


def flag_rows(
    session: Session, ctx: RunContext, change_id: str, standing_out: Collection[int], lanes: Mapping[int, int]
) -> None:
    """Ends the plan with what only the sight of all rows can tell."""
    runs.hold(session, ctx)
    changes.update_rows(session, change_id, {number: {"stands_out": True} for number in standing_out})
    shared = {number: {"lane": lane, "shares_record": True} for number, lane in lanes.items()}
    changes.update_rows(session, change_id, shared)
    changes.recount(session, change_id)


def save(session: Session, ctx: RunContext, change_id: str, state: ChangeState, notes: dict[str, Any]) -> None:
    runs.hold(session, ctx)
    statements.change(session, ChangeSetRow, change_id, state=state, notes=notes)


def take_up(session: Session, ctx: RunContext, change_id: str) -> None:
    runs.hold(session, ctx)
    changes.settle_interrupted(session, change_id)
    changes.recount(session, change_id)


def skip_rest(session: Session, ctx: RunContext, change_id: str, result: str, group: str | None) -> None:
    """Skips the planned rows of one group, or of all."""
    runs.hold(session, ctx)
    conditions = [] if group is None else [col(ChangeItemRow.approvers) == group]
    changes.skip_planned(session, change_id, result, *conditions)
    changes.recount(session, change_id)


@reading
def find(session: Session, change_id: str) -> ChangeSetRow | None:
    return session.get(ChangeSetRow, change_id)


@reading
def get(session: Session, change_id: str) -> ChangeSetRow:
    change = find(session, change_id)
    if change is None:
        raise _not_found_error()
    return change


@reading
def get_owned(session: Session, user_id: str, change_id: str) -> ChangeSetRow:
    change = get(session, change_id)
    if change.user_id != user_id:
        raise _not_found_error()
    return change


@reading
def get_visible(session: Session, user: User, change_id: str) -> Visible:
    """Returns a set to its owner, or to a person whose group one of its rows names."""
    change = get(session, change_id)
    groups = None
    if change.user_id != user.id:
        groups = [group.casefold() for group in user.groups if group and group.casefold() in change.tallies]
        if user.is_agent or not groups:
            raise _not_found_error()
    first = select(MessageRow.text).where(MessageRow.run_id == change.run_id, MessageRow.role == "user")
    words = session.exec(first.limit(1)).first() or ""
    return Visible(change, session.get_one(UserRow, change.user_id).name, words, groups)


@reading
def list_owned(session: Session, user_id: str, run_id: str | None, limit: int, offset: int) -> list[ChangeSetRow]:
    sets = select(ChangeSetRow).where(ChangeSetRow.user_id == user_id)
    if run_id:
        sets = sets.where(ChangeSetRow.run_id == run_id)
    sets = sets.order_by(col(ChangeSetRow.created_at).desc(), col(ChangeSetRow.id))
    return list(session.exec(sets.limit(limit).offset(offset)))


@reading
def has_sent_the_same(session: Session, change: ChangeSetRow, digest: str) -> bool:
    """Tells whether another set of the thread had the same rows, and has sent some."""
    others = select(ChangeSetRow).filter_by(thread_id=change.thread_id, server=change.server, tool=change.tool)
    for other in session.exec(others.where(ChangeSetRow.id != change.id, ChangeSetRow.kind != "single")):
        is_open_or_sent = other.state != "ended" or changes.count_statuses(other.tallies).keys() & _SENT
        if other.notes.get("digest") == digest and is_open_or_sent:
            return True
    return False


@reading
def has_been_asked(session: Session, approval_id: str) -> bool:
    return session.get(ApprovalRow, approval_id) is not None


@reading
def list_groups_with_planned_rows(session: Session, change_id: str) -> list[str]:
    return sorted(name for name, tally in get(session, change_id).tallies.items() if tally.get("planned"))


@reading
def list_open_rows(session: Session, change_id: str) -> list[OpenRow]:
    columns = [getattr(ChangeItemRow, name) for name in OpenRow._fields]
    rows = select(*columns).where(_of(change_id), ~col(ChangeItemRow.is_settled)).order_by(_NUMBER)
    return [OpenRow(*row) for row in session.connection().execute(rows)]


@reading
def list_numbers(session: Session, change_id: str, statuses: Sequence[str]) -> list[int]:
    numbers = select(ChangeItemRow.number).where(_of(change_id), col(ChangeItemRow.status).in_(statuses))
    return sorted(session.exec(numbers))


@reading
def load_rows(session: Session, change_id: str, numbers: Sequence[int]) -> list[ChangeItemRow]:
    """Returns the rows in the order of these numbers."""
    found = session.connection().execute(select(ChangeItemRow).where(_of(change_id), _NUMBER.in_(numbers)))
    by_number = {row["number"]: ChangeItemRow(**row) for row in found.mappings()}
    return [by_number[number] for number in numbers]


@reading
def find_row(session: Session, change_id: str, number: int) -> ChangeItemRow | None:
    return session.get(ChangeItemRow, (change_id, number))


@reading
def find_last_sent_before(session: Session, row: ChangeItemRow) -> ChangeItemRow | None:
    earlier = select(ChangeItemRow).where(_of(row.change_id), ChangeItemRow.lane == row.lane, row.number > _NUMBER)
    return session.exec(earlier.where(col(ChangeItemRow.is_sent)).order_by(_NUMBER.desc()).limit(1)).first()


@reading
def list_first_of_each(session: Session, change_id: str, statuses: Sequence[str]) -> list[ChangeItemRow]:
    rows = select(ChangeItemRow).where(_of(change_id)).order_by(_NUMBER).limit(1)
    return [row for status in statuses for row in session.exec(rows.filter_by(status=status))]


@reading
def find_first_without_effect(session: Session, change_id: str) -> ChangeItemRow | None:
    """Finds a row whose tool has said that it did nothing, as the mailer does when it has no server."""
    rows = select(ChangeItemRow).where(_of(change_id)).filter_by(status="sent", is_sent=False)
    return session.exec(rows.order_by(_NUMBER).limit(1)).first()


def conditions_for(change_id: str, groups: list[str] | None, wanted: RowFilter) -> Conditions:
    """Returns what a row must meet to be shown. `groups` is None for the owner, who sees all rows."""
    conditions = [_of(change_id)]
    if groups is not None:
        conditions.append(col(ChangeItemRow.approvers).in_(groups))
    if wanted.status:
        conditions.append(col(ChangeItemRow.status) == wanted.status)
    if wanted.flag:
        conditions.append(col(getattr(ChangeItemRow, wanted.flag)) == true())
    if wanted.search:
        conditions.append(func.lower(ChangeItemRow.name).contains(wanted.search.lower(), autoescape=True))
    return conditions


@reading
def list_rows(
    session: Session, change_id: str, groups: list[str] | None, wanted: RowFilter, limit: int, offset: int, after: int
) -> list[ChangeItemRow]:
    if groups is None and wanted == RowFilter():  # the numbers have no gaps, so a late page is as quick as the first
        after, offset = after + offset, 0
    rows = select(ChangeItemRow).where(*conditions_for(change_id, groups, wanted), after < _NUMBER)
    return list(session.exec(rows.order_by(_NUMBER).limit(limit).offset(offset)))


def remove_older(session: Session, time: datetime) -> int:
    """Deletes one batch of the sets that have ended, and that began before this time."""
    is_old = (col(ChangeSetRow.created_at) < time, col(ChangeSetRow.state) == "ended")
    old = session.exec(select(ChangeSetRow.id).where(*is_old).limit(10)).all()
    return session.exec(delete(ChangeSetRow).where(col(ChangeSetRow.id).in_(old))).rowcount


def _not_found_error() -> NotFound:
    return NotFound(_("There is no such change set."))
