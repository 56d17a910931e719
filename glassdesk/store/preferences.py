"""Single values that hold for the whole install."""

from typing import Any

from sqlmodel import Session

from glassdesk.core.controls import Controls, checked
from glassdesk.store.db.config_version import remembered
from glassdesk.store.db.transactions import glancing, lock, reading
from glassdesk.store.tables.runs import PreferenceRow

KEY = "key_fingerprint"


@reading
def get(session: Session, name: str) -> str | None:
    row = session.get(PreferenceRow, name)
    return row.value if row else None


def put(session: Session, name: str, value: str) -> None:
    session.merge(PreferenceRow(name=name, value=value))


def is_our_key(session: Session) -> bool:
    """The first process to ask sets which key is right."""
    ours = session.info["vault"].fingerprint
    if (known := get(session, KEY)) is None:
        put(session, KEY, ours)
    return known in (None, ours)


@glancing
def controls(session: Session) -> Controls:
    return remembered(session, "controls", lambda: Controls.model_validate_json(get(session, "controls") or "{}"))


def change_controls(session: Session, changes: dict[str, Any]) -> Controls:
    lock(session, "policy")
    changed = checked(Controls, controls(session).model_dump() | changes)
    put(session, "controls", changed.model_dump_json())
    return changed
