"""Reads the audit log's entries, and the figures of use."""

import re
from contextlib import closing
from dataclasses import dataclass
from datetime import date, datetime
from itertools import islice
from typing import Any

from sqlalchemy import ColumnElement, Row
from sqlalchemy.orm import aliased
from sqlmodel import Session, col, func, select
from sqlmodel.sql.expression import SelectOfScalar

from glassdesk.core.i18n import _
from glassdesk.core.users import Maker, makers_in
from glassdesk.features.audit import argument_search
from glassdesk.features.audit.filters import CallFilter, SetupFilter
from glassdesk.store.audit.setup_log import IS_CALL, IS_SETUP, State, unseal_states
from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.gate import AuditRow, FormerUsageRow, TallyRow, UsageRow
from glassdesk.store.tables.runs import IS_OPEN, RunRow, StepRow, UserRow


@dataclass(frozen=True)
class SetupLogEntry:
    id: int
    at: datetime
    user: str
    caller: str
    makers: tuple[Maker, ...]
    action: str
    target: str
    before: State | None
    after: State | None


@reading
def list_call_entries(
    session: Session, filters: CallFilter, limit: int, offset: int = 0, before: int | None = None
) -> list[AuditRow]:
    """Lists every entry of the calls, newest first. `before` is the id of an entry."""
    return _take(session, _select_newest_first(session, filters, before), filters, limit, offset)


@reading
def list_calls(session: Session, filters: CallFilter, limit: int, before: int | None) -> list[AuditRow]:
    """Lists the latest entry of each call, newest first."""
    entries = _select_newest_first(session, filters, before)
    later = aliased(AuditRow)
    has_later = select(later.id).where(later.step_id == AuditRow.step_id, later.id > AuditRow.id).exists()
    if filters.equal.get("status") == "running":
        entries = entries.where(_is_of_open_step(session, "running"))
    return _take(session, entries.where(~has_later), filters, limit, 0)


@reading
def find_waiting(session: Session, step_ids: list[str]) -> dict[str, bool]:
    """Returns those of the steps that wait now, and of each whether it waits for an answer and not for approval."""
    waiting = select(StepRow.id, StepRow.question).where(col(StepRow.id).in_(step_ids), StepRow.status == "waiting")
    return {step_id: bool(question) for step_id, question in session.exec(waiting)}


@reading
def list_setup_changes(
    session: Session, filters: SetupFilter, limit: int | None, offset: int = 0, before: int | None = None
) -> list[SetupLogEntry]:
    """Lists the entries that are not calls, newest first."""
    rows = select(AuditRow).where(IS_SETUP)
    if filters.user:
        rows = rows.where(func.lower(AuditRow.user) == filters.user.lower())
    if filters.action:
        action = col(AuditRow.action)
        rows = rows.where((action == filters.action) | action.startswith(f"{filters.action}.", autoescape=True))
    if filters.target:
        rows = rows.where(func.lower(AuditRow.target).contains(filters.target.lower(), autoescape=True))
    if filters.since:
        rows = rows.where(AuditRow.time >= filters.since)
    if filters.until:
        rows = rows.where(AuditRow.time < filters.until)
    if before:
        rows = rows.where(AuditRow.id < before)
    rows = rows.order_by(col(AuditRow.id).desc()).limit(limit).offset(offset)
    return [_as_setup_entry(session, row) for row in session.exec(rows)]


@reading
def list_tallies(session: Session, since: date) -> list[Row[Any]]:
    return list(session.connection().execute(select(TallyRow).where(TallyRow.day >= since)))


@reading
def sum_usage_since(session: Session, day: date, by_user: bool) -> list[tuple[date | str, int, float, int]]:
    """Returns tokens, costs and the tokens without a price, by day, or by user's name.

    The rows of deleted users may repeat a key. The caller adds those up.
    """
    column: Any = UserRow.name if by_user else UsageRow.day
    sums = select(column, func.sum(UsageRow.tokens), func.sum(UsageRow.cost), func.sum(UsageRow.unpriced_tokens))
    sums = sums.join_from(UsageRow, UserRow).where(UsageRow.day >= day).group_by(column)
    usage = [(key, int(tokens), cost, int(unpriced)) for key, tokens, cost, unpriced in session.exec(sums)]
    for row in session.exec(select(FormerUsageRow).where(FormerUsageRow.day >= day)):
        key = _("%(name)s (deleted)", name=row.name) if by_user else row.day
        usage.append((key, row.tokens, row.cost, row.unpriced_tokens))
    return usage


def _take(
    session: Session, entries: SelectOfScalar[AuditRow], filters: CallFilter, limit: int, offset: int
) -> list[AuditRow]:
    """Returns one page of the entries, of those whose arguments hold the text that is searched for."""
    if not filters.arguments:
        return list(session.exec(entries.limit(limit).offset(offset)))
    candidates = entries.where(argument_search.may_hold(filters.arguments)).execution_options(yield_per=500)
    with closing(session.exec(candidates)) as rows:
        found = (row for row in rows if argument_search.holds(row, filters.arguments))
        return list(islice(found, offset, offset + limit))


def _select_newest_first(session: Session, filters: CallFilter, before: int | None) -> SelectOfScalar[AuditRow]:
    conditions = [_condition_for(session, name, value) for name, value in filters.equal.items()]
    entries = select(AuditRow).where(IS_CALL, *conditions)
    if filters.since:
        entries = entries.where(AuditRow.time >= filters.since)
    if filters.until:
        entries = entries.where(AuditRow.time < filters.until)
    if filters.until and not before:
        # Without a bound on the id, all later entries would be read. The + 0 makes this use the index on time.
        last_id = session.exec(select(func.max(AuditRow.id + 0)).where(AuditRow.time < filters.until)).one()
        before = (last_id or 0) + 1
    if before:
        entries = entries.where(AuditRow.id < before)
    return entries.order_by(col(AuditRow.id).desc())


def _condition_for(session: Session, column: str, value: str) -> ColumnElement[bool]:
    """Returns the condition that a column has this value.

    A server or a tool is also found by the name that pages show: "Deduct stock" finds deduct_stock.
    """
    if (column, value) == ("status", "waiting"):  # a wait adds no entry, so only the step knows of it
        return _is_of_open_step(session, value)
    matching = []
    if column == "user":
        matching = [name for name in session.exec(select(AuditRow.user).distinct()) if name.lower() == value.lower()]
    if column in ("server", "tool"):
        known = session.exec(select(getattr(TallyRow, column)).distinct())
        matching = [name for name in known if _normalise(name) == _normalise(value)]
    return col(getattr(AuditRow, column)).in_(matching or [value])


def _is_of_open_step(session: Session, status: str) -> ColumnElement[bool]:
    """Half of all entries have an open status, but hardly any call still does, so the search starts from open runs."""
    steps = select(StepRow.id).join(RunRow).where(IS_OPEN, StepRow.status == status)
    ids = session.exec(select(AuditRow.id).where(col(AuditRow.step_id).in_(steps))).all()
    return col(AuditRow.id).in_(ids)


def _normalise(name: str) -> str:
    return re.sub(r"[_. -]", "", name.lower())


def _as_setup_entry(session: Session, row: AuditRow) -> SetupLogEntry:
    before, after = unseal_states(session, row.arguments)
    return SetupLogEntry(
        id=row.id,
        at=row.time,
        user=row.user,
        caller=row.caller,
        makers=makers_in(row.makers),
        action=row.action or "",
        target=row.target or "",
        before=before,
        after=after,
    )
