"""What an approver is told before and after deciding, and the limits on arguments at each face."""

import json
import re

import pytest

from tests.features.schedules.test_schedules import LEAVE, TAKE, scheduled
from tests.support.desk import LARGE_DEDUCTIONS
from tests.support.loopback import eventually
from tests.support.scripted_model import DEDUCT, LOOK_UP

TOO_DEEP = "at most 32 levels"


@pytest.fixture
def approver(desk):
    desk.admin.add_rule(**LARGE_DEDUCTIONS)
    browser = desk.signed_in(desk.new_user(groups=["Finance"]).name)
    yield browser
    browser.close()


def deduct(user, quantity, product_id="A001"):
    return user.call("inventory", "deduct_stock", product_id=product_id, quantity=quantity)


def approve(browser, run):
    form = {"choice": "approve", "csrf": browser.csrf()}
    page = browser.post(f"/inbox/{run['steps'][0]['approval']['id']}", data=form).raise_for_status().text
    return re.search(r'<p class="message (\w+)"[^>]*>(.*?)</p>', page, re.DOTALL).groups()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda admin: admin.control(frozen=True), "frozen all changes"),
        (lambda admin: admin.set_tool("inventory", "deduct_stock", policy="deny"), "does not allow this"),
        (lambda admin: admin.switch("inventory", False), "Inventory is switched off"),
        (
            lambda admin: admin.set_tool("inventory", "deduct_stock", daily_limit={"argument": "quantity", "max": 5}),
            "limit for quantity is 5",
        ),
    ],
)
def test_the_inbox_says_beforehand_and_afterwards_that_a_call_is_refused(desk, user, approver, change, cause):
    run = deduct(user, 6)
    notes = f"/inbox/{run['steps'][0]['approval']['id']}/notes"
    assert approver.get(notes).text == ""
    change(desk.admin)

    assert all(cause in approver.get(path).text for path in ("/inbox", notes))
    assert desk.signed_in(desk.new_user().name).get(notes).status_code == 404
    tone, words = approve(approver, run)
    assert (tone, words.startswith("Refused, and not sent"), cause in words) == ("error", True, True)
    assert "Refused, and not sent" in approver.get("/inbox").text


def test_a_card_that_is_over_a_limit_says_so_first_until_the_limit_is_lifted(desk, user):
    desk.admin.set_tool("inventory", "deduct_stock", daily_limit={"argument": "quantity", "max": 1})
    run = deduct(user, 2)
    assert "will be refused" in run["steps"][0]["approval"]["warnings"][0]
    desk.admin.set_tool("inventory", "deduct_stock", daily_limit={"argument": "quantity", "max": 2})

    assert user.approval_of(run)["warnings"] == []
    assert user.approve_all(run)["steps"][0]["status"] == "ok"


def test_the_inbox_tells_a_write_that_was_sent_from_one_that_failed(user, approver):
    words = approve(approver, deduct(user, 6))[1]
    assert ("Approved and sent" in words, "Remaining" in words, "{" in words) == (True, True, False)
    tone, words = approve(approver, deduct(user, 6, "NO-SUCH"))
    assert (tone, words.startswith("Failed"), "NO-SUCH" in words) == ("error", True, True)


def test_each_outcome_in_the_inbox_has_the_values_of_its_call_masked_as_on_the_card(desk, user, approver):
    assert "Quantity: 6" in approve(approver, deduct(user, 6))[1]
    desk.admin.control(masked_fields=["product_id"])
    run = deduct(user, 7, "B002")
    desk.admin.control(frozen=True)
    assert "Quantity: 7" in approve(approver, run)[1]

    refused, sent = re.findall(r'<span class="values">(.*?)</span>', approver.get("/inbox").text)
    assert ("••••••" in refused, "B002" in refused, refused.endswith("Quantity: 7")) == (True, False, True)
    assert sent.endswith("A001 · Quantity: 6")


def test_a_second_approver_is_not_shown_what_a_read_found(desk, user, approver):
    desk.admin.add_rule(server="orders", policy="ask", approvers="Finance")
    run = user.call("orders", "get_order_details", order_id="ORD-123456")
    words = approve(approver, run)[1]

    assert ("Approved and run" in words, "U1001" in user.ended(run)["steps"][0]["result"]) == (True, True)
    assert "U1001" not in words + approver.get("/inbox").text


def test_the_card_of_a_twin_says_so_once_the_other_has_been_sent(desk, user, model):
    model.play([DEDUCT, DEDUCT], "Done.")
    run = user.chat()
    first, second = eventually(lambda: len(cards := user.ok("GET", "/api/approvals")) == 2 and cards)
    first, second = sorted((first, second), key=lambda card: len(card["warnings"]))
    assert (first["warnings"], "twice at once" in second["warnings"][0]) == ([], True)
    user.ok("POST", f"/api/approvals/{second['id']}", {"decision": "approve"})

    assert eventually(lambda: "already made" in "".join(user.approval_of(run)["warnings"]))


def test_a_standing_approval_covers_no_repeat_and_no_new_untrusted_source(desk, user, model):
    path = scheduled(user, TAKE)
    user.ok("PUT", f"{path}/approval", LEAVE)
    desk.admin.set_tool("inventory", "deduct_stock", policy="allow")

    def fired(*calls):
        model.play(*calls, "Done.")
        return user.ok("POST", f"{path}/run")

    assert [step["status"] for step in fired(DEDUCT, DEDUCT)["steps"]] == ["ok", "waiting"]
    desk.admin.set_tool("orders", "get_order_details", untrusted=True)
    try:
        run = fired(LOOK_UP, DEDUCT)
        assert run["status"] == "waiting"
        user.approve_all(run)
        assert fired(LOOK_UP, DEDUCT)["status"] == "done"
    finally:
        desk.admin.set_tool("orders", "get_order_details", untrusted=None)


@pytest.mark.parametrize("depth", [41, 254, 100_000])
def test_each_face_states_the_limit_of_depth(desk, user, depth):
    card = user.approval_of(deduct(user, 1))["id"]
    message = {"messageId": "1", "role": "ROLE_USER", "parts": [{"data": "DEEP"}]}
    skill = {"skill": "workflow:ticket_triage"}
    rpc = {"jsonrpc": "2.0", "id": 1}
    bodies = {
        "/api/tools/inventory/deduct_stock/call": {"arguments": "DEEP"},
        f"/api/approvals/{card}": {"decision": "approve", "arguments": "DEEP"},
        "/api/workflows/ticket_triage/run": {"inputs": "DEEP"},
        "/mcp": rpc | {"method": "tools/call", "params": {"name": "workflows__ticket_triage", "arguments": "DEEP"}},
        "/a2a": rpc | {"method": "SendMessage", "params": {"message": message, "metadata": skill}},
    }
    deep = '{"limit": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}"
    headers = {
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
        "A2A-Version": "1.0",
    }
    replies = {
        path: user.post(path, content=json.dumps(body).replace('"DEEP"', deep), headers=headers)
        for path, body in bodies.items()
    }

    assert {path: each.text[:300] for path, each in replies.items() if TOO_DEEP not in each.text} == {}
    assert max(each.status_code for each in replies.values()) < 500
