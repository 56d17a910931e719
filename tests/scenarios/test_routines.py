from datetime import date, timedelta

import pytest

from tests.support.loopback import eventually
from tests.support.raw_server import text, tool
from tests.support.samples import SALES, told
from tests.support.scripted_model import DEDUCT, LOOK_UP, Call


def saved(user, model, message, *calls, name="Mine", **more):
    model.play(*calls, "Done.")
    run = user.approve_all(user.chat(message))
    model.play()
    return user.ok("POST", "/api/routines", {"name": name, "run_id": run["id"], **more})


def refusal(user, **inputs):
    reply = user.post("/api/routines/Mine/run", json={"inputs": inputs})
    return reply.status_code, reply.json()["detail"]


def test_typed_values_become_inputs_and_results_stay_wired(user, model):
    recent = Call("orders__list_recent_orders", user_id="U1001", limit=5)
    routine = saved(user, model, "Who placed ORD-123456, and what else did they buy?", LOOK_UP, recent)
    other = told(user.call("orders", "get_order_details", order_id="ORD-200002"))["user_id"]
    again, changed = user.start("routine", "Mine"), user.start("routine", "mine", order_id="ORD-200002")

    assert routine["input_schema"]["properties"] == {"order_id": {"type": "string", "default": "ORD-123456"}}
    assert routine["steps"][1]["arguments"] == {"user_id": "‹step 1: User id›", "limit": 5}
    assert [step["arguments"] for step in again["steps"]] == [
        {"order_id": "ORD-123456"},
        {"user_id": "U1001", "limit": 5},
    ]
    assert changed["steps"][1]["arguments"]["user_id"] == other != "U1001"
    assert (changed["status"], changed["usage"]["input_tokens"], model.requests) == ("done", 0, [])

    missing = user.start("routine", "Mine", order_id="ORD-1")
    assert (missing["status"], len(missing["steps"]), "no order ORD-1" in missing["error"]) == ("failed", 1, True)
    assert ["order_id" in refusal(user, order_id=5)[1], "colour" in refusal(user, colour="red")[1]] == [True, True]


def test_dates_stay_relative_and_figures_in_a_text_are_fresh(user, model):
    month = f"{date.today().replace(day=1) - timedelta(1):%Y-%m}"  # noqa: DTZ011
    total = told(user.call("orders", "get_monthly_order_summary", year_month=month))["total_amount"]
    summary = Call("orders__get_monthly_order_summary", year_month=month)
    ticket = Call("support__create_ticket", subject=f"Sales {month}", body=f"1. We sold {total:,.2f}.")
    routine = saved(user, model, "File last month's sales", summary, ticket)
    run = user.start("routine", "Mine", year_month="2024-05")

    assert routine["input_schema"]["properties"]["year_month"]["default"] == "last month"
    assert user.approval_of(run)["arguments"] == {"subject": "Sales 2024-05", "body": "1. We sold 12,450.00."}
    assert user.start("routine", "Mine")["steps"][0]["arguments"] == {"year_month": month}
    assert refusal(user, year_month="last week") == (422, "year_month: this must be a month.")


def test_a_query_takes_inputs_as_text_and_its_chart_is_drawn_anew(user, model):
    user.upload("sales.csv", SALES.encode())
    sql = "SELECT product, amount FROM sales WHERE region = 'North' AND date >= '2026-11-01' AND date < '2026-12-01'"
    model.play(Call("data__query", sql=sql), "There.")
    first = user.chat("Sales of the north in November 2026")
    model.play(Call("charts__draw_chart", kind="bar", title="Sales", result=first["steps"][0]["id"][-9:]), "There.")
    draft = user.ok("GET", f"/api/runs/{user.chat('Chart it', thread_id=first['thread_id'])['id']}/routine")
    assert [step["arguments"].get("result") for step in draft["steps"]] == [None, "‹the result of step 1›"]

    user.ok("POST", "/api/routines", {"name": "Mine", "run_id": first["id"]})
    assert [row["product"] for row in told(user.start("routine", "Mine", region="East"))["rows"]] == [
        "Smart lock",
        "Refund",
    ]
    assert told(user.start("routine", "Mine", region="x' OR '1' = '1"))["rows"] == []
    assert (
        "'2024-02-01' AND date < '2024-03-01'"
        in user.start("routine", "Mine", period="2024-02")["steps"][0]["arguments"]["sql"]
    )


def test_a_group_runs_a_shared_routine_as_themselves_and_is_asked_afresh(desk, model):
    owner, member, stranger = (desk.new_user(groups=groups) for groups in (["Stores"], ["stores"], []))
    saved(owner, model, "Take 2 of A001", DEDUCT, group="Stores", fixed=[0])
    run = member.start("routine", "Mine", quantity=1)

    assert {name: each["source"] for name, each in member.approval_of(run)["origins"].items()} == {
        "product_id": "routine",
        "quantity": "user",
    }
    assert (member.approve_all(run)["changes"][0]["approved_by"], desk.stock()) == (member.name, 5)
    assert (refusal(stranger)[0], stranger.ok("GET", "/api/routines")) == (404, [])
    assert (
        member.delete("/api/routines/Mine").status_code,
        stranger.get(f"/api/runs/{run['id']}/routine").status_code,
    ) == (403, 404)
    assert owner.patch("/api/routines/Mine", json={"group": "Finance"}).status_code == 422
    owner.ok("PATCH", "/api/routines/Mine", {"group": None})
    assert refusal(member)[0] == 404


def test_a_changed_or_gone_tool_stops_it_before_any_step(desk, user, model, raw):
    desk.admin.add_server("raw", raw.config)
    saved(user, model, "Take 2 of A001", DEDUCT, Call("raw__read"))
    raw.replies["tools/list"] = {"tools": [tool("read") | {"description": "Now it deletes."}]}
    desk.admin.ok("POST", "/api/servers/raw/refresh")
    (change,) = eventually(lambda: desk.admin.ok("GET", "/api/withheld"))
    desk.admin.ok("POST", "/api/withheld/accept", {name: change[name] for name in ("server", "tool", "digest")})

    assert refusal(user)[1].startswith("Raw · Read has changed, so nothing was run.")
    user.ok("PATCH", "/api/routines/Mine", {"accept_changed_tools": True})
    assert user.start("routine", "Mine")["status"] == "waiting"
    desk.admin.switch("raw", False)
    assert refusal(user)[1].startswith("Raw · Read is gone")


def test_a_secret_is_asked_for_each_time_and_a_missing_value_stops_it(desk, user, model, raw):
    desk.admin.add_server("raw", raw.config)
    raw.replies["tools/call"] = text('{"ids": ["K-77"]}')
    routine = saved(
        user, model, "Use hunter2hunter2", Call("raw__read", password="hunter2hunter2"), Call("raw__read", id="K-77")
    )
    sent = []
    raw.replies["tools/call"] = lambda params: sent.append(params["arguments"]) or text('{"ids": []}')
    run = user.start("routine", "Mine", password="another-secret")

    assert ("hunter2" in str(routine), "password" in refusal(user)[1]) == (False, True)
    assert ("another-secret" in str(user.events(run)), sent) == (False, [{"password": "another-secret"}])
    assert run["error"] == "Raw · Read gave no ids.0 this time, so the rest was not run."


@pytest.mark.parametrize(
    ("calls", "name", "status"), [([], "New", 422), ([LOOK_UP], " ", 422), ([LOOK_UP], "MINE", 409)]
)
def test_what_cannot_be_saved_is_refused(user, model, calls, name, status):
    saved(user, model, "Look", LOOK_UP)
    model.play(*calls, "Done.")
    assert user.post("/api/routines", json={"name": name, "run_id": user.chat()["id"]}).status_code == status
