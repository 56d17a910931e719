"""Glassdesk as an MCP server and an A2A agent, through each SDK's own client."""

import base64
from contextlib import asynccontextmanager
from uuid import uuid4

import httpx
import pytest
from a2a import types
from a2a.client import ClientConfig, create_client
from a2a.helpers import new_data_part
from a2a.utils import errors
from mcp import ClientSession, McpError
from mcp.client.streamable_http import streamable_http_client

from tests.support.desk import ADMIN_TOKEN, NOWHERE, Client, result
from tests.support.loopback import eventually
from tests.support.samples import told
from tests.support.scripted_model import DEDUCT, LOOK_UP, echo

State = types.TaskState


@asynccontextmanager
async def over_mcp(desk, user):
    async with (
        httpx.AsyncClient(headers=user.headers, timeout=60) as http,
        streamable_http_client(f"{desk.url}/mcp", http_client=http) as (read, write, _id),
        ClientSession(read, write) as session,
    ):
        await session.initialize()
        yield session


@asynccontextmanager
async def over_a2a(desk, user, streaming=False):
    async with httpx.AsyncClient(headers={"Authorization": user.headers["Authorization"]}, timeout=60) as http:
        yield await create_client(desk.url, ClientConfig(streaming=streaming, httpx_client=http))


async def send(client, part, **fields):
    part = types.Part(text=part) if isinstance(part, str) else part
    message = types.Message(message_id=uuid4().hex, role=types.Role.ROLE_USER, parts=[part], **fields)
    return [each async for each in client.send_message(types.SendMessageRequest(message=message))]


async def test_mcp_offers_assistants_workflows_routines_and_published_tools(desk, user, model):
    model.play(LOOK_UP, "Delivered.")
    news = []

    async def note(progress, total, message):
        news.append((progress, message))

    async with over_mcp(desk, user) as session:
        asked = await session.call_tool("ask_assistant", {"message": "ORD-123456?"}, progress_callback=note)
        user.ok("POST", "/api/routines", {"name": "Look up", "run_id": asked.structuredContent["run_id"]})
        names = {tool.name for tool in (await session.list_tools()).tools}
        again = await session.call_tool("routines__Look_up", {"order_id": "ORD-200002"})
        wrong = await session.call_tool("workflows__ticket_triage", {"limit": 99})
        hidden = await session.call_tool("orders__get_order_details", {"order_id": "ORD-123456"})

    assert {"ask_data_analyst", "workflows__nutrition_planner"} < names
    assert not any(name.startswith("orders") for name in names)
    assert (asked.content[0].text, [progress for progress, _message in news]) == ("Delivered.", [1, 2])
    assert news[0][1].startswith("Orders · Get order details")
    assert ("ORD-200002" in again.content[0].text, hidden.isError) == (True, True)
    assert (wrong.isError, "Limit" in wrong.content[0].text) == (True, True)
    assert {entry["caller"] for entry in desk.admin.ok("GET", "/api/audit", user=user.name)} == {"mcp"}


async def test_a_write_over_mcp_waits_for_a_person_and_is_followed_up(desk, user):
    desk.admin.set_tool("inventory", "deduct_stock", published=True)
    async with over_mcp(desk, user) as session, over_mcp(desk, desk.new_user()) as stranger:
        first = await session.call_tool("inventory__deduct_stock", {"product_id": "A001", "quantity": 2})
        run = {"run_id": first.structuredContent["run_id"]}
        assert ("needs a person's approval" in first.content[0].text, desk.stock()) == (True, 8)
        assert (await stranger.call_tool("follow_up", run)).isError
        user.decide({"id": run["run_id"]})
        assert (
            '"remaining_stock": 6' in (await session.call_tool("follow_up", run | {"wait_seconds": 30})).content[0].text
        )

        second = await session.call_tool("inventory__deduct_stock", {"product_id": "A001", "quantity": 1})
        stopped = await session.call_tool("cancel_run", {"run_id": second.structuredContent["run_id"]})
        assert (stopped.structuredContent["status"], desk.stock()) == ("cancelled", 6)

        uri = f"glassdesk://files/{user.upload('a.txt', b'Hello')['id']}"
        assert base64.b64decode((await session.read_resource(uri)).contents[0].blob) == b"Hello"
        with pytest.raises(McpError, match="no such file"):
            await stranger.read_resource(uri)


def test_both_need_a_token_and_mcp_checks_the_origin(desk, user):
    ping, accepts = {"jsonrpc": "2.0", "id": 1, "method": "ping"}, {"Accept": "application/json, text/event-stream"}
    rebound = {"Origin": f"http://evil.example:{desk.port}", "Host": f"evil.example:{desk.port}"}
    origins = [{"Origin": desk.url}, rebound, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}]

    assert [user.post("/mcp", json=ping, headers=accepts | each).status_code for each in origins] == [
        200,
        403,
        403,
        403,
    ]
    assert [desk.signed_in(user.name).post(path, json=ping).status_code for path in ("/mcp", "/a2a")] == [401, 401]
    assert Client(desk.url).get("/.well-known/agent-card.json").json()["capabilities"] == {"streaming": True}


async def test_a2a_streams_and_goes_on_in_its_context(desk, user, model):
    model.play(LOOK_UP, "It was delivered.", "Yes.")
    async with over_a2a(desk, user, streaming=True) as client:
        first, *updates = await send(client, "ORD-123456?")
        task = await client.get_task(types.GetTaskRequest(id=first.task.id))
        await send(client, "Sure?", context_id=task.context_id)

    pieces = [each.artifact_update for each in updates if each.HasField("artifact_update")]
    assert (
        "".join(each.artifact.parts[0].text for each in pieces[:-1])
        == task.artifacts[0].parts[0].text
        == "It was delivered."
    )
    assert [each.append for each in pieces] == [False, *[True] * (len(pieces) - 2), False]
    assert updates[-1].status_update.status.state == task.status.state == State.TASK_STATE_COMPLETED
    assert "It was delivered." in str(model.requests[-1])


async def test_a2a_needs_input_for_an_approval_which_only_a_persons_token_gives(desk, user, model):
    agent = Client(desk.url, desk.admin.ok("POST", f"/api/users/{user.name}/tokens", {"for_agent": True})["token"])
    model.play(DEDUCT, echo, DEDUCT)
    async with (
        over_a2a(desk, user) as person,
        over_a2a(desk, agent) as robot,
        over_a2a(desk, desk.new_user()) as stranger,
    ):
        task = (await send(robot, "Take 2"))[0].task
        assert task.status.state == State.TASK_STATE_INPUT_REQUIRED
        with pytest.raises(errors.InvalidParamsError, match="a person must"):
            await send(robot, "approve", task_id=task.id)
        with pytest.raises(errors.TaskNotFoundError):
            await stranger.get_task(types.GetTaskRequest(id=task.id))
        task = (await send(person, "Approve", task_id=task.id))[0].task
        assert (task.status.state, "Sent: Inventory" in task.artifacts[0].parts[0].text) == (
            State.TASK_STATE_COMPLETED,
            True,
        )

        cancel = types.CancelTaskRequest(id=(await send(person, "Again"))[0].task.id)
        assert ((await person.cancel_task(cancel)).status.state, desk.stock()) == (State.TASK_STATE_CANCELED, 6)
        with pytest.raises(errors.TaskNotCancelableError):
            await person.cancel_task(cancel)

        with pytest.raises(errors.InvalidParamsError, match=r"reads no text.*text, limit"):
            await send(person, "Hello", metadata={"skill": "workflow:ticket_triage"})
        model.answer(Team={"team": "general"}, Urgency={"urgency": "low"})
        (reply,) = await send(
            person, new_data_part({"text": "Hello", "limit": 1}), metadata={"skill": "workflow:ticket_triage"}
        )
        assert "| Hello | general | low |" in reply.task.artifacts[0].parts[0].text


def test_another_instance_is_a_tool_behind_the_gate(desk, user, model, own_desk):
    remote = own_desk()

    def entry(token, url=remote.url):
        return {"type": "a2a", "url": url, "headers": {"Authorization": f"Bearer {token}"}}

    assert desk.admin.add_server("branch", entry(ADMIN_TOKEN))["status"] == "up"
    model.play(DEDUCT, "Taken.")
    run = user.call("branch", "ask", message="Take 2 of A001")
    assert (run["status"], model.requests) == ("waiting", [])
    task = told(user.approve_all(run))
    assert task["state"] == "input_required"

    remote.admin.approve_all({"id": task["task_id"]})
    run = user.approve_all(user.call("branch", "ask", message="Well?", task_id=task["task_id"]))
    assert (told(run)["state"], told(run)["text"][:6], remote.stock(), desk.stock()) == ("completed", "Taken.", 6, 8)

    desk.admin.add_server("locked", entry("a-wrong-token"))
    assert "Nothing was changed" in result(user.approve_all(user.call("locked", "ask", message="Hello")))
    assert (
        "another address"
        in desk.admin.add_server("moved", entry("x", remote.url.replace("127.0.0.1", "localhost")))["error"]
    )
    desk.admin.add_server("gone", entry("x", NOWHERE))
    eventually(lambda: "card cannot be read" in desk.admin.server("gone")["error"])
