"""Gathers what the admin pages show about servers. The toolbox itself adds, switches and removes them."""

from collections import defaultdict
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
class ServerOverview:
    """An overview holds what the servers page shows. Each mapping is by the server's name."""

    servers: dict[str, Server]
    switch_states: dict[str, object]
    dependants: defaultdict[str, Dependants]
    access: AccessSnapshot
    withheld: list[Change]
    embeddings: Embeddings  # the page warns if tools cannot be searched by meaning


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
        dependants = await self.db.run(queries.dependants_by_server)
        access = await self.catalogue.access_of(None)
        return ServerOverview(
            servers=self.toolbox.servers,
            switch_states=switch_states,
            dependants=dependants,
            access=access,
            withheld=await self.policy_admin.withheld(),
            embeddings=self.embeddings,
        )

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
