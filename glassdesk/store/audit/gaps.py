"""Tells from the mark outside the database whether the audit log was wiped, or put back to an older state.

A gap that is found becomes an entry of the log. So it shows at every replica, and until someone acknowledges it.
"""

from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Session, select

from glassdesk.core.i18n import _
from glassdesk.store.audit import setup_log
from glassdesk.store.audit.marks import ALTERED, Mark
from glassdesk.store.db.transactions import is_shared
from glassdesk.store.tables.gate import AuditEndsRow, AuditRow

# These are actions of entries in the log.
GAP = "audit.gap"
ACKNOWLEDGE = "audit.acknowledge"
RESTORE = "backup.restore"


@dataclass(frozen=True)
class Gap:
    had_reached: int | None  # the entry that the mark named, unless the mark itself is what is wrong

    def __str__(self) -> str:
        if self.had_reached is None:
            return _("The mark that is kept outside the database was removed or altered, so entries may be missing.")
        return _(
            "The audit log was wiped, or an older database was put back: entries up to %(id)d are missing.",
            id=self.had_reached,
        )


def find(session: Session, ends: AuditEndsRow, mark: Mark | None) -> Gap | None:
    """Returns the gap that a mark shows in the log, if any. The mark must have been read before the log was."""
    if mark is None:
        return Gap(None) if _must_have_a_mark(session, ends) else None
    if mark == ALTERED:
        return Gap(None)
    if (mark.id, mark.link) == (ends.last_id, ends.last_link) or mark.id <= ends.pruned_id:
        return None
    if session.exec(select(AuditRow.link).filter_by(id=mark.id)).first() == mark.link:
        return None
    if _is_accounted_for(session, mark):
        return None
    return Gap(mark.id)


def _must_have_a_mark(session: Session, ends: AuditEndsRow) -> bool:
    """Says whether a missing mark is a fault.

    A new replica has no mark yet, and neither has a log whose last entry is from before there were marks.
    """
    if is_shared(session):
        return False
    return session.exec(select(AuditRow.makers).filter_by(id=ends.last_id)).first() is not None


def _is_accounted_for(session: Session, mark: Mark) -> bool:
    """Says whether a restore or an acknowledgement came after the mark was written.

    A replica that was away at that time still has its mark from before.
    """
    entries = setup_log.read_facts(session, RESTORE) + setup_log.read_facts(session, ACKNOWLEDGE)
    return any(mark.time < datetime.fromisoformat(facts["at"]).timestamp() for _id, facts in entries if facts)
