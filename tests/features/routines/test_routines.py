import json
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


def gives(raw, result):
    raw.replies["tools/call"] = text(result if isinstance(result, str) else json.dumps(result))


def defaults(routine):
    return {name: each["default"] for name, each in routine["input_schema"]["properties"].items()}


@pytest.fixture
def crm(desk, raw):
    raw.replies["tools/list"] = {"tools": [tool("read"), tool("write", reads=False)]}
    desk.admin.add_server("raw", raw.config)
    return raw


def proposed(user, **inputs):
    """The arguments of the write that the routine asks for, or else why it stopped."""
    run = user.start("routine", "Mine", **inputs)
    return user.approval_of(run)["arguments"] if run["status"] == "waiting" else run["error"]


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
    assert ["Order id" in refusal(user, order_id=5)[1], "Colour" in refusal(user, colour="red")[1]] == [True, True]


def test_dates_stay_relative_and_figures_in_a_text_are_fresh(user, model):
    month = f"{date.today().replace(day=1) - timedelta(1):%Y-%m}"  # noqa: DTZ011
    total = told(user.call("orders", "get_monthly_order_summary", year_month=month))["total_amount"]
    summary = Call("orders__get_monthly_order_summary", year_month=month)
    ticket = Call("support__create_ticket", subject=f"Sales {month}", body=f"1. We sold {total:,.2f}.")
    routine = saved(user, model, "File last month's sales", summary, ticket)
    model.play("1. We sold 12,450.00.")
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

    assert ("hunter2" in str(routine), "Password" in refusal(user)[1]) == (False, True)
    assert ("another-secret" in str(user.events(run)), sent) == (False, [{"password": "another-secret"}])
    assert run["error"] == "Raw · Read gave no ids this time, so the rest was not run."


def test_a_text_that_holds_a_secret_is_not_saved(user, model, crm):
    routine = saved(user, model, "Set it up", Call("raw__write", content="port: 80\npassword: hunter2hunter2"))

    assert ("hunter2" in str(routine), routine["input_schema"]["required"]) == (False, ["content"])


ANN, BOB = {"name": "Ann Lee", "id": "u-71"}, {"name": "Bob Ray", "id": "u-82"}
READ = Call("raw__read")


def test_an_item_is_chosen_by_the_field_that_the_message_names(user, model, crm):
    gives(crm, {"users": [ANN, BOB]})
    routine = saved(user, model, "Suspend Bob Ray", READ, Call("raw__write", id="u-82"))
    assert routine["steps"][1]["arguments"] == {"id": "‹step 1: Users (Name = input Name) Id›"}

    gives(crm, {"users": [{"name": "Abe New", "id": "u-99"}, ANN, BOB]})
    assert [proposed(user), proposed(user, name="ann lee")] == [{"id": "u-82"}, {"id": "u-71"}]
    assert proposed(user, name="Eve") == "Raw · Read gave no users.id (Eve) this time, so the rest was not run."
    gives(crm, {"users": [BOB | {"id": "u-13"}, BOB]})
    assert "more than one users.id (Bob Ray)" in proposed(user)


@pytest.mark.parametrize(("message", "users"), [("Suspend him", [BOB, ANN]), ("Suspend Bob", [BOB])])
def test_an_item_that_no_field_names_is_an_input_until_it_is_confirmed(user, model, crm, message, users):
    gives(crm, users)
    routine = saved(user, model, message, READ, Call("raw__write", id="u-82"))
    (wire,) = routine["steps"][1]["wires"]

    assert (wire["kind"], routine["input_schema"]["required"], refusal(user)[0]) == ("chosen", ["id"], 422)
    assert proposed(user, id="u-71") == {"id": "u-71"}
    assert user.patch("/api/routines/Mine", json={"fixed": [7]}).status_code == 422
    fixed = user.ok("PATCH", "/api/routines/Mine", {"fixed": [wire["number"]]})
    assert fixed["steps"][1]["warnings"] == ["These stay fixed, so every run uses the same ones: u-82"]
    assert proposed(user) == {"id": "u-82"}


def test_an_amount_stays_with_its_record(user, model, crm):
    gives(crm, [ANN | {"owed": 120}, BOB | {"owed": 450}])
    saved(user, model, "Refund Bob Ray", READ, Call("raw__write", amount=450, id="u-82"))
    gives(crm, [BOB | {"owed": 30}, ANN | {"owed": 450}])
    assert proposed(user) == {"amount": 30, "id": "u-82"}


def test_rules_and_templates_are_given_over_the_api_and_a_rehearsal_sends_nothing(user, model, crm):
    gives(crm, [ANN | {"owed": 120}, BOB | {"owed": 450}])
    write = Call("raw__write", amount=570, body="Bob Ray owes most.")
    edits = [{"step": 2, "at": ["body"], "template": "First is {{step1.row1.name}}."}]
    saved(user, model, "Book it", READ, write, rules={0: 0}, edits=edits)
    gives(crm, [BOB | {"owed": 30}, ANN | {"owed": 1}])
    rehearsal = user.approve_all(user.ok("POST", "/api/routines/Mine/run", {"mode": "rehearsal"}))

    assert proposed(user) == {"amount": 31, "body": "First is Bob Ray."}
    assert [step["status"] for step in rehearsal["steps"]] == ["ok", "mocked"]
    for bad in ({"template": "{{step2.name}}"}, {"template": " "}, {"at": ["to"]}, {"step": 9}):
        assert user.patch("/api/routines/Mine", json={"edits": [edits[0] | bad]}).status_code == 422
    assert user.patch("/api/routines/Mine", json={"rules": {0: 5}}).status_code == 422


def test_a_search_that_found_one_must_find_one_again(user, model, crm):
    gives(crm, [BOB])
    saved(user, model, "Suspend Bob", Call("raw__read", query="Bob"), Call("raw__write", id="u-82"))
    gives(crm, [ANN])
    assert proposed(user, query="Ann") == {"id": "u-71"}
    gives(crm, [ANN, BOB])
    assert "more than one" in proposed(user)
    gives(crm, {"rows": [ANN], "row_count": 200})
    assert "too many rows" in proposed(user)


@pytest.mark.parametrize("item", [str, lambda address: {"email": address}])
def test_a_whole_list_is_wired_whole(user, model, crm, item):
    team = ["a@example.com", "b@example.com", "c@example.com"]
    gives(crm, {"team": [item(each) for each in team[:2]]})
    saved(user, model, "Remind the team", READ, Call("raw__write", to=team[:2]))
    gives(crm, {"team": [item(each) for each in team]})
    assert proposed(user) == {"to": team}
    gives(crm, {"team": []})
    assert "gave no" in proposed(user)


@pytest.mark.parametrize(("old", "new", "mark"), [("PROJ-481", "PROJ-500", ""), (12, 345, "#")])
def test_an_id_is_taken_from_a_plain_text(user, model, crm, old, new, mark):
    gives(crm, f"Created issue {mark}{old} for you.")
    saved(user, model, "Make an issue and assign it", READ, Call("raw__write", issue=old))
    gives(crm, f"Created issue {mark}{new} for you.")
    assert proposed(user) == {"issue": new}
    gives(crm, f"This repeats issue {mark}{old}.")
    assert "gave no" in proposed(user)


def test_a_typed_id_is_an_input_inside_any_text(user, model, crm):
    write = Call("raw__write", subject="Damaged: ORD-123456", filter="ref:ORD-123456")
    saved(user, model, "Open a ticket: order ORD-123456 arrived damaged", write)
    assert proposed(user, id="ORD-2") == {"subject": "Damaged: ORD-2", "filter": "ref:ORD-2"}
    assert refusal(user, id="1 OR all") == (422, "id: this must be an id.")


def test_typed_numbers_in_a_query_are_inputs(user, model):
    user.upload("sales.csv", SALES.encode())
    sql = "SELECT amount FROM sales WHERE amount > {} AND quantity > 0 ORDER BY 1 DESC LIMIT {}"
    routine = saved(user, model, "Top 3 orders above 2000", Call("data__query", sql=sql.format(2000, 3)))
    assert defaults(routine) == {"amount": 2000, "limit": 3, "file": "sales.csv"}
    assert user.start("routine", "Mine", amount=50.5, limit=1)["steps"][0]["arguments"] == {"sql": sql.format(50.5, 1)}


def test_a_number_that_is_typed_twice_is_two_inputs(user, model, crm):
    takes = [Call("raw__read", product=each, quantity=2) for each in ("A001", "B002", "A001")]
    twice = saved(user, model, "Take 2 of A001 and 2 of B002", *takes)
    once = saved(user, model, "Take 2 each of A001 and B002", *takes, name="Once")
    run = user.start("routine", "Mine", quantity_2=5)
    assert [step["arguments"]["quantity"] for step in run["steps"]] == [2, 5, 2]
    assert set(defaults(twice)) - set(defaults(once)) == {"quantity_2"}


def saved_from_a_chat(user, model, *turns):
    run = {"thread_id": None}
    for message, call in turns:
        model.play(call, "Done.")
        run = user.approve_all(user.chat(message, thread_id=run["thread_id"]))
    return user.ok("POST", "/api/routines", {"name": "Mine", "run_id": run["id"]})


def test_an_earlier_read_that_gave_an_id_is_saved_too(user, model):
    recent = Call("orders__list_recent_orders", user_id="U1001")
    routine = saved_from_a_chat(user, model, ("Who placed ORD-123456?", LOOK_UP), ("What else did they buy?", recent))
    assert [step["arguments"] for step in routine["steps"]] == [
        {"order_id": "‹input Order id›"},
        {"user_id": "‹step 1: User id›"},
    ]


def test_the_latest_step_that_made_a_file_is_saved_too(user, model):
    drafts = [("Make a PDF", Call("reports__make_report", title="Sales", markdown=each)) for each in ("Old", "New")]
    mail = Call("mailer__send_mail", to=["b@example.com"], subject="S", body="Attached", attachments=["Sales.pdf"])
    routine = saved_from_a_chat(user, model, *drafts, ("Mail it to b@example.com", mail))
    assert [step["arguments"].get("markdown") for step in routine["steps"]] == ["New", None]
    assert user.approve_all(user.start("routine", "Mine"))["status"] == "done"


def test_a_month_as_numbers_follows_one_input_and_a_fixed_date_is_named(desk, user, model, crm):
    payroll, since = Call("raw__read", year=2024, month=11), Call("raw__read", since="2019-03-07")
    routine = saved(user, model, "Payroll for November 2024", payroll, since)
    warning = "These dates stay fixed, whenever it runs: 2019-03-07"

    assert user.start("routine", "Mine", period="2025-01")["steps"][0]["arguments"] == {"year": 2025, "month": 1}
    assert [step["warnings"] for step in routine["steps"]] == [[], [warning]]
    assert warning in desk.signed_in(user.name).get(f"/routines/{routine['id']}").text


@pytest.mark.parametrize(
    ("calls", "name", "status"), [([], "New", 422), ([LOOK_UP], " ", 422), ([LOOK_UP], "MINE", 409)]
)
def test_what_cannot_be_saved_is_refused(user, model, calls, name, status):
    saved(user, model, "Look", LOOK_UP)
    model.play(*calls, "Done.")
    assert user.post("/api/routines", json={"name": name, "run_id": user.chat()["id"]}).status_code == status
