"""Tools that run inside Glassdesk. They are listed, switched and ruled on like any server's."""

import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from glassdesk.core.arguments import properties_of
from glassdesk.core.concurrency import Signal
from glassdesk.core.context import CallContext
from glassdesk.core.errors import GlassdeskError
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.core.tools import Arguments, Effect, Result, Tool
from glassdesk.store.db.database import Database
from glassdesk.toolbox.config.server_config import ServerConfig
from glassdesk.toolbox.mcp.listing import Listing
from glassdesk.toolbox.server import Server

NOTHING_TO_START = ServerConfig(command="built-in")
# For an argument whose schema states no length.
MAX_ARGUMENT_LENGTH = 100_000


@dataclass(frozen=True)
class Builtin:
    tool: Tool
    # Takes the requester, and the arguments by name. A `GlassdeskError` becomes the tool's refusal.
    run: Callable[..., Awaitable[Result]]
    # What an admin must do before its server can be switched on.
    needs: str = ""


def builtin_tool(
    server: str, name: str, description: str, effect: Effect, required: Sequence[str], /, **arguments: dict[str, Any]
) -> Tool:
    schema = {"type": "object", "properties": arguments, "required": list(required), "additionalProperties": False}
    return Tool(server, name, description, schema, effect, is_builtin=True, is_private=True)


def _with_limit(tool: Tool) -> Tool:
    """The limit stands beside the schema and not in it, since stored routines name the schema's version."""

    def object_to(arguments: Arguments) -> str:
        for name, value in arguments.items():
            has_own_limit = "maxLength" in properties_of(tool.schema).get(name, {})
            if not has_own_limit and _length_of(value) > MAX_ARGUMENT_LENGTH:
                return _("%(name)s is longer than %(n)d characters", name=name, n=MAX_ARGUMENT_LENGTH)
        return tool.objection(arguments) if tool.objection else ""

    return replace(tool, objection=object_to)


def _length_of(value: Any) -> int:
    return len(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


class BuiltinServer(Server):
    builtin = True

    def __init__(
        self, name: str, tools: Sequence[Builtin], enabled: bool, db: Database, settings: Settings, changes: Signal
    ) -> None:
        needs = tools[0].needs
        super().__init__(name, NOTHING_TO_START, enabled and not needs, db, settings, changes)
        self._runs = {each.tool.name: each.run for each in tools}
        self.own.listing = Listing([_with_limit(each.tool) for each in tools])
        self.status, self.error = "up" if self.enabled else "off", needs or None

    async def call(self, tool: Tool, arguments: Arguments, requester: CallContext) -> Result:
        try:
            return await self._runs[tool.name](requester, **arguments)
        except GlassdeskError as error:
            return Result(str(error), is_error=True)

    async def refresh(self) -> bool:
        return True

    async def _keep_connected(self) -> None:
        pass
