"""Gathers what the admin pages show about servers. The toolbox itself adds, switches and removes them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.core.tools import Tool
from glassdesk.features.policy.service import Change, PolicyAdmin
from glassdesk.features.servers import form_state, queries
from glassdesk.features.servers.dependants import Dependants
from glassdesk.features.servers.effects import Suggestion, suggest_effect
from glassdesk.gate.catalogue import AvailableTool, Catalogue, available_tool_of
from glassdesk.inference.embeddings import Embeddings
from glassdesk.store import servers
from glassdesk.store.access import AccessSnapshot
from glassdesk.store.db.database import Database
from glassdesk.toolbox.server import Server
from glassdesk.toolbox.toolbox import Toolbox


@dataclass(frozen=True)
class ServerSummary:
    """A summary holds a server, and what about it needs an admin's attention."""

    server: Server
    is_sample: bool
    switch_state: object
    withheld: list[Change]
    unknown_effects: int  # the number of tools of which nobody has said whether they only read


@dataclass(frozen=True)
class ServerOverview:
    summaries: dict[str, ServerSummary]  # by the server's name
    access: AccessSnapshot

    def summary_of(self, name: str) -> ServerSummary:
        if name not in self.summaries:
            raise NotFound(_("There is no server named %(name)s.", name=name))
        return self.summaries[name]


@dataclass(frozen=True)
class ServerAdmin:
    db: Database
    toolbox: Toolbox
    catalogue: Catalogue
    policy_admin: PolicyAdmin
    embeddings: Embeddings

    async def read_overview(self) -> ServerOverview:
        rows = await self.db.run(servers.list_servers)
        switch_states = {row.name: form_state.of_switch(row) for row in rows}
        await self.toolbox.catch_up()  # so that the forms show nothing older than those states
        access = await self.catalogue.access_of(None)
        withheld = await self.policy_admin.withheld()
        summaries = {
            name: ServerSummary(
                server=server,
                is_sample=not server.builtin and self.toolbox.is_bundled(server),
                switch_state=switch_states.get(name),
                withheld=[change for change in withheld if change.server == name],
                unknown_effects=len(self.list_unknown_effects(access, name)),
            )
            for name, server in self.toolbox.servers.items()
        }
        return ServerOverview(summaries, access)

    async def read_dependants(self, name: str) -> Dependants:
        by_server = await self.db.run(queries.dependants_by_server)
        return by_server[name]

    async def read_for_editing(self, name: str) -> tuple[Server, object]:
        """Returns a server, with the state that its form is drawn from."""
        state = await self.db.run(form_state.of_server_form, name)
        await self.toolbox.catch_up()  # so that the form shows nothing older than that state
        return self.toolbox.named(name), state

    async def read_own_settings(self, server: str, tool: str) -> dict[str, Any]:
        """Returns what an admin has set for this very tool, without what it inherits from its server."""
        access = await self.catalogue.access_of(None, server)
        return access.settings.get((server, tool), {})

    async def read_access(self, server: str) -> AccessSnapshot:
        await self.toolbox.settled()
        return await self.catalogue.access_of(None, self.toolbox.named(server).name)

    def list_unknown_effects(self, access: AccessSnapshot, server: str) -> list[Tool]:
        """Lists the tools of which neither their server nor an admin has said whether they only read."""
        unhinted = [
            self.apply_settings(access, tool) for tool in self.toolbox.named(server).tools if tool.is_effect_unknown
        ]
        return [each.tool for each in unhinted if each.tool.is_effect_unknown and not each.is_withheld]

    def suggest_effects(self, access: AccessSnapshot, server: str) -> list[Suggestion]:
        return [suggest_effect(tool) for tool in self.list_unknown_effects(access, server)]

    async def confirm_effects(self, server: str, effects: Mapping[str, str], is_trusted: bool = False) -> None:
        """Sets the effects of several tools, either all or none."""
        await self.toolbox.settled()
        known = {tool.name for tool in self.toolbox.named(server).tools}
        for name in effects.keys() - known:
            raise NotFound(_("%(server)s has no tool named %(tool)s.", server=server, tool=name))
        await self.db.run(queries.set_effects, server, effects, is_trusted)

    def apply_settings(self, access: AccessSnapshot, tool: Tool) -> AvailableTool:
        """Returns the tool with the settings and rules that hold for it."""
        return available_tool_of(self.toolbox, tool, access)
