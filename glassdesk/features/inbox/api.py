"""Listing and deciding approvals."""

from fastapi import APIRouter
from pydantic import Field

from glassdesk.core.steps import Approval, Step
from glassdesk.core.tools import Arguments
from glassdesk.gate.card_warnings import as_it_stands
from glassdesk.runtime.report import RunReport
from glassdesk.store import approvals
from glassdesk.web.dependencies import App, Caller
from glassdesk.web.shapes import Body, Limit, Offset, ToolArguments

router = APIRouter(prefix="/api/approvals", tags=["approvals"])


class ApprovalReply(Approval, frozen=True):
    run_id: str
    step_id: str
    requester: str
    server: str
    tool: str
    arguments: Arguments


class Decision(Body):
    decision: approvals.Decision
    arguments: ToolArguments | None = None
    reason: str | None = Field(None, max_length=approvals.REASON_LENGTH)


@router.get("")
async def list_approvals(runtime: App, user: Caller, limit: Limit = 100, offset: Offset = 0) -> list[ApprovalReply]:
    """Those that the caller may decide, oldest first."""
    waiting = await runtime.db.run(approvals.pending, user, limit, offset)
    return [_reply(each, await as_it_stands(each.step, runtime.gate.catalogue)) for each in waiting]


@router.post("/{approval_id}")
async def decide(approval_id: str, body: Decision, runtime: App, user: Caller) -> RunReport:
    """Replies once the decision is stored. The run then goes on by itself."""
    step = await runtime.gate.decide(user, approval_id, body.decision, body.arguments, body.reason)
    return await runtime.sessions.report_after_deciding(user, step)


def _reply(pending: approvals.Pending, step: Step) -> ApprovalReply:
    assert step.approval
    of_step = pending.step.model_dump(include={"run_id", "server", "tool", "arguments"})
    return ApprovalReply(**step.approval.model_dump(), **of_step, step_id=step.id, requester=pending.requester)
