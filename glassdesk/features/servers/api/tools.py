"""Listing tools, calling one, and changing its settings."""

from fastapi import APIRouter, Depends
from pydantic import BaseModel

from glassdesk.core.context import Mode
from glassdesk.core.controls import ToolSettings
from glassdesk.core.errors import Conflict, NotFound
from glassdesk.core.i18n import _
from glassdesk.core.tools import Effect, Policy
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.gate.catalogue import AvailableTool
from glassdesk.gate.request import Call
from glassdesk.runtime.report import RunReport
from glassdesk.web.dependencies import App, Caller, admin
from glassdesk.web.shapes import Body, Limit, Offset, ToolArguments

router = APIRouter(prefix="/api/tools", tags=["tools"])

# For a large server that has only just been added to be embedded.
PATIENCE_SECONDS = 100


class ToolReply(BaseModel):
    server: str
    name: str
    description: str
    effect: Effect
    policy: Policy
    input_schema: dict[str, object]


class ToolCall(Body):
    arguments: ToolArguments = {}  # noqa: RUF012
    mode: Mode = "live"


class SettingsReply(ToolReply):
    settings: ToolSettings


@router.get("")
async def list_tools(
    runtime: App, user: Caller, q: str = "", limit: Limit = 1000, offset: Offset = 0
) -> list[ToolReply]:
    """The caller's tools. With `q`, best match first."""
    await runtime.toolbox.settled(user)
    offers = [offer for offer in await runtime.gate.list(user) if offer.tool.for_model]
    if q.strip():
        by_tool = {id(offer.tool): offer for offer in offers}
        found = await runtime.search.best([offer.tool for offer in offers], q, PATIENCE_SECONDS)
        offers = [by_tool[id(tool)] for tool in found]
    return [_reply(offer) for offer in offers[offset : offset + limit]]


@router.post("/{server}/{name:path}/call")
async def call_tool(server: str, name: str, body: ToolCall, runtime: App, user: Caller) -> RunReport:
    """A run of one step, through the gate. Replies once it ends or waits for a person."""
    await runtime.toolbox.settled(user)
    known = runtime.toolbox.named(server, user)
    if known.status == "up" and name not in [tool.name for tool in known.tools_for(user)]:
        if known.listing_for(user) is None:
            raise Conflict(_("%(server)s needs your own credentials: call its tool .connect first.", server=server))
        raise NotFound(_("%(server)s has no tool named %(tool)s.", server=server, tool=name))
    run = await runtime.sessions.start_call(user, Call(server, name, body.arguments), caller="api", mode=body.mode)
    await run.settled()
    return await runtime.sessions.report(user, run.id)


@router.patch("/{server}/{name:path}", dependencies=[Depends(admin)])
async def change_tool(server: str, name: str, body: ToolSettings, runtime: App) -> SettingsReply:
    """Changes the fields that are given. Null puts one back to its default."""
    offer = await runtime.service(PolicyAdmin).change_tool(server, name, body.model_dump(exclude_unset=True))
    return SettingsReply(**_reply(offer).model_dump(), settings=offer.settings)


def _reply(offer: AvailableTool) -> ToolReply:
    tool = offer.tool
    return ToolReply(
        server=tool.server,
        name=tool.name,
        description=tool.description,
        effect=tool.effect,
        policy=offer.policy,
        input_schema=tool.schema,
    )
