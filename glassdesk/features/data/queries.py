"""Stores the databases that an admin has connected."""

from sqlmodel import Session, select

from glassdesk.core.errors import Conflict, NotFound
from glassdesk.core.i18n import _
from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.files import DatabaseRow


@reading
def list_all(session: Session) -> list[DatabaseRow]:
    return list(session.exec(select(DatabaseRow).order_by(DatabaseRow.name)))


@reading
def read_form_states(session: Session) -> dict[str, object]:
    """Returns what the form of each database is drawn from, by the database's name."""
    return {row.name: (row.sealed_url, row.groups) for row in list_all(session)}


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
