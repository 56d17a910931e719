"""Presents an A2A agent as a server with one tool. Nothing says what it changes, so each message to it is a write."""

import asyncio
from importlib import import_module
from typing import TYPE_CHECKING

from glassdesk.core.context import CallContext
from glassdesk.core.tools import Arguments, CallFailed, NotSent, Result, Tool
from glassdesk.toolbox.mcp.listing import Listing
from glassdesk.toolbox.server import Server

if TYPE_CHECKING:
    from glassdesk.toolbox.a2a.client import AgentClient

# The agent's card is read again after this long, while the agent is up and while it is down.
UP_SECONDS = 60
DOWN_SECONDS = 10


class RemoteAgent(Server):
    _remote: "AgentClient | None" = None

    async def call(self, tool: Tool, arguments: Arguments, context: CallContext) -> Result:
        assert self._remote
        try:
            return await self._remote.ask(context, self._settings.tool_seconds, self.own.identity.scrub, **arguments)
        except CallFailed as error:
            raise self._record_error(error, self.own) from None

    async def refresh(self) -> bool:
        from glassdesk.toolbox.a2a.client import AgentClient

        try:
            self._remote = await AgentClient.discover(self.own.identity.resolve_config())
        except NotSent as error:
            self._set_status("down", str(self._record_error(error, self.own)))
            return False
        listing = Listing([self._remote.tool(self.name)])
        if listing != self.own.listing or self.status != "up":
            self.own.listing = listing
            self._set_status("up")
        return True

    async def _keep_connected(self) -> None:
        await asyncio.to_thread(import_module, "glassdesk.toolbox.a2a.client")  # which takes most of a second
        while True:
            is_up = await self.refresh()
            await asyncio.sleep(UP_SECONDS if is_up else DOWN_SECONDS)
