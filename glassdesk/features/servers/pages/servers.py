"""The servers page shows each server's health, switch, tools and policies, and adds servers from a file."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Form, Response, UploadFile

from glassdesk.agent.prompt import MAX_DESCRIPTION_LENGTH
from glassdesk.core.errors import GlassdeskError, Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import Policy
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.features.servers import form_state
from glassdesk.features.servers.pages import removal
from glassdesk.features.servers.service import ServerAdmin
from glassdesk.toolbox.config.file import ParsedServers
from glassdesk.toolbox.config.secrets import mask_secrets
from glassdesk.toolbox.server import Server
from glassdesk.toolbox.toolbox import Toolbox
from glassdesk.web.dependencies import Service
from glassdesk.web.page import AdminPage, PageContext, PageRoute, go_to
from glassdesk.web.staleness import unchanged

router = APIRouter(prefix="/admin", route_class=PageRoute)

PAGE = "/admin/servers"
# The page lists this many of a server's tools until all are asked for, since it is fetched anew every few seconds.
MAX_LISTED_TOOLS = 50


@router.get("")
async def home(page: AdminPage) -> Response:
    return go_to(PAGE)


@router.get("/servers")
async def servers(page: AdminPage, server_admin: Service[ServerAdmin]) -> Response:
    return await _show(page, server_admin)


@router.post("/servers")
async def add(
    page: AdminPage,
    server_admin: Service[ServerAdmin],
    toolbox: Service[Toolbox],
    config: Annotated[str, Form()] = "",
    file: UploadFile | None = None,
) -> Response:
    entries = await toolbox.add(await _read_config(config, file))
    added = ", ".join(_label_of(toolbox.named(name)) for name in entries.configs)
    if entries.errors:
        problems = "; ".join(f"{name}: {error}" for name, error in entries.errors.items())
        message = _("Added: %(added)s. Not added: %(problems)s", added=added, problems=problems)
        return await _show(page, server_admin, error=Invalid(message))
    return await _show(page, server_admin, _("Added: %(added)s.", added=added))


@router.post("/servers/preview")
async def preview(
    page: AdminPage,
    server_admin: Service[ServerAdmin],
    toolbox: Service[Toolbox],
    config: Annotated[str, Form()] = "",
    file: UploadFile | None = None,
) -> Response:
    entries = await toolbox.preview(await _read_config(config, file))
    return await _show(page, server_admin, preview=entries)


@router.post("/servers/{name}/switch", dependencies=[unchanged(form_state.read_switch)])
async def switch(
    page: AdminPage, toolbox: Service[Toolbox], name: str, enabled: Annotated[bool, Form()] = False
) -> Response:
    await toolbox.switch(name, enabled)
    return go_to(PAGE)


@router.post("/servers/{name}/policy", dependencies=[unchanged(form_state.read_settings)])
async def set_policy(
    page: AdminPage,
    policy_admin: Service[PolicyAdmin],
    name: str,
    tool: Annotated[str, Form()],
    policy: Annotated[Policy, Form()],
) -> Response:
    await policy_admin.change_tool(name, tool, {"policy": policy})
    query = page.request.url.query
    if query:
        return go_to(f"{PAGE}?{query}")
    return go_to(PAGE)


@router.post("/servers/{name}/trust", dependencies=[unchanged(form_state.read_settings)])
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
    return go_to(PAGE)


@router.post("/servers/{name}/accept")
async def accept(
    page: AdminPage,
    policy_admin: Service[PolicyAdmin],
    name: str,
    tool: Annotated[str, Form()],
    digest: Annotated[str, Form()],
) -> Response:
    await policy_admin.accept(name, tool, digest)
    return go_to(PAGE)


@router.post("/servers/{name}/refresh")
async def refresh(page: AdminPage, toolbox: Service[Toolbox], name: str) -> Response:
    await toolbox.refresh(name)
    return go_to(PAGE)


@router.post("/servers/{name}/remove", dependencies=[unchanged(form_state.read_switch_and_dependants)])
async def remove(page: AdminPage, toolbox: Service[Toolbox], name: str) -> Response:
    await toolbox.remove(name)
    return go_to(PAGE)


def _label_of(server: Server) -> str:
    if server.enabled:
        return server.name
    return _("%(name)s (switched off)", name=server.name)


async def _read_config(pasted: str, file: UploadFile | None) -> bytes:
    """Returns the configuration that was pasted, or the one that was uploaded."""
    if not (file and file.filename):
        return pasted.encode()
    if pasted.strip():
        raise Invalid(_("Paste a configuration or choose a file, not both."))
    return await file.read()


async def _show(
    page: PageContext,
    server_admin: ServerAdmin,
    done: str = "",
    preview: ParsedServers | None = None,
    error: GlassdeskError | None = None,
) -> Response:
    overview = await server_admin.read_overview()
    return page.show(
        "servers.html",
        error,
        done,
        servers=overview.servers,
        states=overview.switch_states,
        dependants=overview.dependants,
        removal_question=removal.question_for,
        search=overview.embeddings,
        access=overview.access,
        apply_settings=partial(server_admin.apply_settings, overview.access),
        unknown_effects={
            name: len(server_admin.list_unknown_effects(overview.access, name)) for name in overview.servers
        },
        is_just_added=bool(done),
        withheld=overview.withheld,
        preview=preview,
        masked=mask_secrets,
        most_listed=MAX_LISTED_TOOLS,
        in_full=page.request.query_params.get("in_full"),
        longest_description=MAX_DESCRIPTION_LENGTH,
    )
