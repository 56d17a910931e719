"""The servers' prompts, as the chat's commands."""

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

    def message(self, values: dict[str, str]) -> str:
        return "\n".join([f"/{self.id}", *(f"{name}: {value}" for name, value in values.items())])

    def call(self, values: dict[str, str]) -> Call:
        return Call(self.server, GET_PROMPT, {"name": self.prompt.name, "arguments": values})


async def commands_of(user: User, runtime: Runtime) -> dict[str, Command]:
    listings = {server.name: server.listing_for(user) for server in runtime.toolbox.of(user)}
    commands = [Command(name, prompt) for name, listing in listings.items() if listing for prompt in listing.prompts]
    offers = await runtime.gate.list(user) if commands else []
    allowed = {offer.tool.server for offer in offers if offer.tool.name == GET_PROMPT}
    return {command.id: command for command in commands if command.server in allowed}
