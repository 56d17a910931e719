"""Turns the servers' prompts into commands of the chat."""

from dataclasses import dataclass
from typing import Any

from glassdesk.core.users import User
from glassdesk.gate.request import Call
from glassdesk.runtime.runtime import Runtime
from glassdesk.toolbox.mcp.listing import ServerPrompt
from glassdesk.toolbox.mcp.synthetic_tools import GET_PROMPT


@dataclass(frozen=True)
class Command:
    server: str
    prompt: ServerPrompt

    @property
    def id(self) -> str:
        return "-".join(f"{self.server}:{self.prompt.name}".split())  # the page ends a command at a space

    @property
    def form(self) -> dict[str, Any]:
        arguments = self.prompt.arguments or []
        return {
            "properties": {each.name: {"type": "string", "description": each.description} for each in arguments},
            "required": [each.name for each in arguments if each.required],
        }

    def message_for(self, values: dict[str, str]) -> str:
        return "\n".join([f"/{self.id}", *(f"{name}: {value}" for name, value in values.items())])

    def call_for(self, values: dict[str, str]) -> Call:
        return Call(self.server, GET_PROMPT, {"name": self.prompt.name, "arguments": values})


async def commands_of(user: User, runtime: Runtime) -> dict[str, Command]:
    """Returns the prompts that the user may use, by the ids of their commands."""
    commands = []
    for server in runtime.toolbox.of(user):
        listing = server.listing_for(user)
        if listing:
            commands += [Command(server.name, prompt) for prompt in listing.prompts]
    if not commands:
        return {}
    available = await runtime.gate.list(user)
    allowed = {each.tool.server for each in available if each.tool.name == GET_PROMPT}
    return {command.id: command for command in commands if command.server in allowed}
