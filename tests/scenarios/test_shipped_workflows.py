import json
import re

import pytest
from pydantic import SecretStr

from glassdesk.core.uploads import Spelling
from glassdesk.features.routines.launcher import Launcher
from glassdesk.features.routines.work import Work
from glassdesk.features.uploads.service import Uploads
from tests.support.post_office import Searxng
from tests.support.samples import SALES, contract, text_of, told

PLANNERS = ["nutrition_planner", "nutrition_planner_declared", "nutrition_planner_by_goal"]


def menu(**grams):
    portions = [{"name": name.replace("_", " "), "grams": weight} for name, weight in grams.items()]
    return {"breakfast": portions[:1], "lunch": portions[1:2], "dinner": portions[2:]}


GOOD, NUTTY = menu(rice=700, chicken=400, olive_oil=50), menu(rice=700, chicken=400, Peanut_Butter=75)


def pdf_of(user, run):
    (file,) = [file for step in run["steps"] for file in step["files"] if file["name"].endswith(".pdf")]
    return text_of(user.get(f"/api/files/{file['id']}").content)


def test_the_three_nutrition_planners_give_the_same_plan(user, model):
    user.call("nutrition", "save_profile", allergies=["peanuts"])
    model.answer(Menu=lambda asked: NUTTY if "Plan Tuesday" in asked else GOOD)
    runs = [user.start("workflow", name, month=5) for name in PLANNERS]
    plans = list(map(told, runs))

    assert plans[0] == plans[1] == plans[2]
    assert (plans[0]["passed"], plans[0]["revisions"], len(model.requests)) == (True, 1, 3 * 8)
    assert plans[0]["totals"] == [{"kcal": 2012, "sodium_mg": 308, "faults": []}] * 7
    assert "approximate sample data" in runs[0]["answer"]
    assert [("asparagus" in str(each), "pumpkin" in str(each)) for each in model.requests[:1]] == [(True, False)]
    first, second = (step["result"] for step in runs[2]["steps"] if step["tool"] in ("Plan", "New plan"))
    assert (first.count("\n"), second.partition("\n")[0]) == (4, "1. Revise week → Draft")


@pytest.mark.parametrize("name", PLANNERS)
def test_a_plan_that_still_fails_after_three_revisions_says_so(user, model, name):
    model.answer(
        Menu=lambda asked: GOOD if re.search("Plan (?!Sunday|a day)", asked) else menu(soy_sauce=50, rice=9, kelp=5)
    )
    run = user.start("workflow", name, allergies=["soy"])

    assert (told(run)["passed"], told(run)["revisions"], "passes" in run["answer"]) == (False, 3, False)
    assert told(run)["totals"][6]["faults"] == [
        "kelp is not in the table",
        "soy sauce contains soy",
        "39 kcal is too little for 2000",
        "2750 mg of sodium is above 2300",
    ]


def test_a_user_replaces_the_table_of_ingredients(user):
    user.upload("ingredients.csv", b"Name;kcal;Sodium mg;Allergens;Months\nMiso;198,5;3700;Soya;11-2\n")
    check = {"days": [{"miso": 200}], "allergies": ["soy"], "calories": 800, "sodium_mg": 9000}

    assert told(user.call("nutrition", "check_meals", **check))["days"][0]["faults"][0] == "Miso contains soy"
    assert told(user.call("nutrition", "seasonal_ingredients", month=5))["ingredients"] == []
    user.upload("ingredients.csv", b"name,kcal,sodium_mg,allergens\nKiwi,61,3,latex\n")
    assert "mend Kiwi (Allergens · 1" in user.call("nutrition", "check_meals", **check)["steps"][0]["result"]


def test_the_monthly_report_has_only_figures_that_queries_gave(user, model):
    model.answer(Comment=lambda asked: {"text": "We had 89 orders." if "not among" in asked else "Sales rose by 77%."})
    run = user.start("workflow", "monthly_sales_report", month="2024-05")

    assert "| 89 | 12,450.00 |" in run["answer"]
    assert re.search("Sales report 2024-05.*12,450.00.*We had 89 orders.*2024-05-15", pdf_of(user, run))
    assert "Source: the sample company's orders, 2024-05." in run["answer"]
    assert run["changes"] == []

    user.upload("sales.csv", SALES.encode())
    model.answer(Comment={"text": "Always 77% up."})
    run = user.start("workflow", "monthly_sales_report", month="2026-11", table="sales")
    assert (told(run)["sales"]["total"], "77%" in run["answer"], "no comment" in run["answer"]) == (
        "30187.00",
        False,
        True,
    )
    refused = user.post("/api/workflows/monthly_sales_report/run", json={"inputs": {"table": 'x"; --'}})
    assert (refused.status_code, "Table" in refused.text) == (422, True)


def test_the_meeting_pack_needs_no_model_and_asks_before_it_mails(user, model):
    run = user.start("workflow", "weekly_meeting_pack", to=["team@example.com"])
    assert user.approval_of(run)["origins"]["to"]["source"] == "user"
    run = user.approve_all(run)

    assert (run["answer"], model.requests) == ("The meeting pack is ready, and was not sent.", [])
    assert re.search("Orders by day.*Open tickets.*Smart lock", pdf_of(user, run))
    assert user.ok("GET", "/api/outbox")[0]["attached"][0].startswith("Meeting pack")


@pytest.mark.slow
def test_the_sample_price_list_is_applied_without_its_odd_rows_and_undone(user):
    run = user.start("workflow", "sample_price_update")
    approval = user.approval_of(run)
    path = f"/api/changes/{approval['change_id']}"
    odd = [row["number"] for row in user.ok("GET", f"{path}/rows", flag="stands_out")]
    assert odd
    assert "has read an uploaded file. Check the values that came from there" in approval["warnings"][0]

    user.decide(run, skip=odd)
    assert user.ended(run)["status"] == "done"
    counts = user.ok("GET", path)["counts"]
    assert (counts["skipped"], counts.keys() - {"unchanged"}) == (len(odd), {"applied", "skipped"})

    (row,) = user.ok("GET", f"{path}/rows", status="applied", limit=1)
    user.approve_all(user.ok("POST", f"{path}/undo", {"rows": [row["number"]]}))
    assert user.ok("GET", path)["counts"]["undone"] == 1
    assert told(user.call("inventory", "get_product", sku=row["arguments"]["sku"]))["cost"] == row["before"]["cost"]


def test_triage_routes_and_votes(user, model):
    votes = iter(["high", "low", "high"])
    model.answer(Team={"team": "billing"}, Urgency=lambda asked: {"urgency": next(votes)})
    (ticket,) = told(user.start("workflow", "ticket_triage", text="Charged twice for ORD-123456"))["tickets"]

    assert (ticket["team"], ticket["urgency"], ticket["facts"]) == ("billing", "high", "ORD-123456 is DELIVERED.")


def test_a_workflow_follows_the_switches_and_unknown_ones_are_not_found(desk, user):
    desk.admin.switch("support", False)
    assert "Support is switched off" in user.start("workflow", "ticket_triage")["error"]
    desk.admin.switch("workflows", False)
    assert user.start("workflow", "ticket_triage")["steps"][0]["status"] == "denied"
    assert (user.ok("GET", "/api/workflows"), user.post("/api/workflows/none/run").status_code) == ([], 404)


async def test_research_cites_only_sources_that_its_workers_read(running, model):
    model.answer(
        Questions={"questions": ["steel price", "liability cap"]},
        Notes=lambda asked: {"facts": [{"fact": "A fact", "passage": 2 if "capped" in asked else 1}]},
        Analysis={"conclusions": "Dearer."},
        Article=lambda asked: {"markdown": "Up [1], capped [2]." if "Not valid" in asked else "Up [7]."},
    )
    with Searxng() as searxng:
        async with running(searxng_url=SecretStr(searxng.url)) as runtime:
            admin, inputs = await runtime.accounts.first_admin(), {"topic": "Steel", "documents": ["deal.pdf"]}
            await runtime.service(Uploads).add(admin, "deal.pdf", contract(1), Spelling())
            run = await runtime.service(Launcher).start(
                admin, Work(kind="workflow", target="research_report", inputs=inputs), caller="api"
            )
            await run.settled()
            run = await runtime.sessions.report(admin, run.id)

    sources = ["[Steel is dearer](<https://news.example/steel>)", "deal.pdf, page 17"]
    assert (json.loads(run.steps[0].result)["sources"], run.answer[:19]) == (sources, "Up [1], capped [2].")
    assert run.steps[-1].files[0].name == "Steel.pdf"
