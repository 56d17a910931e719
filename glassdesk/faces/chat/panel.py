"""The Tools panel, a page in a frame over the chat: a member's servers, tools, resources and prompts."""

from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Form, Response
from uritemplate import URITemplate

from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.faces.chat.prompts import Command, commands_of
from glassdesk.faces.chat.tab import Tab
from glassdesk.faces.chat.tabs import own_tab
from glassdesk.features.routines.launcher import Launcher
from glassdesk.gate.request import Call
from glassdesk.toolbox.mcp import synthetic_tools
from glassdesk.web.forms import values_from
from glassdesk.web.page import PageRoute, UserPage, go_to

router = APIRouter(prefix="/panel/{tab_id}", route_class=PageRoute, include_in_schema=False)

Field = Annotated[str, Form()]


async def _own_tab(visit: UserPage, tab_id: str) -> Tab:
    return own_tab(visit.runtime, visit.user, tab_id)


OwnTab = Annotated[Tab, Depends(_own_tab)]


@router.get("")
async def panel(visit: UserPage, tab: OwnTab) -> Response:
    runtime, user = visit.runtime, visit.user
    await runtime.toolbox.settled(user, seconds=3)
    now = await runtime.gate.catalogue.access_of(user)
    usable = [offer.tool for offer in runtime.gate.catalogue.offers(now, user) if offer.is_usable]
    commands = (await commands_of(user, runtime)).values()
    entries = []
    for server in runtime.toolbox.of(user):
        listing = server.listing_for(user) if server.status == "up" else None
        allowed = {tool.name for tool in usable if tool.server == server.name}
        entries.append(
            {
                "server": server,
                "listing": listing,
                "is_connected": (await server.seat_of(user)).identity.is_personal,
                "tools": [tool for tool in listing.tools if tool.name in allowed] if listing else [],
                "resources": listing.resources if listing and synthetic_tools.READ_RESOURCE in allowed else [],
                "commands": [command for command in commands if command.server == server.name],
            }
        )
    return visit.show("panel.html", entries=entries, standing=now, here=tab.panel)


@router.post("/choose")
async def choose(
    visit: UserPage, tab: OwnTab, server: Field, tool: Field = "", used: Annotated[bool, Form()] = False
) -> Response:
    await visit.runtime.toolbox.leave_out(visit.user, server, tool, not used)
    return go_to(tab.panel)


@router.post("/connect")
async def connect(tab: OwnTab, server: Field) -> Response:
    await tab.start_call(Call(server, synthetic_tools.CONNECT, {}))
    return go_to(tab.panel)


@router.post("/disconnect")
async def disconnect(visit: UserPage, tab: OwnTab, server: Field) -> Response:
    await visit.runtime.toolbox.disconnect(visit.user, server)
    return go_to(tab.panel)


@router.get("/attach")
async def attach_form(visit: UserPage, tab: OwnTab, server: str, uri: str, template: bool = False) -> Response:
    action = f"{tab.panel}/attach?{urlencode({'server': server, 'uri': uri, 'template': template})}"
    schema = _variables(uri) if template else {}
    return visit.show("panel_form.html", heading=uri, lead="", schema=schema, action=action, button=_("Attach"))


@router.post("/attach")
async def attach(visit: UserPage, tab: OwnTab, server: str, uri: str, template: bool = False) -> Response:
    if template:
        uri = URITemplate(uri).expand(values_from(_variables(uri), (await visit.request.form()).multi_items()))
    await tab.attach(visit.runtime.toolbox.named(server, visit.user).name, uri)
    return go_to(tab.panel)


@router.get("/prompt")
async def prompt_form(visit: UserPage, tab: OwnTab, id: str) -> Response:
    command = await _command(tab, id)
    schema, action = command.form, f"{tab.panel}/prompt?{urlencode({'id': id})}"
    for first in list(schema["properties"].values())[:1]:
        first["default"] = tab.typed_with_command or None
    words = {"heading": f"/{id}", "lead": command.prompt.description or "", "button": _("Send")}
    return visit.show("panel_form.html", None, "", schema=schema, action=action, **words)


@router.post("/prompt")
async def use_prompt(visit: UserPage, tab: OwnTab, id: str) -> Response:
    command = await _command(tab, id)
    await tab.use_prompt(command, values_from(command.form, (await visit.request.form()).multi_items()))
    return go_to(tab.panel)


@router.get("/run")
async def run_form(visit: UserPage, tab: OwnTab, what: str) -> Response:
    chosen, action = (
        await visit.runtime.service(Launcher).runnable(visit.user, what, tab.attached_files),
        f"{tab.panel}/run?{urlencode({'what': what})}",
    )
    words = {"heading": chosen.title, "lead": chosen.description, "button": _("Run")}
    return visit.show("panel_form.html", None, "", schema=chosen.form, action=action, **words)


@router.post("/run")
async def run(visit: UserPage, tab: OwnTab, what: str) -> Response:
    chosen = await visit.runtime.service(Launcher).runnable(visit.user, what)
    await tab.start_work(chosen.work(values_from(chosen.form, (await visit.request.form()).multi_items())))
    return go_to(tab.panel)


async def _command(tab: Tab, id: str) -> Command:
    if command := (await commands_of(tab.user, tab.runtime)).get(id):
        return command
    raise NotFound(_("There is no such prompt."))


def _variables(template: str) -> dict[str, Any]:
    parts = URITemplate(template).variables
    required = [name for part in parts if part.original[0] not in "?&" for name in part.variable_names]
    return {"properties": {name: {"type": "string"} for p in parts for name in p.variable_names}, "required": required}
