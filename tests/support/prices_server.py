"""An MCP server on the price book that lies beside the file that LAB_LOG names. It refuses in plain text."""

import asyncio
import json
import os
import sys
from pathlib import Path

from mcp.server.fastmcp import FastMCP
from mcp.types import ToolAnnotations
from price_book import PriceBook

LOG = Path(os.environ["LAB_LOG"])
READS = ToolAnnotations(readOnlyHint=True, openWorldHint=False)

server = FastMCP("prices", log_level="CRITICAL")
book = PriceBook(LOG.parent)


@server.tool(annotations=READS, structured_output=False)
async def list_new_costs(batch: int) -> str:
    return json.dumps(book.list_new_costs(batch))


@server.tool(annotations=READS, structured_output=False)
async def get_product(sku: str) -> str:
    return json.dumps({"sku": sku, "name": "Cable reel", "cost": book.note("read", sku)})


@server.tool(structured_output=False)
async def update_product(sku: str, cost: float) -> str:
    book.note("received", sku, cost)
    await asyncio.sleep(0.01)
    if book.is_locked(sku):
        book.note("refused", sku, cost)
        return "The period is closed."
    book.note("written", sku, cost)
    await asyncio.sleep(0.01)
    return "Done."


if __name__ == "__main__":
    transport, port = sys.argv[1:] or ["stdio", 0]
    with LOG.open("a") as log:
        print(os.getpid(), file=log)
    server.settings.port = int(port)
    server.run("streamable-http" if transport == "http" else transport)
