"""Prunes and erases entries of the audit log. Each such act is itself an entry, made with its first batch."""

from datetime import datetime

from sqlmodel import Session, and_, col, delete, func, select

from glassdesk.core.errors import Conflict
from glassdesk.core.i18n import _
from glassdesk.store.audit import chain, gaps
from glassdesk.store.audit.setup_log import IS_CALL, IS_SETUP
from glassdesk.store.tables.gate import AuditRow


def prune(session: Session, before: datetime, checked_id: int, is_first: bool) -> int:
    """Deletes the oldest entries, up to one that has been checked, and signs where the chain now begins."""
    chain.compare_with_mark(session)
    if not chain.is_signed(session, chain.ends_of(session)) or gaps.unacknowledged(session):
        raise Conflict(_("The audit log does not verify, so it was left as it is."))
    kept = session.exec(select(func.min(AuditRow.id)).where(AuditRow.time >= before, AuditRow.id <= checked_id)).one()
    doomed = select(AuditRow).where(AuditRow.id <= (kept - 1 if kept else checked_id))
    last = session.exec(doomed.order_by(col(AuditRow.id).desc()).limit(1)).first()
    if last is None:
        return 0
    if is_first:
        chain.record(session, "audit.prune", "", after={"entries_before": before.isoformat()})
    ends = chain.ends_of(session)
    ends.pruned_id, ends.pruned_link = last.id, last.link
    chain.sign_and_keep(session, ends)
    return session.exec(delete(AuditRow).where(col(AuditRow.id) <= last.id)).rowcount


def erase(session: Session, equal: dict[str, str], after: int) -> list[int]:
    """Erases one batch. The salt gives way to a signature, so that nobody without the key can pass for an eraser.

    An entry that was altered gets none, and so still shows. Of the set-up, only a user's standing approvals are erased,
    since those hold arguments too.
    """
    wanted = and_(IS_CALL, *(col(getattr(AuditRow, name)) == value for name, value in equal.items()))
    if equal.keys() == {"user"}:
        is_standing_approval = IS_SETUP & col(AuditRow.action).startswith("standing_approval.")
        wanted |= is_standing_approval & (col(AuditRow.target) == equal["user"])
    whole = select(AuditRow).where(wanted, AuditRow.id > after, ~col(AuditRow.salt).startswith(chain.ERASED))
    entries = session.exec(whole.order_by(col(AuditRow.id)).limit(chain.BATCH)).all()
    if entries and not after:
        chain.record(session, "audit.erase", " ".join(equal.values()), after=equal)
    for entry in entries:
        salt = chain.erasure_of(session, entry) if entry.digest == chain.digest_of(entry) else chain.ERASED
        entry.arguments, entry.result, entry.salt = {}, None, salt
    return [entry.id for entry in entries]
