"""These routes add, list, switch and remove MCP servers."""

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import Effect
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.features.servers.service import ServerAdmin
from glassdesk.runtime.accounts import Accounts
from glassdesk.toolbox.server import Status
from glassdesk.toolbox.toolbox import Toolbox
from glassdesk.web.dependencies import Service, admin
from glassdesk.web.shapes import Body, Limit, Offset, download_headers_for

router = APIRouter(prefix="/api/servers", tags=["servers"], dependencies=[Depends(admin)])

_FILE_BODY = {"requestBody": {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}}}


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


class SuggestedEffect(BaseModel):
    tool: str
    effect: Effect
    reason: str


class Effects(Body):
    effects: dict[str, Effect]  # by the tool's name


@router.post("/import", openapi_extra=_FILE_BODY)
async def import_servers(request: Request, toolbox: Service[Toolbox]) -> Imported:
    """Takes the bytes of an `mcpServers` file. A server that cannot start is kept, with its error."""
    entries = await toolbox.add(await request.body())
    added = [ServerReply.model_validate(toolbox.named(name)) for name in entries.configs]
    return Imported(servers=added, errors=entries.errors)


@router.get("/export", response_class=Response)
async def export_servers(toolbox: Service[Toolbox]) -> Response:
    """Returns an `mcpServers` file, with `<secret>` in the place of each secret."""
    return Response(toolbox.export(), media_type="application/json", headers=download_headers_for("mcp.json"))


@router.get("")
async def list_servers(toolbox: Service[Toolbox], limit: Limit = 1000, offset: Offset = 0) -> list[ServerReply]:
    replies = [ServerReply.model_validate(server) for server in toolbox.servers.values()]
    return replies[offset : offset + limit]


@router.patch("/{name}")
async def change_server(
    name: str,
    body: ServerChange,
    toolbox: Service[Toolbox],
    accounts: Service[Accounts],
    policy_admin: Service[PolicyAdmin],
) -> ServerReply:
    sets_trust = "untrusted" in body.model_fields_set
    sets_audience = "audience" in body.model_fields_set
    if body.enabled is None and not sets_trust and not sets_audience:
        raise Invalid(_("Give enabled, audience or untrusted."))
    if sets_trust:
        await policy_admin.change_trust(name, body.untrusted)
    if sets_audience:
        audience = None
        if body.audience:
            audience = await accounts.audience(body.audience.users, body.audience.groups)
        await toolbox.save(toolbox.named(name).name, None, audience)
    if body.enabled is not None:
        await toolbox.switch(name, body.enabled)
    return ServerReply.model_validate(toolbox.named(name))


@router.get("/{name}/effects")
async def suggest_effects(name: str, server_admin: Service[ServerAdmin]) -> list[SuggestedEffect]:
    """Lists the tools that have no `readOnlyHint` and no effect from an admin, each with a suggestion."""
    suggestions = server_admin.suggest_effects(await server_admin.read_access(name), name)
    return [SuggestedEffect(tool=each.tool.name, effect=each.effect, reason=each.reason) for each in suggestions]


@router.patch("/{name}/effects", status_code=204)
async def confirm_effects(name: str, body: Effects, server_admin: Service[ServerAdmin]) -> None:
    """Sets the effect of each tool that is named."""
    await server_admin.confirm_effects(name, body.effects)


@router.post("/{name}/refresh")
async def refresh_server(name: str, toolbox: Service[Toolbox]) -> ServerReply:
    await toolbox.refresh(name)
    return ServerReply.model_validate(toolbox.named(name))


@router.delete("/{name}", status_code=204)
async def remove_server(name: str, toolbox: Service[Toolbox]) -> None:
    """Removes a server, with its pins, rules and tool settings. Its audit entries stay."""
    await toolbox.remove(name)
