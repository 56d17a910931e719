"""A server's own page shows its health, its tools with their policies, and what needs an admin's attention."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Form, Response

from glassdesk.agent.prompt import MAX_DESCRIPTION_LENGTH
from glassdesk.core.tools import Policy
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.features.servers import form_state
from glassdesk.features.servers.pages import addresses, removal
from glassdesk.features.servers.service import ServerAdmin
from glassdesk.toolbox.toolbox import Toolbox
from glassdesk.web.dependencies import Service
from glassdesk.web.page import AdminPage, PageRoute, go_to
from glassdesk.web.staleness import unchanged

router = APIRouter(prefix="/admin/servers/{name}", route_class=PageRoute)

# The page lists this many tools until all are asked for, since it is fetched anew every few seconds.
MAX_LISTED_TOOLS = 50


@router.get("")
async def show(page: AdminPage, server_admin: Service[ServerAdmin], name: str, in_full: bool = False) -> Response:
    overview = await server_admin.read_overview()
    summary = overview.summary_of(name)
    dependants = await server_admin.read_dependants(name)
    tools = summary.server.tools
    return page.show(
        "server_page.html",
        overview=overview,
        summary=summary,
        listed_tools=tools if in_full else tools[:MAX_LISTED_TOOLS],
        in_full=in_full,
        access=overview.access,
        apply_settings=partial(server_admin.apply_settings, overview.access),
        dependants=dependants,
        removal_question=removal.question_for(summary.server, dependants),
        longest_description=MAX_DESCRIPTION_LENGTH,
    )


@router.post("/switch", dependencies=[unchanged(form_state.read_switch)])
async def switch(
    page: AdminPage,
    toolbox: Service[Toolbox],
    name: str,
    enabled: Annotated[bool, Form()] = False,
    from_list: Annotated[bool, Form()] = False,
) -> Response:
    await toolbox.switch(name, enabled)
    return go_to(addresses.LIST if from_list else addresses.page_of(name))


@router.post("/policy", dependencies=[unchanged(form_state.read_settings)])
async def set_policy(
    page: AdminPage,
    policy_admin: Service[PolicyAdmin],
    name: str,
    tool: Annotated[str, Form()],
    policy: Annotated[Policy, Form()],
    in_full: bool = False,
) -> Response:
    await policy_admin.change_tool(name, tool, {"policy": policy})
    if in_full:
        return go_to(f"{addresses.page_of(name)}?in_full=true")
    return go_to(addresses.page_of(name))


@router.post("/trust", dependencies=[unchanged(form_state.read_settings)])
async def set_trust(
    page: AdminPage,
    policy_admin: Service[PolicyAdmin],
    name: str,
    untrusted: Annotated[bool, Form()] = False,
    trusted: Annotated[bool, Form()] = False,
) -> Response:
    """Marks a server as untrusted or trusted. With neither mark, each tool's own hints hold."""
    is_marked = untrusted or trusted
    await policy_admin.change_trust(name, untrusted if is_marked else None)
    return go_to(addresses.page_of(name))


@router.post("/accept")
async def accept(
    page: AdminPage,
    policy_admin: Service[PolicyAdmin],
    name: str,
    tool: Annotated[str, Form()],
    digest: Annotated[str, Form()],
) -> Response:
    await policy_admin.accept(name, tool, digest)
    return go_to(addresses.page_of(name))


@router.post("/refresh")
async def refresh(page: AdminPage, toolbox: Service[Toolbox], name: str) -> Response:
    await toolbox.refresh(name)
    return go_to(addresses.page_of(name))


@router.post("/remove", dependencies=[unchanged(form_state.read_switch_and_dependants)])
async def remove(page: AdminPage, toolbox: Service[Toolbox], name: str) -> Response:
    await toolbox.remove(name)
    return go_to(addresses.LIST)
