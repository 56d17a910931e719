"""This page has an admin say at once which of a server's tools only read, where the server does not say."""

from fastapi import APIRouter, Response

from glassdesk.features.servers import form_state
from glassdesk.features.servers.pages import addresses
from glassdesk.features.servers.service import ServerAdmin
from glassdesk.web.dependencies import Service
from glassdesk.web.page import AdminPage, PageRoute, go_to, read_form
from glassdesk.web.staleness import unchanged

router = APIRouter(prefix="/admin/server/effects", route_class=PageRoute)

# A form can have 1,000 fields. The tools past this many are offered once these are confirmed.
MAX_TOOLS = 500
# A tool's field in the form has this before the tool's name.
PREFIX = "effect:"


@router.get("")
async def form(page: AdminPage, server_admin: Service[ServerAdmin], server: str) -> Response:
    access = await server_admin.read_access(server)
    return page.show(
        "effects.html",
        server=server,
        suggestions=server_admin.suggest_effects(access, server)[:MAX_TOOLS],
        asks_about_trust=access.settings_of(server).untrusted is None,
        state=form_state.of_effects(access, server),
    )


@router.post("", dependencies=[unchanged(form_state.read_effects)])
async def confirm(page: AdminPage, server_admin: Service[ServerAdmin], server: str) -> Response:
    given = await read_form(page)
    effects = {name.removeprefix(PREFIX): effect for name, effect in given.items() if name.startswith(PREFIX)}
    await server_admin.confirm_effects(server, effects, is_trusted="trusted" in given)
    return go_to(addresses.page_of(server))
