"""Switches, health and kept connections, on real MCP servers."""

import psutil
import pytest

from tests.support.built_in import built_in_servers
from tests.support.desk import is_gone, result
from tests.support.lab import Lab
from tests.support.loopback import eventually
from tests.support.scripted_model import LOOK_UP, Call, Pause, echo


def test_a_switch_holds_for_a_turn_that_is_already_running(desk, user, model):
    model.play([pause := Pause(), LOOK_UP], echo)
    run = user.chat(wait=False)
    pause.wait()
    off = {"name": "orders", "enabled": False, "status": "off", "error": None, "builtin": False}
    assert desk.admin.switch("orders", False) == off
    pause.release()

    run = user.ended(run)
    assert run["steps"][0]["status"] == "denied"
    assert "Orders is switched off" in run["answer"]
    assert LOOK_UP.name not in model.offered


def test_a_server_is_usable_once_its_switch_is_answered(desk, user):
    desk.admin.switch("orders", False)
    assert desk.admin.switch("orders", True)["status"] == "up"
    assert "DELIVERED" in result(user.call("orders", "get_order_details", order_id="ORD-123456"))


def test_a_thread_is_told_once_which_servers_are_off_or_down(desk, user, model):
    desk.admin.switch("orders", False)
    broken = desk.admin.add_server("crm", {"command": "no-such-command"})
    assert (broken["status"], broken["error"].split(":")[0]) == ("down", "the command no-such-command was not found")

    model.play("One", "Two")
    first = user.chat()
    assert first["notices"] == [
        "Crm is down, so its tools cannot be used. Orders is switched off, so its tools cannot be used."
    ]
    assert user.chat(thread_id=first["thread_id"])["notices"] == []
    assert "crm, orders" in model.requests[-1]["messages"][0]["content"]


def test_connections_are_kept_and_on_http_each_user_has_their_own(desk, user, lab):
    desk.admin.add_server("lab", lab.config)
    mine, again, theirs = (result(who.call("lab", "session")) for who in (user, user, desk.admin))

    assert mine == again
    assert (mine == theirs) == ("command" in lab.config)


def test_a_child_does_not_inherit_our_keys_and_ends_with_its_switch(desk, user, stdio_lab):
    desk.admin.add_server("lab", stdio_lab.config)
    assert not {"OPENAI_API_KEY", "GLASSDESK_ADMIN_TOKEN"} & set(result(user.call("lab", "environment")).split())

    child = psutil.Process(int(result(user.call("lab", "session")).split(":")[0]))
    desk.admin.switch("lab", False)
    eventually(lambda: is_gone(child))


def test_a_switch_lets_a_call_that_was_sent_finish(desk, user, lab):
    desk.admin.add_server("lab", lab.config)
    user.decide(run := user.call("lab", "write_when_told"))
    lab.wait_for("write_when_told")
    desk.admin.switch("lab", False)
    lab.tell("go on")

    assert result(user.ended(run)) == "written"


def test_a_write_to_a_server_that_dies_is_unknown_and_the_server_is_used_again(desk, user, lab):
    desk.admin.add_server("lab", lab.config)
    user.decide(run := user.call("lab", "crash"))
    run = user.ended(run)
    assert [step["status"] for step in run["changes"]] == ["unknown"]

    if lab.process:
        eventually(lambda: desk.admin.server("lab")["status"] == "down")
        lab.start()
    eventually(lambda: result(user.call("lab", "repeat", text="back")) == "back")
    assert lab.calls.count("crash") == 1


def test_a_restarted_http_server_is_used_by_the_very_next_call(desk, user, tmp_path):
    lab = Lab(tmp_path, "http")
    try:
        desk.admin.add_server("lab", lab.config)
        user.call("lab", "session")
        lab.kill()
        lab.start()
        desk.admin.ok("POST", "/api/servers/lab/refresh")
        assert result(user.call("lab", "repeat", text="back")) == "back"
    finally:
        lab.kill()


@pytest.mark.parametrize(("tool", "status"), [("slow_read", "cancelled"), ("slow_write", "unknown")])
def test_stop_cancels_the_call_and_tells_the_truth(desk, user, model, lab, tool, status):
    desk.admin.add_server("lab", lab.config)
    desk.admin.ok("PATCH", f"/api/tools/lab/{tool}", {"policy": "allow"})
    model.play(Call(f"lab__{tool}"), "Next")
    run = user.chat(wait=False)
    lab.wait_for(tool)

    assert user.ok("POST", f"/api/runs/{run['id']}/cancel")["steps"][0]["status"] == status
    lab.wait_for("cancelled")
    assert user.chat(thread_id=run["thread_id"])["answer"] == "Next"


def test_removing_a_server_forgets_its_policies(desk, user, stdio_lab):
    desk.admin.add_server("lab", stdio_lab.config)
    desk.admin.ok("PATCH", "/api/tools/lab/crash", {"policy": "allow"})
    desk.admin.ok("DELETE", "/api/servers/lab")
    assert user.post("/api/tools/lab/crash/call", json={}).status_code == 404

    desk.admin.add_server("lab", stdio_lab.config)
    assert user.ok("GET", "/api/tools", q="crash")[0]["policy"] == "ask"


def test_an_import_keeps_the_good_entries_and_their_secrets_sealed(desk):
    good = {"url": "http://127.0.0.1:9/mcp?key=url-secret", "headers": {"Authorization": "Bearer header-secret"}}
    reply = desk.admin.ok("POST", "/api/servers/import", {"mcpServers": {"good": good, "bad": {}}})

    assert [server["status"] for server in reply["servers"]] == ["down"]
    assert reply["errors"] == {"bad": 'give either "command" or "url"'}
    for secret in ("url-secret", "header-secret"):
        assert secret not in str(reply) + desk.log.read_text()
        assert secret.encode() not in desk.stored_bytes()


def test_start_up_logs_the_tool_count(desk):
    eventually(lambda: "15 tools from 4 MCP servers" in desk.log.read_text())


def test_tools_are_listed_again_when_the_server_says_that_they_changed(desk, user, lab):
    desk.admin.add_server("lab", lab.config)
    user.call("lab", "grow")
    eventually(lambda: user.ok("GET", "/api/tools", q="grown"))

    assert result(user.call("lab", "grown_0")) == "new"


def test_past_128_tools_any_one_is_still_offered_when_it_fits_the_message(desk, user, model, stdio_lab):
    desk.admin.add_server("lab", stdio_lab.config)
    user.call("lab", "grow", count=140)
    eventually(lambda: user.ok("GET", "/api/tools", q="grown"))
    model.play("Hello")

    assert "by words" in user.chat("Use grown 139")["notices"][0]
    assert "lab__grown_139" in model.offered
    assert len([name for name in model.offered if name.partition("__")[0] not in built_in_servers()]) == 8


def test_a_wrong_path_is_named_as_such(desk, weather):
    assert "HTTP 404" in desk.admin.add_server("crm", {"url": f"{weather.url}/mcp"})["error"]


def test_the_form_keeps_arguments_that_do_not_fit_its_lines(desk):
    config = {"command": "no-such-command", "args": ["-c", "one\ntwo", ""]}
    desk.admin.add_server("lab", config)
    admin = desk.signed_in(desk.new_user("admin").name)
    form = {"csrf": admin.csrf(), "name": "lab", "kind": "command", "command": config["command"]}

    assert admin.post("/admin/server", data=form | {"args": "-c\r\none\r\ntwo\r\n"}).status_code == 303
    assert admin.post("/admin/server", data=form | {"args": "-c\r\nthree"}).status_code == 422
    assert desk.admin.ok("GET", "/api/servers/export") == {"mcpServers": {"lab": config}}
