"""Keeps the audit log as a hash chain.

Each link signs the link before it, the entry's facts, and a salted digest of its payload, which is its arguments, its
result, and a changed record before and after. So a payload can be erased while the chain holds.
"""

import hashlib
import json
import secrets
import time
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime

from sqlmodel import Session, func, select

from glassdesk.core.actors import SYSTEM, actor
from glassdesk.core.errors import SetupError
from glassdesk.core.i18n import _
from glassdesk.store.audit import gaps, setup_log
from glassdesk.store.audit.marks import Mark, MarkFile
from glassdesk.store.audit.setup_log import State
from glassdesk.store.db import statements
from glassdesk.store.db.transactions import lock
from glassdesk.store.db.vault import Vault
from glassdesk.store.tables.base import now
from glassdesk.store.tables.gate import AuditEndsRow, AuditRow

# Stored logs are signed over exactly these. A later column needs a new kind of link.
_FACTS = (
    *("id", "time", "phase", "user", "caller", "run_id", "step_id", "trace_id", "server", "tool", "status"),
    *("duration_ms", "decision", "rule", "approved_by", "decided_by", "decided_at", "digest"),
)
# An entry that has any of these is signed over them too.
_LATER_FACTS = ("action", "target", "makers", "decider_makers")
ERASED = "erased:"
SALT_BYTES = 16
# One transaction checks, prunes or erases this many entries.
BATCH = 1000

_HIGHEST_ID = select(func.coalesce(func.max(AuditRow.id), 0))
_ENDS = select(AuditEndsRow, _HIGHEST_ID.scalar_subquery().label("highest_id")).where(AuditEndsRow.id == 1)


def append(session: Session, *entries: AuditRow) -> None:
    _add(session, compare_with_mark(session), entries)


def record(session: Session, action: str, target: str, before: State | None = None, after: State | None = None) -> None:
    """Appends an entry that is not a call, in the name of whoever is acting."""
    append(session, setup_log.make_row(session, action, target, before, after))


def record_restore(session: Session, file: str) -> None:
    """Appends the entry that accounts for the log being behind any earlier mark."""
    mark = _read_mark(session)
    before = {"last_entry": mark.id} if mark and mark.id > 0 else None
    after = {"last_entry": ends_of(session).last_id, "at": now().isoformat()}
    record(session, gaps.RESTORE, file, before, after)


def compare_with_mark(session: Session) -> AuditEndsRow:
    """Locks the log, records a gap if the mark shows one, and returns the log's ends."""
    lock(session, "audit")
    ends, highest_id = _read_ends_and_highest_id(session)
    is_whole = is_signed(session, ends)
    gap = None
    if "mark_seen" not in session.info:  # a transaction looks at the mark only once
        mark = _read_mark(session)
        gap = gaps.find(session, ends, mark)
        if mark is None and is_whole and not gap:
            _mark_file(session).write(Mark(ends.last_id, ends.last_link, time.time()), None)
    if not is_whole:
        # Going on from ends that were tampered with would sign them. This leaves a link that never verifies.
        ends.last_link = "broken"
    ends.last_id = max(ends.last_id, highest_id)
    if gap:
        _add(session, ends, [setup_log.make_row(session, gaps.GAP, "", None, asdict(gap), by=SYSTEM)])
    return ends


def check_key(session: Session) -> None:
    """Stops a command that was started without the server's key, since its entry would break the chain for good."""
    if actor.get().caller == "command" and not is_signed(session, ends_of(session)):
        raise SetupError(
            _(
                "The audit log does not verify under this secret key, so nothing was changed: "
                "set GLASSDESK_SECRET_KEY as the server has it, or run glassdesk audit verify."
            )
        )


def after_commit(session: Session) -> None:
    """Moves the mark on. It waits for the commit, so that it never names an entry that the database has not kept."""
    if mark := session.info.get("mark_due"):
        _mark_file(session).advance(mark, session.info["mark_seen"])


def ends_of(session: Session) -> AuditEndsRow:
    return _read_ends_and_highest_id(session)[0]


def sign_and_keep(session: Session, ends: AuditEndsRow) -> None:
    ends.signature = _signature_of(session, ends)
    statements.put(session, ends)


def is_signed(session: Session, ends: AuditEndsRow) -> bool:
    return ends.signature == _signature_of(session, ends)


def link_of(session: Session, before: str, entry: AuditRow) -> str:
    """Computes an entry's link from its facts and the link `before` it."""
    facts = [getattr(entry, name) for name in _FACTS]
    later = [getattr(entry, name) for name in _LATER_FACTS]
    if any(fact is not None for fact in later):
        facts += later
    return sign(session, "link", before, *map(_as_signable, facts))


def _as_signable(fact: object) -> object:
    if isinstance(fact, datetime):
        return fact.astimezone(UTC).isoformat()
    return fact


def erasure_of(session: Session, entry: AuditRow) -> str:
    """Returns the signature that replaces an entry's salt when its payload is erased."""
    return ERASED + sign(session, "erasure", entry.id, entry.digest)


def digest_of(entry: AuditRow) -> str:
    payload = [entry.salt, entry.arguments, entry.result]
    if entry.change is not None:
        payload.append(entry.change)
    return hashlib.sha256(json.dumps(payload, sort_keys=True).encode()).hexdigest()


def sign(session: Session, *values: object) -> str:
    vault: Vault = session.info["vault"]
    return vault.sign(values)


def _add(session: Session, ends: AuditEndsRow, entries: Sequence[AuditRow]) -> None:
    last_id, last_link = ends.last_id, ends.last_link
    # The salts are drawn together, since each draw gives up the GIL.
    salts = secrets.token_bytes(SALT_BYTES * len(entries)).hex(" ", SALT_BYTES).split()
    for entry, salt in zip(entries, salts, strict=True):
        last_id += 1
        entry.id = last_id
        entry.salt = salt
        entry.digest = digest_of(entry)
        last_link = entry.link = link_of(session, last_link, entry)
    ends.last_id, ends.last_link = last_id, last_link
    statements.add_all(session, entries)
    sign_and_keep(session, ends)
    session.info["mark_due"] = Mark(last_id, last_link, time.time())


def _read_ends_and_highest_id(session: Session) -> tuple[AuditEndsRow, int]:
    found = statements.find_row(session, _ENDS)
    if found:
        return AuditEndsRow.plain(**found), found["highest_id"]
    ends = AuditEndsRow()
    highest_id = session.exec(_HIGHEST_ID).one() or 0
    if not highest_id:  # only an empty log may lack its ends. Those of any other stay unsigned
        ends.signature = _signature_of(session, ends)
    return ends, highest_id


def _signature_of(session: Session, ends: AuditEndsRow) -> str:
    return sign(session, "ends", ends.pruned_id, ends.pruned_link, ends.last_id, ends.last_link)


def _read_mark(session: Session) -> Mark | None:
    """Reads the mark, and notes it as the one that this transaction has seen."""
    mark = _mark_file(session).read()
    session.info["mark_seen"] = mark
    return mark


def _mark_file(session: Session) -> MarkFile:
    file: MarkFile = session.info["mark_file"]
    return file
