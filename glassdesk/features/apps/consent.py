"""Lets an admin say which of the outside domains that an app has declared it may reach."""

from collections.abc import Sequence
from dataclasses import dataclass

from glassdesk.core.errors import Conflict
from glassdesk.core.i18n import _
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.gate.catalogue import AvailableTool, Catalogue, available_tool_of
from glassdesk.toolbox.toolbox import Toolbox


@dataclass(frozen=True)
class ListedApp:
    shown_by: str  # the name of a tool
    available: AvailableTool
    # This has the kinds of use that the app has declared for each domain.
    domains: dict[str, list[str]]


@dataclass(frozen=True)
class AppConsent:
    catalogue: Catalogue
    toolbox: Toolbox
    policy_admin: PolicyAdmin

    async def list_apps(self, server: str) -> list[ListedApp]:
        """Lists a server's apps. If users are shown different versions of one, it has the domains of them all."""
        await self.toolbox.settled()
        access = await self.catalogue.access_of(None, server, holds_back=False)
        apps: dict[str, ListedApp] = {}
        for listing in self.toolbox.named(server).listings:
            for name, app in listing.apps.items():
                listed = apps.setdefault(name, ListedApp(name, available_tool_of(self.toolbox, app.tool, access), {}))
                for kind, domain in app.page.domains:
                    kinds = listed.domains.setdefault(domain, [])
                    if kind not in kinds:
                        kinds.append(kind)
        return list(apps.values())

    async def allow(self, server: str, tool: str, domains: Sequence[str]) -> None:
        """Allows an app just these domains. `tool` is the name under which the app is listed."""
        declared: set[str] = set()
        for app in await self.list_apps(server):
            if app.available.tool.name == tool:
                declared.update(app.domains)
        if not declared.issuperset(domains):
            raise Conflict(_("This app no longer asks for these domains: reload the page."))
        await self.policy_admin.change_tool(server, tool, {"app_domains": sorted(set(domains)) or None})
