"""The servers page lists each server with its state and its switch, and adds servers from a file."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, Response, UploadFile

from glassdesk.core.errors import GlassdeskError, Invalid
from glassdesk.core.i18n import _
from glassdesk.features.servers.pages import addresses
from glassdesk.features.servers.service import ServerAdmin
from glassdesk.toolbox.config.file import ParsedServers
from glassdesk.toolbox.config.secrets import mask_secrets
from glassdesk.toolbox.server import Server
from glassdesk.toolbox.toolbox import Toolbox
from glassdesk.web.dependencies import Service
from glassdesk.web.page import AdminPage, PageContext, PageRoute, go_to

router = APIRouter(prefix="/admin", route_class=PageRoute)


async def _read_config(config: Annotated[str, Form()] = "", file: UploadFile | None = None) -> bytes:
    """Returns the configuration that was pasted, or the one that was uploaded."""
    if not (file and file.filename):
        return config.encode()
    if config.strip():
        raise Invalid(_("Paste a configuration or choose a file, not both."))
    return await file.read()


SentConfig = Annotated[bytes, Depends(_read_config)]


@router.get("")
async def home(page: AdminPage) -> Response:
    return go_to(addresses.LIST)


@router.get("/servers")
async def servers(page: AdminPage, server_admin: Service[ServerAdmin]) -> Response:
    return await _show(page, server_admin)


@router.post("/servers")
async def add(
    page: AdminPage, server_admin: Service[ServerAdmin], toolbox: Service[Toolbox], config: SentConfig
) -> Response:
    entries = await toolbox.add(config)
    saved = [toolbox.named(name) for name in entries.configs]
    sound = [_label_of(server) for server in saved if server.status != "down"]
    done = ""
    if sound:
        done = _("Added: %(added)s.", added=", ".join(sound))
    problems = [_describe_failure(server) for server in saved if server.status == "down"]
    if entries.errors:
        causes = "; ".join(f"{name}: {error}" for name, error in entries.errors.items())
        problems.append(_("Not added: %(problems)s", problems=causes))
    if problems:
        return await _show(page, server_admin, done, error=Invalid(" ".join(problems)))
    return await _show(page, server_admin, done)


@router.post("/servers/preview")
async def preview(
    page: AdminPage, server_admin: Service[ServerAdmin], toolbox: Service[Toolbox], config: SentConfig
) -> Response:
    entries = await toolbox.preview(config)
    return await _show(page, server_admin, preview=entries)


def _label_of(server: Server) -> str:
    if server.status == "off":
        return _("%(name)s (switched off)", name=server.name)
    if server.status == "connecting":
        return _("%(name)s (no answer yet)", name=server.name)
    return server.name


def _describe_failure(server: Server) -> str:
    cause = (server.error or "").rstrip(".")
    return _("%(name)s is saved, but does not work: %(cause)s.", name=server.name, cause=cause)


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
        overview=overview,
        summaries=overview.summaries,
        controls=overview.access.controls,
        search=server_admin.embeddings,
        preview=preview,
        masked=mask_secrets,
    )
