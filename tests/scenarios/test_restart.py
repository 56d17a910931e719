"""What survives the end of the process."""

import pytest

from tests.support.built_in import built_in_servers
from tests.support.desk import is_gone
from tests.support.loopback import eventually
from tests.support.scripted_model import DEDUCT, Call, Pause, echo


@pytest.mark.parametrize("kill", [False, True], ids=["SIGTERM", "SIGKILL"])
def test_switches_removals_and_a_waiting_approval_survive_and_no_child_does(own_desk, model, kill):
    desk = own_desk(samples=None)
    admin = desk.admin
    model.play(DEDUCT, echo)
    run = admin.chat()
    admin.switch("orders", False)
    admin.ok("DELETE", "/api/servers/world")

    children = desk.stop(kill)
    assert children
    eventually(lambda: all(map(is_gone, children)))
    desk.start()

    names = [server["name"] for server in admin.ok("GET", "/api/servers")]
    assert names == ["inventory", "orders", "support", *built_in_servers()]
    assert admin.server("orders")["status"] == "off"
    assert admin.run(run)["status"] == "waiting"
    admin.decide(run)
    assert '"remaining_stock": 6' in admin.ended(run)["answer"]


def test_after_a_crash_a_read_is_repeated_and_a_sent_write_is_not(own_desk, model, stdio_lab):
    desk = own_desk(GLASSDESK_DEMO="false")
    desk.admin.add_server("lab", stdio_lab.config)
    model.play([Call("lab__slow_read"), Call("lab__slow_write")], echo)
    run = desk.admin.chat(wait=False)
    eventually(lambda: desk.admin.ok("GET", "/api/approvals"))
    desk.admin.decide(run)
    stdio_lab.wait_for("slow_write")
    desk.restart(kill=True)

    run = desk.admin.ended(run)
    assert [step["status"] for step in run["steps"]] == ["ok", "unknown"]
    assert "may or may not" in run["answer"]
    assert (stdio_lab.calls.count("slow_read"), stdio_lab.calls.count("slow_write")) == (2, 1)


def test_an_answer_cut_by_a_restart_is_kept_marked_and_asked_for_again(own_desk, model):
    desk = own_desk(GLASSDESK_DEMO="false")
    model.play(["Half", pause := Pause()], "Whole")
    run = desk.admin.chat(wait=False)
    with desk.admin.stream("GET", f"/api/runs/{run['id']}/events") as stream:
        next(line for line in stream.iter_lines() if "Half" in line)
    desk.restart()
    pause.release()

    said = [event["text"] for event in desk.admin.events(run) if "text" in event]
    assert said == ["Please.", "Half", "Glassdesk restarted, and has taken this up again.", "Whole"]
