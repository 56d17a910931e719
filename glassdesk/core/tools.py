"""What a tool is, and what a source of tools must do."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from glassdesk.core.builtin_servers import MEMORIES as MEMORIES
from glassdesk.core.builtin_servers import UPLOADS as UPLOADS
from glassdesk.core.builtin_servers import WORKFLOWS as WORKFLOWS
from glassdesk.core.i18n import as_name

Arguments = dict[str, Any]
Effect = Literal["read", "write"]
Policy = Literal["allow", "ask", "deny", "mock"]


@dataclass(frozen=True)
class Order:
    """A message that matches the pattern orders a tool outright. A model without tool calling is held to that."""

    pattern: str
    works_on: Literal["file", "result"] | None = None


@dataclass(frozen=True)
class Tool:
    server: str
    name: str
    description: str
    schema: dict[str, Any]
    effect: Effect
    output_schema: dict[str, Any] | None = None
    # Otherwise only people and programs call it.
    for_model: bool = True
    # Its results hold strangers' words, which may be meant to mislead the model.
    untrusted: bool = False
    # What it is sent may leave the company.
    outside: bool = False
    # What its server said of it, as JSON: a change withholds the tool. Our own tools have none.
    definition: str = ""
    # It runs inside Glassdesk.
    is_builtin: bool = False
    # It touches only the caller's own things, so a write is allowed, and is not a change.
    is_private: bool = False
    # What it is given reaches the model in later chats.
    memorises: bool = False
    # Says what is wrong with arguments that fit the schema, before anyone is asked to approve them.
    objection: Callable[[Arguments], str] | None = None
    # A model without tool calling, or with little room, is offered it only once the chat matches this pattern.
    cues: str = ""
    order: Order | None = None
    # The arguments that a model writes itself, and need not find in the conversation.
    composed: tuple[str, ...] = ()
    # The argument that lists files by name. Each must exist before anyone is asked to approve the call.
    attaches: str = ""


@dataclass(frozen=True)
class File:
    name: str
    media_type: str
    content: bytes


@dataclass(frozen=True)
class Link:
    name: str
    uri: str


@dataclass(frozen=True)
class Result:
    text: str
    is_error: bool = False
    files: Sequence[File] = ()
    links: Sequence[Link] = ()
    untrusted: bool = False  # although its tool is not
    changed_nothing: bool = False  # although its tool is a write


class CallFailed(Exception):
    is_worth_retrying = True
    # Otherwise the cause lies with this user or this request, and says nothing of the tool's health.
    is_the_servers_fault = True


class NotSent(CallFailed):
    """The call certainly did not reach the tool."""


class Withdrawn(NotSent):
    """A person did not give what the call needed, or an admin has barred it meanwhile."""

    is_worth_retrying = is_the_servers_fault = False


class NoReply(CallFailed):
    """The call may have reached the tool, and no usable reply came back."""


class TimedOut(NoReply):
    is_worth_retrying = False


class BadReply(CallFailed):
    """The tool ran, and its reply is not what it promised."""

    is_worth_retrying = False


def short_id(step_id: str) -> str:
    """As a model knows a step. Nine letters or digits are the one form that every provider accepts."""
    return step_id[-9:]


def label(name: str) -> str:
    """Translated, if it is a name of ours."""
    return as_name(in_words(name))


def in_words(name: str) -> str:
    """`get_order_details` and `getOrderDetails` both read "Get order details"."""
    words = re.sub(r"(?<=[a-z])[A-Z](?=[a-z])", lambda capital: f" {capital[0].lower()}", name)
    words = re.sub(r"^\.|[_-]+", " ", words).strip() or name
    return words[:1].upper() + words[1:]


def title(server: str, tool: str) -> str:
    return f"{label(server)} · {label(tool)}" if server else label(tool)
