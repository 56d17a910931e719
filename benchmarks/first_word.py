"""The time to the first word for each starter on the built-in model, and what each request read, reused and wrote.

Glassdesk is then started again, and asked at once, to compare its first answer with a warm one.

python -m benchmarks.first_word
"""

import asyncio
import time
from tempfile import TemporaryDirectory

from glassdesk.agent import request_log
from glassdesk.core.events import StepEvent, Text
from glassdesk.core.settings import Settings
from glassdesk.inference.prices import usage_of
from glassdesk.wiring import build_runtime
from tests.support.weather import Weather


def print_usage(choice, counts):
    if counts:
        reused = counts["input_token_details"].get("cache_read", 0)
        print(f"    reused {reused}, read {counts['input_tokens'] - reused}, wrote {counts['output_tokens']} tokens")
    return usage_of(choice, counts)


async def time_of(message, runtime, thread_id=None):
    print(message)
    began, times = time.perf_counter(), {}
    run = await runtime.sessions.start(await runtime.accounts.first_admin(), message, caller="api", thread_id=thread_id)
    async for batch in run.feed.follow():
        for event in batch:
            if isinstance(event, Text | StepEvent):
                times.setdefault(event.type, time.perf_counter() - began)
            if event.type == "person_needed":
                await run.cancel()
    names = {"step_started": "step", "person_needed": "card", "text": "first word"}
    print("    " + ", ".join(f"{words} after {times[kind]:.1f} s" for kind, words in names.items() if kind in times))
    return run.ctx.thread_id


async def time_starters(settings):
    async with build_runtime(settings).running() as runtime:
        await runtime.toolbox.settled(seconds=60)
        began = time.perf_counter()
        await runtime.warm_up.warm()
        print(f"Loaded and warm after {time.perf_counter() - began:.0f} s")
        request_log.usage_of = print_usage
        for starter in runtime.assistants.named("assistant").starters:
            thread_id = await time_of(starter.message, runtime)
            if "weather" in starter.message:
                await time_of("And in Paris?", runtime, thread_id)
        await time_of("Cancel order ORD-123456", runtime)


async def time_restart(settings):
    async with build_runtime(settings).running() as runtime:
        await runtime.toolbox.settled(seconds=60)
        began = time.perf_counter()
        await time_of("What is the status of order ORD-123456?", runtime)
        first = time.perf_counter() - began
        began = time.perf_counter()
        await time_of("Where does order ORD-123456 stand now?", runtime)
        warm = time.perf_counter() - began
    print(f"After a restart: {first:.0f} s with loading, then {warm:.0f} s. The ratio is {first / warm:.2f}")


if __name__ == "__main__":
    with TemporaryDirectory() as folder, Weather() as weather:
        settings = Settings(data_dir=folder, model="local:", weather_url=weather.url)
        asyncio.run(time_starters(settings))
        asyncio.run(time_restart(settings))
