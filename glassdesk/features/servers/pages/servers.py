"""The servers page: health, tools, policies, switches, and adding servers from a file."""

from typing import Annotated

from fastapi import APIRouter, Form, Response, UploadFile
from sqlmodel import Session

from glassdesk.agent.prompt import MAX_DESCRIPTION_LENGTH
from glassdesk.core.controls import ToolSettings
from glassdesk.core.errors import GlassdeskError, Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import Policy
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.features.servers import dependants
from glassdesk.features.servers.pages import removal
from glassdesk.gate.catalogue import offer_of
from glassdesk.store import access
from glassdesk.store.servers import listing, named
from glassdesk.store.tables.gate import ServerRow
from glassdesk.toolbox.config.file import Entries
from glassdesk.toolbox.config.secrets import masked
from glassdesk.toolbox.server import Server
from glassdesk.web.page import AdminPage, PageContext, PageRoute, go_to
from glassdesk.web.staleness import Sent, unchanged

router = APIRouter(prefix="/admin", route_class=PageRoute)

PAGE = "/admin/servers"
# Of one server's tools, until all are asked for. The page is fetched anew every few seconds.
MOST_LISTED = 50


def _state_of(row: ServerRow) -> object:
    """Whoever switches a server on has also seen who gets it."""
    return row.enabled, row.sealed_config, row.audience


def _stored_switch(session: Session, sent: Sent) -> object:
    return _state_of(named(session, sent["name"]))


def _stored_settings(session: Session, sent: Sent) -> ToolSettings:
    return access.read(session, None, None, True).settings_of(named(session, sent["name"]).name, sent["tool"])


def _stored_with_dependants(session: Session, sent: Sent) -> object:
    return _stored_switch(session, sent), dependants.of_servers(session)[sent["name"]]


@router.get("")
async def home(visit: AdminPage) -> Response:
    return go_to(PAGE)


@router.get("/servers")
async def servers(visit: AdminPage) -> Response:
    return await _show(visit)


@router.post("/servers")
async def add(visit: AdminPage, config: Annotated[str, Form()] = "", file: UploadFile | None = None) -> Response:
    entries = await visit.runtime.toolbox.add(await _content(config, file))
    added = ", ".join(_with_switch(visit.runtime.toolbox.named(name)) for name in entries.configs)
    if entries.errors:
        problems = "; ".join(f"{name}: {error}" for name, error in entries.errors.items())
        names = {"added": added, "problems": problems}
        return await _show(visit, error=Invalid(_("Added: %(added)s. Not added: %(problems)s", **names)))
    return await _show(visit, _("Added: %(added)s.", added=added))


@router.post("/servers/preview")
async def preview(visit: AdminPage, config: Annotated[str, Form()] = "", file: UploadFile | None = None) -> Response:
    entries = await visit.runtime.toolbox.preview(await _content(config, file))
    return await _show(visit, preview=entries)


@router.post("/servers/{name}/switch", dependencies=[unchanged(_stored_switch)])
async def switch(visit: AdminPage, name: str, enabled: Annotated[bool, Form()] = False) -> Response:
    await visit.runtime.toolbox.switch(name, enabled)
    return go_to(PAGE)


@router.post("/servers/{name}/policy", dependencies=[unchanged(_stored_settings)])
async def set_policy(
    visit: AdminPage, name: str, tool: Annotated[str, Form()], policy: Annotated[Policy, Form()]
) -> Response:
    await visit.runtime.service(PolicyAdmin).change_tool(name, tool, {"policy": policy})
    return go_to(f"{PAGE}?{query}" if (query := visit.request.url.query) else PAGE)


@router.post("/servers/{name}/trust", dependencies=[unchanged(_stored_settings)])
async def set_trust(
    visit: AdminPage, name: str, untrusted: Annotated[bool, Form()] = False, trusted: Annotated[bool, Form()] = False
) -> Response:
    """With neither, each tool's own hints hold."""
    await visit.runtime.service(PolicyAdmin).change_trust(name, untrusted if untrusted or trusted else None)
    return go_to(PAGE)


@router.post("/servers/{name}/accept")
async def accept(visit: AdminPage, name: str, tool: Annotated[str, Form()], digest: Annotated[str, Form()]) -> Response:
    await visit.runtime.service(PolicyAdmin).accept(name, tool, digest)
    return go_to(PAGE)


@router.post("/servers/{name}/refresh")
async def refresh(visit: AdminPage, name: str) -> Response:
    await visit.runtime.toolbox.refresh(name)
    return go_to(PAGE)


@router.post("/servers/{name}/remove", dependencies=[unchanged(_stored_with_dependants)])
async def remove(visit: AdminPage, name: str) -> Response:
    await visit.runtime.toolbox.remove(name)
    return go_to(PAGE)


def _with_switch(server: Server) -> str:
    return server.name if server.enabled else _("%(name)s (switched off)", name=server.name)


async def _content(pasted: str, file: UploadFile | None) -> bytes:
    if not (file and file.filename):
        return pasted.encode()
    if pasted.strip():
        raise Invalid(_("Paste a configuration or choose a file, not both."))
    return await file.read()


async def _show(
    visit: PageContext, done: str = "", preview: Entries | None = None, error: GlassdeskError | None = None
) -> Response:
    runtime = visit.runtime
    states = {row.name: _state_of(row) for row in await runtime.db.run(listing)}
    await runtime.toolbox.catch_up()  # so that the forms show nothing older than those
    at_stake = await runtime.db.run(dependants.of_servers)
    now = await runtime.gate.catalogue.access_of(None)
    return visit.show(
        "servers.html",
        error,
        done,
        servers=runtime.toolbox.servers,
        states=states,
        dependants=at_stake,
        removal_question=removal.question,
        search=runtime.embeddings,
        standing=now,
        offer_of=lambda tool: offer_of(runtime.toolbox, tool, now),
        withheld=await runtime.service(PolicyAdmin).withheld(),
        preview=preview,
        masked=masked,
        most_listed=MOST_LISTED,
        in_full=visit.request.query_params.get("in_full"),
        longest_description=MAX_DESCRIPTION_LENGTH,
    )
