"""How long a large CSV takes to be ready for SQL, in how much memory, and whether another user's tokens flow meanwhile.

    python -m benchmarks.uploads [ROWS ...]

Memory is what the server and its children hold beyond what they did before.
"""

import random
import sys
import threading
import time
from contextlib import suppress
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from tests.support.desk import Desk, using
from tests.support.scripted_model import ScriptedModel

TOKEN_SECONDS = 0.02


def sales(rows, is_european):
    dice, lines = random.Random(0), ["order_id,date,region,product,customer,quantity,amount"]
    for number in range(rows):
        day, cents = date(2025, 1, 1) + timedelta(dice.randrange(365)), dice.randrange(5_000_000)
        words = (
            f"{dice.choice(['North', 'South', 'East'])},Product {dice.randrange(200)},Customer {dice.randrange(50_000)}"
        )
        lines.append(
            f"{number:07},{day:{'%d/%m/%Y' if is_european else ''}},{words},{dice.randint(1, 20)},{cents / 100:_.2f}"
        )
    text = "\n".join(lines).replace("order_id", "id")
    return (text.translate(str.maketrans(",._", ";,.")) if is_european else text.replace("_", "")).encode()


class Talker(ScriptedModel):
    is_done = False

    def _deltas(self, parts, request):
        while not self.is_done:
            time.sleep(TOKEN_SECONDS)
            yield {"content": "word "}


def held(desk):
    total = 0
    for process in [desk.process, *desk.process.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total


def measure(desk, model, rows, is_european):
    user, other, content = desk.new_user(), desk.new_user(), sales(rows, is_european)
    arrivals, sizes, model.is_done = [], [], False
    model.play("")
    run = other.chat(wait=False)

    def listen():
        with other.stream("GET", f"/api/runs/{run['id']}/events") as events:
            arrivals.extend(time.perf_counter() for line in events.iter_lines() if line == "event: text")

    def watch():
        while not model.is_done:
            sizes.append(held(desk))
            time.sleep(0.05)

    threads = [threading.Thread(target=listen), threading.Thread(target=watch)]
    for thread in threads:
        thread.start()
    time.sleep(3)
    before, began = held(desk), time.perf_counter()
    (table,) = user.upload("sales.csv", content)["tables"]
    ready = time.perf_counter()
    step = user.call("data", "query", sql="SELECT region, sum(amount) FROM sales GROUP BY 1")["steps"][0]
    model.is_done = True
    for thread in threads:
        thread.join()
    assert (table["rows"], table["types"][1], step["status"]) == (rows, "date", "ok")
    gap = max(later - earlier for earlier, later in pairwise(arrivals) if later > began)
    facts = [
        f"{rows:,}",
        "European" if is_european else "Plain",
        f"{len(content) / 1e6:.0f} MB",
        f"{ready - began:.1f} s",
    ]
    facts += [f"{(max(sizes) - before) / 1e6:.0f} MB", f"{step['duration_ms'] / 1000:.1f} s", f"{gap * 1000:.0f} ms"]
    print("|", " | ".join(facts), "|", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as folder, Talker() as model:
        desk = Desk(Path(folder), **using(model), GLASSDESK_DEMO="false").start()
        try:
            print("| Rows | Spelling | File | Ready in | Memory | A query | Longest gap between tokens |")
            counts = [int(each) for each in sys.argv[1:]] or [125_000, 250_000, 500_000]
            for rows, is_european in [*((count, False) for count in counts), (counts[-1], True)]:
                measure(desk, model, rows, is_european)
        finally:
            desk.stop()
