"""Prunes and erases entries of the audit log. Each such act is itself an entry, made with its first batch."""

from datetime import datetime

from sqlmodel import Session, and_, col, delete, func, select

from glassdesk.core.errors import Conflict
from glassdesk.core.i18n import _
from glassdesk.features.audit.verifying import find_unacknowledged_gap
from glassdesk.store.audit import chain
from glassdesk.store.audit.setup_log import IS_CALL, IS_SETUP
from glassdesk.store.tables.gate import AuditRow


def prune(session: Session, before: datetime, checked_id: int, is_first: bool) -> int:
    """Deletes the oldest entries, up to one that has been checked, and signs where the chain now begins."""
    chain.compare_with_mark(session)
    if not chain.is_signed(session, chain.ends_of(session)) or find_unacknowledged_gap(session):
        raise Conflict(_("The audit log does not verify, so it was left as it is."))
    recent = select(func.min(AuditRow.id)).where(AuditRow.time >= before, AuditRow.id <= checked_id)
    first_kept_id = session.exec(recent).one()
    highest_id = first_kept_id - 1 if first_kept_id else checked_id
    old = select(AuditRow).where(AuditRow.id <= highest_id)
    last = session.exec(old.order_by(col(AuditRow.id).desc()).limit(1)).first()
    if last is None:
        return 0
    if is_first:
        chain.record(session, "audit.prune", "", after={"entries_before": before.isoformat()})
    ends = chain.ends_of(session)
    ends.pruned_id, ends.pruned_link = last.id, last.link
    chain.sign_and_keep(session, ends)
    return session.exec(delete(AuditRow).where(col(AuditRow.id) <= last.id)).rowcount


def erase(session: Session, equal: dict[str, str], after: int) -> list[int]:
    """Erases one batch of entries that follow the id `after`, and returns their ids.

    A signature takes the place of each salt, so that nobody without the key can fake an erasure. An entry that was
    altered gets no signature, and so still shows as altered. Of the changes to the set-up, only a user's standing
    approvals are erased, since those hold arguments too.
    """
    wanted = and_(IS_CALL, *(col(getattr(AuditRow, name)) == value for name, value in equal.items()))
    if equal.keys() == {"user"}:
        is_standing_approval = IS_SETUP & col(AuditRow.action).startswith("standing_approval.")
        wanted |= is_standing_approval & (col(AuditRow.target) == equal["user"])
    unerased = select(AuditRow).where(wanted, AuditRow.id > after, ~col(AuditRow.salt).startswith(chain.ERASED))
    entries = session.exec(unerased.order_by(col(AuditRow.id)).limit(chain.BATCH)).all()
    if entries and not after:
        chain.record(session, "audit.erase", " ".join(equal.values()), after=equal)
    for entry in entries:
        is_intact = entry.digest == chain.digest_of(entry)
        entry.salt = chain.erasure_of(session, entry) if is_intact else chain.ERASED
        entry.arguments = {}
        entry.result = None
        entry.change = None
    return [entry.id for entry in entries]
