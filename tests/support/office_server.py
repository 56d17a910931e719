"""An MCP server that uses the rest of the protocol: resources, prompts, progress, logs and questions."""

import asyncio
import base64
import os
import sys
from pathlib import Path

from mcp.server.fastmcp import Context, FastMCP, Image
from mcp.types import ResourceLink, ToolAnnotations
from pydantic import BaseModel, Field

server = FastMCP("office", log_level="CRITICAL")
READS = ToolAnnotations(readOnlyHint=True, openWorldHint=False)
LOG = Path(os.environ["LAB_LOG"])
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


class Booking(BaseModel):
    guest: str = Field(title="Guest <b>name</b>")
    seats: int = Field(2, ge=1)
    window: bool = False


async def told_to_go_on():
    while "go on" not in LOG.read_text():
        await asyncio.sleep(0.02)


@server.resource("office://Handbook/leave", description="The rules on leave")
def leave() -> str:
    return "Everyone has 25 days of leave."


@server.resource("office://people/{name}")
def person(name: str) -> str:
    return f"The file on {name}."


@server.prompt(description="Drafts a reminder")
def remind(customer: str, tone: str = "kind") -> str:
    return f"Write a {tone} reminder to {customer}."


@server.prompt()
def greet() -> str:
    return "Greet the team."


@server.tool(annotations=READS)
async def count(ctx: Context) -> str:
    await ctx.info("Opened the ledger")
    await ctx.report_progress(2, 5, "Counting March")
    await told_to_go_on()
    await ctx.info("Closed the ledger")
    return "counted"


@server.tool()
async def book(ctx: Context) -> str:
    answer = await ctx.elicit("Who is the table for?", Booking)
    return answer.data.model_dump_json() if answer.action == "accept" else answer.action


@server.tool(annotations=READS)
async def pay(ctx: Context, url: str) -> str:
    return (await ctx.elicit_url("Pay on our page.", url, "payment")).action


@server.tool(annotations=READS, structured_output=False)
def report():
    link = ResourceLink(type="resource_link", name="Leave rules", uri="office://Handbook/leave")
    return [Image(data=base64.b64decode(PIXEL), format="png"), link]


@server.tool(annotations=READS)
def whoami() -> str:
    print(f"signed in with {os.environ.get('TOKEN')}", file=sys.stderr, flush=True)
    return f"{os.environ.get('TOKEN', '')[:3]} holds {os.environ.get('TOKEN')} in process {os.getpid()}"


if __name__ == "__main__":
    transport, server.settings.port = (sys.argv[1], int(sys.argv[2])) if sys.argv[1:] else ("stdio", 0)
    server.run("streamable-http" if transport == "http" else transport)
