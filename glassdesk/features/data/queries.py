"""The databases that an admin has connected."""

from sqlmodel import Session, select

from glassdesk.core.errors import Conflict, NotFound
from glassdesk.core.i18n import _
from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.files import DatabaseRow


@reading
def listing(session: Session) -> list[DatabaseRow]:
    return list(session.exec(select(DatabaseRow).order_by(DatabaseRow.name)))


def add(session: Session, row: DatabaseRow) -> DatabaseRow:
    if session.get(DatabaseRow, row.name):
        raise Conflict(_("A database named %(name)s is connected already.", name=row.name))
    session.add(row)
    return row


def grant(session: Session, name: str, groups: list[str] | None) -> DatabaseRow:
    return _named(session, name).sqlmodel_update({"groups": groups})


def remove(session: Session, name: str) -> None:
    session.delete(_named(session, name))


def _named(session: Session, name: str) -> DatabaseRow:
    if row := session.get(DatabaseRow, name):
        return row
    raise NotFound(_("There is no database named %(name)s.", name=name))
