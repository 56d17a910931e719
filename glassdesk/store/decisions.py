"""Reads what a person needs to know around a decision: whose call it is, and what became of it."""

from datetime import datetime

from sqlmodel import Session, col, select

from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.core.users import User, is_in_group
from glassdesk.store import accounts
from glassdesk.store.approvals import Pending
from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.gate import RuleRow
from glassdesk.store.tables.runs import ApprovalRow, RunRow, StepRow, UserRow


@reading
def find_run_with_user(session: Session, run_id: str) -> tuple[User, RunRow] | None:
    """Returns a run together with its user, or None if the run has been deleted."""
    found = session.exec(select(UserRow, RunRow).join(RunRow).where(RunRow.id == run_id)).first()
    if not found:
        return None
    user, run = found
    return accounts.as_user(user), run


@reading
def get_waiting_step(session: Session, user: User, approval_id: str) -> StepRow:
    """Finds the step that waits for this approval, for the user who asked and for those who may decide."""
    approval = session.get(ApprovalRow, approval_id)
    if approval and not approval.decision:
        may_see = approval.user_id == user.id or is_in_group(approval.approvers, user.groups)
        if may_see:
            return session.get_one(StepRow, approval.step_id)
    raise NotFound(_("There is no such approval."))


@reading
def list_deciders(session: Session, approvers: str, requester_id: str) -> list[User]:
    """Lists the members of a group who could decide this user's request."""
    members = [user for user in accounts.list_users(session, None, 0) if is_in_group(approvers, user.groups)]
    return [user for user in members if user.id != requester_id and not user.disabled]


@reading
def name_deciders_for_requester(session: Session, user: User, approval_id: str) -> list[str] | None:
    approval = session.get(ApprovalRow, approval_id)
    if approval is None or approval.user_id != user.id:
        return None
    return [decider.name for decider in list_deciders(session, approval.approvers, user.id)]


@reading
def list_approving_groups(session: Session) -> list[str]:
    return list(session.exec(select(RuleRow.approvers).where(RuleRow.approvers != "").distinct()))


@reading
def list_approved_since(session: Session, user: User, since: datetime, limit: int) -> list[Pending]:
    """Lists the calls that the user has approved, the latest first."""
    since = max(since, session.get_one(UserRow, user.id).created_at)  # a deleted user may have had the name
    approved = select(StepRow, UserRow.name).join(ApprovalRow, col(ApprovalRow.step_id) == StepRow.id).join(UserRow)
    approved = approved.where(
        ApprovalRow.decided_by == user.name, ApprovalRow.decision == "approve", col(ApprovalRow.decided_at) > since
    )
    rows = session.exec(approved.order_by(col(ApprovalRow.decided_at).desc()).limit(limit))
    by_step = {step.id: Pending(step, asked_by) for step, asked_by in rows}  # a step can have several approvals
    return list(by_step.values())


@reading
def find_step(session: Session, step_id: str) -> StepRow | None:
    return session.get(StepRow, step_id)
