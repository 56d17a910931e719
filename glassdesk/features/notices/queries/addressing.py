"""Turns the notices that are due into one delivery for each person and channel."""

from collections import defaultdict
from datetime import timedelta

from sqlmodel import Session, col, select

from glassdesk.core.context import SCHEDULE
from glassdesk.features.notices.queries import channels
from glassdesk.store import accounts, decisions
from glassdesk.store.db.transactions import lock
from glassdesk.store.tables.base import now
from glassdesk.store.tables.notices import DeliveryRow, NoticeKind, NoticeRow
from glassdesk.store.tables.runs import ApprovalRow, RunRow, StepRow

# A run's notices that are due within this time of each other go in one message.
TOGETHER = timedelta(seconds=5)


def address_due_notices(session: Session, can_mail: bool) -> None:
    lock(session, "notices")
    soon = select(NoticeRow, ApprovalRow, StepRow.run_id).select_from(NoticeRow).join(ApprovalRow).join(StepRow)
    soon = soon.where(NoticeRow.due_at <= now() + TOGETHER).order_by(col(NoticeRow.due_at))
    batches: dict[tuple[str, NoticeKind, str], list[tuple[NoticeRow, ApprovalRow]]] = defaultdict(list)
    for notice, approval, run_id in session.exec(soon):
        approvers = "" if notice.kind == "outcome" else approval.approvers
        batches[run_id, notice.kind, approvers].append((notice, approval))

    for (run_id, kind, _approvers), batch in batches.items():
        earliest, _approval = batch[0]
        if earliest.due_at > now():
            continue
        for notice, _approval in batch:
            session.delete(notice)
        approvals = [approval for _notice, approval in batch if kind == "outcome" or not approval.decision]
        if approvals:
            _add_deliveries(session, kind, approvals, session.get_one(RunRow, run_id), can_mail)


def _add_deliveries(
    session: Session, kind: NoticeKind, approvals: list[ApprovalRow], run: RunRow, can_mail: bool
) -> None:
    requester = accounts.get_by_id(session, run.user_id)
    approvers = approvals[0].approvers
    if approvers and kind != "outcome":
        users = decisions.list_deciders(session, approvers, requester.id)
        groups = [approvers]
    elif kind == "outcome" or run.caller == SCHEDULE:
        users = [requester]
        groups = list(requester.groups)
    else:  # The user's own agent or chat has asked, which is nothing for their colleagues.
        users = [requester]
        groups = []

    approval_ids = [approval.id for approval in approvals]
    for user in users:
        if can_mail and user.email:
            session.add(DeliveryRow(user_id=user.id, kind=kind, approval_ids=approval_ids, due_at=now()))
    # Two groups may share an address.
    for channel in {each.label: each for each in channels.list_of_groups(session, groups)}.values():
        session.add(DeliveryRow(channel_id=channel.id, kind=kind, approval_ids=approval_ids, due_at=now()))
