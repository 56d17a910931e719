"""Compares a change set with the bare MCP SDK making the same calls, on a server that answers in 10 ms.

    python -m benchmarks.change_sets [--rows 1000] [--no-growth] [--cards]

Each row is four calls: the preview's read, the check, the write and the read-back. Both make eight at a time.
"""

import argparse
import asyncio
import json
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

ANSWER_SECONDS = 0.01
SERVER = {"command": sys.executable, "args": [__file__, "--serve"]}
ROWS_ON_A_CARD = 50


def serve():
    from mcp.server.fastmcp import FastMCP
    from mcp.types import ToolAnnotations

    server = FastMCP("erp", log_level="CRITICAL")
    reads = ToolAnnotations(readOnlyHint=True, openWorldHint=False)
    costs = {}

    @server.tool(annotations=reads, structured_output=False)
    async def list_new_costs(rows: int) -> str:
        costs.clear()
        return json.dumps(make_table(rows))

    @server.tool(annotations=reads, structured_output=False)
    async def get_product(sku: str) -> str:
        await asyncio.sleep(ANSWER_SECONDS)
        return json.dumps({"sku": sku, "name": "Cable reel", "supplier": "Acme", "cost": costs.get(sku, 71.09)})

    @server.tool(structured_output=False)
    async def update_product(sku: str, cost: float) -> str:
        await asyncio.sleep(ANSWER_SECONDS)
        costs[sku] = cost
        return "Done."

    server.run()


def make_table(rows):
    return [{"sku": f"SKU-{number:05}", "cost": 74.25 + number % 7} for number in range(rows)]


async def time_bare_sdk(rows):
    from mcp import ClientSession, StdioServerParameters, stdio_client

    from glassdesk.features.changes.turns import IN_FLIGHT

    async def preview(waiting):
        for row in waiting:
            await session.call_tool("get_product", {"sku": row["sku"]})

    async def apply(waiting):
        for row in waiting:
            await session.call_tool("get_product", {"sku": row["sku"]})
            await session.call_tool("update_product", row)
            after = await session.call_tool("get_product", {"sku": row["sku"]})
            assert json.loads(after.content[0].text)["cost"] == row["cost"]

    async with stdio_client(StdioServerParameters(**SERVER)) as streams, ClientSession(*streams) as session:
        await session.initialize()
        await session.list_tools()
        began = time.perf_counter()
        for stage in (preview, apply):
            waiting = iter(make_table(rows))
            await asyncio.gather(*(stage(waiting) for _worker in range(IN_FLIGHT)))
        return time.perf_counter() - began


async def step_of(runtime, admin, run):
    return (await runtime.sessions.report(admin, run.id)).steps[0]


async def plan(runtime, admin, rows):
    """Returns a run that waits at its card, and the seconds that its planning took."""
    from glassdesk.features.changes.service import Changes
    from glassdesk.gate.request import Call

    listing = await runtime.sessions.start_call(admin, Call("erp", "list_new_costs", {"rows": rows}), caller="api")
    await listing.task
    table = (await step_of(runtime, admin, listing)).table
    arguments = {"sku": "{{sku}}", "cost": "{{cost}}"}

    began = time.perf_counter()
    run = await runtime.service(Changes).propose(
        admin, tool="erp__update_product", table=table, arguments=arguments, reason="January", caller="api"
    )
    await run.settled()
    return run, time.perf_counter() - began


async def measure_change_set(runtime, admin, rows):
    """Returns the seconds to plan and apply, and the characters that the model reads."""
    run, seconds = await plan(runtime, admin, rows)
    step = await step_of(runtime, admin, run)

    began = time.perf_counter()
    await runtime.gate.decide(admin, step.approval.id, "approve")
    await run.task
    seconds += time.perf_counter() - began
    result = (await step_of(runtime, admin, run)).result
    assert json.loads(result)["counts"] == {"applied": rows}, result
    return seconds, len(result)


async def compare_cards(runtime, admin, rows):
    """The two cards take turns, so that a busy moment of the machine meets both."""
    from glassdesk.features.changes.service import Changes

    times = {}
    for count in (rows, 10 * rows):
        run, _seconds = await plan(runtime, admin, count)
        times[(await step_of(runtime, admin, run)).id] = []
    for _try in range(50):
        for change_id, readings in times.items():
            readings.append(await time_card(runtime.service(Changes), admin, change_id))
    small, large = map(median, times.values())
    print(f"loading the card: {1000 * small:.1f} ms, then {1000 * large:.1f} ms with ten times the rows")


async def time_card(changes, user, change_id):
    from glassdesk.features.changes.shapes import RowFilter

    began = time.perf_counter()
    await changes.get(user, change_id)
    await changes.list_rows(user, change_id, RowFilter(), ROWS_ON_A_CARD)
    return time.perf_counter() - began


async def main(options, folder):
    from glassdesk.wiring import build_runtime
    from tests.support.in_process import settings_in

    async with build_runtime(settings_in(folder)).running() as runtime:
        await runtime.toolbox.add(json.dumps({"mcpServers": {"erp": SERVER}}).encode())
        admin = await runtime.accounts.first_admin()
        await measure_change_set(runtime, admin, 10)
        if options.cards:
            await compare_cards(runtime, admin, options.rows)
            return
        bare = await time_bare_sdk(options.rows)
        seconds, length = await measure_change_set(runtime, admin, options.rows)
        print(f"{options.rows:,} rows: bare SDK {bare:.1f} s, change set {seconds:.1f} s: {seconds / bare:.2f} times")
        if options.no_growth:
            return
        more_seconds, more_length = await measure_change_set(runtime, admin, 10 * options.rows)
        print(f"{10 * options.rows:,} rows: {more_seconds:.1f} s: {more_seconds / seconds:.1f} times as long")
        print(f"the result for the model: {length} characters, then {more_length}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--no-growth", action="store_true", help="leave out the run with ten times the rows")
    parser.add_argument("--cards", action="store_true", help="only compare the time to load two waiting cards")
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.serve:
        serve()
    else:
        from uvicorn.loops.auto import auto_loop_factory

        # Both run on the event loop that `glassdesk serve` uses.
        with TemporaryDirectory() as temporary, asyncio.Runner(loop_factory=auto_loop_factory()) as runner:
            runner.run(main(arguments, Path(temporary)))
