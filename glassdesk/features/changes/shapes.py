"""Defines a change set and its rows as people and programs get them, and the bodies that the API takes."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import BaseModel, Field, StrictInt

from glassdesk.core.changes import ChangeState, RowFlag, RowStatus
from glassdesk.core.tools import Arguments
from glassdesk.features.changes.drafts import MAX_ROWS
from glassdesk.features.changes.readers.undo import Outlook
from glassdesk.web.shapes import Body, ToolArguments


class ChangeSet(BaseModel):
    """For a second approver, all counts are of their own group's rows."""

    id: str
    run_id: str
    thread_id: str
    server: str
    tool: str
    reason: str
    counts: dict[RowStatus, int]
    row_count: int
    flags: dict[RowFlag, int]
    # This counts the planned rows by the group that decides them. The owner's is the empty text.
    approvers: dict[str, int]
    kind: str  # single, table, undo or retry
    source: str  # the table's name, or the id of the earlier set
    state: ChangeState
    created_at: datetime
    owner: str
    words: str  # the message that led to it, while its chat exists. A list of sets leaves it out
    no_reader: str  # why its records are not read, if they are not
    undo: Outlook  # whether it can be undone, as far as that was known beforehand
    simulated: bool
    may_be_a_lookup: bool  # it is a single call of a tool that has no reader, and is not known to change anything
    pause: str  # why its remaining rows wait for the owner


class FieldView(BaseModel):
    argument: str
    label: str
    record: str  # the record's name, if the row has several
    requested: Any
    now: Any
    is_read: bool
    is_same: bool
    # Only a proved field is known to take the requested value, and not to have it added, for example.
    is_proved: bool
    found: Any = None  # by the check that made the row stale
    after: Any = None


class UnaskedView(BaseModel):
    label: str
    before: Any
    after: Any


class Row(BaseModel):
    number: int
    arguments: Arguments
    before: dict[str, Any] | None
    after: dict[str, Any] | None
    status: RowStatus
    result: str | None
    name: str
    approvers: str
    flags: list[RowFlag]
    warnings: list[str]
    fields: list[FieldView]
    unasked: list[UnaskedView]
    moved: list[UnaskedView]  # by just the amount that the row adds or deducts, although no argument names them


class RowFilter(BaseModel, frozen=True):
    status: RowStatus | None = None
    flag: RowFlag | None = None
    search: str = ""  # a part of the record's name


class ChosenRows(Body):
    rows: Annotated[list[StrictInt], Field(max_length=MAX_ROWS)] | None = None


class NewChange(Body):
    tool: str = Field(max_length=300)
    table: str = Field(max_length=300)
    arguments: ToolArguments
    reason: str = Field(max_length=2000)
    thread_id: str | None = None
