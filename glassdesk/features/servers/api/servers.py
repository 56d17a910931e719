"""Adding, listing, switching and removing MCP servers."""

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.toolbox.server import Status
from glassdesk.web.dependencies import App, admin
from glassdesk.web.shapes import Body, Limit, Offset, download

router = APIRouter(prefix="/api/servers", tags=["servers"], dependencies=[Depends(admin)])

_FILE = {"requestBody": {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}}}


class ServerReply(BaseModel, from_attributes=True):
    name: str
    enabled: bool
    status: Status
    error: str | None
    builtin: bool


class Imported(BaseModel):
    servers: list[ServerReply]
    errors: dict[str, str]


class AudienceChoice(Body):
    users: list[str] = []  # noqa: RUF012
    groups: list[str] = []  # noqa: RUF012


class ServerChange(Body):
    enabled: bool | None = None
    audience: AudienceChoice | None = None  # null for everyone
    untrusted: bool | None = None  # null leaves it to each tool's hints


@router.post("/import", openapi_extra=_FILE)
async def import_servers(request: Request, runtime: App) -> Imported:
    """Takes the bytes of an `mcpServers` file. A server that cannot start is kept, with its error."""
    entries = await runtime.toolbox.add(await request.body())
    added = [ServerReply.model_validate(runtime.toolbox.named(name)) for name in entries.configs]
    return Imported(servers=added, errors=entries.errors)


@router.get("/export", response_class=Response)
async def export_servers(runtime: App) -> Response:
    """An `mcpServers` file, with `<secret>` in the place of each secret."""
    return Response(runtime.toolbox.export(), media_type="application/json", headers=download("mcp.json"))


@router.get("")
async def list_servers(runtime: App, limit: Limit = 1000, offset: Offset = 0) -> list[ServerReply]:
    return [ServerReply.model_validate(server) for server in runtime.toolbox.servers.values()][offset : offset + limit]


@router.patch("/{name}")
async def change_server(name: str, body: ServerChange, runtime: App) -> ServerReply:
    if not (body.enabled is not None or {"audience", "untrusted"} & body.model_fields_set):
        raise Invalid(_("Give enabled, audience or untrusted."))
    if "untrusted" in body.model_fields_set:
        await runtime.service(PolicyAdmin).change_trust(name, body.untrusted)
    if "audience" in body.model_fields_set:
        audience = body.audience and await runtime.accounts.audience(body.audience.users, body.audience.groups)
        await runtime.toolbox.save(runtime.toolbox.named(name).name, None, audience or None)
    if body.enabled is not None:
        await runtime.toolbox.switch(name, body.enabled)
    return ServerReply.model_validate(runtime.toolbox.named(name))


@router.post("/{name}/refresh")
async def refresh_server(name: str, runtime: App) -> ServerReply:
    await runtime.toolbox.refresh(name)
    return ServerReply.model_validate(runtime.toolbox.named(name))


@router.delete("/{name}", status_code=204)
async def remove_server(name: str, runtime: App) -> None:
    """Also forgets its pins, rules and tool settings. Its audit entries stay."""
    await runtime.toolbox.remove(name)
