"""Tokens and passwords that an admin makes for someone else, and the token for the metrics."""

import getpass
import re
from uuid import uuid4

import pytest

from tests.support.desk import LARGE_DEDUCTIONS, PASSWORD, Client, documented_routes
from tests.support.scripted_model import Call

BY_TOKEN = [{"name": "admin", "means": "token"}]


@pytest.fixture
def asked(desk):
    """The admin's own call, which waits for someone from Finance."""
    desk.admin.add_rule(**LARGE_DEDUCTIONS)
    run = desk.admin.call("inventory", "deduct_stock", product_id="A001", quantity=6)
    yield run
    desk.admin.post(f"/api/runs/{run['id']}/cancel")


def approve(client, run):
    return client.post(f"/api/approvals/{run['steps'][0]['approval']['id']}", json={"decision": "approve"})


def entries_of(desk, run):
    """The entries of its calls, without the reads of their records."""
    entries = desk.admin.ok("GET", "/api/audit", trace_id=run["trace_id"])
    return [entry for entry in entries if entry["action"] is None]


def make_token(desk, browser, **form):
    page = browser.post("/account/tokens", data={"csrf": browser.csrf(), **form})
    return Client(desk.url, re.search(r"gd_[\w-]+", page.text)[0])


def test_nothing_that_stems_from_an_admins_token_decides_that_admins_call(desk, asked):
    approver, deputy = desk.new_user(groups=["Finance"]), desk.new_user("admin")
    second_hand = Client(desk.url, deputy.ok("POST", f"/api/users/{approver.name}/tokens")["token"])
    name = f"puppet-{uuid4().hex[:8]}"
    deputy.ok("POST", "/api/users", {"name": name, "password": PASSWORD, "groups": ["Finance"]})
    puppet = desk.signed_in(name)

    for client in (approver, second_hand, puppet, make_token(desk, puppet)):
        reply = approve(client, asked)
        assert (reply.status_code, "also made the token" in reply.text) == (403, True)
    assert desk.stock() == 8
    assert desk.admin.ok("GET", "/api/audit/admin", target=name)[-1]["makers"] == BY_TOKEN

    assert approve(desk.signed_in(approver.name), asked).status_code == 200
    desk.admin.ended(asked)
    first_password = [{"name": "admin", "means": "first password"}]
    assert [entry["decider_makers"] for entry in entries_of(desk, asked)] == [first_password, first_password, []]


def test_an_admin_is_no_second_approver_of_a_call_asked_with_a_token_that_they_made(desk, user):
    desk.admin.add_rule(**LARGE_DEDUCTIONS)
    boss = desk.signed_in(desk.new_user("admin", groups=["Finance"]).name)
    made = Client(desk.url, boss.ok("POST", f"/api/users/{user.name}/tokens")["token"])
    run = made.call("inventory", "deduct_stock", product_id="A001", quantity=6)
    approver = desk.new_user(groups=["Finance"])
    form = {"csrf": boss.csrf(), "groups": "Finance", "active": "on", "password": "known to the boss"}
    boss.post(f"/admin/users/{approver.name}", data=form).raise_for_status()

    for client in (boss, make_token(desk, boss)):
        reply = approve(client, run)
        assert (reply.status_code, "a token that you made" in reply.text) == (403, True)
    reply = approve(desk.signed_in(approver.name, "known to the boss"), run)
    assert (reply.status_code, "of both you and the user who asked" in reply.text) == (403, True)
    assert desk.stock() == 8

    desk.new_user(groups=["Finance"]).decide(run)
    assert made.ended(run)["steps"][0]["status"] == "ok"


def test_each_entry_of_a_call_names_the_makers_of_the_tokens_behind_it(desk, user):
    desk.admin.add_rule(**LARGE_DEDUCTIONS)
    run = user.call("inventory", "deduct_stock", product_id="A001", quantity=6)
    desk.new_user(groups=["Finance"]).decide(run)
    user.ended(run)

    makers = [(entry["makers"], entry["decider_makers"]) for entry in entries_of(desk, run)]
    assert makers == [(BY_TOKEN, BY_TOKEN), (BY_TOKEN, BY_TOKEN), (BY_TOKEN, [])]
    page = desk.signed_in(desk.new_user("admin").name).get("/admin/audit", params={"user": user.name})
    assert "a token made by admin" in page.text


def test_a_schedule_passes_the_maker_on_to_its_calls(desk, user, model):
    model.play(Call("inventory__get_product_stock", product_id="A001"), "Eight.")
    schedule = user.ok("POST", "/api/schedules", {"work": {"kind": "prompt", "target": "Stock?"}, "cron": "0 0 1 1 *"})
    run = desk.signed_in(user.name).ok("POST", f"/api/schedules/{schedule['id']}/run")
    assert [entry["makers"][0] for entry in entries_of(desk, run)] == BY_TOKEN * 2


def test_a_password_that_an_admin_has_reset_does_not_decide_their_call_until_it_is_changed(desk):
    boss, approver = desk.signed_in(desk.new_user("admin").name), desk.new_user(groups=["Finance"])
    desk.admin.add_rule(**LARGE_DEDUCTIONS)
    run = boss.call("inventory", "deduct_stock", product_id="A001", quantity=6)
    form = {"csrf": boss.csrf(), "groups": "Finance", "active": "on", "password": "known to the boss"}
    boss.post(f"/admin/users/{approver.name}", data=form).raise_for_status()

    browser = desk.signed_in(approver.name, "known to the boss")
    assert approve(browser, run).status_code == 403
    own = {"current": "known to the boss", "password": "my very own", "again": "my very own", "revoke_tokens": "on"}
    browser.post("/account/password", data={"csrf": browser.csrf(), **own})
    assert approver.get("/api/tools").status_code == 401
    assert approve(browser, run).status_code == 200
    boss.ended(run)

    change, reset, _first = desk.admin.ok("GET", "/api/audit/admin", action="password", target=approver.name)
    assert (reset["user"], reset["after"]) == (boss.name, {"password": "<changed secret>"})
    assert (change["user"], change["makers"][-1]) == (approver.name, {"name": boss.name, "means": "password"})


def test_a_reset_by_command_can_revoke_tokens_and_names_the_operator(desk, user):
    desk.cli("users", "reset-password", user.name, "--revoke-tokens", stdin="a new password\n").check_returncode()

    assert user.get("/api/tools").status_code == 401
    entries = desk.admin.ok("GET", "/api/audit/admin", limit=2)
    assert [(entry["action"], entry["caller"]) for entry in entries] == [
        ("token.remove", "command"),
        ("password.set", "command"),
    ]
    assert entries[0]["user"] == f"({getpass.getuser()})"


def test_the_metrics_are_for_admins_and_for_a_token_that_can_do_nothing_else(desk, user):
    boss = desk.new_user("admin")
    tokens = f"/api/users/{boss.name}/tokens"
    by_api = Client(desk.url, boss.ok("POST", tokens, {"for_metrics": True})["token"])
    by_page = make_token(desk, desk.signed_in(boss.name), for_metrics="on")
    agent = Client(desk.url, boss.ok("POST", tokens, {"for_agent": True})["token"])

    assert [each.get("/metrics").status_code for each in (boss, by_api, by_page, user, agent)] == [200] * 3 + [403] * 2
    others = [route for route in documented_routes(desk) if route[1] not in ("/metrics", "/health")]
    assert {by_api.request(*route).status_code for route in [*others, ("POST", "/mcp"), ("POST", "/a2a")]} == {401}

    member = desk.signed_in(user.name)
    assert member.post("/account/tokens", data={"csrf": member.csrf(), "for_metrics": "on"}).status_code == 422
    assert boss.post(tokens, json={"for_metrics": True, "for_agent": True}).status_code == 422
    desk.admin.ok("PATCH", f"/api/users/{boss.name}", {"role": "member"})
    assert by_api.get("/metrics").status_code == 403
