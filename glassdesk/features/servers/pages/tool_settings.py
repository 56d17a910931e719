"""This page sets one tool's limits, cache and fixture, and overrules its server's hints."""

from fastapi import APIRouter, Response

from glassdesk.core.arguments import properties_of
from glassdesk.core.controls import ToolSettings
from glassdesk.core.i18n import _
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.features.servers import form_state
from glassdesk.features.servers.service import ServerAdmin
from glassdesk.web.dependencies import Service
from glassdesk.web.page import AdminPage, PageContext, PageRoute, read_form
from glassdesk.web.staleness import unchanged

router = APIRouter(prefix="/admin/server/tool", route_class=PageRoute)


@router.get("")
async def form(
    page: AdminPage, server_admin: Service[ServerAdmin], policy_admin: Service[PolicyAdmin], server: str, tool: str
) -> Response:
    return await _show(page, server_admin, policy_admin, server, tool)


@router.post("", dependencies=[unchanged(form_state.read_tool_form)])
async def save(
    page: AdminPage, server_admin: Service[ServerAdmin], policy_admin: Service[PolicyAdmin], server: str, tool: str
) -> Response:
    given = await read_form(page)
    names = ToolSettings.model_fields.keys() - {"policy", "app_domains"}  # these are set on other pages
    changes: dict[str, object] = {name: given.get(name) for name in names}
    daily_limit = {name: given[name] for name in ("argument", "max") if name in given}
    if daily_limit:
        changes["daily_limit"] = daily_limit
    await policy_admin.change_tool(server, tool, changes)
    return await _show(page, server_admin, policy_admin, server, tool, _("Saved."))


async def _show(
    page: PageContext, server_admin: ServerAdmin, policy_admin: PolicyAdmin, server: str, name: str, done: str = ""
) -> Response:
    available = await policy_admin.look_up_tool(server, name)
    own_settings = await server_admin.read_own_settings(server, name)
    return page.show(
        "tool.html",
        done=done,
        tool=available.tool,
        own=ToolSettings(**own_settings),
        arguments=list(properties_of(available.tool.schema)),
        state=form_state.of_tool_form(own_settings),
    )
