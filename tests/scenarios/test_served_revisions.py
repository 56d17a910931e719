"""/mcp serves MCP 2026-07-28 beside the older revisions."""

import base64
import json
import subprocess
import threading
from pathlib import Path

import pytest

from glassdesk.toolbox.mcp.stateless import wire
from tests.support.loopback import eventually
from tests.support.raw_server import text, tool

ROOT = Path(__file__).parents[2]
META = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}


def request(method, headers=None, **params):
    usual = {"mcp-protocol-version": "2026-07-28", "mcp-method": method, "mcp-name": params.get("name", "")}
    body = {"jsonrpc": "2.0", "id": 7, "method": method, "params": {"_meta": META} | params}
    return {"json": body, "headers": usual | (headers or {})}


@pytest.mark.slow
def test_the_official_client_sees_the_same_in_each_revision(desk, user):
    desk.admin.set_tool("orders", "get_order_details", published=True)
    desk.admin.set_tool("inventory", "deduct_stock", published=True)
    uri = f"glassdesk://files/{user.upload('a.txt', b'Hello')['id']}"
    client = [ROOT / ".venv/outside/python/bin/python", ROOT / "tests/support/sdk2_client.py"]
    output = subprocess.check_output([*client, f"{desk.url}/mcp", user.headers["Authorization"], uri], timeout=120)

    seen = json.loads(output)
    revisions = {mode: each.pop("revision") for mode, each in seen.items()}
    assert revisions == {"legacy": "2025-11-25", "2026-07-28": "2026-07-28", "auto": "2026-07-28"}
    assert seen["legacy"] == seen["2026-07-28"] == seen["auto"]
    new = seen["2026-07-28"]
    assert ("ORD-123456" in new["read"], new["progress"], new["unknown_tool_is_error"]) == (True, [1, 2], True)
    assert (new["write"], desk.stock()) == (["waiting", "cancelled"], 8)
    assert (base64.b64decode(new["file"]), "no such file" in new["no_file"]) == (b"Hello", True)


def test_a_faulty_request_is_refused_with_its_cause_and_nothing_is_done(desk, user, raw):
    schema = {"type": "object", "properties": {"city": {"type": "string", "x-mcp-header": "City"}}}
    raw.replies["tools/list"] = {"tools": [tool("read", inputSchema=schema)]}
    desk.admin.add_server("raw", raw.config)
    desk.admin.set_tool("raw", "read", published=True)
    later = META | {wire.PROTOCOL_VERSION: "2027-06-01"}
    faults = [
        (request("tools/call", {"mcp-name": "follow_up"}, name="raw__read"), 400, -32020),
        (request("tools/call", {"mcp-name": "=?base64?!?="}, name="raw__read"), 400, -32020),
        (request("tools/call", {"mcp-method": "tools/list"}, name="raw__read"), 400, -32020),
        (request("tools/call", name="raw__read", arguments=[1]), 400, -32602),
        (request("tools/list", _meta={}), 400, -32602),
        (request("tools/list", {"mcp-protocol-version": "2027-06-01"}, _meta=later), 400, -32022),
        (request("ping"), 404, -32601),
        (request("tools/list") | {"json": []}, 400, -32600),
        (request("tools/list") | {"json": None, "content": b"{"}, 400, -32700),
    ]
    for faulty, status, code in faults:
        reply = user.post("/mcp", **faulty)
        assert (reply.status_code, f'"code":{code},' in reply.text) == (status, True), (faulty["json"], reply.text)
    assert user.post("/mcp", **request("tools/list", {"Authorization": "Bearer wrong"})).status_code == 401
    assert raw.calls == []

    # A published tool asks for no headers of its own, so there are none to check.
    assert "x-mcp-header" not in user.post("/mcp", **request("tools/list")).text
    assert "done" in user.post("/mcp", **request("tools/call", name="raw__read", arguments={"city": "東京"})).text


def test_a_client_that_closes_its_stream_stops_its_run(desk, user, raw):
    over = threading.Event()
    raw.replies["tools/call"] = lambda _params: (over.wait(60), text("late"))[1]
    desk.admin.add_server("raw", raw.config)
    desk.admin.set_tool("raw", "read", published=True)

    with user.stream("POST", "/mcp", **request("tools/call", name="raw__read")):
        eventually(lambda: raw.calls)
    eventually(lambda: "notifications/cancelled" in raw.seen)
    over.set()
