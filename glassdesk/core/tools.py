"""Defines a tool, its result, and the ways in which a call of it can fail."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from glassdesk.core.i18n import as_name

Arguments = dict[str, Any]
Effect = Literal["read", "write"]
Policy = Literal["allow", "ask", "deny", "mock"]

# Nine letters or digits are the one form of a call's id that every provider accepts.
SHORT_ID_LENGTH = 9
TABLE_PREFIX = "t_"


@dataclass(frozen=True)
class Order:
    """An order says which messages ask for a tool outright: those that match the pattern.

    A model without tool calling must then call that tool.
    """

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
    # If this is false, only people and programs call the tool.
    for_model: bool = True
    # Its results hold strangers' words, which may be meant to mislead the model.
    untrusted: bool = False
    # What it is sent may leave the company.
    outside: bool = False
    # This is what its server said of it, as JSON. If that changes, the tool is withheld. Built-in tools have none.
    definition: str = ""
    # It runs inside Glassdesk.
    is_builtin: bool = False
    # It touches only the caller's own things, so a write is allowed, and is not a change.
    is_private: bool = False
    # What it is given reaches the model in later chats.
    memorises: bool = False
    # This says what is wrong with arguments that fit the schema, before anyone is asked to approve them.
    objection: Callable[[Arguments], str] | None = None
    # This is given a `RunContext`, and says whether the tool is of any use there. If not, no model is offered it.
    offered_if: Callable[[Any], Awaitable[bool]] | None = None
    # A model without tool calling, or with little room, is offered it only once the chat matches this pattern.
    cues: str = ""
    order: Order | None = None
    # A model writes these arguments itself, and need not find them in the conversation.
    composed: tuple[str, ...] = ()
    # This names the argument that lists files. Each file must exist before anyone is asked to approve the call.
    attaches: str = ""
    # Neither its server nor an admin has said whether it only reads, so it is treated as a write.
    is_effect_unknown: bool = False
    # This names the resource of the MCP App that shows its results.
    app_uri: str = ""
    # The apps of its own server may call it.
    for_apps: bool = False
    # It is a workflow that ships with Glassdesk, and goes with the sample company.
    is_sample: bool = False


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
    untrusted: bool = False  # the result is untrusted, although its tool is not
    changed_nothing: bool = False  # nothing was changed, although its tool is a write


class CallFailed(Exception):
    """A call got no proper reply."""

    is_worth_retrying = True
    # If this is false, the cause lies with this user or this request, and says nothing of the tool's health.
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
    """Returns the id by which a model knows a step."""
    return step_id[-SHORT_ID_LENGTH:]


def table_name(step_id: str) -> str:
    """Returns the name by which SQL takes a step's rows."""
    return TABLE_PREFIX + short_id(step_id)


def is_table_name(word: str) -> bool:
    """Tells whether a word is spelt like the name of a step's table."""
    return bool(re.fullmatch(f"{TABLE_PREFIX}[0-9a-f]{{{SHORT_ID_LENGTH}}}", word))


def label(name: str) -> str:
    """Returns a name in words, translated if it is one of ours."""
    return as_name(in_words(name))


def proper_name(name: str) -> str:
    """Returns the name of a server or an assistant. One with a capital, such as "HubSpot", stays as it was written."""
    if name.islower():
        return label(name)
    return name.replace("_", " ").strip() or name


def in_words(name: str) -> str:
    """Turns a name into words: `get_order_details` and `getOrderDetails` both read "Get order details"."""
    words = re.sub(r"(?<=[a-z])[A-Z](?=[a-z])", lambda capital: f" {capital[0].lower()}", name)
    words = re.sub(r"^\.|[_-]+", " ", words).strip() or name
    return words[:1].upper() + words[1:]


def title(server: str, tool: str) -> str:
    """Returns how a tool is named to people, together with its server."""
    return f"{proper_name(server)} · {label(tool)}" if server else label(tool)
