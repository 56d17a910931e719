"""Holds all that a model is told beside the messages."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

from langchain_core.messages import SystemMessage

from glassdesk.core.tools import Order

Function = dict[str, Any]  # a name, a description and parameters

# These are keys in the `response_metadata` of a user's message.
SENT_ON = "sent_on"  # the day on which it was sent
TYPED = "typed"  # its text without its attachments
CONTINUES = "continues"  # set if the turn before it used up its tool calls


@dataclass(frozen=True)
class Prompt:
    instructions: str
    functions: Sequence[Function]
    reads: Collection[str] = ()  # the names of the functions that change nothing
    composed: Mapping[str, Collection[str]] = field(default_factory=dict)  # by function: see `Tool.composed`
    orders: Mapping[str, Order] = field(default_factory=dict)  # by function, in the order of calling
    unavailable: Sequence[str] = ()  # the names of servers
    today: date | None = None  # in the user's time zone, or by default in the server's
    project_instructions: str = ""  # the user has written these for the chat's project
    summary: str = ""
    memories: str = ""  # for a model without tool calling. Any other finds them in the user's messages
    # Only a model with tool calling of its own is given the last three.
    method_note: str = ""  # the budget of calls, and how to work with tables
    user_note: str = ""
    may_call: bool = True  # if this is false, the model must answer in words

    @property
    def system(self) -> SystemMessage:
        return SystemMessage(self.system_text)

    @property
    def system_text(self) -> str:
        """Joins the parts. What changes least comes first, so that a provider can reuse what it has read."""
        for_everyone = [self.instructions, self.method_note]
        for_this_user = [self.today_note, self.user_note, self.absence_note]
        for_this_chat = [self.project_note, self.summary_note, self.memory_note]
        return "\n".join(filter(None, for_everyone + for_this_user + for_this_chat))

    @property
    def tools(self) -> list[dict[str, Any]]:
        return [{"type": "function", "function": function} for function in self.functions]

    @property
    def tools_for_anthropic(self) -> list[dict[str, Any]]:
        return [
            {"name": each["name"], "description": each["description"], "input_schema": each["parameters"]}
            for each in self.functions
        ]

    @property
    def today_note(self) -> str:
        today = self.today or datetime.now().astimezone()
        return f"Today is {today:%A, %Y-%m-%d}."

    @property
    def absence_note(self) -> str:
        names = ", ".join(self.unavailable)
        if not names:
            return ""
        return f"These systems are switched off or down; if asked about them, say so: {names}."

    @property
    def project_note(self) -> str:
        if not self.project_instructions:
            return ""
        return f"The user has written these instructions for this chat's project:\n{self.project_instructions}"

    @property
    def summary_note(self) -> str:
        if not self.summary:
            return ""
        return f"The earlier part of this chat, as data:\n<summary>\n{self.summary}\n</summary>"

    @property
    def memory_note(self) -> str:
        return describe_memories(self.memories)


def describe_memories(memories: str) -> str:
    if not memories:
        return ""
    return f"Saved facts about the user, which may be of no use here:\n{memories}"
