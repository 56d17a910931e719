"""Compares `data.fetch_all` with the bare MCP SDK on the same pages, from a server that answers in 10 ms.

    python -m benchmarks.fetch_all [--rows 100000] [--page 100] [--memory]

With --memory it traces Python's allocations for a tenth of the rows and for all, and prints both peaks instead.
"""

import argparse
import asyncio
import json
import sys
import time
import tracemalloc
from pathlib import Path
from tempfile import TemporaryDirectory

ANSWER_SECONDS = 0.01


def serve():
    from mcp.server.fastmcp import FastMCP
    from mcp.types import ToolAnnotations

    server = FastMCP("erp", log_level="CRITICAL")

    @server.tool(annotations=ToolAnnotations(readOnlyHint=True, openWorldHint=False), structured_output=False)
    async def list_invoices(rows: int, size: int, cursor: str = "0") -> str:
        await asyncio.sleep(ANSWER_SECONDS)
        end = min(int(cursor) + size, rows)
        invoices = [
            {"id": f"INV-{n:07}", "customer": f"Customer {n % 977}", "day": "2026-11-05", "amount": n % 9000 + 0.25}
            for n in range(int(cursor), end)
        ]
        return json.dumps({"invoices": invoices, "next_cursor": str(end) if end < rows else None})

    server.run()


SERVER = {"command": sys.executable, "args": [__file__, "--serve"]}


async def time_bare_sdk(rows, size):
    from mcp import ClientSession, StdioServerParameters, stdio_client

    async with stdio_client(StdioServerParameters(**SERVER)) as streams, ClientSession(*streams) as session:
        await session.initialize()
        began = time.perf_counter()
        count = 0
        cursor = "0"
        while cursor:
            reply = await session.call_tool("list_invoices", {"rows": rows, "size": size, "cursor": cursor})
            page = json.loads(reply.content[0].text)
            count += len(page["invoices"])
            cursor = page["next_cursor"]
        assert count == rows
        return time.perf_counter() - began


async def time_fetch_all(runtime, rows, size):
    from glassdesk.gate.request import Call

    admin = await runtime.accounts.first_admin()
    call = Call("data", "fetch_all", {"tool": "erp__list_invoices", "arguments": {"rows": rows, "size": size}})
    began = time.perf_counter()
    run = await runtime.sessions.start_call(admin, call, caller="api")
    await run.task
    seconds = time.perf_counter() - began
    (step,) = (await runtime.sessions.report(admin, run.id)).steps
    assert step.complete, step.result
    assert json.loads(step.result)["row_count"] == rows, step.result
    return seconds


async def main(options, folder):
    from glassdesk.wiring import build_runtime
    from tests.support.in_process import settings_in

    async with build_runtime(settings_in(folder)).running() as runtime:
        await runtime.toolbox.add(json.dumps({"mcpServers": {"erp": SERVER}}).encode())
        await time_fetch_all(runtime, options.page, options.page)
        if options.memory:
            for rows in (options.rows // 10, options.rows):
                tracemalloc.start()
                await time_fetch_all(runtime, rows, options.page)
                print(f"{rows:,} rows: a peak of {tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB")
                tracemalloc.stop()
            return
        bare = await time_bare_sdk(options.rows, options.page)
        ours = await time_fetch_all(runtime, options.rows, options.page)
        print(f"{options.rows:,} rows in pages of {options.page:,}")
        print(f"bare SDK {bare:.1f} s, fetch_all {ours:.1f} s: {ours / bare:.2f} times")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--page", type=int, default=100)
    parser.add_argument("--memory", action="store_true")
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.serve:
        serve()
    else:
        with TemporaryDirectory() as temporary:
            asyncio.run(main(arguments, Path(temporary)))
