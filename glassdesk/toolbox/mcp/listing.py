"""What a server offers: tools, resources, resource templates and prompts."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

from mcp import McpError, types
from pydantic import BaseModel, ValidationError

from glassdesk.core.i18n import _
from glassdesk.core.tools import NoReply, NotSent, Tool
from glassdesk.toolbox.mcp.connection import CONNECT_SECONDS, Connection, Json

T = TypeVar("T")

MAX_TOOLS, MAX_OTHERS = 10_000, 1_000
OTHERS_SECONDS = 5
# In a tool's `_meta`, false says that its results hold no strangers' words, although it asks an outside service.
UNTRUSTED = "glassdesk/untrusted"


class Resource(BaseModel, frozen=True):
    uri: str  # for a template, with {variables}
    name: str = ""
    description: str | None = None
    is_template: bool = False


class Argument(BaseModel, frozen=True):
    name: str
    description: str | None = None
    required: bool | None = None


class ServerPrompt(BaseModel, frozen=True):
    name: str
    description: str | None = None
    arguments: list[Argument] | None = None


@dataclass(frozen=True)
class Listing:
    tools: list[Tool] = field(default_factory=list)
    resources: list[Resource] = field(default_factory=list)
    prompts: list[ServerPrompt] = field(default_factory=list)
    reads_resources: bool = False

    @cached_property
    def has_untrusted_resources(self) -> bool:
        """Resources carry no hints, so they are trusted only if the server has tools that read, and all those are."""
        readers = [tool for tool in self.tools if tool.effect == "read"]
        return not readers or any(tool.untrusted for tool in readers)


async def listing_of(server: str, connection: Connection, scrub: Callable[[str], str]) -> Listing:
    def read_tool(item: Json) -> Tool:
        tool = as_tool(server, item)
        return replace(tool, description=scrub(tool.description))

    await connection.ready()
    can = connection.capabilities
    try:
        async with asyncio.timeout(CONNECT_SECONDS):
            tools = await _all(connection, "tools/list", "tools", read_tool, MAX_TOOLS)
    except TimeoutError:
        raise NoReply(_("it did not finish listing its tools")) from None
    except McpError as error:
        if can.tools or error.error.code != types.METHOD_NOT_FOUND:
            raise
        tools = []
    resources, templates, prompts = await asyncio.gather(
        _others(connection, can.resources, "resources/list", "resources", Resource.model_validate),
        _others(connection, can.resources, "resources/templates/list", "resourceTemplates", _template),
        _others(connection, can.prompts, "prompts/list", "prompts", ServerPrompt.model_validate),
    )
    return Listing(tools, resources + templates, prompts, can.resources is not None)


async def _others(connection: Connection, capable: object, method: str, key: str, read: Callable[[Json], T]) -> list[T]:
    """A fault here does not cost a server its tools."""
    with suppress(McpError, NotSent, NoReply, TimeoutError):
        async with asyncio.timeout(OTHERS_SECONDS):
            return await _all(connection, method, key, read, MAX_OTHERS) if capable else []
    return []


async def _all(connection: Connection, method: str, key: str, read: Callable[[Json], T], most: int) -> list[T]:
    items: dict[str, T] = {}
    cursors: list[Any] = []
    while len(items) < most and len(cursors) < most:
        page = await connection.request(method, {"cursor": cursors[-1]} if cursors else {}, CONNECT_SECONDS)
        for item in page[key] if isinstance(page.get(key), list) else ():
            with suppress(ValidationError, LookupError, TypeError, AttributeError):  # that one is left out
                items[item.get("uri") or item.get("uriTemplate") or item["name"]] = read(item)
        if not (cursor := page.get("nextCursor")) or cursor in cursors:
            break
        cursors.append(cursor)
    return list(items.values())[:most]


def as_tool(server: str, item: Json) -> Tool:
    tool = types.Tool.model_validate(item | {"inputSchema": item.get("inputSchema") or {}, "icons": None})
    hints = tool.annotations or types.ToolAnnotations()
    said = tool.model_dump(
        include={"title", "description", "inputSchema", "outputSchema", "annotations"}, exclude_none=True
    )
    is_open_world = hints.openWorldHint is not False  # MCP's default is true
    is_vouched_for = (tool.meta or {}).get(UNTRUSTED) is False
    return Tool(
        server,
        tool.name,
        tool.description or "",
        tool.inputSchema,
        effect="read" if hints.readOnlyHint else "write",
        output_schema=tool.outputSchema,
        untrusted=bool(hints.readOnlyHint) and is_open_world and not is_vouched_for,
        outside=is_open_world,
        definition=json.dumps(said, sort_keys=True),
    )


def _template(item: Json) -> Resource:
    return Resource.model_validate(item | {"uri": item["uriTemplate"], "is_template": True})
