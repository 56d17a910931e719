"""Stores MCP servers, their switches, who gets them, and what each user leaves out."""

from collections.abc import Iterable, Mapping
from typing import Any

from sqlalchemy import bindparam
from sqlmodel import Session, col, delete, insert, select, update

from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.store import preferences, samples
from glassdesk.store.db import statements
from glassdesk.store.db.config_version import SAME_CONFIG_VERSION
from glassdesk.store.db.transactions import UNRECORDED, lock, reading
from glassdesk.store.tables.base import new_id
from glassdesk.store.tables.gate import LeftOutRow, PinRow, ServerRow

_UNWATCHED: dict[str, Any] = {SAME_CONFIG_VERSION: True, UNRECORDED: True}
_REVISE = (
    update(ServerRow)
    .where(col(ServerRow.name) == bindparam("server"))
    .values(revision=ServerRow.revision + 1)
    .execution_options(**_UNWATCHED)
)


@reading
def list_servers(session: Session) -> list[ServerRow]:
    """Lists the servers, but for those that have gone with the sample company."""
    rows = session.exec(select(ServerRow).order_by(ServerRow.name)).all()
    return [row for row in rows if not samples.is_removed(session, row)]


def find(session: Session, name: str) -> ServerRow | None:
    row = session.get(ServerRow, name)
    if row and samples.is_removed(session, row):
        return None
    return row


def get_by_name(session: Session, name: str) -> ServerRow:
    if row := find(session, name):
        return row
    raise NotFound(_("There is no server named %(name)s.", name=name))


def add_bundled(session: Session, names: Iterable[str]) -> None:
    """Adds each bundled server once in an install's life, so that one that an admin has removed stays removed."""
    lock(session, "policy")
    for name in names:
        key = f"bundled.{name}"
        if not preferences.get(session, key):
            preferences.put(session, key, "added")
            if not session.get(ServerRow, name):
                session.exec(insert(ServerRow).values(name=name), execution_options={UNRECORDED: True})
    # Bundled servers change with Glassdesk itself, so an upgrade must not withhold their tools.
    bundled = select(ServerRow.name).where(col(ServerRow.sealed_config).is_(None))
    session.exec(delete(PinRow).where(col(PinRow.server).in_(bundled)))


def put(session: Session, changes: Mapping[str, Mapping[str, Any]]) -> None:
    """Adds servers, or changes the given columns of those that exist."""
    for name, columns in changes.items():
        row = find(session, name)
        if row is None:
            # A removed sample may have had this name. Its rules and settings must not pass to a real server unseen.
            _delete_if_stored(session, name)
            row = ServerRow(name=name)
        row.sqlmodel_update({**columns, "edition": new_id()})
        session.add(row)


def _delete_if_stored(session: Session, name: str) -> None:
    row = session.get(ServerRow, name)
    if row:
        session.delete(row)
        session.flush()


def switch(session: Session, name: str, enabled: bool) -> None:
    get_by_name(session, name).sqlmodel_update({"enabled": enabled, "edition": new_id()})


def remove(session: Session, name: str) -> None:
    session.delete(get_by_name(session, name))


def revise(session: Session, name: str) -> None:
    """Raises the server's revision, which outdates the results that any process has cached from it."""
    statements.execute(session, _REVISE, server=name)


@reading
def get_revision(session: Session, name: str) -> int | None:
    return session.exec(select(ServerRow.revision).filter_by(name=name)).first()


def take_from_audiences(session: Session, user_name: str) -> None:
    """Takes a name out of every audience, so that a later user of that name does not get those servers."""
    for row in session.exec(select(ServerRow)).all():
        if row.audience and user_name in row.audience["users"]:
            row.audience = row.audience | {"users": [name for name in row.audience["users"] if name != user_name]}


def set_left_out(session: Session, user_id: str, server: str, tool: str, left_out: bool) -> None:
    row = session.get(LeftOutRow, (user_id, get_by_name(session, server).name, tool))
    if left_out and not row:
        session.add(LeftOutRow(user_id=user_id, server=server, tool=tool))
    elif row and not left_out:
        session.delete(row)
