import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

from tests.support.desk import LARGE_DEDUCTIONS, Client
from tests.support.loopback import eventually
from tests.support.post_office import PostOffice
from tests.support.scripted_model import DEDUCT, Call, Refusal

YEARLY = "0 8 1 1 *"
TAKE = {"kind": "prompt", "target": "Take some"}
LEAVE = {"server": "inventory", "tool": "deduct_stock", "pinned": {"product_id": "A001"}, "varying": ["quantity"]}


def scheduled(user, work, **more):
    return "/api/schedules/" + user.ok("POST", "/api/schedules", {"work": work, "cron": YEARLY, **more})["id"]


def past(user, place=0):
    return [(each["status"], each["error"]) for each in user.ok("GET", "/api/schedules")[place]["past_runs"]]


def set_due(desk, when):
    with closing(sqlite3.connect(desk.folder / "data" / "glassdesk.db")) as db, db:
        db.execute("UPDATE schedules SET due_at = ?", [f"{when:%Y-%m-%d %H:%M:%S}.000000"])


def test_a_schedule_is_made_in_the_chat_after_approval_and_only_its_owner_has_it(desk, user, model):
    make = Call(
        "schedules__create_schedule", cron="0 8 * * 1", kind="workflow", target="ticket_triage", timezone="Asia/Tokyo"
    )
    model.play(make, "Done.")
    run = user.chat("Triage every Monday at 8")
    assert user.ok("GET", "/api/schedules") == []
    user.approve_all(run)
    (schedule,) = user.ok("GET", "/api/schedules")
    path, other = f"/api/schedules/{schedule['id']}", desk.new_user()

    assert [f"{datetime.fromisoformat(each):%a %H:%M%z}" for each in schedule["next_times"]] == ["Mon 08:00+0900"] * 3
    replies = [other.delete(path), other.post(f"{path}/run"), other.put(f"{path}/approval", json=LEAVE)]
    assert ([each.status_code for each in replies], other.ok("GET", "/api/schedules")) == ([404] * 3, [])
    assert user.ok("PATCH", path, {"paused": True})["next_times"] == []
    for field, body in {
        "timezone": {"timezone": "Mars"},
        "To": {"work": {"kind": "workflow", "target": "weekly_meeting_pack"}},
    }.items():
        assert f"{field}:" in user.post("/api/schedules", json={"work": TAKE, "cron": YEARLY, **body}).json()["detail"]


def test_a_standing_approval_covers_one_call_with_its_pinned_arguments_within_policy(desk, user, model):
    path = scheduled(user, TAKE)
    agent = Client(desk.url, desk.admin.ok("POST", f"/api/users/{user.name}/tokens", {"for_agent": True})["token"])
    assert agent.put(f"{path}/approval", json=LEAVE).status_code == 403
    assert user.put(f"{path}/approval", json=LEAVE | {"varying": ["to"]}).status_code == 422
    user.ok("PUT", f"{path}/approval", LEAVE)
    desk.admin.add_rule(**LARGE_DEDUCTIONS)

    def statuses(*calls):
        model.play(*calls, "Done.")
        return [step["status"] for step in user.ok("POST", f"{path}/run")["steps"]]

    assert statuses(DEDUCT, Call("inventory__deduct_stock", product_id="A001", quantity=1)) == ["ok", "waiting"]
    assert statuses(Call("inventory__deduct_stock", product_id="B002", quantity=1)) == ["waiting"]
    assert statuses(Call("inventory__deduct_stock", product_id="A001", quantity=6)) == ["waiting"]
    model.play(DEDUCT)
    assert (user.chat()["status"], desk.stock()) == ("waiting", 6)
    (sent,) = desk.admin.ok("GET", "/api/audit", user=user.name, tool="deduct_stock", status="ok")
    assert "standing approval" in sent["rule"]
    user.ok("DELETE", f"{path}/approval")
    assert statuses(DEDUCT) == ["waiting"]


def test_a_page_that_was_loaded_before_a_change_cannot_undo_it(desk, user, model):
    model.play(DEDUCT, "Done.")
    routine = user.ok("POST", "/api/routines", {"name": "Take", "run_id": user.approve_all(user.chat("Take 2"))["id"]})
    path, browser = scheduled(user, TAKE), desk.signed_in(user.name)
    page = f"/routines/{routine['id']}"

    def fields_on(page):
        return dict(re.findall(r'name="(csrf|seen)" value="(\w+)"', browser.get(page).text))

    before = fields_on("/schedules"), fields_on(page)
    user.ok("PATCH", path, {"paused": True})
    user.ok("PATCH", "/api/routines/Take", {"name": "Renamed"})

    assert browser.post(path.removeprefix("/api"), data=before[0] | {"do": "resume"}).status_code == 409
    assert browser.post(page, data=before[1] | {"name": "Take"}).status_code == 409
    assert browser.post(page, data=fields_on(page) | {"name": "Take"}).is_redirect


def test_a_standing_approval_lapses_when_its_routine_changes(user, model):
    model.play(DEDUCT, "Done.")
    user.ok("POST", "/api/routines", {"name": "Take", "run_id": user.approve_all(user.chat("Take 2 of A001"))["id"]})
    path = scheduled(user, {"kind": "routine", "target": "Take"})
    user.ok("PUT", f"{path}/approval", LEAVE)
    user.ok("PATCH", "/api/routines/Take", {"name": "Renamed"})
    assert user.ok("POST", f"{path}/run")["status"] == "done"

    user.ok("PATCH", "/api/routines/Renamed", {"defaults": {"quantity": 1}})
    assert user.ok("POST", f"{path}/run")["status"] == "waiting"
    assert user.ok("GET", "/api/schedules")[0]["standing_approval"]["has_lapsed"]


def test_a_prompt_that_uses_up_its_tool_calls_fails_and_its_owner_is_told(own_desk, model):
    with PostOffice() as post:
        mail = {"GLASSDESK_SMTP_URL": post.url, "GLASSDESK_MAIL_FROM": "desk@example.com"}
        desk = own_desk(GLASSDESK_RUN_TOOL_CALLS="2", **mail)
        owner = desk.new_user()
        desk.admin.ok("PATCH", f"/api/users/{owner.name}", {"email": "ana@example.com"})
        path = scheduled(owner, TAKE, name="Daily")
        model.play([Call("data__list_tables")] * 3, "One remains.")
        set_due(desk, datetime.now(UTC) - timedelta(days=1))
        owner.ok("PATCH", path, {"paused": False})
        eventually(lambda: post.received)

        ((status, error),) = past(owner)
        (firing,) = owner.ok("GET", "/api/schedules")[0]["past_runs"]
        browser = desk.signed_in(owner.name)
        assert (status, "used all its 2 tool calls" in error) == ("failed", True)
        assert [(to, message["Subject"]) for to, message in post.received] == [(["ana@example.com"], "Failed: Daily")]
        assert error in browser.get("/schedules").text
        assert owner.run({"id": firing["run_id"]})["error"] == error


def test_missed_times_fire_once_and_a_workflow_survives_kill_9_and_is_announced_once(own_desk, model):
    with PostOffice() as post:
        desk = own_desk(GLASSDESK_SMTP_URL=post.url, GLASSDESK_MAIL_FROM="desk@example.com", samples=None)
        admin = desk.admin
        assert not (desk.folder / "data" / "dbos.db").exists()
        admin.ok("PATCH", "/api/users/admin", {"email": "ana@example.com"})
        desk.stock()
        scheduled(admin, {"kind": "workflow", "target": "weekly_meeting_pack", "inputs": {"to": ["team@example.com"]}})
        path = scheduled(admin, TAKE, name="Daily")
        model.play(Refusal(400))
        set_due(desk, datetime.now(UTC) - timedelta(days=800))
        admin.ok("PATCH", path, {"paused": False})  # which has it look at the times

        eventually(lambda: len(post.received) == 2 and admin.ok("GET", "/api/approvals"))
        (approval,) = admin.ok("GET", "/api/approvals")
        before = admin.run(run := {"id": approval["run_id"]})["steps"]
        desk.restart(kill=True)
        run = admin.approve_all(run)

        assert [step["id"] for step in run["steps"]] == [step["id"] for step in before]
        assert (run["answer"], past(admin)) == ("The meeting pack was mailed.", [("done", None)])
        assert [status for status, _error in past(admin, 1)] == ["failed"]
        assert sorted((to, message["Subject"]) for to, message in post.received) == [
            (["ana@example.com"], "Failed: Daily"),
            (["ana@example.com"], "Waiting for you: Mailer · Send mail"),
            (["team@example.com"], "Weekly meeting pack"),
        ]

        admin.ok("DELETE", f"/api/schedules/{admin.ok('GET', '/api/schedules')[0]['id']}")
        model.play("On time.")
        set_due(desk, due := datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=3))
        admin.ok("PATCH", path, {"paused": False})
        eventually(lambda: past(admin)[0][0] == "done")
        assert datetime.fromisoformat(admin.ok("GET", "/api/schedules")[0]["past_runs"][0]["at"]) >= due
