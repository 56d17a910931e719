"""Stores the databases that an admin has connected, and finds the steps that have tables."""

from sqlalchemy.orm import defer
from sqlmodel import Session, col, select

from glassdesk.core.errors import Conflict, NotFound
from glassdesk.core.i18n import _
from glassdesk.core.steps import SUCCEEDED
from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.files import DatabaseRow
from glassdesk.store.tables.runs import RunRow, StepRow


@reading
def list_all(session: Session) -> list[DatabaseRow]:
    return list(session.exec(select(DatabaseRow).order_by(DatabaseRow.name)))


@reading
def read_form_states(session: Session) -> dict[str, object]:
    """Returns what the form of each database is drawn from, by the database's name."""
    return {row.name: (row.sealed_url, row.groups) for row in list_all(session)}


@reading
def list_steps_with_tables(session: Session, thread_id: str) -> list[StepRow]:
    """Lists the thread's successful calls that have a table, the latest first. Their results are not loaded."""
    steps = select(StepRow).join(RunRow).where(RunRow.thread_id == thread_id, col(RunRow.number).is_not(None))
    has_table = col(StepRow.table_outline)["row_count"].as_integer().is_not(None)
    steps = steps.where(StepRow.kind == "tool", col(StepRow.status).in_(SUCCEEDED), has_table)
    steps = steps.options(defer(StepRow.result))  # type: ignore[arg-type]
    return list(session.exec(steps.order_by(col(RunRow.number).desc(), col(StepRow.seq).desc())))


def add(session: Session, row: DatabaseRow) -> DatabaseRow:
    if session.get(DatabaseRow, row.name):
        raise Conflict(_("A database named %(name)s is connected already.", name=row.name))
    session.add(row)
    return row


def grant(session: Session, name: str, groups: list[str] | None) -> DatabaseRow:
    return _get(session, name).sqlmodel_update({"groups": groups})


def remove(session: Session, name: str) -> None:
    session.delete(_get(session, name))


def _get(session: Session, name: str) -> DatabaseRow:
    row = session.get(DatabaseRow, name)
    if row is None:
        raise NotFound(_("There is no database named %(name)s.", name=name))
    return row
