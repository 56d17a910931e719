"""An MCP server whose tools misbehave on request. It notes each call in the file that LAB_LOG names."""

import asyncio
import os
import sys
from pathlib import Path

import uvicorn
from mcp.server.fastmcp import Context, FastMCP
from mcp.server.websocket import websocket_server
from mcp.types import ToolAnnotations

server = FastMCP("lab", log_level="CRITICAL")
READS = ToolAnnotations(readOnlyHint=True, openWorldHint=False)


def note(text):
    with Path(os.environ["LAB_LOG"]).open("a") as log:
        print(text, file=log)


async def hang():
    try:
        await asyncio.sleep(600)
    except asyncio.CancelledError:
        note("cancelled")
        raise


@server.tool()
async def slow_write() -> str:
    note("slow_write")
    return await hang()


@server.tool(annotations=READS)
async def slow_read() -> str:
    """Hangs the first time, and answers after that."""
    note("slow_read")
    if Path(os.environ["LAB_LOG"]).read_text().count("slow_read") == 1:
        await hang()
    return "read at last"


@server.tool()
async def write_when_told() -> str:
    note("write_when_told")
    while "go on" not in Path(os.environ["LAB_LOG"]).read_text():
        await asyncio.sleep(0.02)
    return "written"


@server.tool()
def crash() -> str:
    note("crash")
    os._exit(1)


@server.tool(annotations=READS)
def repeat(text: str, password: str = "", config: str = "") -> str:
    note(f"repeat {password} {config}")
    return text


@server.tool(annotations=READS, structured_output=False)
def huge() -> str:
    return "x" * 5_000_000


@server.tool(annotations=READS)
def session(ctx: Context) -> str:
    return f"{os.getpid()}:{id(ctx.session)}"


@server.tool(annotations=READS)
def environment() -> str:
    return " ".join(os.environ)


@server.tool(annotations=READS)
async def grow(ctx: Context, count: int = 1) -> str:
    for number in range(count):
        server.add_tool(lambda: "new", name=f"grown_{number}", annotations=READS)
    await ctx.session.send_tool_list_changed()
    return "grown"


async def over_websocket(scope, receive, send):
    async with websocket_server(scope, receive, send) as streams:
        await server._mcp_server.run(*streams, server._mcp_server.create_initialization_options())


if __name__ == "__main__":
    transport, port = sys.argv[1:] or ["stdio", 0]
    if transport == "websocket":
        uvicorn.run(over_websocket, port=int(port), lifespan="off", log_level="critical")
    else:
        server.settings.port = int(port)
        server.run("streamable-http" if transport == "http" else transport)
