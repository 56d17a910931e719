"""Lists what a server offers: its tools, resources, resource templates and prompts."""

import asyncio
import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

from mcp import McpError, types
from pydantic import BaseModel, Field, ValidationError

from glassdesk.core.i18n import _
from glassdesk.core.tools import NoReply, NotSent, Tool
from glassdesk.toolbox.mcp.apps import SCHEME, App, fetch_apps, with_app_fields
from glassdesk.toolbox.mcp.connection import CONNECT_SECONDS, Connection, Json

T = TypeVar("T")

MAX_TOOLS = 10_000
# These limits hold for each of the optional lists: resources, resource templates and prompts.
MAX_OPTIONAL_ITEMS = 1_000
OPTIONAL_LIST_SECONDS = 5
# In a tool's `_meta`, false says that its results hold no strangers' words, although it asks an outside service.
UNTRUSTED = "glassdesk/untrusted"
# In a tool's `_meta`, this lists plain words. A small model is offered the tool only once the chat has one of them.
CUES = "glassdesk/cues"
MAX_CUES = 20
MAX_CUE_LENGTH = 50


class Resource(BaseModel, frozen=True):
    uri: str  # for a template, with {variables}
    name: str = ""
    description: str | None = None
    is_template: bool = False
    meta: Any = Field(None, alias="_meta", exclude=True)


class PromptArgument(BaseModel, frozen=True):
    name: str
    description: str | None = None
    required: bool | None = None


class ServerPrompt(BaseModel, frozen=True):
    name: str
    description: str | None = None
    arguments: list[PromptArgument] | None = None


@dataclass(frozen=True)
class Listing:
    tools: list[Tool] = field(default_factory=list)
    resources: list[Resource] = field(default_factory=list)
    prompts: list[ServerPrompt] = field(default_factory=list)
    reads_resources: bool = False
    apps: dict[str, App] = field(default_factory=dict)  # by the name of the tool that shows each
    instructions: str = ""

    @cached_property
    def has_untrusted_resources(self) -> bool:
        """Says whether the resources may hold strangers' words.

        Resources carry no such hints, so they are trusted only if the server has tools that read, and all those are.
        """
        readers = [tool for tool in self.tools if tool.effect == "read"]
        return not readers or any(tool.untrusted for tool in readers)


async def fetch_listing(server: str, connection: Connection, scrub: Callable[[str], str]) -> Listing:
    def read_tool(item: Json) -> Tool:
        tool = as_tool(server, item)
        return replace(tool, description=scrub(tool.description))

    await connection.wait_for_session()
    capabilities = connection.capabilities
    try:
        async with asyncio.timeout(CONNECT_SECONDS):
            tools = await _list_all_pages(connection, "tools/list", "tools", read_tool, MAX_TOOLS)
    except TimeoutError:
        raise NoReply(_("it did not finish listing its tools")) from None
    except McpError as error:
        if capabilities.tools or error.error.code != types.METHOD_NOT_FOUND:
            raise
        tools = []
    resources, templates, prompts = await asyncio.gather(
        _list_optional(connection, capabilities.resources, "resources/list", "resources", Resource.model_validate),
        _list_optional(
            connection, capabilities.resources, "resources/templates/list", "resourceTemplates", _as_template
        ),
        _list_optional(connection, capabilities.prompts, "prompts/list", "prompts", ServerPrompt.model_validate),
    )
    apps = await fetch_apps(tools, {each.uri: each.meta for each in resources}, connection, scrub)
    documents = [each for each in resources + templates if not each.uri.startswith(SCHEME)]
    instructions = scrub(connection.instructions.strip())
    return Listing(tools, documents, prompts, capabilities.resources is not None, apps, instructions)


async def _list_optional(
    connection: Connection, capability: object, method: str, key: str, read: Callable[[Json], T]
) -> list[T]:
    """Returns a list's items, or none if the server lacks the capability or fails. It keeps its tools either way."""
    if not capability:
        return []
    with suppress(McpError, NotSent, NoReply, TimeoutError):
        async with asyncio.timeout(OPTIONAL_LIST_SECONDS):
            return await _list_all_pages(connection, method, key, read, MAX_OPTIONAL_ITEMS)
    return []


async def _list_all_pages(
    connection: Connection, method: str, key: str, read: Callable[[Json], T], limit: int
) -> list[T]:
    """Follows a list's cursors, and returns up to `limit` distinct items. An item that is not valid is omitted."""
    items: dict[str, T] = {}
    cursors: list[Any] = []
    while len(items) < limit and len(cursors) < limit:
        params = {"cursor": cursors[-1]} if cursors else {}
        page = await connection.request(method, params, CONNECT_SECONDS)
        if isinstance(page.get(key), list):
            for item in page[key]:
                with suppress(ValidationError, LookupError, TypeError, AttributeError):
                    items[item.get("uri") or item.get("uriTemplate") or item["name"]] = read(item)
        cursor = page.get("nextCursor")
        if not cursor or cursor in cursors:
            break
        cursors.append(cursor)
    return list(items.values())[:limit]


def as_tool(server: str, item: Json) -> Tool:
    """Converts an item of `tools/list`. Its annotations decide whether it reads, and whether it is untrusted."""
    tool = types.Tool.model_validate(item | {"inputSchema": item.get("inputSchema") or {}, "icons": None})
    annotations = tool.annotations or types.ToolAnnotations()
    definition = tool.model_dump(
        include={"title", "description", "inputSchema", "outputSchema", "annotations"}, exclude_none=True
    )
    is_open_world = annotations.openWorldHint is not False  # MCP's default is true
    is_vouched_for = (tool.meta or {}).get(UNTRUSTED) is False
    converted = Tool(
        server,
        tool.name,
        tool.description or "",
        tool.inputSchema,
        effect="read" if annotations.readOnlyHint else "write",
        output_schema=tool.outputSchema,
        untrusted=bool(annotations.readOnlyHint) and is_open_world and not is_vouched_for,
        outside=is_open_world,
        is_effect_unknown=annotations.readOnlyHint is None and not annotations.destructiveHint,
        definition=json.dumps(definition, sort_keys=True),
        cues=_as_cues((tool.meta or {}).get(CUES)),
    )
    return with_app_fields(converted, tool.meta or {})


def _as_cues(words: object) -> str:
    """Returns a pattern that matches any of the words. A server's own pattern is never run."""
    if not isinstance(words, list):
        return ""
    return "|".join(re.escape(word[:MAX_CUE_LENGTH]) for word in words[:MAX_CUES] if isinstance(word, str))


def _as_template(item: Json) -> Resource:
    return Resource.model_validate(item | {"uri": item["uriTemplate"], "is_template": True})
