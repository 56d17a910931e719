"""These routes list approvals, and take decisions on them."""

from fastapi import APIRouter

from glassdesk.features.inbox.service import Inbox, WaitingCall
from glassdesk.features.inbox.shapes import ApprovalReply, Decision
from glassdesk.gate.gate import Gate
from glassdesk.runtime.report import RunReport
from glassdesk.runtime.sessions import Sessions
from glassdesk.web.dependencies import Caller, Service
from glassdesk.web.shapes import Limit, Offset

router = APIRouter(prefix="/api/approvals", tags=["approvals"])


@router.get("")
async def list_approvals(
    inbox: Service[Inbox], user: Caller, limit: Limit = 100, offset: Offset = 0
) -> list[ApprovalReply]:
    """Lists the approvals that the caller may decide, oldest first."""
    return [_reply_for(call) for call in await inbox.list_waiting(user, limit, offset)]


@router.post("/{approval_id}")
async def decide(
    approval_id: str, body: Decision, gate: Service[Gate], sessions: Service[Sessions], user: Caller
) -> RunReport:
    """Replies once the decision is stored. The run then goes on by itself."""
    step = await gate.decide(user, approval_id, body.decision, body.arguments, body.reason, body.skip)
    return await sessions.report_after_deciding(user, step)


def _reply_for(call: WaitingCall) -> ApprovalReply:
    approval = call.step.approval
    assert approval
    step_fields = call.row.model_dump(include={"run_id", "server", "tool", "arguments"})
    return ApprovalReply(**approval.model_dump(), **step_fields, step_id=call.step.id, requester=call.requester)
