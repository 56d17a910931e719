"""Recall at 5 and the time of a query, with the configured embedding model and by words alone.

    python benchmarks/tool_search.py FOLDER

Each folder in FOLDER has tools.jsonl and queries.jsonl.
"""

import asyncio
import json
import statistics
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from glassdesk.core.settings import Settings
from glassdesk.core.tools import Tool
from glassdesk.wiring import build_runtime


def rows_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def tools_in(folder):
    rows = rows_of(folder / "tools.jsonl")
    return [Tool(row["server"], row["name"], row["description"] or "", row["inputSchema"], "read") for row in rows]


async def measure(name, folder, settings, count=None):
    tools, recalls, times = tools_in(folder), [], []
    async with build_runtime(settings).running() as runtime:
        began = time.perf_counter()
        await runtime.search.best(tools, "Begin", 600, author=None)
        ready = time.perf_counter() - began
        for row in rows_of(folder / "queries.jsonl")[:count]:
            began = time.perf_counter()
            found = {tool.name for tool in (await runtime.search.best(tools, row["query"], 600, author=None))[:5]}
            times.append(1000 * (time.perf_counter() - began))
            recalls.append(len(found & set(row["tools"])) / len(set(row["tools"])))
    line = f"{folder.name:13} {name:14} {len(tools):5} tools  ready in {ready:5.1f} s"
    if recalls:
        slow = statistics.quantiles(times, n=20)[-1]
        line += f"  recall {statistics.mean(recalls):.3f}  median {statistics.median(times):.1f} ms  95% {slow:.1f} ms"
    print(line, flush=True)


async def main(data):
    for folder in sorted(path for path in data.iterdir() if path.is_dir()):
        with TemporaryDirectory() as stored:
            settings = Settings(data_dir=stored, demo=False)
            await measure("as configured", folder, settings)
            await measure("restarted", folder, settings, count=0)
            await measure("by words", folder, settings.model_copy(update={"embedding_model": "none"}))


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
