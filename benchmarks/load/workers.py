"""Compares `glassdesk serve` on one worker and on two, on PostgreSQL.

Usage: python -m benchmarks.load.workers
"""

import asyncio
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from benchmarks.load import stand_ins
from benchmarks.load.chats import close, cpu_seconds, mebibytes
from benchmarks.load.ours import Glassdesk
from tests.support.desk import SERVE
from tests.support.postgres import Postgres

USERS, TURNS, ROUNDS = 20, 4, 5
# The second worker starts once the first is ready.
START_SECONDS = 20


async def play_round(product):
    """Has all users ask at once. Returns the turns a second, the median first token, and the cores in use."""

    async def keep_asking(chat):
        return [await chat.turn() for _turn in range(TURNS)]

    chats = [await product.chat(user) for user in range(USERS)]
    cpu, began = cpu_seconds(product.process), time.perf_counter()
    firsts = [first for each in await asyncio.gather(*map(keep_asking, chats)) for first in each]
    seconds = time.perf_counter() - began
    cores = (cpu_seconds(product.process) - cpu) / seconds
    await close(chats)
    return len(firsts) / seconds, median(firsts), cores


async def compare(folder, services, postgres):
    with ExitStack() as stack:
        products = {}
        for count in (1, 2):
            product = Glassdesk(folder / str(count), services, GLASSDESK_DATABASE_URL=postgres.new_database())
            product.desk.command = (*SERVE, "--workers", str(count))
            product.start()
            stack.callback(product.stop)
            await product.sign_up(USERS)
            products[count] = product
        await asyncio.sleep(START_SECONDS)

        readings = {count: [] for count in products}
        for _round in range(ROUNDS + 1):
            for count, product in products.items():
                readings[count].append(await play_round(product))

        rates = {}
        for count, product in products.items():
            rates[count], first, cores = map(median, zip(*readings[count][1:], strict=True))  # without the warm-up
            print(
                f"Workers: {count}. {rates[count]:.1f} turns a second, first token after {first * 1000:.0f} ms, "
                f"{cores:.2f} cores, {mebibytes(product.process):.0f} MiB"
            )
        print(f"Two workers make {rates[2] / rates[1]:.2f} times as many turns")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, stand_ins.running() as services, Postgres() as postgres:
        asyncio.run(compare(Path(name), services, postgres))
