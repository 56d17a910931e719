"""Step mode pauses before each call."""

from tests.support.desk import LARGE_DEDUCTIONS, statuses
from tests.support.loopback import eventually
from tests.support.scripted_model import DEDUCT, LOOK_UP, Call, echo

LARGE = Call("inventory__deduct_stock", product_id="A001", quantity=6)


def pause_of(user, run):
    return eventually(lambda: user.ok("GET", "/api/approvals")) and user.approval_of(run)["pause"]


def test_a_pause_shows_what_was_offered_and_what_the_gate_will_do(desk, user, model):
    model.play(LOOK_UP, DEDUCT, echo)
    pause = pause_of(user, run := user.chat(mode="step"))
    assert [f"{server}__{tool}" for server, tool in pause["offered"]] == model.offered
    assert (pause["policy"], pause["rule"]) == ("allow", "The default for reads")

    user.decide(run, arguments={"order_id": "ORD-200001"})
    assert pause_of(user, run)["policy"] == "ask"
    user.decide(run, "reject")
    run = user.ended(run)
    assert (statuses(run), "ORD-200001" in run["steps"][0]["result"], desk.stock()) == (["ok", "denied"], True, 8)
    assert "skipped this" in run["answer"]


def test_going_on_never_stands_in_for_a_second_approver(desk, user, model):
    desk.admin.add_rule(**LARGE_DEDUCTIONS)
    finance = desk.new_user(groups=["Finance"])
    model.play(LARGE, echo)
    run = user.chat(mode="step")
    assert pause_of(user, run)["approvers"] == "Finance"
    assert finance.ok("GET", "/api/approvals") == []
    user.decide(run, "run_to_end")

    assert (pause_of(finance, run), user.ok("GET", "/api/approvals"), desk.stock()) == (None, [], 8)
    refused = finance.post(f"/api/approvals/{finance.approval_of(run)['id']}", json={"decision": "run_to_end"})
    assert refused.status_code == 422
    finance.decide(run)
    assert (user.ended(run)["steps"][0]["approved_by"], desk.stock()) == (finance.name, 2)


def test_going_on_from_a_foretold_refusal_approves_nothing(desk, user, model):
    desk.admin.control(frozen=True)
    model.play(DEDUCT, echo)
    run = user.chat(mode="step")
    assert "frozen" in pause_of(user, run)["refusal"]
    desk.admin.control(frozen=False)
    user.decide(run)

    assert (pause_of(user, run), desk.stock()) == (None, 8)
    user.decide(run, "reject")


def test_running_to_the_end_lifts_the_pauses_and_leaves_the_approvals(desk, user, model):
    model.play([LOOK_UP, Call("support__list_tickets"), DEDUCT], LOOK_UP, "Done")
    run = user.chat(mode="step_rehearsal")
    eventually(lambda: len(user.ok("GET", "/api/approvals")) == 3)
    read = next(each for each in user.ok("GET", "/api/approvals") if each["tool"] == "list_tickets")
    user.ok("POST", f"/api/approvals/{read['id']}", {"decision": "run_to_end"})

    eventually(lambda: statuses(user.run(run)) == ["ok", "ok", "waiting"])
    user.decide(run)
    assert (statuses(user.ended(run)), desk.stock()) == (["ok", "ok", "mocked", "ok"], 8)


def test_broken_arguments_can_be_mended_in_the_pause(user, model):
    model.play(Call("orders__get_order_details", '{"order_id": '), echo)
    run = user.chat(mode="step")
    assert pause_of(user, run)["policy"] == "deny"
    user.decide(run, arguments={"order_id": "ORD-123456"})

    assert "DELIVERED" in user.ended(run)["answer"]
