"""An MCP server on mcp 2.x, for the environment in .venv/outside. With LAB_PINNED, it speaks only 2026-07-28."""

import asyncio
import os
import sys
from pathlib import Path
from typing import Annotated

import uvicorn
from mcp.server import MCPServer, runner, streamable_http_manager
from mcp.server.mcpserver import Context, Elicit, Resolve
from mcp.types import ToolAnnotations
from pydantic import BaseModel, Field

server = MCPServer("two", instructions="Look before you book.", log_level="CRITICAL")
READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)


def note(text):
    with Path(os.environ["LAB_LOG"]).open("a") as log:
        print(text, file=log)


class Room(BaseModel):
    room: str


def ask_for_room() -> Elicit[Room]:
    return Elicit("Which room?", Room)


@server.tool(annotations=READS)
async def look(city: Annotated[str, Field(json_schema_extra={"x-mcp-header": "City"})], ctx: Context) -> str:
    await ctx.report_progress(1, 2, "half way")
    return f"{city} in {ctx.protocol_version}"


@server.tool(annotations=READS, structured_output=False)
def repeat(text: str) -> str:
    return text


@server.tool()
def book(answer: Annotated[Room, Resolve(ask_for_room)]) -> str:
    note(f"booked {answer.room}")
    return "booked"


@server.tool()
async def slow_write() -> str:
    note("slow_write")
    try:
        await asyncio.sleep(600)
    finally:
        note("cancelled")


@server.tool()
def crash() -> str:
    note("crash")
    os._exit(1)


@server.tool(annotations=READS)
async def grow(ctx: Context) -> str:
    server.add_tool(lambda: "new", name="grown", annotations=READS)
    if ctx.protocol_version == "2026-07-28":
        await ctx.notify_tools_changed()
    else:
        await ctx.session.send_tool_list_changed()
    return "grown"


@server.resource("rooms://all")
def rooms() -> str:
    return "Blue and Red"


def pin(app):
    """Sends every request down the SDK's path for 2026-07-28. It has no setting for that."""
    streamable_http_manager.HANDSHAKE_PROTOCOL_VERSIONS = ()
    runner._serve_legacy_stream = lambda *streams, session_id, init_options, **options: runner._serve_modern_stream(
        *streams, **options
    )

    async def pinned(scope, receive, send):
        if scope["type"] == "http" and b"mcp-protocol-version" not in dict(scope["headers"]):
            scope["headers"].append((b"mcp-protocol-version", b"2025-11-25"))
        await app(scope, receive, send)

    return pinned


if __name__ == "__main__":
    app = server.streamable_http_app()
    if os.environ.get("LAB_PINNED"):
        app = pin(app)
    if sys.argv[1:]:
        uvicorn.run(app, port=int(sys.argv[2]), log_level="critical")
    else:
        server.run()
