"""Defines the bodies that the API for approvals takes and returns."""

from pydantic import Field, StrictInt

from glassdesk.core.steps import Approval
from glassdesk.core.tools import Arguments
from glassdesk.store import approvals
from glassdesk.web.shapes import Body, ToolArguments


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
    # These are the numbers of the rows to leave out. Every other planned row is approved.
    skip: list[StrictInt] = Field([], max_length=50_000)
