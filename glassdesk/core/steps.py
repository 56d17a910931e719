"""A step: a tool call, a stretch of a model's thinking, a turn's memories, or a workflow's stage or model call."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from glassdesk.core.questions import Question
from glassdesk.core.tools import Arguments, CallFailed, File, Link, Policy

StepStatus = Literal["running", "waiting", "ok", "error", "denied", "mocked", "cached", "cancelled", "unknown"]
OPEN: tuple[StepStatus, ...] = ("running", "waiting")
SUCCEEDED: tuple[StepStatus, ...] = ("ok", "cached", "mocked")
StepKind = Literal["tool", "thinking", "memory", "stage", "model"]


def id_at(within: str, place: int) -> str:
    """Of a step that must be known again when its workflow or routine is played a second time."""
    return hashlib.sha256(f"{within}/{place}".encode()).hexdigest()[:32]


class StepFile(BaseModel, frozen=True):
    id: str
    name: str
    media_type: str
    size: int


@dataclass(frozen=True)
class Verdict:
    """What the gate decided on a call, and by which rule."""

    policy: Policy
    rule: str
    approvers: str = ""  # a group, or else the user who asked


class Origin(BaseModel, frozen=True):
    """Where an argument came from."""

    # "user", "edit", "routine", "tour", a step's id, or None if it stands nowhere in the conversation.
    source: str | None
    title: str = ""  # of that step, or the name of the approver who edited it
    untrusted: bool = False
    # What a card says in place of the source, if that is not the whole truth: which rows differ, say.
    note: str = Field("", exclude_if=lambda note: not note)


class Pause(BaseModel, frozen=True):
    """What step mode shows before a call."""

    offered: list[tuple[str, str]] = []  # if a model chose it: the servers and names of the tools that it had
    # What the gate will do, as things stand.
    policy: Policy
    rule: str
    approvers: str = ""
    refusal: str = ""

    @property
    def is_approval(self) -> bool:
        """Whether going on is also the approval that the call needs."""
        return self.policy == "ask" and not self.approvers


class Approval(BaseModel, frozen=True):
    """What a person is shown when they are asked."""

    id: str
    approvers: str = ""
    expires_at: datetime
    rule: str = ""  # if an admin's rule calls for it
    warnings: list[str] = []
    refusal: str = ""  # why the call will be refused even if it is approved. It is also the first of the warnings
    origins: dict[str, Origin] = {}
    simulated: bool = False
    pause: Pause | None = None

    @property
    def is_only_a_pause(self) -> bool:
        return self.pause is not None and not self.pause.is_approval


class Step(BaseModel, frozen=True, from_attributes=True):
    id: str
    parent_id: str | None = None
    kind: StepKind = "tool"
    server: str
    tool: str
    arguments: Arguments
    status: StepStatus
    result: str | None = None
    duration_ms: int | None = None
    may_have_written: bool = False
    untrusted: bool = False
    decision: Policy | None = None
    rule: str | None = None
    approval: Approval | None = None
    approved_by: str | None = None
    decided_by: str | None = None
    decided_at: datetime | None = None
    progress: float | None = None
    log: list[str] = []
    question: Question | None = None  # a step that waits without one waits for approval
    files: list[StepFile] = []
    links: list[Link] = []

    @property
    def editors(self) -> dict[str, str]:
        """Who changed an argument before the call went on, by the argument's name."""
        origins = self.approval.origins if self.approval else {}
        return {name: origin.title for name, origin in origins.items() if origin.source == "edit"}


@dataclass(frozen=True)
class Outcome:
    """How a step ends."""

    status: StepStatus
    result: str
    duration_ms: int | None = None
    files: Sequence[File] = ()
    links: Sequence[Link] = ()
    tool_ran: bool = False  # although the status is "error"
    changed_nothing: bool = False  # although it is "ok", and a write
    verdict: Verdict | None = None
    untrusted: bool = False
    failure: CallFailed | None = None  # why there was no proper reply
    exchange: Sequence[dict[str, Any]] = ()  # the MCP requests and replies


def refusal(rule: str, text: str, status: StepStatus = "denied") -> Outcome:
    return Outcome(status, text, verdict=Verdict("deny", rule))
