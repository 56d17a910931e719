"""Serves the Tools panel, a page in a frame over the chat with a user's servers, tools, resources and prompts."""

from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Form, Response
from uritemplate import URITemplate

from glassdesk.core.i18n import _
from glassdesk.faces.chat.prompts import commands_of
from glassdesk.faces.chat.tab import Tab
from glassdesk.faces.chat.tabs import find_own_tab
from glassdesk.faces.dependencies import CurrentRuntime
from glassdesk.features.routines.launcher import Launcher
from glassdesk.gate.request import Call
from glassdesk.toolbox.mcp import synthetic_tools
from glassdesk.web.forms import values_from
from glassdesk.web.page import PageRoute, UserPage, go_to

router = APIRouter(prefix="/panel/{tab_id}", route_class=PageRoute, include_in_schema=False)

Field = Annotated[str, Form()]


async def _own_tab(page: UserPage, runtime: CurrentRuntime, tab_id: str) -> Tab:
    return find_own_tab(runtime, page.user, tab_id)


OwnTab = Annotated[Tab, Depends(_own_tab)]


@router.get("")
async def panel(page: UserPage, tab: OwnTab) -> Response:
    runtime = tab.runtime
    user = page.user
    await runtime.toolbox.settled(user, seconds=3)
    access = await runtime.gate.catalogue.access_of(user)
    usable = [each.tool for each in runtime.gate.catalogue.available_tools(access, user) if each.is_usable]
    commands = (await commands_of(user, runtime)).values()
    entries = []
    for server in runtime.toolbox.of(user):
        listing = server.listing_for(user) if server.status == "up" else None
        if listing and listing.tools and not any(map(access.gives, listing.tools)):
            continue
        allowed = {tool.name for tool in usable if tool.server == server.name}
        tools = []
        resources = []
        if listing:
            tools = [tool for tool in listing.tools if tool.name in allowed]
            if synthetic_tools.READ_RESOURCE in allowed:
                resources = list(listing.resources)
        connection = await server.connection_for(user)
        entries.append(
            {
                "server": server,
                "listing": listing,
                "is_connected": connection.identity.is_personal,
                "tools": tools,
                "resources": resources,
                "commands": [command for command in commands if command.server == server.name],
            }
        )
    return page.show("panel.html", entries=entries, access=access, here=tab.panel)


@router.post("/choose")
async def choose(
    page: UserPage, tab: OwnTab, server: Field, tool: Field = "", used: Annotated[bool, Form()] = False
) -> Response:
    await tab.runtime.toolbox.set_left_out(page.user, server, tool, not used)
    return go_to(tab.panel)


@router.post("/connect")
async def connect(tab: OwnTab, server: Field) -> Response:
    await tab.start_call(Call(server, synthetic_tools.CONNECT, {}))
    return go_to(tab.panel)


@router.post("/disconnect")
async def disconnect(page: UserPage, tab: OwnTab, server: Field) -> Response:
    await tab.runtime.toolbox.disconnect(page.user, server)
    return go_to(tab.panel)


@router.get("/attach")
async def attach_form(page: UserPage, tab: OwnTab, server: str, uri: str, template: bool = False) -> Response:
    action = f"{tab.panel}/attach?{urlencode({'server': server, 'uri': uri, 'template': template})}"
    schema = _schema_of_variables(uri) if template else {}
    return page.show("panel_form.html", heading=uri, lead="", schema=schema, action=action, button=_("Attach"))


@router.post("/attach")
async def attach(page: UserPage, tab: OwnTab, server: str, uri: str, template: bool = False) -> Response:
    if template:
        uri = URITemplate(uri).expand(values_from(_schema_of_variables(uri), await page.form_entries()))
    await tab.attach(tab.runtime.toolbox.named(server, page.user).name, uri)
    return go_to(tab.panel)


@router.get("/prompt")
async def prompt_form(page: UserPage, tab: OwnTab, id: str) -> Response:
    command = await tab.find_command(id)
    schema = command.form
    fields = list(schema["properties"].values())
    if fields:
        fields[0]["default"] = tab.typed_with_command or None
    action = f"{tab.panel}/prompt?{urlencode({'id': id})}"
    lead = command.prompt.description or ""
    return page.show("panel_form.html", heading=f"/{id}", lead=lead, schema=schema, action=action, button=_("Send"))


@router.post("/prompt")
async def use_prompt(page: UserPage, tab: OwnTab, id: str) -> Response:
    command = await tab.find_command(id)
    await tab.use_prompt(command, values_from(command.form, await page.form_entries()))
    return go_to(tab.panel)


@router.get("/run")
async def run_form(page: UserPage, tab: OwnTab, what: str) -> Response:
    runnable = await tab.runtime.service(Launcher).get_runnable(page.user, what, tab.attached_files)
    return page.show(
        "panel_form.html",
        heading=runnable.title,
        lead=runnable.description,
        schema=runnable.form,
        action=f"{tab.panel}/run?{urlencode({'what': what})}",
        button=_("Run"),
    )


@router.post("/run")
async def run(page: UserPage, tab: OwnTab, what: str) -> Response:
    runnable = await tab.runtime.service(Launcher).get_runnable(page.user, what)
    inputs = values_from(runnable.form, await page.form_entries())
    await tab.start_work(runnable.work(inputs))
    return go_to(tab.panel)


def _schema_of_variables(template: str) -> dict[str, Any]:
    """Returns the schema of a form for a URI template's variables. Those of its query are optional."""
    properties = {}
    required = []
    for part in URITemplate(template).variables:
        for name in part.variable_names:
            properties[name] = {"type": "string"}
            if part.original[0] not in "?&":
                required.append(name)
    return {"properties": properties, "required": required}
