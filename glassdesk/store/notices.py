"""Stores the notices of an approval in the transaction that causes them. features/notices sends them."""

from datetime import timedelta

from sqlmodel import Session, select

from glassdesk.core.context import UNATTENDED
from glassdesk.store.tables.base import now
from glassdesk.store.tables.notices import NoticeRow
from glassdesk.store.tables.runs import ApprovalRow

# A notice waits this long for the other calls of the same reply, so that one message tells of them all.
GATHERING = timedelta(seconds=1)
# The reminder is due when this much of an approval's time has passed.
REMINDER_SHARE = 0.75


def note_request(session: Session, approval: ApprovalRow, caller: str) -> None:
    """Stores the request and its reminder, unless the card is for someone who has it before them in their chat."""
    is_for_own_chat = not approval.approvers and caller not in UNATTENDED
    if is_for_own_chat and not _has_waited_for_a_group(session, approval.step_id):
        return
    session.flush()  # The approval must be there before the rows that refer to it.
    reminder_at = approval.asked_at + (approval.expires_at - approval.asked_at) * REMINDER_SHARE
    session.add(NoticeRow(approval_id=approval.id, kind="request", due_at=approval.asked_at + GATHERING))
    session.add(NoticeRow(approval_id=approval.id, kind="reminder", due_at=reminder_at))


def note_outcome(session: Session, step_id: str) -> None:
    """Stores a notice for each approval of an ended step that others have decided, or have let expire."""
    for approval in session.exec(select(ApprovalRow).where(ApprovalRow.step_id == step_id)).all():
        if approval.approvers and approval.decision in ("approve", "reject", "expire"):
            session.merge(NoticeRow(approval_id=approval.id, kind="outcome", due_at=now() + GATHERING))


def _has_waited_for_a_group(session: Session, step_id: str) -> bool:
    """Tells whether others were asked about this step. Its user may then have left the chat long ago."""
    asked = select(ApprovalRow.id).where(ApprovalRow.step_id == step_id, ApprovalRow.approvers != "")
    return session.exec(asked).first() is not None
