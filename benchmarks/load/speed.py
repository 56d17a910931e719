"""Glassdesk beside Open WebUI and two baselines, in one run. A turn is one tool call and 200 tokens.

Usage: python -m benchmarks.load.speed OPEN_WEBUI [CHART.png], with the open-webui command of an environment of its own.
"""

import asyncio
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import mean, median

from benchmarks.load import chart, stand_ins
from benchmarks.load.baselines import PLAIN, RAW, Baseline
from benchmarks.load.chats import close, cpu_a_turn, mebibytes
from benchmarks.load.open_webui import OpenWebUI
from benchmarks.load.ours import Glassdesk
from tests.support.desk import statuses
from tests.support.loopback import eventually

CPU, FIRST, CROWD = "Server CPU a turn, ms", "First token, ms", "First token with 20 at once, ms"
START, MEMORY = "Start to healthy, s", "Idle memory, MiB"
ROUNDS, CHATS, TURNS, AT_ONCE = 4, 4, 4, 20
SAMPLE = "With the sample company"
# Each has a measure, whose figure is judged, whose it is compared with, and the share of that which it may be.
TARGETS = [
    (CPU, Glassdesk.name, PLAIN, 0.5),
    (CPU, Glassdesk.name, OpenWebUI.name, 0.15),
    (FIRST, Glassdesk.name, OpenWebUI.name, 0.15),
    (CROWD, Glassdesk.name, OpenWebUI.name, 0.10),
    (START, Glassdesk.name, OpenWebUI.name, 0.33),
    (MEMORY, SAMPLE, OpenWebUI.name, 0.40),
]
SAMPLE_CALLS = {
    "inventory": ("get_product_stock", {"product_id": "A001"}),
    "orders": ("get_order_details", {"order_id": "ORD-123456"}),
    "support": ("list_tickets", {}),
    "world": ("get_time", {"timezone": "Europe/Paris"}),
}


def use_each_sample_server(product):
    admin = product.desk.admin
    for server, (tool, arguments) in SAMPLE_CALLS.items():
        eventually(lambda server=server: admin.server(server)["status"] == "up")
        assert statuses(admin.call(server, tool, **arguments)) == ["ok"]


async def started(product, figures, name=None):
    """Its first start makes its database and its bytecode, and is not counted."""
    product.start()
    product.stop()
    began = time.perf_counter()
    product.start()
    figures[START][name or product.name] = time.perf_counter() - began
    if name == SAMPLE:
        use_each_sample_server(product)
    await asyncio.sleep(10)
    figures[MEMORY][name or product.name] = mebibytes(product.process)


async def turns(products, figures):
    """The products take turns, so that a busy moment of the machine meets them all."""
    readings = defaultdict(list)
    for number in range(ROUNDS + 1):
        for product in products:
            print(f"Round {number}: {product.name}", file=sys.stderr)
            chats = [await product.chat(user) for user in range(AT_ONCE)]
            crowd = await asyncio.gather(*(chat.turn() for chat in chats))
            await close(chats)
            chats = [await product.chat(user) for user in range(CHATS if number else 1)]
            await asyncio.sleep(0.5)
            cpu, firsts = await cpu_a_turn(product.process, chats, TURNS)
            await close(chats)
            if number:  # the first round only warms them
                for measure, values in ((CPU, [cpu / 1000]), (FIRST, firsts), (CROWD, crowd)):
                    readings[measure, product.name] += values
    for (measure, name), values in readings.items():
        figures[measure][name] = (mean if measure == CPU else median)(values) * 1000


async def main(folder, services, command, picture=None):
    figures = {measure: {} for measure in (CPU, FIRST, CROWD, START, MEMORY)}
    with ExitStack() as stack:
        sample = Glassdesk(folder / "sample", services, GLASSDESK_DEMO="true")
        stack.callback(sample.stop)
        await started(sample, figures, SAMPLE)
        sample.stop()
        (folder / "theirs").mkdir()
        products = [Glassdesk(folder / "ours", services), OpenWebUI(command, folder / "theirs", services)]
        for product in products:
            stack.callback(product.stop)
            await started(product, figures)
        for name in (PLAIN, RAW):
            products.append(Baseline(name, services))
            stack.callback(products[-1].stop)
        for product in products:
            await product.sign_up(AT_ONCE)
        await turns(products, figures)
    for measure, values in figures.items():
        print(measure)
        for name, value in values.items():
            print(f"  {name:24} {value:8.1f}  {value / values[OpenWebUI.name]:.2f} of Open WebUI's")
    for measure, ours, other, share in TARGETS:
        found = figures[measure][ours] / figures[measure][other]
        verdict = "met" if found <= share else "MISSED"
        print(f"{measure}, {ours}: {found:.3f} of {other}, for a target of {share}: {verdict}")
    if picture:
        chart.draw(figures, Glassdesk.name, picture)


if __name__ == "__main__":
    with stand_ins.running() as services, tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder), services, *sys.argv[1:]))
