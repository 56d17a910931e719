"""Keeps the rows of change sets and their counts in step, and closes a set when its step ends, for whatever cause."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from sqlalchemy import ColumnElement, Integer, bindparam, cast
from sqlmodel import Session, col, func, select, update

from glassdesk.core.changes import ROW_FLAGS, ROW_STATUSES, RowStatus, is_proposal
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.steps import Outcome
from glassdesk.store import restoring
from glassdesk.store.audit.calls import RESULT_LENGTH
from glassdesk.store.db import statements
from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.changes import ChangeItemRow, ChangeSetRow
from glassdesk.store.tables.runs import StepRow

# One statement names this many rows at most.
NUMBERS_AT_A_TIME = 1000

_OF_SET = col(ChangeItemRow.change_id) == bindparam("change")
_COUNTED = [col(getattr(ChangeItemRow, name)) for name in ("number", "approvers", "status", *ROW_FLAGS)]
_COUNTED_OF_SOME = select(*_COUNTED).where(_OF_SET, col(ChangeItemRow.number).in_(bindparam("some", expanding=True)))
_UPDATE_ROW = update(ChangeItemRow.__table__).where(_OF_SET, col(ChangeItemRow.number) == bindparam("row"))  # type: ignore[attr-defined]
_TALLIES = select(ChangeSetRow.tallies).where(ChangeSetRow.id == bindparam("change")).with_for_update()
_IS_PLANNED = col(ChangeItemRow.status) == "planned"


def count_statuses(tallies: Mapping[str, Mapping[str, int]]) -> dict[RowStatus, int]:
    """Adds up the groups' rows by status, and leaves out the statuses that no row has."""
    counts = {status: sum(tally.get(status, 0) for tally in tallies.values()) for status in ROW_STATUSES}
    return {status: count for status, count in counts.items() if count}


@reading
def exists(session: Session, change_id: str) -> bool:
    return session.get(ChangeSetRow, change_id) is not None


def update_rows(session: Session, change_id: str, updates: Mapping[int, Mapping[str, Any]]) -> None:
    """Changes the columns of a few rows, and moves the counts by the difference."""
    with_status = [number for number, columns in updates.items() if "status" in columns]
    if with_status:
        _move_counts(session, change_id, with_status, updates)
    by_columns = defaultdict(list)
    for number, columns in updates.items():
        by_columns[frozenset(columns)].append({"change": change_id, "row": number, **columns})
    for alike in by_columns.values():
        statements.execute_many(session, _UPDATE_ROW, alike)


def _move_counts(
    session: Session, change_id: str, numbers: list[int], updates: Mapping[int, Mapping[str, Any]]
) -> None:
    tallies = statements.execute(session, _TALLIES, change=change_id).scalar()
    if tallies is None:  # the set that an undo comes from may have been deleted
        return
    for old in statements.execute(session, _COUNTED_OF_SOME, change=change_id, some=numbers).mappings():
        new = {**old, **updates[old["number"]]}
        tally = tallies[old["approvers"]]
        for row, amount in ((old, -1), (new, 1)):
            for name in (row["status"], *(flag for flag in ROW_FLAGS if row[flag])):
                tally[name] = tally.get(name, 0) + amount
    statements.change(session, ChangeSetRow, change_id, tallies=tallies)


def update_where(session: Session, change_id: str, *conditions: ColumnElement[bool], **columns: Any) -> None:
    """Changes any number of rows. The set must be counted again afterwards."""
    rows = update(ChangeItemRow).where(col(ChangeItemRow.change_id) == change_id, *conditions)
    session.connection().execute(rows.values(**columns))


def recount(session: Session, change_id: str) -> dict[str, dict[str, int]]:
    statements.execute(session, _TALLIES, change=change_id)  # for its lock
    groups = (col(ChangeItemRow.approvers), col(ChangeItemRow.status))
    flagged = [func.sum(cast(getattr(ChangeItemRow, flag), Integer)) for flag in ROW_FLAGS]
    counts = select(*groups, func.count(), *flagged).where(_OF_SET).group_by(*groups)
    tallies: dict[str, dict[str, int]] = {}
    flags: list[int]
    for approvers, status, count, *flags in session.connection().execute(counts, {"change": change_id}):
        tally = tallies.setdefault(approvers, {})
        tally[status] = count
        for flag, flag_count in zip(ROW_FLAGS, flags, strict=True):
            tally[flag] = tally.get(flag, 0) + flag_count
    statements.change(session, ChangeSetRow, change_id, tallies=tallies)
    return tallies


def skip_planned(session: Session, change_id: str, result: str, *conditions: ColumnElement[bool]) -> None:
    update_where(session, change_id, _IS_PLANNED, *conditions, status="skipped", result=result, is_settled=True)


def skip_chosen(session: Session, change_id: str, numbers: Collection[int], approvers: str, name: str) -> None:
    """Leaves out the rows that an approver has unticked. A second approver can name only their own group's."""
    ordered = sorted(set(numbers))
    tallies = statements.execute(session, _TALLIES, change=change_id).scalar_one()
    row_count = sum(count_statuses(tallies).values())
    for start in range(0, len(ordered), NUMBERS_AT_A_TIME):
        some = ordered[start : start + NUMBERS_AT_A_TIME]
        in_range = [number for number in some if 1 <= number <= row_count]
        rows = statements.execute(session, _COUNTED_OF_SOME, change=change_id, some=in_range)
        allowed = {row.number for row in rows if approvers in ("", row.approvers)}
        for number in some:
            if number not in allowed:
                raise Invalid(_("This approval has no row %(n)d, so nothing was decided.", n=number))
        skip_planned(session, change_id, _("%(name)s left this out.", name=name), col(ChangeItemRow.number).in_(some))
    recount(session, change_id)


def settle_interrupted(session: Session, change_id: str) -> None:
    """Ends the rows that were on their way when the work broke off. None of them is ever sent again."""
    result = _("This was sent, and the work broke off before its outcome was known: check before trying again.")
    is_sent = col(ChangeItemRow.is_sent).is_(True)
    update_where(session, change_id, _IS_PLANNED, is_sent, status="unknown", result=result, is_settled=True)


def close(session: Session, step: StepRow, outcome: Outcome) -> None:
    """Ends the change set of a step that has ended, if it has one, so that no row stays planned."""
    if statements.find_row(session, _TALLIES, change=step.id) is None:
        return
    if is_proposal(step.server):
        _close_proposal(session, step, outcome)
    else:
        columns = {"status": _status_of_single(step), "is_sent": step.may_have_written, "is_settled": True}
        ending = outcome.row.columns if outcome.row else {}
        update_rows(session, step.id, {1: {**columns, **ending, "result": outcome.result[:RESULT_LENGTH]}})
    statements.change(session, ChangeSetRow, step.id, state="ended")


def _close_proposal(session: Session, step: StepRow, outcome: Outcome) -> None:
    was_applying = step.may_have_written or not step.approval
    if was_applying and restoring.is_restored(session, step.run_id):
        # The install may have gone on with any row after its backup was made.
        update_where(session, step.id, _IS_PLANNED, is_sent=True)
    settle_interrupted(session, step.id)
    skip_planned(session, step.id, _("The change set ended before this row's turn."))
    counts = count_statuses(recount(session, step.id))

    sent = select(ChangeItemRow.number).where(ChangeItemRow.change_id == step.id, col(ChangeItemRow.is_sent))
    step.may_have_written = session.exec(sent.limit(1)).first() is not None
    if counts and outcome.status not in ("ok", "denied"):  # then the tool has had no chance to report
        step.result = f"{outcome.result} {json.dumps({'counts': counts})}"


def _status_of_single(step: StepRow) -> RowStatus:
    """Returns the status of a single write for which nothing was read back."""
    if step.status == "ok":
        return "sent"
    if step.status == "unknown":
        return "unknown"
    if step.decision == "deny":
        return "denied"
    if step.status == "error":
        return "failed"
    return "skipped"
