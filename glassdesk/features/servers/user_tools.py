"""Lists, searches and calls the tools that one user gets."""

from dataclasses import dataclass

from glassdesk.core.context import Mode
from glassdesk.core.errors import Conflict, NotFound
from glassdesk.core.i18n import _
from glassdesk.core.users import Author, User
from glassdesk.gate.catalogue import AvailableTool
from glassdesk.gate.gate import Gate
from glassdesk.gate.request import Call
from glassdesk.runtime.report import RunReport
from glassdesk.runtime.sessions import Sessions
from glassdesk.toolbox.search import ToolSearch
from glassdesk.toolbox.toolbox import Toolbox

# A search waits this long for the tools of a large server that has only just been added to be embedded.
EMBEDDING_WAIT_SECONDS = 100


@dataclass(frozen=True)
class UserTools:
    toolbox: Toolbox
    gate: Gate
    search: ToolSearch
    sessions: Sessions

    async def find(self, user: User, query: str) -> list[AvailableTool]:
        """Returns the user's tools that a model may call. With a query, the best match comes first."""
        await self.toolbox.settled(user)
        available = [each for each in await self.gate.list(user) if each.tool.for_model]
        if not query.strip():
            return available
        by_tool = {id(each.tool): each for each in available}
        ranked = await self.search.best(
            [each.tool for each in available], query, EMBEDDING_WAIT_SECONDS, Author(user.id)
        )
        return [by_tool[id(tool)] for tool in ranked]

    async def call(self, user: User, call: Call, mode: Mode) -> RunReport:
        """Makes the call as a run of one step, and reports on it once it ends or waits for a person."""
        await self.toolbox.settled(user)
        self._check_tool_exists(user, call.server, call.tool)
        run = await self.sessions.start_call(user, call, caller="api", mode=mode)
        await run.settled()
        return await self.sessions.report(user, run.id)

    def _check_tool_exists(self, user: User, server_name: str, tool_name: str) -> None:
        """Raises if the server does not offer the user this tool. A server that is not up is left to the gate."""
        server = self.toolbox.named(server_name, user)
        if server.status != "up" or tool_name in [tool.name for tool in server.tools_for(user)]:
            return
        if server.listing_for(user) is None:
            raise Conflict(
                _("%(server)s needs your own credentials: call its tool .connect first.", server=server_name)
            )
        raise NotFound(_("%(server)s has no tool named %(tool)s.", server=server_name, tool=tool_name))
