"""Servers that page, restart, refuse, babble and linger."""

import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest

from tests.support.desk import ROOT, is_gone, result
from tests.support.loopback import eventually, free_port, listens
from tests.support.raw_server import Cut, Error, Status, text, tool
from tests.support.scripted_model import Call, echo

NEWER = {"code": -32022, "message": "Unsupported protocol version", "data": {"supported": ["2027-06-01"]}}


def written(user):
    user.decide(run := user.call("raw", "write"))
    return user.ended(run)


@pytest.mark.parametrize("last_cursor", [None, "", "third", "second"])
def test_pages_are_followed_until_they_end_or_repeat_and_an_odd_tool_costs_only_itself(desk, user, raw, last_cursor):
    pages = {
        None: {"tools": [tool("a"), {"name": 7}, "junk"], "nextCursor": "second"},
        "second": {"tools": [tool("a"), {"name": "b"}], "nextCursor": "third"},
        "third": {"tools": [tool("c")], "nextCursor": last_cursor},
    }
    raw.replies["tools/list"] = lambda params: pages[params.get("cursor")]
    desk.admin.add_server("raw", raw.config)
    assert user.tools("raw") == ["a", "b", "c"]


def test_a_broken_list_of_resources_does_not_cost_the_tools(desk, user, raw):
    raw.replies["initialize"]["capabilities"] |= {"resources": {}, "prompts": {}}
    raw.replies["resources/list"] = Status(500)
    desk.admin.add_server("raw", raw.config)
    assert user.tools("raw") == ["read", "write"]


def test_any_names_reach_the_model_and_come_back(desk, user, model, raw):
    names = ["crm.find", "a/b", "x" * 59 + "1", "x" * 59 + "2", "顧客を探す", "注文を探す"]
    schema = {"properties": {"where[city]": {"type": "string"}, "config": {}, "self": {}}}
    raw.replies["tools/list"] = {"tools": [tool(name, description="d" * 3000, inputSchema=schema) for name in names]}
    raw.replies["tools/call"] = lambda params: text(json.dumps(params["arguments"]))
    desk.admin.add_server("Sales (EU) and thirty letters.", raw.config)
    model.play("Hello")
    user.chat()
    offered = [each["function"] for each in model.requests[0]["tools"][:6]]
    arguments = dict.fromkeys(offered[0]["parameters"]["properties"], "v")

    model.play([Call(function["name"], json.dumps(arguments)) for function in offered], echo)
    steps = user.chat()["steps"]
    assert sorted(step["tool"] for step in steps) == sorted(names)
    assert json.loads(steps[0]["result"]) == {"where[city]": "v", "config": "v", "self": "v"}
    assert len(offered[0]["description"]) == 1024
    page = "/admin/servers/Sales (EU) and thirty letters."
    assert "only the first 1024" in desk.signed_in(desk.new_user("admin").name).get(page).text


@pytest.mark.parametrize("status", [404, 400])
@pytest.mark.parametrize("per_user", [True, False])
def test_a_forgotten_session_is_begun_again_and_the_write_runs_once(desk, user, raw, status, per_user):
    raw.unknown_session = status
    desk.admin.add_server("raw", raw.config | {"perUser": per_user})
    user.call("raw", "read")
    raw.sessions.clear()

    assert result(written(user)) == "done"
    assert [name for name, _key in raw.calls] == ["read", "write"]


def test_a_session_that_died_unnoticed_does_not_cost_the_next_write(desk, user, raw):
    """The SDK gives a session up, and says nothing, when it cannot deliver a notification."""

    def hang_up_on_cancellation(_http):
        if "notifications/cancelled" in raw.seen[-1:]:
            raise ConnectionError

    raw.refusal_of, replies = hang_up_on_cancellation, iter([Cut(""), text("done")])
    raw.replies["tools/call"] = lambda _params: next(replies)
    desk.admin.add_server("raw", raw.config | {"perUser": True})

    assert written(user)["steps"][0]["status"] == "unknown"
    eventually(lambda: "notifications/cancelled" in raw.seen)
    assert (result(written(user)), len(raw.calls)) == ("done", 2)


@pytest.mark.parametrize(("code", "status"), [(400, "error"), (429, "error"), (502, "unknown")])
def test_one_http_error_fails_one_call_and_is_not_sent_again(desk, user, model, raw, code, status):
    go_on = threading.Event()
    raw.replies["tools/call"] = lambda params: (
        Status(code) if params["name"] == "write" else go_on.wait(60) and text("still here")
    )
    desk.admin.add_server("raw", raw.config)
    model.play(Call("raw__read"), echo)
    slow = user.chat(wait=False)
    eventually(lambda: raw.calls)

    step = written(user)["steps"][0]
    go_on.set()
    assert (step["status"], f"HTTP {code}" in step["result"]) == (status, True)
    assert (result(user.ended(slow)), len(raw.calls)) == ("still here", 2)


def test_an_error_with_the_code_of_a_closed_connection_is_only_an_error(desk, user, raw):
    raw.replies["tools/call"] = Error(-32000, "The ledger is locked")
    desk.admin.add_server("raw", raw.config)
    run = written(user)
    assert (result(run), run["changes"]) == ("The ledger is locked", [])


@pytest.mark.parametrize("code", [-32603, 0, -32001, 408])
def test_a_write_that_crashes_or_times_out_behind_the_server_is_unknown(desk, user, raw, code):
    raw.replies["tools/call"] = Error(code, "The ledger went away")
    desk.admin.add_server("raw", raw.config)
    (step,) = written(user)["changes"]
    assert (step["status"], "The ledger went away" in step["result"]) == ("unknown", True)


def test_a_reply_that_breaks_its_output_schema_is_an_error_that_may_have_written(desk, user, raw):
    raw.replies["tools/list"] = {"tools": [tool("write", reads=False, outputSchema={"required": ["total"]})]}
    desk.admin.add_server("raw", raw.config)
    (step,) = written(user)["changes"]
    assert (step["status"], "may have happened" in step["result"]) == ("error", True)


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Status(400, {"jsonrpc": "2.0", "id": 0, "error": NEWER}), "only another revision of MCP (2027-06-01)"),
        (Error(**NEWER), "only another revision of MCP (2027-06-01)"),
        (
            {"protocolVersion": "2027-01-01", "capabilities": {}, "serverInfo": {"name": "", "version": ""}},
            "(2027-01-01)",
        ),
        (Status(421), "add the name to its allowed hosts"),
        (Status(200, headers={"kind": "text/html"}), "something other than MCP"),
        (Status(301, headers={"location": "http://127.0.0.1:9/"}), "it has moved"),
    ],
)
def test_a_server_that_cannot_be_used_says_why(desk, raw, reply, words):
    raw.replies["initialize"] = reply
    assert words in desk.admin.add_server("raw", raw.config)["error"]


def test_sessions_are_ended_with_their_switch(desk, user, raw):
    desk.admin.add_server("raw", raw.config)
    user.call("raw", "read")
    desk.admin.switch("raw", False)
    eventually(lambda: set(raw.ended) == raw.sessions)


def test_a_bundled_server_keeps_its_host_check_and_can_be_given_a_name(tmp_path):
    command = [sys.executable, ROOT / "tools" / "world.py", "--http", str(port := free_port()), "--allow-host", "world"]
    with subprocess.Popen(command) as server:
        try:
            eventually(lambda: listens(port))
            url = f"http://127.0.0.1:{port}/mcp"
            statuses = [
                httpx.post(url, json={}, headers={"Host": f"{n}:{port}"}).status_code for n in ("world", "other")
            ]
        finally:
            server.kill()
    assert [status == 421 for status in statuses] == [False, True]


def test_noise_on_stdout_is_skipped_and_shown_to_the_admin(desk, user, stdio_lab):
    script = f"printf 'Welcome!\\ncaf\\351\\n'; echo warming up >&2; exec '{sys.executable}' '{stdio_lab.script}'"
    desk.admin.add_server("lab", stdio_lab.config | {"command": "sh", "args": ["-c", script]})

    assert result(user.call("lab", "repeat", text="heard")) == "heard"
    page = desk.signed_in(desk.new_user("admin").name).get("/admin/servers/lab").text
    assert ("Welcome!" in page, "warming up" in page) == (True, True)


def test_a_server_that_ends_at_once_is_down_with_its_last_words(desk):
    config = {"command": "sh", "args": ["-c", "echo bad key $API_KEY >&2"], "env": {"API_KEY": "do-not-show-me"}}
    assert desk.admin.add_server("lab", config)["error"] == "it ended, saying: bad key <secret>"


def lingering(lab):
    """A wrapper whose second child ignores both the end of its input and SIGTERM."""
    script = f"(trap '' TERM; exec sleep 600) & echo $! >> '{lab.log}'; '{sys.executable}' '{lab.script}'"
    return lab.config | {"command": "sh", "args": ["-c", script]}


def all_gone(lab):
    return all(not psutil.pid_exists(int(pid)) or is_gone(psutil.Process(int(pid))) for pid in lab.calls)


def test_no_child_outlives_its_switch_or_an_edit(desk, stdio_lab):
    desk.admin.add_server("lab", lingering(stdio_lab))
    desk.admin.switch("lab", False)
    desk.admin.switch("lab", True)
    desk.admin.add_server("lab", stdio_lab.config)
    assert len(stdio_lab.calls) == 2
    eventually(lambda: all_gone(stdio_lab))


def test_no_child_outlives_the_app_even_if_it_is_killed(own_desk, stdio_lab):
    desk = own_desk(GLASSDESK_DEMO="false", HTTPS_PROXY="http://127.0.0.1:9", NODE_EXTRA_CA_CERTS="ca", OTHER="x")
    desk.admin.add_server("lab", lingering(stdio_lab))
    passed_on = set(result(desk.admin.call("lab", "environment")).split())
    assert passed_on & {"HTTPS_PROXY", "NODE_EXTRA_CA_CERTS", "OTHER"} == {"HTTPS_PROXY", "NODE_EXTRA_CA_CERTS"}

    desk.stop(kill=True)
    eventually(lambda: all_gone(stdio_lab))


def test_a_server_that_dies_is_noticed_although_its_child_holds_its_output(desk, user, stdio_lab):
    desk.admin.add_server("lab", lingering(stdio_lab))
    user.decide(run := user.call("lab", "crash"))
    assert "it ended" in result(user.ended(run))


@pytest.mark.parametrize("sent", ["", 'data: {"jsonrpc": "2.0", "id', "id: 1\nretry: 10\ndata:\n\n"])
def test_a_reply_that_is_cut_off_ends_its_step_without_waiting_for_the_deadline(desk, user, raw, sent):
    raw.replies["tools/call"] = Cut(sent)
    desk.admin.add_server("raw", raw.config)
    run = written(user)
    assert (run["steps"][0]["status"], "cut off" in result(run), len(raw.calls)) == ("unknown", True, 1)


def test_half_an_emoji_does_not_lose_the_reply(desk, user, raw):
    raw.replies["tools/call"] = text("😀 \\ud83d \ud83d")
    desk.admin.add_server("raw", raw.config)
    assert result(user.call("raw", "read")) == "😀 \\ud83d \ufffd"


def test_an_import_does_not_replace_a_working_server_with_a_broken_one(desk, user, raw):
    desk.admin.add_server("raw", raw.config)
    reply = desk.admin.post("/api/servers/import", json={"mcpServers": {"raw": {"command": "no-such-command"}}})
    assert (reply.status_code, "was kept" in reply.text, result(user.call("raw", "read"))) == (422, True, "done")


def test_ten_users_work_at_once(desk):
    def work(user):
        return [user.call("orders", "get_order_details", order_id="ORD-123456")["status"] for _call in range(3)]

    with ThreadPoolExecutor(10) as pool:
        assert list(pool.map(work, [desk.new_user() for _user in range(10)])) == [["done"] * 3] * 10
