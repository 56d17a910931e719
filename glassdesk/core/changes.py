"""Defines what the kernel knows of change sets. docs/changes.md describes them."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

# Each tool of this built-in server makes a change set: from a table, or from the rows of an earlier set.
CHANGES = "changes"

RowStatus = Literal[
    "planned",
    "unchanged",
    "skipped",
    "denied",
    "stale",
    "applied",
    "unconfirmed",
    "sent",
    "failed",
    "unknown",
    "undone",
]
ROW_STATUSES: tuple[RowStatus, ...] = get_args(RowStatus)
UNDOABLE: tuple[RowStatus, ...] = ("applied", "unconfirmed", "sent")
# Rows that end so were left as they were, and can be tried again.
LEFT: tuple[RowStatus, ...] = ("skipped", "denied", "stale", "failed")
# Each of these is a column of a row, and is counted like a status.
RowFlag = Literal["stands_out", "shares_record", "has_empty_cell", "is_unread", "changed_unasked"]
ROW_FLAGS: tuple[RowFlag, ...] = get_args(RowFlag)
ChangeState = Literal["planning", "waiting", "applying", "ended"]

# An audit entry has this action if its call reads a record for a change set.
CHECK_ACTION = "change.check"


def is_proposal(server: str) -> bool:
    """Says whether the step sends nothing itself, but asks for the rows of a change set and sends those."""
    return server == CHANGES


@dataclass(frozen=True)
class RowEnding:
    """A row's ending is stored in one transaction with the outcome of its call."""

    columns: dict[str, Any]
    # The audit log gets this: the change set, the row, and the masked record before and after.
    logged: dict[str, Any]
