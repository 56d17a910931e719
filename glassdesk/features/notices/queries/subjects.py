"""Reads what a notice is about, as things stand when it is sent or its link is opened."""

from dataclasses import dataclass

from sqlmodel import Session, col, select

from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.core.users import User, is_in_group
from glassdesk.store import accounts
from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.base import now
from glassdesk.store.tables.changes import ChangeSetRow
from glassdesk.store.tables.notices import ChannelRow, DeliveryRow
from glassdesk.store.tables.runs import ApprovalRow, RunRow, StepRow, UserRow


@dataclass(frozen=True)
class Subject:
    """A subject is one approval, with the call that it decides."""

    approval: ApprovalRow
    step: StepRow
    run: RunRow
    requester: User
    planned_rows: int  # those of its change set that its approvers decide

    @property
    def is_open(self) -> bool:
        return self.approval.decision is None and self.approval.expires_at > now()


@reading
def load_delivery(session: Session, delivery: DeliveryRow) -> tuple[User | ChannelRow, list[Subject]] | None:
    """Returns a delivery's recipient and subjects, or None if there is nothing to tell them any more."""
    found = select(ApprovalRow).where(col(ApprovalRow.id).in_(delivery.approval_ids))
    subjects = [_subject_of(session, approval) for approval in session.exec(found.order_by(col(ApprovalRow.asked_at)))]
    if delivery.kind != "outcome":
        subjects = [subject for subject in subjects if subject.is_open]
    if not subjects:
        return None
    if delivery.channel_id:
        channel = session.get(ChannelRow, delivery.channel_id)
        return (channel, subjects) if channel else None
    row = session.get(UserRow, delivery.user_id)
    if row is None or row.disabled or not row.email:
        return None
    user = accounts.as_user(row)
    return (user, subjects) if _concerns(subjects[0].approval, user) else None


@reading
def get_subject(session: Session, user: User, approval_id: str) -> Subject:
    """Finds an approval for the user who asked, and for those who may decide it."""
    approval = session.get(ApprovalRow, approval_id)
    if approval is None or not _concerns(approval, user):
        raise NotFound(_("There is no such approval."))
    return _subject_of(session, approval)


def _concerns(approval: ApprovalRow, user: User) -> bool:
    return approval.user_id == user.id or is_in_group(approval.approvers, user.groups)


def _subject_of(session: Session, approval: ApprovalRow) -> Subject:
    step = session.get_one(StepRow, approval.step_id)
    change = session.get(ChangeSetRow, step.id)
    tallies = change.tallies if change else {}
    # The owner speaks for all rows, and a second approver only for their own.
    planned_rows = sum(tally.get("planned", 0) for group, tally in tallies.items() if approval.approvers in ("", group))
    run = session.get_one(RunRow, step.run_id)
    return Subject(approval, step, run, accounts.get_by_id(session, approval.user_id), planned_rows)
