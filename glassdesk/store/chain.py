"""The hash chain over the audit log.

Each link signs the one before, the entry's facts, and a salted digest of its payload: its arguments and result.
So a payload can be erased while the chain holds.
"""

import hashlib
import json
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlmodel import Session, col, delete, func, select

from glassdesk.core.errors import Conflict
from glassdesk.core.i18n import _
from glassdesk.store import statements
from glassdesk.store.gate_tables import AuditEndsRow, AuditRow
from glassdesk.store.transactions import lock, reading
from glassdesk.store.vault import Vault

# Stored logs are signed over exactly these. A later column needs a new kind of link.
_FACTS = (
    *("id", "time", "phase", "user", "caller", "run_id", "step_id", "trace_id", "server", "tool", "status"),
    *("duration_ms", "decision", "rule", "approved_by", "decided_by", "decided_at", "digest"),
)
ERASED = "erased:"
BATCH = 1000

_HIGHEST_ID = select(func.coalesce(func.max(AuditRow.id), 0))
_ENDS = select(AuditEndsRow, _HIGHEST_ID.scalar_subquery().label("highest_id")).where(AuditEndsRow.id == 1)


@dataclass(frozen=True)
class Checked:
    """How far the chain has been found whole."""

    id: int
    link: str
    fault: str = ""
    is_at_end: bool = False


def append(session: Session, entry: AuditRow) -> None:
    lock(session, "audit")
    ends, highest_id = _ends_and_highest_id(session)
    if not _is_signed(session, ends):
        # Going on from ends that were tampered with would sign them. This leaves a link that never verifies.
        ends.last_link = "broken"
    ends.last_id = entry.id = max(ends.last_id, highest_id) + 1
    entry.salt = secrets.token_hex(16)
    entry.digest = _digest(entry)
    ends.last_link = entry.link = _link(session, ends.last_link, entry)
    statements.add(session, entry)
    _sign_and_keep(session, ends)


@reading
def check(session: Session, after: Checked | None = None) -> Checked:
    """One batch, so that calls go on while a long log is checked."""
    ends = _ends(session)
    at = after or Checked(ends.pruned_id, ends.pruned_link)
    # Entries are loaded one by one, since a column that was altered may no longer be of its type.
    later = select(AuditRow.id).where(col(AuditRow.id) > at.id) if after else select(AuditRow.id)
    ids = session.exec(later.order_by(col(AuditRow.id)).limit(BATCH)).all()
    for id in ids:
        if id > at.id + 1:
            return Checked(at.id, at.link, _("Entry %(id)d is missing.", id=at.id + 1))
        if (link := _verified_link(session, id, at.link)) is None:
            return Checked(at.id, at.link, _altered(session, ends, id))
        at = Checked(id, link)
    if len(ids) == BATCH:
        return at
    if at.id < ends.last_id:
        return Checked(at.id, at.link, _("Entry %(id)d is missing.", id=at.id + 1))
    if not _is_signed(session, ends) or at.link != ends.last_link:
        fault = _("The mark of the log's end was altered: entry %(id)d and later ones may be missing.", id=at.id + 1)
        return Checked(at.id, at.link, fault)
    return Checked(at.id, at.link, is_at_end=True)


def prune(session: Session, before: datetime, checked_id: int) -> int:
    """Deletes the oldest entries, up to one that has been checked, and signs where the chain now begins."""
    lock(session, "audit")
    ends = _ends(session)
    if not _is_signed(session, ends):
        raise Conflict(_("The audit log does not verify, so it was left as it is."))
    kept = session.exec(select(func.min(AuditRow.id)).where(AuditRow.time >= before, AuditRow.id <= checked_id)).one()
    if not (last := session.get(AuditRow, kept - 1 if kept else checked_id)):
        return 0
    ends.pruned_id, ends.pruned_link = last.id, last.link
    _sign_and_keep(session, ends)
    return session.exec(delete(AuditRow).where(col(AuditRow.id) <= last.id)).rowcount


def erase(session: Session, equal: dict[str, str], after: int) -> list[int]:
    """One batch. The salt gives way to a signature, so that nobody without the key can pass for an eraser.

    An entry that was altered gets none, and so still shows.
    """
    whole = select(AuditRow).filter_by(**equal).where(AuditRow.id > after, ~col(AuditRow.salt).startswith(ERASED))
    entries = session.exec(whole.order_by(col(AuditRow.id)).limit(BATCH)).all()
    for entry in entries:
        salt = _erasure(session, entry) if entry.digest == _digest(entry) else ERASED
        entry.arguments, entry.result, entry.salt = {}, None, salt
    return [entry.id for entry in entries]


def _verified_link(session: Session, id: int, before: str) -> str | None:
    try:
        entry = session.get_one(AuditRow, id)
        is_erased = (entry.arguments, entry.result, entry.salt) == ({}, None, _erasure(session, entry))
        is_whole = (is_erased or entry.digest == _digest(entry)) and entry.link == _link(session, before, entry)
    except (ValueError, TypeError):
        return None
    return entry.link if is_whole else None


def _altered(session: Session, ends: AuditEndsRow, id: int) -> str:
    if id == ends.pruned_id + 1 and not _is_signed(session, ends):
        return _("Entry %(id)d was altered, or this is not the secret key that it was signed with.", id=id)
    return _("Entry %(id)d was altered.", id=id)


def _ends(session: Session) -> AuditEndsRow:
    return _ends_and_highest_id(session)[0]


def _ends_and_highest_id(session: Session) -> tuple[AuditEndsRow, int]:
    if found := statements.execute(session, _ENDS).mappings().first():
        return AuditEndsRow(**found), found["highest_id"]
    ends, highest_id = AuditEndsRow(), session.exec(_HIGHEST_ID).one() or 0
    ends.signature = "" if highest_id else _signature(session, ends)
    return ends, highest_id


def _sign_and_keep(session: Session, ends: AuditEndsRow) -> None:
    ends.signature = _signature(session, ends)
    statements.put(session, ends)


def _is_signed(session: Session, ends: AuditEndsRow) -> bool:
    return ends.signature == _signature(session, ends)


def _signature(session: Session, ends: AuditEndsRow) -> str:
    return _sign(session, "ends", ends.pruned_id, ends.pruned_link, ends.last_id, ends.last_link)


def _link(session: Session, before: str, entry: AuditRow) -> str:
    facts = [getattr(entry, name) for name in _FACTS]
    return _sign(
        session, "link", before, *(f.astimezone(UTC).isoformat() if isinstance(f, datetime) else f for f in facts)
    )


def _erasure(session: Session, entry: AuditRow) -> str:
    return ERASED + _sign(session, "erasure", entry.id, entry.digest)


def _digest(entry: AuditRow) -> str:
    return hashlib.sha256(json.dumps([entry.salt, entry.arguments, entry.result], sort_keys=True).encode()).hexdigest()


def _sign(session: Session, *values: object) -> str:
    vault: Vault = session.info["vault"]
    return vault.sign(values)
