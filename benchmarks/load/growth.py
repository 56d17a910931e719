"""What grows with users, tools, a thread, the audit log and time, on one process and SQLite.

Usage: python -m benchmarks.load.growth [crowd] [size] [memory]
"""

import asyncio
import sqlite3
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import mean, median

import httpx

from benchmarks.load import stand_ins
from benchmarks.load.chats import close, cpu_a_turn, cpu_seconds, mebibytes
from benchmarks.load.ours import Glassdesk
from benchmarks.load.stand_ins import QUESTION, SLOW_RATE, TOKENS

ADMIN_PAGES = "overview servers policy controls users model assistants databases audit"
AUDIT_FILTERS = "user=user7 user=nobody tool=Tool+7 server=none status=denied status=running trace_id=x before=1000"
# Half a million calls of 50 tools by 500 users, over the last 29 days.
_FILL_AUDIT = """
WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 999999)
INSERT INTO audit (id, time, phase, user, caller, run_id, step_id, trace_id, server, tool, arguments, status, result,
    salt, digest, link)
SELECT i + 1000, datetime('now', (-2.5 * (1000000 - i)) || ' seconds') || '.000000', iif(i % 2, 'outcome', 'intent'),
    'user' || (i / 2 % 500), 'chat', id, id, id, 'server' || (i / 2 % 5), 'tool_' || (i / 2 % 50), '{"id": 1}',
    iif(i % 2, iif(i % 997, 'ok', 'denied'), 'running'), iif(i % 2, hex(randomblob(100)), NULL),
    hex(randomblob(16)), hex(randomblob(32)), hex(randomblob(32))
FROM (SELECT i, printf('%032x', i / 2 * 2654435761 % 4294967296) AS id FROM n);
INSERT INTO tallies SELECT date(time), server, tool, sum(phase = 'intent'), 0, sum(status = 'denied') FROM audit
    WHERE id >= 1000 GROUP BY 1, 2, 3;
"""


def database_of(product):
    return closing(sqlite3.connect(product.desk.folder / "data" / "glassdesk.db"))


def stored_bytes(product):
    with database_of(product) as db:
        return db.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()[0]


async def crowd(started):
    """500 users connected, and 100 answers streaming all the time. Each is checked token for token."""

    async def keep_asking(chat, place):
        await asyncio.sleep(place / 100 * seconds)
        for _turn in range(5):
            began = time.perf_counter()
            firsts.append(await chat.turn(f"{QUESTION} Answer slowly."))
            streams.append(time.perf_counter() - began - firsts[-1])

    product, seconds, firsts, streams = await started("crowd", 500), len(TOKENS) / SLOW_RATE, [], []
    chats = [await product.chat(user) for user in range(500)]
    await chats[-1].turn()
    cpu, began = cpu_seconds(product.process), time.perf_counter()
    await asyncio.gather(*(keep_asking(chat, place) for place, chat in enumerate(chats[:100])))
    cpu = cpu_seconds(product.process) - cpu
    load = cpu / (time.perf_counter() - began)
    print(f"{len(firsts)} whole answers, {sum(chat.socket.connected for chat in chats)} users still connected")
    print(f"First token: median {median(firsts):.2f} s, slowest {max(firsts):.2f} s")
    print(f"A stream of {seconds:.0f} s takes {median(streams):.2f} s, at most {max(streams):.2f} s")
    print(f"{load:.0%} of a core, or {cpu / len(firsts) * 1000:.0f} ms of CPU for an answer")
    print(f"{mebibytes(product.process):.0f} MiB")
    await close(chats)


async def size(started):
    base, tools, audited = await started("base"), await started("tools", server="large"), await started("audit")
    with database_of(audited) as db:
        db.executescript(_FILL_AUDIT)
    long, sizes = await base.chat(), []
    for _hundred in range(5):
        before = stored_bytes(base)
        await cpu_a_turn(base.process, [long], 100)
        sizes.append(round((stored_bytes(base) - before) / 100))
    print("Stored bytes a turn, for each 100 turns of one thread:", *sizes)

    cases = {"a new chat": base, "1,000 tools": tools, "a million audit rows": audited, "1,000 messages": base}
    readings = {name: [] for name in cases}
    for _round in range(5):
        for name, product in cases.items():
            chats = [long] * 5 if name == "1,000 messages" else [await product.chat() for _chat in range(5)]
            readings[name].append((await cpu_a_turn(product.process, chats, 4))[0])
            await close(set(chats) - {long})
    for name, values in readings.items():  # the first round only warms them
        cpu, usual = mean(values[1:]), mean(readings["a new chat"][1:])
        print(f"CPU a turn with {name}: {cpu:.0f} ms, {cpu / usual:.2f} times")
    await long.close()

    pages = [(audited, page) for page in [*ADMIN_PAGES.split(), *(f"audit?{each}" for each in AUDIT_FILTERS.split())]]
    pages += [
        (audited, f"audit?{end}={time.strftime('%F', time.gmtime(time.time() - days * 86400))}")
        for end in ("since", "until")
        for days in (1, 15)
    ]
    for product, page in [*pages, (tools, "servers"), (tools, "policy")]:
        with httpx.Client(base_url=product.desk.url, headers={"Cookie": product.cookies[0]}, timeout=60) as browser:
            times = [browser.get(f"/admin/{page}").raise_for_status().elapsed.total_seconds() for _time in range(3)]
        print(f"/admin/{page}{' with 1,000 tools' * (product is tools)}: {median(times) * 1000:.0f} ms")


async def memory(started):
    """5,000 chats, each opened, asked once and closed."""

    async def visit(user):
        for _chat in range(50):
            await (chat := await product.chat(user)).turn()
            await chat.close()

    product = await started("memory", 10)
    for done in range(500, 5001, 500):
        await asyncio.gather(*map(visit, range(10)))
        print(f"After {done} chats: {mebibytes(product.process):.0f} MiB", flush=True)


async def main(folder, services, *parts):
    async def started(name, users=1, **options):
        (product := Glassdesk(folder / name, services, **options)).start()
        stack.callback(product.stop)
        await product.sign_up(users, "admin" if users == 1 else "member")
        return product

    for part in (crowd, size, memory):
        with ExitStack() as stack:
            if part.__name__ in parts or not parts:
                await part(started)


if __name__ == "__main__":
    with stand_ins.running() as services, tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder), services, *sys.argv[1:]))
