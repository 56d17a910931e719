"""Stores the rows of a plan."""

from collections.abc import Sequence

from sqlmodel import Session

from glassdesk.core.errors import Conflict
from glassdesk.core.i18n import _
from glassdesk.features.users.importing.shapes import PlannedRow, Profile
from glassdesk.store import accounts
from glassdesk.store.audit import chain
from glassdesk.store.db.transactions import lock
from glassdesk.store.tables.runs import UserRow


def apply_rows(session: Session, rows: Sequence[PlannedRow]) -> list[PlannedRow]:
    """Makes and changes these users. A row is refused if its user is no longer as the preview showed them."""
    lock(session, "policy")
    users = accounts.find_all(session, [row.name for row in rows])
    outcomes = []
    for row in rows:
        assert row.after
        user = users.get(row.name.lower())
        stored = Profile.of(accounts.as_user(user)) if user else None
        if stored != row.before:
            outcomes.append(row.refused(_("This user was made, changed or deleted after the preview.")))
            continue
        fields = row.after.model_dump(mode="json")
        if user:
            user.sqlmodel_update(fields)
        else:
            session.add(UserRow(name=row.name, **fields))
        outcomes.append(row)
    if not accounts.list_active_admins(session):
        raise Conflict(_("Glassdesk needs one active admin: make someone else an admin first."))
    return outcomes


def record_import(session: Session, file_name: str, counts: dict[str, int]) -> None:
    chain.record(session, "user.import", file_name, after=counts)
