"""Resources, prompts, progress, questions and files, through the gate."""

import json
import time

import pytest

from tests.support.desk import result
from tests.support.lab import Lab
from tests.support.loopback import eventually
from tests.support.raw_server import Error, text
from tests.support.scripted_model import Call, echo

ON_BOTH = pytest.mark.parametrize("office", ["stdio", "http"], indirect=True)


def test_attached_resources_and_a_prompt_are_steps_and_join_the_message(desk, user, model, office):
    model.play("Read", "Again")
    resources = [{"server": "office", "uri": uri} for uri in ("office://Handbook/leave", "office://people/Ana")]
    prompt = {"server": "office", "name": "remind", "arguments": {"customer": "Acme"}}
    run = user.chat("Look", resources=resources, prompt=prompt)
    user.chat(thread_id=run["thread_id"])

    assert [step["tool"] for step in run["steps"]] == [".get_prompt", ".read_resource", ".read_resource"]
    assert len(desk.admin.ok("GET", "/api/audit", user=user.name)) == 6
    for request in model.requests:
        said = request["messages"][1]["content"]
        assert said.startswith("Look\n\nWrite a kind reminder to Acme.")
        assert "25 days of leave" in said
        assert "The file on Ana." in said


def test_the_agent_lists_and_reads_resources_unless_they_are_denied(desk, user, model, office):
    model.play("Hello")
    user.chat()
    listing, reading = (next(name for name in model.offered if part in name) for part in ("list_res", "read_res"))
    assert not any("prompt" in name for name in model.offered)

    model.play(Call(listing), Call(reading, uri="office://people/Bo"), echo)
    run = user.chat()
    assert [item["uri"] for item in json.loads(result(run))] == ["office://Handbook/leave", "office://people/{name}"]
    assert "The file on Bo." in run["answer"]

    desk.admin.ok("PATCH", "/api/tools/office/.read_resource", {"policy": "deny"})
    run = user.chat(resources=[{"server": "office", "uri": "office://Handbook/leave"}])
    assert (run["status"], run["steps"][0]["status"]) == ("failed", "denied")


@ON_BOTH
def test_progress_and_log_lines_show_while_the_call_runs(desk, user, model, office):
    desk.admin.add_server("office", office.config | {"perUser": True})
    model.play(Call("office__count"), echo)
    run = user.chat(wait=False)
    step = eventually(lambda: next((step for step in user.run(run)["steps"] if step["progress"]), None))
    assert (step["status"], step["progress"], step["log"]) == ("running", 0.4, ["Opened the ledger", "Counting March"])

    office.tell("go on")
    assert user.ended(run)["steps"][0]["log"][-1] == "Closed the ledger"


@ON_BOTH
def test_a_form_goes_to_its_user_alone_and_holds_up_no_other_call(desk, user, office):
    user.decide(run := user.call("office", "book"))
    path = f"/api/questions/{user.question_of(run)['id']}"
    assert user.run(run)["status"] == "waiting"
    assert "in process" in result(user.call("office", "whoami"))
    assert desk.admin.post(path, json={"action": "decline"}).status_code == 404

    refused = user.post(path, json={"action": "accept", "values": {"guest": "Ana", "seats": 0}})
    assert (refused.status_code, "Seats" in refused.text) == (422, True)
    user.answer(run, guest="Ana")
    assert json.loads(result(user.ended(run))) == {"guest": "Ana", "seats": 2, "window": False}
    assert user.post(path, json={"action": "decline"}).status_code == 404


def test_a_shared_server_that_asks_while_serving_two_users_is_shown_to_neither(desk, user, model, office):
    model.play(Call("office__count"), echo)
    theirs = desk.admin.chat(wait=False)
    eventually(lambda: any(step["progress"] for step in desk.admin.run(theirs)["steps"]))
    user.decide(mine := user.call("office", "book"))

    step = user.ended(mine)["steps"][0]
    assert (step["result"], "shown to none" in step["log"][0]) == ("cancel", True)
    office.tell("go on")
    assert "person_needed" not in [event["type"] for event in desk.admin.events(theirs)]


def test_a_link_is_shown_only_if_it_is_a_web_page_and_stop_withdraws_it(user, office):
    assert result(user.call("office", "pay", url="javascript:alert(1)")) == "cancel"
    run = user.call("office", "pay", url="http://127.0.0.1:9/pay")
    assert user.question_of(run)["url"] == "http://127.0.0.1:9/pay"
    user.answer(run, "decline")
    assert result(user.ended(run)) == "decline"

    run = user.call("office", "pay", url="http://127.0.0.1:9/pay")
    step = user.ok("POST", f"/api/runs/{run['id']}/cancel")["steps"][0]
    assert (step["status"], step["question"]) == ("cancelled", None)


def test_a_call_that_needs_a_page_first_is_sent_again_only_after_it(desk, user, raw):
    page = {"mode": "url", "message": "Allow it", "url": "http://127.0.0.1:9/allow", "elicitationId": "1"}
    raw.replies["tools/call"] = Error(-32042, data={"elicitations": [page]})
    desk.admin.add_server("raw", raw.config)
    run = user.call("raw", "read")
    raw.replies["tools/call"] = text("allowed")
    assert len(raw.calls) == 1

    user.answer(run)
    assert result(user.ended(run)) == "allowed"


def test_the_time_spent_on_a_form_is_not_the_tools_and_a_restart_ends_it_truly(own_desk, tmp_path):
    desk = own_desk(GLASSDESK_DEMO="false", GLASSDESK_TOOL_SECONDS=2, GLASSDESK_RUN_SECONDS=3)
    desk.admin.add_server("office", Lab(tmp_path, name="office").config)
    desk.admin.decide(run := desk.admin.call("office", "book"))
    desk.admin.question_of(run)
    time.sleep(3.5)
    assert desk.admin.run(run)["status"] == "waiting"

    desk.restart(kill=True, GLASSDESK_RUN_SECONDS="60")
    step = desk.admin.ended(run)["steps"][0]
    assert (step["status"], step["question"]) == ("unknown", None)


def test_a_file_is_its_users_alone_and_a_page_in_it_cannot_run(desk, user, model, raw):
    page = {"uri": "file:///x/%E5%A0%B1%E5%91%8A.html", "mimeType": "text/html", "blob": "PGI+"}
    raw.replies["tools/call"] = {"content": [{"type": "resource", "resource": page}]}
    desk.admin.add_server("raw", raw.config)
    model.play(Call("raw__read"), echo)
    run = user.chat()
    path = f"/api/files/{run['steps'][0]['files'][0]['id']}"

    assert "報告.html (text/html) was given to the user" in run["answer"]
    assert (reply := user.get(path)).content == b"<b>"
    assert reply.headers["content-disposition"].startswith("attachment")
    assert reply.headers["content-security-policy"] == "sandbox"
    assert desk.admin.get(path).status_code == 404


def test_five_megabytes_are_cut_in_the_step_and_whole_in_a_file(desk, user, lab):
    desk.admin.add_server("lab", lab.config)
    step = user.call("lab", "huge")["steps"][0]

    assert len(step["result"]) < 101_000
    assert "the whole has 5000000 characters" in step["result"]
    assert len(user.get(f"/api/files/{step['files'][0]['id']}").content) == 5_000_000


def test_a_server_reaches_only_its_audience_from_the_next_call(desk, user, model, raw):
    desk.admin.add_server("raw", raw.config)
    member = desk.new_user(groups=["Sales"])
    desk.admin.ok("PATCH", "/api/servers/raw", {"audience": {"groups": ["SALES"]}})  # in any case
    assert (member.tools("raw"), user.tools("raw")) == (["read", "write"], [])
    assert user.post("/api/tools/raw/read/call", json={}).status_code == 404
    model.play(Call("raw__read"), echo)
    assert user.chat()["steps"][0]["status"] == "error"

    waiting = member.call("raw", "write")
    desk.admin.ok("PATCH", f"/api/users/{member.name}", {"groups": []})
    member.decide(waiting)
    assert member.ended(waiting)["changes"] == raw.calls == []

    desk.admin.add_server("raw", raw.config)
    desk.admin.switch("raw", False)
    model.play("Hello")
    assert user.chat()["notices"] == []
    assert desk.admin.patch("/api/servers/raw", json={"audience": {"users": ["nobody"]}}).status_code == 422
