"""Reads what a server says of its MCP Apps (specification 2026-01-26), and fetches their pages."""

import asyncio
import base64
import hashlib
import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from mcp import McpError

from glassdesk.core.apps import PAGE_TYPE
from glassdesk.core.cleaning import as_storable
from glassdesk.core.tools import NoReply, NotSent, Tool
from glassdesk.toolbox.mcp.connection import Connection, Json

SCHEME = "ui://"
# An app is listed as a tool, named by this and the tool that shows it. So it is pinned and switched like any tool.
PREFIX = ".app_of_"

MAX_PAGES = 100
MAX_PAGE_LENGTH = 10_000_000
MAX_DOMAINS = 50
FETCH_SECONDS = 15

DOMAIN_KINDS = ("connectDomains", "resourceDomains", "frameDomains", "baseUriDomains")
# A domain goes into a header, so it must name one host, or the subdomains of one, and hold nothing else.
_DOMAIN = re.compile(r"(https?|wss?)://(\*\.[a-z0-9-]+\.)?[a-z0-9-]+(\.[a-z0-9-]+)*(:\d{1,5})?(/[\w./@-]*)?", re.ASCII)


@dataclass(frozen=True)
class Page:
    """A page is an app's resource, as its server gave it."""

    uri: str
    digest: str
    domains: tuple[tuple[str, str], ...]  # each has its kind, and its address
    html: str = field(compare=False, repr=False)


@dataclass(frozen=True)
class App:
    page: Page
    tool: Tool  # which stands for the app in pins and settings


def with_app_fields(tool: Tool, meta: Json) -> Tool:
    """Adds what a tool's `_meta` says of its app, and of who may call it. None of that is part of its pin."""
    ui = meta.get("ui")
    if not isinstance(ui, dict):
        ui = {}
    uri = ui.get("resourceUri") or meta.get("ui/resourceUri")
    if not (isinstance(uri, str) and uri.startswith(SCHEME)):
        uri = ""
    visibility = ui.get("visibility")
    if not isinstance(visibility, list):
        visibility = ["model", "app"]
    return replace(tool, app_uri=uri, for_model="model" in visibility, for_apps="app" in visibility)


async def fetch_apps(
    tools: Sequence[Tool], listed_meta: Mapping[str, Any], connection: Connection, scrub: Callable[[str], str]
) -> dict[str, App]:
    """Returns the apps by the names of the tools that show them. A tool whose page cannot be read works without it."""

    async def fetch_page(uri: str) -> Page | None:
        with suppress(McpError, NotSent, NoReply, ValueError):
            reply = await connection.request("resources/read", {"uri": uri}, FETCH_SECONDS)
            return await asyncio.to_thread(_read_page, uri, reply, listed_meta.get(uri), scrub)
        return None

    showing = [tool for tool in tools if tool.app_uri and tool.for_model]
    uris = list(dict.fromkeys(tool.app_uri for tool in showing))[:MAX_PAGES]
    pages = dict(zip(uris, await asyncio.gather(*map(fetch_page, uris)), strict=True))
    apps = {}
    for tool in showing:
        page = pages.get(tool.app_uri)
        if page:
            apps[tool.name] = App(page, _as_tool(tool, page))
    return apps


def _read_page(uri: str, reply: Json, listed_meta: Any, scrub: Callable[[str], str]) -> Page | None:
    match reply.get("contents"):
        case [{"mimeType": str(media_type), "text": str(html)} as content, *_]:
            pass
        case [{"mimeType": str(media_type), "blob": str(blob)} as content, *_]:
            html = base64.b64decode(blob).decode()
        case _:
            return None
    if media_type.replace(" ", "").lower() != PAGE_TYPE or len(html) > MAX_PAGE_LENGTH:
        return None
    html = as_storable(scrub(html))
    domains = _read_domains(content.get("_meta") or listed_meta)
    return _share(Page(uri, hashlib.sha256(html.encode()).hexdigest(), domains, html))


@lru_cache(32)
def _share(page: Page) -> Page:
    """Returns an equal page that was read before, so that each user's listing does not hold a copy."""
    return page


def _read_domains(meta: Any) -> tuple[tuple[str, str], ...]:
    match meta:
        case {"ui": {"csp": dict(policy)}}:
            pass
        case _:
            return ()
    domains = set()
    for kind in DOMAIN_KINDS:
        addresses = policy.get(kind)
        if not isinstance(addresses, list):
            continue
        for address in addresses[:MAX_DOMAINS]:
            if isinstance(address, str) and _DOMAIN.fullmatch(address[:300]):
                domains.add((kind, address[:300]))
    return tuple(sorted(domains))


def _as_tool(shown_by: Tool, page: Page) -> Tool:
    definition = {"uri": page.uri, "sha256": page.digest, "domains": [" ".join(each) for each in page.domains]}
    return Tool(
        shown_by.server,
        PREFIX + shown_by.name,
        page.uri,
        {"type": "object", "properties": {}},
        "read",
        for_model=False,
        definition=json.dumps(definition, sort_keys=True),
    )
