"""What the model picked from the data that it saw is asked for. What the user typed, and a query's logic, are not."""

import pytest

from tests.support.in_process import upload
from tests.support.routine_jobs import READ, pay
from tests.support.scripted_model import Call

pytestmark = pytest.mark.slow

SALES = b"zone,state,country,store,day,amount\nEMEA,paid,US,1,2019-03-07,700\nAPAC,open,JP,7,2019-03-08,20\n"
PICKED = {
    "zone = 'EMEA'": ["EMEA"],
    "state IN ('paid', 'open')": ["paid", "open"],
    "lower(zone) = 'apac'": ["apac"],
    "zone ILIKE '%me%'": ["%me%"],
    "contains(country, 'JP')": ["JP"],
    "country = 'US'": ["US"],
    "store IN (1, 7)": [1, 7],
    "amount > 500": [500],
    "day >= '2019-03-01'": ["2019-03-01"],
    "day < make_date(2019, 4, 2)": [2019, "4", "2"],
}
LOGIC = """
    SELECT date_trunc('month', day), strftime(day, '%Y'), round(amount / 100, 2), row_number() OVER () AS place,
        CASE WHEN amount > 0 THEN 'sold' ELSE 'lost' END AS kind
    FROM sales WHERE kind <> 'lost' AND zone <> '' AND state = 'open' QUALIFY place = 1 LIMIT 10
"""


def list_chosen(job):
    return [each.default for each in job.routine.plan.inputs if each.kind == "chosen"]


async def test_each_value_by_which_the_model_selected_rows_is_asked_for(job, runtime):
    sql = f"SELECT count(*) FROM sales WHERE {' OR '.join(PICKED)}"
    sales = await upload(runtime, "sales.csv", SALES)
    await job.record("Tell us how the best did", [], Call("data__query", sql=sql), files=[sales])

    assert sorted(list_chosen(job), key=str) == sorted((each for values in PICKED.values() for each in values), key=str)


async def test_a_querys_own_logic_and_the_users_words_are_not_asked_for(job, runtime):
    sales = await upload(runtime, "sales.csv", SALES)
    await job.record("List the open sales", [], Call("data__query", sql=LOGIC), files=[sales])

    assert (list_chosen(job), await job.play(), len(job.rows())) == ([], [], 1)


async def test_a_pick_is_asked_for_in_a_read_in_code_and_in_a_rows_value(job, runtime):
    arguments = {"to": "{{country}}-{{store}}", "grade": "best of {{state}}"}
    calls = (
        Call("till__balance", zone="EMEA"),
        Call("sandbox__run_python", code="[x for x in [] if x['kind'] == 'gold']"),
        Call("changes__propose", tool="till__pay", table="sales", arguments=arguments, reason="Grades"),
    )
    rows = [{"kind": "vip"}, {"kind": "vip"}]
    await job.record("Grade them", [rows], *calls, files=[await upload(runtime, "sales.csv", SALES)])

    assert list_chosen(job) == ["EMEA", "gold", "best of {{state}}"]


async def test_a_heading_stays_only_if_the_user_worded_or_confirmed_it(job, model):
    write = pay(title="Weekly figures", subject="Sales rose")
    shown = await job.record("Send the weekly figures", [{"total": 950}], READ, write)
    assert await job.play({"total": 5}, writes=["Sales fell"]) == [{"title": "Weekly figures", "subject": "Sales fell"}]

    await job.review(fixed=[wire.number for wire in shown.steps[1].wires if wire.kind in ("text", "premise")])
    assert await job.play({"total": 950}) == [{"title": "Weekly figures", "subject": "Sales rose"}]
    assert model.requests == []


async def test_a_pick_that_has_its_rule_is_not_asked_for_again_by_the_texts_that_name_it(job, model):
    def zones(**totals):
        return [{"zone": zone, "total": total} for zone, total in totals.items()]

    calls = READ, Call("till__balance", zone="EMEA"), pay(subject="EMEA", body="EMEA is ahead.")
    shown = await job.record("Report on the best", [zones(EMEA=9, APAC=5), {"n": 1}], *calls)
    chosen = [wire for step in shown.steps for wire in step.wires if wire.kind == "chosen"]
    await job.review(rules={wire.number: 0 for wire in chosen})
    sent = await job.play(zones(EMEA=2, APAC=5), {"n": 1}, writes=["APAC is ahead."])

    assert [wire.argument for wire in chosen] == ["zone", "subject"]
    assert sent == [{"subject": "APAC", "body": "APAC is ahead."}]
    assert model.requests[0]["messages"][-1]["content"].endswith("[…] is ahead.")
