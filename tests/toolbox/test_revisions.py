"""Glassdesk behaves the same with a server of MCP 2026-07-28 as with one of an older revision."""

import asyncio
import json
import threading
from pathlib import Path

import pytest

from glassdesk.core.events import StepEvent
from glassdesk.core.questions import Answer
from glassdesk.gate.request import Call
from glassdesk.toolbox.mcp import connection
from glassdesk.toolbox.mcp.stateless import rounds, subscription, wire
from tests.support.lab import Lab
from tests.support.loopback import eventually
from tests.support.raw_server import Cut, Status, text, tool

SDK_2 = Path(__file__).parents[2] / ".venv/outside/python/bin/python"
FORM = {"type": "object", "properties": {"room": {"type": "string"}}}
QUESTION = {"method": "elicitation/create", "params": {"message": "Which room?", "requestedSchema": FORM}}


@pytest.fixture(params=["2025-11-25", "2026-07-28"])
def revision(request):
    return request.param


@pytest.fixture(params=["stdio", "http"])
def sdk2(request, revision, tmp_path):
    lab = Lab(tmp_path, request.param, "sdk2", SDK_2, LAB_PINNED="yes" if revision == wire.REVISION else "")
    yield lab
    lab.kill()


@pytest.fixture
def either(raw, revision):
    raw.is_stateless = revision == wire.REVISION
    return raw


@pytest.fixture
def stateless(raw):
    raw.is_stateless = True
    return raw


async def add(runtime, config):
    await runtime.toolbox.add(json.dumps({"s": config}).encode())
    await runtime.toolbox.settled(seconds=60)
    return runtime.toolbox.named("s")


async def call(runtime, user, name, **arguments):
    """Makes a call, approves it, and answers each of its questions with the blue room."""
    run = await runtime.sessions.start_call(user, Call("s", name, arguments), caller="api")
    async for batch in run.feed.follow():
        for event in batch:
            if isinstance(event, StepEvent) and event.type == "person_needed":
                if question := event.step.question:
                    await runtime.gate.answer(user, question.id, Answer(action="accept", values={"room": "Blue"}))
                else:
                    await runtime.gate.decide(user, event.step.id, "approve")
    return (await runtime.sessions.report(user, run.id)).steps[0]


async def until(probe):
    await asyncio.to_thread(eventually, probe)


def input_required(**fields):
    return {"resultType": "input_required", **fields}


@pytest.mark.slow
async def test_a_server_on_the_official_sdk_works_in_each_revision(sdk2, revision, runtime, admin):
    server = await add(runtime, sdk2.config | {"perUser": False})
    assert (server.status, server.error) == ("up", None)

    step = await call(runtime, admin, "look", city=" Zürich")  # in 2026-07-28, the SDK checks its header
    assert (step.result, list(step.log)) == (f" Zürich in {revision}", ["half way"])
    assert (await call(runtime, admin, ".read_resource", uri="rooms://all")).result == "Blue and Red"
    assert (await call(runtime, admin, ".instructions")).result == "Look before you book."
    assert (await call(runtime, admin, "repeat", text="é" * 150_000)).result.startswith("é" * 1000)
    assert (await call(runtime, admin, "book")).status == "ok"

    await call(runtime, admin, "grow")
    await until(lambda: "grown" in [each.name for each in server.tools])

    writing = asyncio.create_task(call(runtime, admin, "slow_write"))
    await until(lambda: "slow_write" in sdk2.calls)
    await runtime.sessions.cancel(admin)
    await until(lambda: "cancelled" in sdk2.calls)
    assert (await writing).status == "unknown"

    assert (await call(runtime, admin, "crash")).status == "unknown"
    assert sdk2.calls == ["booked Blue", "slow_write", "cancelled", "crash"]


async def test_a_server_of_an_older_revision_is_sent_nothing_new(raw, runtime, admin):
    await add(runtime, raw.config)
    await call(runtime, admin, "read")
    assert set(raw.seen) - {"ping"} == {"initialize", "notifications/initialized", "tools/list", "tools/call"}


@pytest.mark.parametrize("reply", [Status(502), Cut('data: {"jsonrpc": "2.0", "id"'), Status(200, {"no": "MCP"})])
async def test_a_write_whose_reply_is_lost_is_not_sent_again(either, reply, runtime, admin):
    either.replies["tools/call"] = reply
    await add(runtime, either.config)
    assert ((await call(runtime, admin, "write")).status, len(either.calls)) == ("unknown", 1)


async def test_a_server_that_changes_its_revision_keeps_its_pins_and_gets_each_write_once(either, runtime, admin):
    described = tool("write", reads=False, title="Write", description="Writes.", _meta={"a": 1})
    either.replies["tools/list"] = {"tools": [described]}
    server = await add(runtime, either.config | {"perUser": False})
    assert (await call(runtime, admin, "write")).status == "ok"
    before = server.own.listing

    either.is_stateless = not either.is_stateless
    assert ((await call(runtime, admin, "write")).status, len(either.calls)) == ("ok", 2)
    await until(lambda: server.own.listing is not before)
    assert server.own.connection.is_stateless == either.is_stateless
    assert server.tools[0].definition == before.tools[0].definition
    assert "write" in [each.tool.name for each in await runtime.gate.list(admin)]


async def test_a_refusal_and_a_header_of_the_configuration_are_the_same_in_each_revision(either, runtime, admin):
    either.replies["tools/call"] = Status(403)
    await add(runtime, either.config | {"headers": {"Authorization": "Bearer key"}})
    step = await call(runtime, admin, "write")
    assert (step.status, "does not allow this" in step.result) == ("error", True)
    assert either.calls == [("write", "Bearer key")]


@pytest.mark.slow
async def test_a_server_that_falls_silent_is_found_without_ping(stateless, runtime, monkeypatch):
    for name in ("PING_SECONDS", "SILENCE_SECONDS"):
        monkeypatch.setattr(connection, name, 0.1)
    server = await add(runtime, stateless.config)
    await until(lambda: server.latency_ms)
    over = threading.Event()
    stateless.replies["server/discover"] = lambda _params: (over.wait(60), Status(500))[1]

    await until(lambda: server.last_error)
    over.set()
    assert (server.last_error[1], "ping" in stateless.seen) == ("it has stopped answering", False)


async def test_new_instructions_are_noticed_although_no_session_has_ended(stateless, runtime, monkeypatch):
    monkeypatch.setattr(connection, "PING_SECONDS", 0.05)
    monkeypatch.setattr(connection, "BUSY_PING_SECONDS", 0.3)
    server = await add(runtime, stateless.config)
    stateless.replies["server/discover"]["instructions"] = "Read first."
    await until(lambda: server.own.listing.instructions == "Read first.")


async def test_answers_and_state_go_back_once_and_to_the_right_user_of_a_shared_server(stateless, runtime, admin):
    replies = iter([text("Ana's"), input_required(inputRequests={"q": QUESTION}, requestState=" é"), text("done")])
    sent = []
    stateless.replies["tools/call"] = lambda params: (sent.append(params), next(replies))[1]
    await add(runtime, stateless.config | {"perUser": False})
    await call(runtime, await runtime.accounts.create("ana", "member"), "read")

    assert (await call(runtime, admin, "write", day=3)).result == "done"
    assert [each["arguments"] for each in sent[1:]] == [{"day": 3}] * 2
    assert "io.modelcontextprotocol/ui" in sent[1]["_meta"][wire.CLIENT_CAPABILITIES]["extensions"]
    assert sent[2]["requestState"] == " é"
    assert sent[2]["inputResponses"] == {"q": {"action": "accept", "content": {"room": "Blue"}}}


@pytest.mark.parametrize(
    ("replies", "status", "words"),
    [
        ([input_required(requestState="begun"), Status(429)], "unknown", "limiting requests"),
        ([input_required(requestState="begun")] * (rounds.MAX_ROUNDS + 1), "unknown", "did not finish"),
        ([input_required()], "unknown", "not valid MCP"),
        ([{"resultType": "task"}], "unknown", "did not finish"),
        ([input_required(inputRequests={"q": {"method": "roots/list"}})], "error", "sampling or roots"),
    ],
)
async def test_a_write_that_is_left_unfinished_is_never_started_over(
    stateless, replies, status, words, runtime, admin, monkeypatch
):
    monkeypatch.setattr(rounds, "PAUSE_SECONDS", 0)
    stateless.replies["tools/call"] = lambda _params: replies[len(stateless.calls) - 1]
    await add(runtime, stateless.config)
    step = await call(runtime, admin, "write")
    assert (step.status, words in step.result, len(stateless.calls)) == (status, True, len(replies))


async def test_a_list_is_kept_for_its_time_to_live_and_then_read_again(stateless, runtime, monkeypatch):
    monkeypatch.setattr(subscription, "MIN_KEEP_SECONDS", 0)
    stateless.replies["tools/list"] = {"tools": [tool("old")], "ttlMs": 50}
    server = await add(runtime, stateless.config)
    stateless.replies["tools/list"] = {"tools": [tool("new")], "ttlMs": 3_600_000}

    await until(lambda: server.tools[0].name == "new")
    assert server.own.connection.subscription.keep_seconds == 3600


async def test_a_stream_with_comments_and_data_on_several_lines_is_read(stateless, runtime, admin):
    def reply(params):
        opening = json.dumps({"jsonrpc": "2.0", "id": params["_meta"]["progressToken"]}).removesuffix("}")
        return Cut(
            f': hello\r\n\r\nevent: message\r\ndata: {opening},\r\ndata:"result": {json.dumps(text("ok"))}}}\n\n'
        )

    stateless.replies["tools/call"] = reply
    await add(runtime, stateless.config)
    assert (await call(runtime, admin, "read")).result == "ok"


@pytest.mark.parametrize("value", ["plain", " edge", "two\r\nlines", "東京", "=?base64?YQ==?=", ""])
def test_any_text_fits_in_a_header_and_comes_back_the_same(value):
    header = wire.encode(value)
    assert (header.isascii(), header.isprintable(), header.strip(), wire.decode(header)) == (True, True, header, value)


def test_marked_arguments_are_found_at_any_depth_and_a_faulty_mark_is_ignored():
    marks = {"on": "On", "count": "Count", "absent": "Absent", "faulty": "a: b\r\nc"}
    inner = {"properties": {name: {"x-mcp-header": mark} for name, mark in marks.items()}}
    arguments = {"inner": {"on": False, "count": 2.0, "faulty": "x"}}
    found = dict(wire.marked_arguments({"properties": {"inner": inner}}, arguments))
    assert found == {"mcp-param-on": "false", "mcp-param-count": "2"}
