"""Stores single values that hold for the whole install."""

from typing import Any

from sqlmodel import Session

from glassdesk.core.controls import Controls, validate_as
from glassdesk.store.db.config_version import remember
from glassdesk.store.db.transactions import glancing, lock, reading
from glassdesk.store.tables.runs import PreferenceRow

KEY_FINGERPRINT = "key_fingerprint"


@reading
def get(session: Session, name: str) -> str | None:
    row = session.get(PreferenceRow, name)
    return row.value if row else None


def put(session: Session, name: str, value: str) -> None:
    session.merge(PreferenceRow(name=name, value=value))


def is_our_key(session: Session) -> bool:
    """Says whether this process has the database's secret key. The first process to ask sets which key that is."""
    ours: str = session.info["vault"].fingerprint
    known = get(session, KEY_FINGERPRINT)
    if known is None:
        put(session, KEY_FINGERPRINT, ours)
        return True
    return known == ours


@glancing
def get_controls(session: Session) -> Controls:
    return remember(session, "controls", lambda: Controls.model_validate_json(get(session, "controls") or "{}"))


def change_controls(session: Session, changes: dict[str, Any]) -> Controls:
    lock(session, "policy")
    changed = validate_as(Controls, get_controls(session).model_dump() | changes)
    put(session, "controls", changed.model_dump_json())
    return changed
