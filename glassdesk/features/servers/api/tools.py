"""These routes list tools, call one, and change its settings."""

from fastapi import APIRouter, Depends
from pydantic import BaseModel

from glassdesk.core.context import Mode
from glassdesk.core.controls import ToolSettings
from glassdesk.core.tools import Effect, Policy
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.features.servers.user_tools import UserTools
from glassdesk.gate.catalogue import AvailableTool
from glassdesk.gate.request import Call
from glassdesk.runtime.report import RunReport
from glassdesk.web.dependencies import Caller, Service, admin
from glassdesk.web.shapes import Body, Limit, Offset, ToolArguments

router = APIRouter(prefix="/api/tools", tags=["tools"])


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
    tools: Service[UserTools], user: Caller, q: str = "", limit: Limit = 1000, offset: Offset = 0
) -> list[ToolReply]:
    """Lists the caller's tools. With `q`, the best match comes first."""
    found = await tools.find(user, q)
    return [_reply_for(available) for available in found[offset : offset + limit]]


@router.post("/{server}/{name:path}/call")
async def call_tool(server: str, name: str, body: ToolCall, tools: Service[UserTools], user: Caller) -> RunReport:
    """Calls a tool through the gate, as a run of one step. The reply comes once it ends or waits for a person."""
    return await tools.call(user, Call(server, name, body.arguments), body.mode)


@router.patch("/{server}/{name:path}", dependencies=[Depends(admin)])
async def change_tool(server: str, name: str, body: ToolSettings, policy_admin: Service[PolicyAdmin]) -> SettingsReply:
    """Changes the fields that are given. Null puts one back to its default."""
    available = await policy_admin.change_tool(server, name, body.model_dump(exclude_unset=True))
    return SettingsReply(**_reply_for(available).model_dump(), settings=available.settings)


def _reply_for(available: AvailableTool) -> ToolReply:
    tool = available.tool
    return ToolReply(
        server=tool.server,
        name=tool.name,
        description=tool.description,
        effect=tool.effect,
        policy=available.policy,
        input_schema=tool.schema,
    )
