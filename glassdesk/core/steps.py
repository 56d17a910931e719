"""Defines a step of a run.

A step is a tool call, a stretch of a model's thinking, a turn's memories, or a workflow's stage or model call.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, PlainSerializer
from pydantic.json_schema import SkipJsonSchema

from glassdesk.core.apps import OPENING_REPLY, REPLY_TYPE
from glassdesk.core.changes import RowEnding
from glassdesk.core.questions import Question
from glassdesk.core.tools import Arguments, CallFailed, File, Link, Policy

StepStatus = Literal["running", "waiting", "ok", "error", "denied", "mocked", "cached", "cancelled", "unknown"]
OPEN: tuple[StepStatus, ...] = ("running", "waiting")
# The result of such a step is the tool's own, and no mock's.
ANSWERED: tuple[StepStatus, ...] = ("ok", "cached")
SUCCEEDED: tuple[StepStatus, ...] = (*ANSWERED, "mocked")
StepKind = Literal["tool", "thinking", "memory", "stage", "model"]


def id_at(within: str, place: int) -> str:
    """Derives a step's id from its place, so that a replay of its workflow or routine finds the step again."""
    return hashlib.sha256(f"{within}/{place}".encode()).hexdigest()[:32]


class StepFile(BaseModel, frozen=True):
    id: str
    name: str
    media_type: str
    size: int


def _without_app_reply(files: list[StepFile]) -> list[StepFile]:
    """Leaves out the reply that is kept for a tool's app, which no person or outside program is offered as a file."""
    return [file for file in files if file.media_type != REPLY_TYPE]


class TableOutline(BaseModel, frozen=True):
    """An outline describes a step's table, so that it can be listed and shown without being read."""

    row_count: int
    columns: list[tuple[str, str]]  # each has a name, and a type in SQL
    # A model reads this in the place of a large result: the first rows, and what stood around the list.
    sample: str = ""
    # These name the list in a server's result that the table is made of, and the lists that it leaves out.
    list_name: str = ""
    other_lists: str = ""


@dataclass(frozen=True)
class Verdict:
    """A verdict says what the gate decided on a call, and by which rule."""

    policy: Policy
    rule: str
    approvers: str = ""  # the group that must approve. If it is empty, the user who asked does


class Origin(BaseModel, frozen=True):
    """An origin says where an argument came from."""

    # It is "user", "edit", "routine", "tour" or a step's id. It is None if the value is nowhere in the conversation.
    source: str | None
    title: str = ""  # the title of that step, or the name of the approver who edited it
    untrusted: bool = False
    # A card shows this in place of a source that is not the whole truth. It may say which rows differ, for example.
    note: str = Field("", exclude_if=lambda note: not note)


class Pause(BaseModel, frozen=True):
    """A pause holds what step mode shows before a call."""

    # If a model chose the call, these are the servers and names of the tools that it could choose from.
    offered: list[tuple[str, str]] = []
    # The rest says what the gate will do, as things stand.
    policy: Policy
    rule: str
    approvers: str = ""
    refusal: str = ""

    @property
    def is_approval(self) -> bool:
        """Says whether going on from the pause is also the approval that the call needs."""
        return self.policy == "ask" and not self.approvers


class Approval(BaseModel, frozen=True):
    """An approval holds what a person is shown when they are asked to decide a call."""

    id: str
    approvers: str = ""
    expires_at: datetime
    rule: str = ""  # the admin's rule that calls for the approval, if one does
    warnings: list[str] = []
    refusal: str = ""  # why the call will be refused even if it is approved. It is also the first of the warnings
    origins: dict[str, Origin] = {}
    simulated: bool = False
    pause: Pause | None = None
    change_id: str | None = None  # the change set that it decides, if the call is a write
    reason: str = ""  # as the change set gives it
    withdrawn: bool = False  # by the user who asked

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
    is_effect_unknown: bool = False  # it was treated as a write, and may only have read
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
    files: Annotated[list[StepFile], PlainSerializer(_without_app_reply)] = []
    links: list[Link] = []
    table: str | None = None  # the name by which SQL takes its rows
    complete: bool = True  # no rows are known to be missing from its table, or from one that it was made from
    table_outline: SkipJsonSchema[TableOutline | None] = Field(None, exclude=True)

    @property
    def made_files(self) -> list[StepFile]:
        return _without_app_reply(self.files)

    @property
    def app_reply(self) -> StepFile | None:
        return next((file for file in self.files if file.media_type == REPLY_TYPE), None)

    @property
    def opens_app(self) -> bool:
        reply = self.app_reply
        return reply is not None and reply.name == OPENING_REPLY and not self.parent_id

    @property
    def editors(self) -> dict[str, str]:
        """Maps each argument that was edited before the call went on to the name of its editor."""
        if not self.approval:
            return {}
        return {name: origin.title for name, origin in self.approval.origins.items() if origin.source == "edit"}


@dataclass(frozen=True)
class Outcome:
    """An outcome says how a step ends."""

    status: StepStatus
    result: str
    duration_ms: int | None = None
    files: Sequence[File] = ()
    links: Sequence[Link] = ()
    tool_ran: bool = False  # the tool ran, although the status is "error"
    changed_nothing: bool = False  # nothing was changed, although the call is a write whose status is "ok"
    verdict: Verdict | None = None
    untrusted: bool = False
    failure: CallFailed | None = None  # why there was no proper reply
    exchange: Sequence[dict[str, Any]] = ()  # the MCP requests and replies
    table_outline: TableOutline | None = None  # it has one if its result is a table
    complete: bool = True
    row: RowEnding | None = None  # how a single write's row ends, if its record was read


def make_refusal(rule: str, text: str, status: StepStatus = "denied") -> Outcome:
    """Returns the outcome of a call that the gate refuses by this rule."""
    return Outcome(status, text, verdict=Verdict("deny", rule))
