"""What is made from a doubtful result says so, and nothing sends its figures unseen."""

import json
import re

import pytest

from glassdesk.core.uploads import Spelling
from glassdesk.features.uploads.service import Uploads
from glassdesk.toolbox import results
from tests.agent.test_workflows import having, play  # noqa: F401
from tests.support.samples import text_of, told
from tests.support.scripted_model import Call

pytestmark = pytest.mark.slow

CLEAN = b"date,region,amount\n2026-11-02,North,800\n2026-11-03,South,50\n"
DOUBTFUL = CLEAN + b"2026-11-30,Total,900\n"
DOUBT = '"Total" in row 4 is counted as data'
TOTAL = Call("data__query", sql="SELECT sum(amount) AS total FROM sales")
BY_REGION = Call("data__query", sql="SELECT region, amount FROM sales")
CHART = Call("charts__draw_chart", kind="bar", title="Regions")
RUN = "/api/routines/Mine/run"


def pdf_of(user, step):
    return text_of(user.get(f"/api/files/{step['files'][0]['id']}").content)


def report(markdown):
    return Call("reports__make_report", title="Sales", markdown=markdown)


def replace_sheet(user, old, content):
    user.ok("DELETE", f"/api/files/{old['id']}")
    return user.upload("sales.csv", content)


def test_charts_python_and_reports_inherit_the_doubts_of_their_sources(user, model):
    user.upload("sales.csv", DOUBTFUL)
    model.play(BY_REGION, CHART, report("See below."), "Done.")
    run = user.chat("Chart it, in a report")
    doubts, rows = told(run)["doubts"], {"rows": told(run)["result"]}

    assert DOUBT in doubts
    assert [told(run, place)["doubts"] for place in (1, 2)] == [doubts, doubts]
    assert pdf_of(user, run["steps"][2]).count("These figures may be wrong") == 1
    assert DOUBT in pdf_of(user, run["steps"][2])

    python = [Call("sandbox__run_python", code=code, inputs=rows) for code in ("len(rows)", "rows")]
    model.play(*python, CHART, "Done.")
    later = user.chat("Work on that in Python, and chart it")
    assert told(later) == {"doubts": doubts, "value": 3}
    assert [told(later, place)["doubts"] for place in (1, 2)] == [doubts, doubts]


def test_a_figure_that_is_retyped_brings_its_doubts_along(user, model):
    user.upload("sales.csv", DOUBTFUL)
    model.play(TOTAL, report("We meet in room 12."), report("We sold 1,750."), "Done.")
    run = user.chat("Make a report")

    assert "doubts" not in told(run, 1)
    assert DOUBT in pdf_of(user, run["steps"][2])


def test_a_routine_stops_at_a_new_doubt_and_goes_on_with_one_that_was_recorded(user, model):
    def record(total):
        mail = Call("mailer__send_mail", to=["kim@example.com"], subject="Sales", body=f"The total is {total}.")
        model.play(TOTAL, mail, "Done.")
        run = user.chat("Mail the total of sales to kim@example.com")
        user.ok("POST", f"/api/approvals/{run['steps'][1]['approval']['id']}", {"decision": "approve"})
        user.events(run)
        user.ok("POST", "/api/routines", {"name": "Mine", "run_id": run["id"]})

    sheet = user.upload("sales.csv", CLEAN)
    record("850")
    sheet = replace_sheet(user, sheet, DOUBTFUL)
    stopped = user.ok("POST", RUN)

    assert [step["tool"] for step in stopped["steps"]] == ["query"]
    assert re.search(f"Query has a doubt that the recorded run did not have.*{DOUBT}.*harmless", stopped["error"])

    user.ok("DELETE", "/api/routines/Mine")
    record("1,750")
    sheet = replace_sheet(user, sheet, DOUBTFUL.replace(b"800", b"700"))
    model.play("The total is 1,650.")
    assert user.ok("POST", RUN)["steps"][-1]["arguments"]["body"] == "The total is 1,650."

    replace_sheet(user, sheet, DOUBTFUL + b"2026-11-30,Grand total,1900\n")
    assert "Grand total" in user.ok("POST", RUN)["error"]


def test_a_routine_whose_last_step_has_the_doubt_shows_it(user, model):
    sheet = user.upload("sales.csv", CLEAN)
    model.play(TOTAL, "Done.")
    user.ok("POST", "/api/routines", {"name": "Mine", "run_id": user.chat("Sum it")["id"]})
    replace_sheet(user, sheet, DOUBTFUL)
    run = user.ok("POST", RUN)

    assert run["status"] == "done"
    assert DOUBT in told(run)["doubts"]


@pytest.mark.parametrize("accepts", [False, True])
def test_the_monthly_report_stops_at_a_doubt_or_else_names_it(user, model, accepts):
    model.answer(Comment={"text": "Fine."})
    body = {
        "inputs": {"month": "2026-11", "accept_doubts": accepts},
        "files": [user.upload("sales.csv", DOUBTFUL)["id"]],
    }
    run = user.ok("POST", "/api/workflows/monthly_sales_report/run", body)

    if accepts:
        assert DOUBT in run["answer"]
        assert DOUBT in told(run)["doubts"]
        assert DOUBT in pdf_of(user, run["steps"][-1])
    else:
        assert re.search(f"No report was made.*{DOUBT}.*Accept doubts", run["error"])
        assert "reports" not in [step["server"] for step in run["steps"]]


def test_the_monthly_report_says_why_a_column_was_kept_as_text(user):
    sheet = user.upload("sales.csv", CLEAN + b"2026-11-04,East,about 70\n")
    run = user.ok(
        "POST", "/api/workflows/monthly_sales_report/run", {"inputs": {"month": "2026-11"}, "files": [sheet["id"]]}
    )

    assert re.search("amount was kept as text.*about 70.*correct the file", run["error"])


@pytest.mark.parametrize(("acceptance", "calls"), [("pass", []), ("flow.accept_doubts(found)", [{"amount": 1750}])])
async def test_a_workflow_writes_after_a_doubt_only_once_its_code_has_accepted_that(having, acceptance, calls):  # noqa: F811
    body = f"""
        found = await flow.call("data", "query", sql="SELECT sum(amount) AS total FROM sales")
        {acceptance}
        await flow.stage(pay, found.value["rows"][0]["total"])
        return Output(answer="Paid.")
    """
    async with having(body) as (runtime, _till):
        await runtime.service(Uploads).add(await runtime.accounts.first_admin(), "sales.csv", DOUBTFUL, Spelling())
        run = await play(runtime)

    assert [step.arguments for step in run.steps if step.server == "till"] == calls
    assert calls or re.search(f"Pay was not run.*{DOUBT}.*accept_doubts", run.error)


@pytest.mark.parametrize(
    ("has_more", "acceptance", "calls"),
    [(True, "pass", []), (True, "flow.accept_doubts(found)", [{"amount": 12}]), (False, "pass", [{"amount": 12}])],
)
async def test_an_incomplete_query_holds_back_a_workflows_write(having, has_more, acceptance, calls):  # noqa: F811
    body = f"""
        page = await flow.call("till", "balance")
        found = await flow.call("data", "query", sql="SELECT sum(amount) AS total FROM t_" + page.id)
        {acceptance}
        await flow.stage(pay, found.value["rows"][0]["total"])
        return Output(answer="Paid.")
    """
    async with having(body) as (runtime, till):
        page = {"items": [{"amount": 5}, {"amount": 7}], "has_more": has_more}
        till.replies = [results.of_text(json.dumps(page), str)]
        run = await play(runtime)

    assert [step.arguments for step in run.steps if (step.server, step.tool) == ("till", "pay")] == calls
    assert calls or re.search("Pay was not run.*rows are missing.*correct and complete.*accept_doubts", run.error)
