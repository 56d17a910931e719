"""Deadlines, heartbeats and bounds, with their limits turned down."""

import asyncio
import json
import threading

import pytest

from glassdesk.gate.request import Call
from glassdesk.toolbox import server
from glassdesk.toolbox.mcp import connection
from glassdesk.wiring import build_runtime
from tests.support.in_process import settings_in
from tests.support.loopback import eventually
from tests.support.raw_server import Status, text

pytestmark = pytest.mark.slow


@pytest.fixture
async def runtime(tmp_path):
    async with build_runtime(settings_in(tmp_path)).running() as runtime:
        yield runtime


@pytest.fixture
def silence():
    over = threading.Event()
    yield lambda _params: (over.wait(60), text("late"))[1]
    over.set()


async def add(runtime, config):
    await runtime.toolbox.add(json.dumps({"s": config}).encode())
    return runtime.toolbox.named("s")


async def call(runtime, user, tool="read"):
    run = await runtime.sessions.start_call(user, Call("s", tool, {}), caller="api")
    await run.settled()
    return (await runtime.sessions.report(user, run.id)).steps[0]


async def until(probe):
    await asyncio.to_thread(eventually, probe)


async def test_a_server_that_never_answers_initialize_is_down(runtime, monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.3)
    assert "did not answer" in (await add(runtime, {"command": "sleep", "args": ["600"]})).error


async def test_a_call_has_a_deadline_and_is_cancelled_at_it(runtime, raw, silence):
    runtime.settings.tool_seconds = 0.3
    raw.replies["tools/call"] = silence
    await add(runtime, raw.config)

    assert "did not answer within 0.3 seconds" in (await call(runtime, await runtime.accounts.first_admin())).result
    await until(lambda: "notifications/cancelled" in raw.seen)


async def test_a_server_that_falls_silent_is_found_by_its_heartbeat(runtime, raw, silence, monkeypatch):
    for name in ("PING_SECONDS", "SILENCE_SECONDS"):
        monkeypatch.setattr(connection, name, 0.1)
    found = await add(runtime, raw.config)
    await until(lambda: found.latency_ms)
    raw.replies["ping"] = silence

    await until(lambda: found.last_error)
    assert found.last_error[1] == "it has stopped answering"


async def test_a_server_that_restarts_again_and_again_is_not_called_down_while_it_answers(runtime, raw, caplog):
    await add(runtime, raw.config | {"per_user": False})
    admin = await runtime.accounts.first_admin()
    for _restart in range(3):
        listings = raw.seen.count("tools/list")
        raw.sessions.clear()
        assert (await call(runtime, admin)).status == "ok"
        await until(lambda before=listings: raw.seen.count("tools/list") > before)

    assert "is down" not in caplog.text


async def test_idle_connections_close_and_their_number_is_bounded(runtime, raw, silence, monkeypatch):
    monkeypatch.setattr(server, "MAX_CONNECTIONS", 1)
    monkeypatch.setattr(server, "IDLE_SECONDS", 0.1)
    ana, bo = [await runtime.accounts.create(name, "member") for name in ("ana", "bo")]
    await add(runtime, raw.config)
    assert [(await call(runtime, user)).status for user in (ana, bo)] == ["ok", "ok"]
    await until(lambda: len(raw.ended) == 2)

    raw.replies["tools/call"] = silence
    await runtime.sessions.start_call(ana, Call("s", "read", {}), caller="api")
    await until(lambda: len(raw.calls) == 3)
    assert "working for 1 users already" in (await call(runtime, bo)).result
    await runtime.sessions.cancel(ana)


async def test_nothing_spins_after_a_502(runtime, raw, monkeypatch):
    raw.replies["tools/call"] = Status(502)
    await add(runtime, raw.config)
    await call(runtime, await runtime.accounts.first_admin())

    loop, turns = asyncio.get_running_loop(), []
    run_once = loop._run_once
    monkeypatch.setattr(loop, "_run_once", lambda: turns.append(run_once()))
    await asyncio.sleep(0.5)
    assert 0 < len(turns) < 300  # a spinning loop turns many thousand times


async def test_a_large_argument_arrives_whole_on_each_transport(lab, runtime):
    await add(runtime, lab.config)
    words = 'a "quote" 😀 ' * 12_500 + "end"
    call = Call("s", "repeat", {"text": "noted", "config": words})
    run = await runtime.sessions.start_call(await runtime.accounts.first_admin(), call, caller="api")
    await run.settled()
    assert lab.calls == [f"repeat  {words}"]
