"""Stores approvals: it asks for them, checks who may decide them, and records the decision or the expiry."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import ColumnElement
from sqlmodel import Session, and_, col, false, func, or_, select, update

from glassdesk.core.changes import is_proposal
from glassdesk.core.context import UNATTENDED, RunContext
from glassdesk.core.errors import Conflict, Forbidden, Invalid, NotFound
from glassdesk.core.i18n import _
from glassdesk.core.steps import Approval, Verdict
from glassdesk.core.users import FIRST_MEANS, User, is_in_group, makers_in
from glassdesk.store import changes, notices, runs, steps
from glassdesk.store.audit import calls
from glassdesk.store.db.transactions import reading
from glassdesk.store.tables.base import now
from glassdesk.store.tables.runs import ApprovalRow, RunRow, StepRow, UserRow

Decision = Literal["approve", "reject", "run_to_end", "withdraw"]

REASON_LENGTH = 2000


@dataclass(frozen=True)
class Pending:
    step: StepRow
    requester: str  # the name of the user who asked


def ask(session: Session, seq: int, ctx: RunContext, step_id: str, approval: Approval, verdict: Verdict) -> StepRow:
    step = steps.touch(session, seq, ctx, step_id)
    step.status = "waiting"
    step.approval = approval.model_dump(mode="json")
    step.decision = "ask"
    step.rule = verdict.rule
    step.approved_by = step.decided_by = step.decided_at = None
    row = ApprovalRow(
        id=approval.id,
        step_id=step_id,
        user_id=ctx.user.id,
        approvers=approval.approvers.casefold(),
        expires_at=approval.expires_at,
    )
    session.add(row)
    notices.note_request(session, row, ctx.caller)
    return step


def add_change_set(session: Session, seq: int, ctx: RunContext, step_id: str, change_id: str) -> StepRow:
    step = steps.touch(session, seq, ctx, step_id)
    step.approval = (step.approval or {}) | {"change_id": change_id}
    return step


def check_decided(session: Session, approval_id: str) -> ApprovalRow | None:
    """Returns the approval once it has been decided, and None until then. One that is overdue expires here."""
    approval = session.get_one(ApprovalRow, approval_id, with_for_update=True)
    if not approval.decision and approval.expires_at <= now():
        approval.decision = "expire"
        approval.decided_at = now()
    return approval if approval.decision else None


@reading
def list_pending(session: Session, user: User, limit: int, offset: int = 0, first_id: str = "") -> list[Pending]:
    """Lists the approvals that are this user's to decide: the one with `first_id`, and then the oldest first.

    It includes those that they can decide only with a password or token of their own.
    """
    waiting = select(StepRow, UserRow.name).join(ApprovalRow, col(ApprovalRow.step_id) == StepRow.id).join(UserRow)
    waiting = waiting.where(_is_open_to(user)).order_by(col(ApprovalRow.id) != first_id, col(ApprovalRow.asked_at))
    return [Pending(*row) for row in session.exec(waiting.limit(limit).offset(offset))]


@reading
def count_unannounced(session: Session, user: User) -> int:
    """Counts the user's pending approvals that did not arise in a chat of their own."""
    waiting = select(func.count()).select_from(ApprovalRow).join(StepRow).join(RunRow).where(_is_open_to(user))
    return session.exec(waiting.where(or_(col(RunRow.user_id) != user.id, col(RunRow.caller).in_(UNATTENDED)))).one()


def get_decidable_step(session: Session, user: User, approval_id: str) -> StepRow:
    """Returns the step that waits for this approval, and raises an error unless the user may decide it now."""
    approval = _get_open(session, user, approval_id)
    step = session.get_one(StepRow, approval.step_id)
    if approval.approvers and approval.user_id == user.id:
        group = Approval.model_validate(step.approval).approvers
        raise Forbidden(_("You asked for this, so someone else from %(group)s must decide it.", group=group))
    asked_by = session.get_one(UserRow, approval.user_id).name
    if asked_by in user.barred_requesters:
        raise Forbidden(
            _(
                "%(name)s asked for this, and also made the token or set the password that you are using: "
                "decide it with a password or token of your own.",
                name=asked_by,
            )
        )
    if approval.approvers:
        _check_makers_of_request(user, session.get_one(RunRow, step.run_id))
    return step


def _get_withdrawable_step(session: Session, user: User, approval_id: str) -> StepRow:
    approval = _get_open(session, user, approval_id)
    if approval.user_id != user.id:
        raise Forbidden(_("Only the user who asked can withdraw a request: reject it instead."))
    return session.get_one(StepRow, approval.step_id)


def _get_open(session: Session, user: User, approval_id: str) -> ApprovalRow:
    """Returns an approval that is still open, if this person has asked for it or is among its approvers."""
    if user.is_agent:
        raise Forbidden(_("A token that was issued to an agent cannot decide approvals: a person must."))
    approval = session.get(ApprovalRow, approval_id)
    if approval is None or not (approval.user_id == user.id or is_in_group(approval.approvers, user.groups)):
        raise NotFound(_("There is no such approval."))
    if approval.decision or approval.expires_at <= now():
        raise _too_late_error(approval)
    return approval


def _check_makers_of_request(decider: User, run: RunRow) -> None:
    """Refuses a second approver who could be the person behind the token or password that asked.

    Two tokens from one admin pass, since a program has no other way to act for two users. The log names that admin.
    """
    for maker in makers_in(run.makers):
        if maker.means in FIRST_MEANS:
            continue
        if maker.name == decider.name:
            raise Forbidden(
                _("This was asked for with a token that you made or a password that you set: someone else must decide.")
            )
        made_for_decider = {each.means for each in decider.makers if each.name == maker.name} - FIRST_MEANS
        has_set_a_password = maker.means == "password" or "password" in made_for_decider
        if made_for_decider and has_set_a_password:
            raise Forbidden(
                _(
                    "%(name)s made the token or set the password of both you and the user who asked: "
                    "decide it with a password or token of your own.",
                    name=maker.name,
                )
            )


def decide(
    session: Session,
    user: User,
    approval_id: str,
    decision: Decision,
    reason: str | None,
    edits: dict[str, Any],
    skip: Sequence[int] = (),
) -> StepRow:
    """Records a decision. If there are several, the first wins.

    `edits` holds the step's columns that an edit of the arguments changes. `skip` has the numbers of the rows
    of its change set that are left out.
    """
    runs.lock_run_of(session, select(ApprovalRow.step_id).filter_by(id=approval_id))
    get_step = _get_withdrawable_step if decision == "withdraw" else get_decidable_step
    step = get_step(session, user, approval_id)
    who_and_when = {"decided_by": user.name, "decided_at": now()}
    if skip and decision not in ("reject", "withdraw"):
        card = Approval.model_validate(step.approval)
        if not card.change_id:
            raise Invalid(_("This approval has no rows to skip: approve it or reject it."))
        changes.skip_chosen(session, card.change_id, skip, card.approvers.casefold(), user.name)
        if not is_proposal(step.server):  # its only row has been left out
            decision = "reject"
    if decision == "run_to_end":
        return _run_to_end(session, user, step, edits)
    undecided = update(ApprovalRow).where(col(ApprovalRow.id) == approval_id, col(ApprovalRow.decision).is_(None))
    deciding = undecided.values(decision=decision, reason=reason, makers=list(user.makers), **who_and_when)
    if not session.exec(deciding).rowcount:
        raise Conflict(_("This has been decided already."))
    step.sqlmodel_update({"status": "running", **who_and_when})
    if decision == "withdraw":
        step.approval = (step.approval or {}) | {"withdrawn": True}
    if decision == "approve":
        step.sqlmodel_update({"approved_by": user.name, **edits})
        # The audit log gets the approver and the final arguments before anything is sent.
        calls.append(session, "approval", step)
    return step


def _run_to_end(session: Session, user: User, step: StepRow, edits: dict[str, Any]) -> StepRow:
    """Goes on from this pause of step mode, and from each other pause of the run that is not also an approval."""
    asked = Approval.model_validate(step.approval)
    if not asked.pause:
        raise Invalid(_("Only a pause of step mode can be run to the end."))
    session.get_one(RunRow, step.run_id).runs_to_end = True
    step = decide(session, user, asked.id, "approve", None, edits)
    others = select(StepRow).join(ApprovalRow).where(StepRow.run_id == step.run_id, _is_open_to(user))
    for other in [Approval.model_validate(each.approval) for each in session.exec(others)]:
        if other.is_only_a_pause:
            decide(session, user, other.id, "approve", None, {})
    return step


def _is_open_to(user: User) -> ColumnElement[bool]:
    """Returns the condition that an approval is undecided, and is this user's to decide."""
    if user.is_agent:
        return false()
    groups = [group.casefold() for group in user.groups]
    is_own = col(ApprovalRow.user_id) == user.id
    is_for_self = and_(is_own, ApprovalRow.approvers == "")
    is_for_own_group = and_(~is_own, col(ApprovalRow.approvers).in_(groups))
    is_open = and_(col(ApprovalRow.decision).is_(None), col(ApprovalRow.expires_at) > now())
    return and_(is_open, or_(is_for_self, is_for_own_group))


def _too_late_error(approval: ApprovalRow) -> Conflict:
    if approval.decision == "withdraw":
        return Conflict(_("%(name)s withdrew the request.", name=approval.decided_by))
    if approval.decided_by:
        return Conflict(_("%(name)s has decided this already.", name=approval.decided_by))
    if approval.decision == "lapse":
        return Conflict(_("This was stopped."))
    return Conflict(_("This has expired."))
