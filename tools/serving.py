"""Gives the bundled servers their command line, and the shape of their results."""

import argparse
import base64
import json
import sys
from typing import Any

from mcp.server.fastmcp import FastMCP
from mcp.types import BlobResourceContents, CallToolResult, EmbeddedResource, TextContent, ToolAnnotations
from pydantic import AnyUrl

READS = ToolAnnotations(readOnlyHint=True, openWorldHint=False)
WRITES = ToolAnnotations(readOnlyHint=False, idempotentHint=False, openWorldHint=False)
# Such a write overwrites a value, and does no more if it is repeated.
SETS = ToolAnnotations(readOnlyHint=False, destructiveHint=True, idempotentHint=True, openWorldHint=False)


def cued_by(*words: str) -> dict[str, Any]:
    """Returns the `_meta` of a tool that a small model is offered only once the chat has one of these words."""
    return {"glassdesk/cues": list(words)}


def result(data: dict[str, Any], *, failed: bool = False) -> CallToolResult:
    text = TextContent(type="text", text=json.dumps(data, ensure_ascii=False))
    return CallToolResult(content=[text], structuredContent=data, isError=failed)


def csv_file(name: str, content: bytes) -> CallToolResult:
    """Returns a file as a blob, which a host hands on without reading it to its model."""
    blob = base64.b64encode(content).decode()
    resource = BlobResourceContents(uri=AnyUrl(f"company://files/{name}"), mimeType="text/csv", blob=blob)
    return CallToolResult(content=[EmbeddedResource(type="resource", resource=resource)])


def refusal(code: str, message: str) -> CallToolResult:
    return result({"error": code, "message": message}, failed=True)


def serve(server: FastMCP) -> None:
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("--http", type=int, metavar="PORT", help="serve http://HOST:PORT/mcp instead of stdio")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on")
    parser.add_argument(
        "--allow-host", action="append", default=[], metavar="NAME", help="a name that clients reach it by"
    )
    options = parser.parse_args()
    # The check of the Host header stays on: without it, any web page could call the server.
    assert server.settings.transport_security
    names = options.allow_host
    server.settings.transport_security.allowed_hosts += [*names, *(f"{name}:*" for name in names)]
    server.settings.host, server.settings.port = options.host, options.http
    server.run("streamable-http" if options.http else "stdio")
