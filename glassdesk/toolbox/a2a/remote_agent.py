"""Another A2A agent, as a server with one tool. Nothing says what it changes, so each message to it is a write."""

import asyncio
from typing import TYPE_CHECKING

from glassdesk.core.context import CallContext
from glassdesk.core.tools import Arguments, CallFailed, NotSent, Result, Tool
from glassdesk.toolbox.mcp.listing import Listing
from glassdesk.toolbox.server import Server

if TYPE_CHECKING:
    from glassdesk.toolbox.a2a.client import Remote

UP_SECONDS, DOWN_SECONDS = 60, 10


class RemoteAgent(Server):
    _remote: "Remote | None" = None

    async def call(self, tool: Tool, arguments: Arguments, requester: CallContext) -> Result:
        assert self._remote
        try:
            return await self._remote.ask(requester, self._settings.tool_seconds, self.own.identity.scrub, **arguments)
        except CallFailed as error:
            raise self._noted(error, self.own) from None

    async def refresh(self) -> bool:
        from glassdesk.toolbox.a2a.client import Remote

        try:
            self._remote = await Remote.at(self.own.identity.filled())
        except NotSent as error:
            self._report("down", str(self._noted(error, self.own)))
            return False
        if (listing := Listing([self._remote.tool(self.name)])) != self.own.listing or self.status != "up":
            self.own.listing = listing
            self._report("up")
        return True

    async def _keep_connected(self) -> None:
        await asyncio.to_thread(__import__, "glassdesk.toolbox.a2a.client")  # which takes most of a second
        while True:
            await asyncio.sleep(UP_SECONDS if await self.refresh() else DOWN_SECONDS)
