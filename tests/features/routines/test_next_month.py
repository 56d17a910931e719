"""Each job is recorded on one set of data and run on another. It gives the new result, or stops and says why."""

import io

import pytest
from python_calamine import CalamineWorkbook

from glassdesk.core.errors import Invalid
from glassdesk.core.tools import File, Result
from glassdesk.features.routines.review.changes import TextEdit
from glassdesk.store import files
from tests.support import erp as catalogue
from tests.support.in_process import upload
from tests.support.paged import NUMBER, Erp
from tests.support.routine_jobs import READ, last_result_in, pay
from tests.support.samples import text_of, workbook
from tests.support.scripted_model import Call

pytestmark = pytest.mark.slow

NOVEMBER = b"Order date,Region,Amount\n2026-11-02,North,33694.23\n2026-11-09,South,900\n"
DECEMBER = b"AMOUNT,Clerk,region,OrderDate\n800,Al,North,2026-12-01\n4100,Bo,West,2026-12-03\n950,Al,South,2026-12-08\n"
BY_REGION = "SELECT region, sum(amount) AS total FROM november GROUP BY region ORDER BY total DESC"
DECEMBERS_ROWS = [
    {"region": "West", "total": 4100},
    {"region": "South", "total": 950},
    {"region": "North", "total": 800},
]


def query(sql):
    return Call("data__query", sql=sql)


def name_the_winner(request):
    rows = last_result_in(request)["rows"]
    if not rows:
        return "Nothing was sold."
    return f"{rows[0]['region']} was strongest with ${rows[0]['total']:,.2f}."


async def file_of(job, place):
    return (await job.runtime.db.run(files.get_owned, job.admin.id, job.report.steps[place].files[0].id)).content


def serve_pages(erp, rows, size=2):
    def list_page(page=1):
        return {"items": rows[(page - 1) * size :][:size], "has_more": page * size < len(rows)}

    erp.serve({"page": NUMBER | {"default": 1}}, list_page)


def invoices(count):
    return [{"invoice": f"INV-{number}", "amount": 10 * number} for number in range(1, count + 1)]


async def test_totals_follow_the_file_however_it_is_given(job, runtime):
    november = await upload(runtime, "november.csv", NOVEMBER)
    await job.record("Sum this by region", [], query(BY_REGION), files=[november])
    december = await upload(runtime, "Export (final).csv", DECEMBER)

    assert "Export (final).csv is newer and has the same columns" in await job.play()
    assert (await job.play(files=[december]), job.rows()) == ([], DECEMBERS_ROWS)
    assert (await job.play(file="export (final).csv"), job.rows()) == ([], DECEMBERS_ROWS)
    await upload(runtime, "november.csv", b"region,amount\nEast,7\n")
    assert (await job.play(), job.rows()) == ([], [{"region": "East", "total": 7}])


async def test_a_missing_column_is_named_before_anything_runs_and_another_can_stand_for_it(job, runtime):
    await upload(runtime, "november.csv", NOVEMBER)
    await job.record("Sum the sales by region", [], query(BY_REGION))
    other = await upload(runtime, "december.csv", b"Region,Net,Note\nEast,7,late\n")

    assert await job.play(files=[other]) == (
        'december.csv has no column "amount". It has: region, net, note. Nothing was run.'
    )
    assert "holds text, where" in await job.play(files=[other], **{"november.amount": "Note"})
    await job.play(files=[other], **{"november.amount": "Net"})
    assert job.rows() == [{"region": "East", "total": 7}]


async def test_a_report_names_the_new_winner_above_the_new_table(job, runtime):
    november = await upload(runtime, "november.csv", NOVEMBER)
    markdown = "North was strongest with $33,694.23.\n\n![By region](@1)"
    report = job.later("reports__make_report", title="Sales", markdown=markdown)
    await job.record("Make a sales report", [], query(BY_REGION), report, files=[november])
    await job.play(files=[await upload(runtime, "december.csv", DECEMBER)], writes=[name_the_winner])
    text = text_of(await file_of(job, -1))

    assert "West was strongest with $4,100.00." in text
    assert ("950" in text, "33,694" in text) == (True, False)


async def test_a_month_is_asked_for_with_a_new_file_and_an_empty_one_is_reported_as_empty(job, runtime):
    november = await upload(runtime, "november.csv", NOVEMBER)
    sql = BY_REGION.replace("GROUP", "WHERE order_date >= '2026-11-01' AND order_date < '2026-12-01' GROUP")
    tell = pay(body="North was strongest with $33,694.23.")
    await job.record("Tell the boss who led in November 2026", [], query(sql), tell, files=[november])
    given = {"files": [await upload(runtime, "december.csv", DECEMBER)], "writes": [name_the_winner]}

    assert "recorded on another file, for 2026-11. Give Period for december.csv too" in await job.play(**given)
    assert await job.play(**given, period="December 2026") == [{"body": "West was strongest with $4,100.00."}]
    assert await job.play(**given, period="2027-01") == [{"body": "Nothing was sold."}]


async def test_recorded_pages_and_their_union_become_all_pages(job, runtime):
    erp = await Erp.added_to(runtime)
    serve_pages(erp, invoices(5))
    union = " UNION ALL ".join(f"SELECT * FROM t_@{page}" for page in (1, 2, 3))
    total = job.later("data__query", sql=f"SELECT count(*) AS n, sum(amount) AS owed FROM ({union})")
    shown = await job.record("What are we owed?", [], *(Call("erp__list", page=page) for page in (1, 2, 3)), total)
    serve_pages(erp, invoices(11))
    await job.play()

    assert [step.tool for step in shown.steps] == ["fetch_all", "query"]
    assert job.rows() == [{"n": 11, "owed": 660}]


async def test_a_list_of_one_page_may_grow_to_several(job, runtime):
    erp = await Erp.added_to(runtime)
    serve_pages(erp, invoices(2))
    total = job.later("data__query", sql="SELECT sum(amount) + 105 AS owed FROM t_@1")
    await job.record("Pay what is owed, plus 105", [], Call("erp__list"), total, pay(amount=135))
    serve_pages(erp, invoices(5))

    assert await job.play() == [{"amount": 255}]


async def test_pages_that_were_used_one_by_one_are_not_saved(job, runtime):
    serve_pages(await Erp.added_to(runtime), invoices(3))
    second = job.later("data__query", sql="SELECT sum(amount) FROM t_@2")
    with pytest.raises(Invalid, match="takes the pages of Erp · List one by one"):
        await job.record("Sum them", [], Call("erp__list"), Call("erp__list", page=2), second)


async def test_a_reconciliation_ends_in_a_workbook_of_the_new_mismatches(job, runtime):
    erp = await Erp.added_to(runtime)
    serve_pages(erp, invoices(3))
    bank = await upload(runtime, "bank.csv", b"Reference,Paid\nINV-1,10\nINV-2,25\n")
    sql = "SELECT invoice FROM t_@1 LEFT JOIN bank ON bank.reference = invoice WHERE paid IS DISTINCT FROM amount"
    calls = [
        Call("data__fetch_all", tool="erp__list"),
        job.later("data__query", sql=f"{sql} ORDER BY amount"),
        job.later("reports__make_workbook", title="Mismatches", sheets=[{"name": "Open", "table": "t_@2"}]),
    ]
    await job.record("Reconcile this with the invoices, and list the open mismatches", [], *calls, files=[bank])
    serve_pages(erp, invoices(5))
    await job.play(
        files=[await upload(runtime, "dec.csv", b"PAID,reference\n10,INV-1\n20,INV-2\n30,INV-3\n41,INV-4\n")]
    )
    sheet = CalamineWorkbook.from_filelike(io.BytesIO(await file_of(job, -1))).get_sheet_by_name("Open")

    assert sheet.to_python()[1:] == [["INV-4"], ["INV-5"]]


async def test_two_files_keep_their_parts(job, runtime):
    stock = await upload(runtime, "stock.csv", b"sku,n\nA,5\n")
    counted = await upload(runtime, "counted.csv", b"sku,n\nA,4\n")
    sql = "SELECT sku, stock.n - counted.n AS lost FROM stock JOIN counted USING (sku)"
    await job.record("What is lost?", [], query(sql), files=[stock, counted])
    await job.play(files=[counted, await upload(runtime, "recount.csv", b"N,SKU\n1,A\n")])

    assert job.rows() == [{"sku": "A", "lost": 3}]


async def test_a_sheet_of_a_workbook_is_found_by_its_name(job, runtime):
    def book(**amounts):
        return workbook(
            lambda new: [new.add_worksheet(name).write_column(0, 0, ["amount", n]) for name, n in amounts.items()]
        )

    old = await upload(runtime, "q3.xlsx", book(Plan=1, Actual=2))
    await job.record("Sum the actuals", [], query("SELECT sum(amount) AS n FROM q3_actual"), files=[old])
    await job.play(files=[await upload(runtime, "q4.xlsx", book(Actual=30, Plan=40))])

    assert job.rows() == [{"n": 30}]
    assert "not clear which table" in await job.play(files=[await upload(runtime, "x.xlsx", book(A=1, B=2))])


async def test_a_file_that_a_tool_returns_is_read_anew(job, runtime):
    def export(content):
        return Result("Exported.", files=[File("export.csv", "text/csv", content)])

    erp = await Erp.added_to(runtime)
    erp.serve({}, lambda: export(b"amount\n5\n"))
    calls = (
        Call("erp__list"),
        Call("uploads__open_file", file="export.csv"),
        query("SELECT sum(amount) AS n FROM export"),
    )
    shown = await job.record("Sum the export", [], *calls)
    erp.serve({}, lambda: export(b"id,Amount\n1,70\n"))
    await job.play()

    assert (shown.input_schema["properties"], job.rows()) == ({}, [{"n": 70}])


async def test_code_works_on_the_new_rows_and_retyped_figures_are_asked_for(job):
    owed = [{"amount": 100}, {"amount": 95}]
    code = "{'owed': sum(row['amount'] for row in rows)}"
    await job.record(
        "Pay all", [owed], READ, job.later("sandbox__run_python", code=code, inputs={"rows": "t_@1"}), pay(n=195)
    )
    assert await job.play([*owed, {"amount": 5000}]) == [{"n": 5195}]

    await job.forget()
    await job.record("Add them up", [owed], READ, Call("sandbox__run_python", code="100 + 95"))
    assert "Give these inputs" in await job.play(owed)


async def test_a_second_query_follows_the_winner_of_the_first(job, runtime):
    november = await upload(runtime, "november.csv", NOVEMBER)
    detail = query("SELECT max(order_date) AS last_sale FROM november WHERE region = 'North'")
    await job.record("When did the best region last sell?", [], query(f"{BY_REGION} LIMIT 1"), detail, files=[november])
    await job.play(files=[await upload(runtime, "december.csv", DECEMBER)])

    assert job.rows() == [{"last_sale": "2026-12-03"}]


async def test_a_name_that_the_model_picked_from_a_files_sample_is_asked_for(job, runtime):
    november = await upload(runtime, "november.csv", NOVEMBER)
    detail = query("SELECT sum(amount) AS total FROM november WHERE region = 'North'")
    await job.record("What did the best one sell?", [], detail, files=[november])
    december = await upload(runtime, "december.csv", DECEMBER)

    assert "which the model chose or worked out in the chat: region" in await job.play(files=[december])
    await job.play(files=[december], region="West")
    assert job.rows() == [{"total": 4100}]


async def test_a_template_stops_at_an_empty_list_and_edited_sql_takes_inputs_as_text(job):
    total = job.later("data__query", sql="SELECT sum(amount) AS owed FROM t_@1")
    await job.record("Tell the boss", [invoices(2)], READ, total, pay(body="We are owed $30."))
    sql = "SELECT max(amount) AS most FROM t_{{step1}} WHERE invoice <> '{{input.but}}'"
    await job.review(edits=[TextEdit(1, ["sql"], sql), TextEdit(2, ["body"], "At most ${{step2.most|money}}.")])

    assert await job.play(invoices(4), but="INV-4") == [{"body": "At most $30.00."}]
    assert await job.play(invoices(4), but="x' OR 'a' = 'a") == [{"body": "At most $40.00."}]
    assert "Query gave no rows.most this time" in await job.play(invoices(1), but="INV-1")


async def test_a_chart_of_an_earlier_run_does_not_get_into_a_report(job):
    calls = (
        Call("charts__draw_chart", kind="bar", title="Owed"),
        Call("reports__make_report", title="Owed", markdown="What is owed"),
    )
    await job.record("Chart what is owed", [invoices(2)], READ, *calls)

    assert await job.play(invoices(3)) == []
    assert "INV-3" in text_of(await file_of(job, -1))
    assert "an earlier chart of this chat" in await job.play(invoices(3), thread_id=job.thread_id)


async def test_a_price_list_is_applied_from_the_new_file(job, runtime):
    november = await upload(runtime, "prices.csv", b"SKU,New cost\nA-1,5\nB-2,6\n")
    arguments = {"sku": "{{sku}}", "cost": "{{new_cost}}"}
    propose = Call("changes__propose", tool="till__pay", table="prices", arguments=arguments, reason="November's list")
    await job.record("Apply this price list", [], propose, files=[november])
    paid = await job.play(files=[await upload(runtime, "list.csv", b"NewCost,sku\n7,A-1\n9,C-3\n")])

    assert sorted(paid, key=str) == [{"sku": "A-1", "cost": 7}, {"sku": "C-3", "cost": 9}]
    assert job.report.steps[-1].arguments["reason"] == "Mine · list.csv"
    assert 'no column "new_cost"' in await job.play(files=[await upload(runtime, "odd.csv", b"sku,n\nA-1,7\n")])


async def test_nobody_is_told_of_a_price_list_that_was_applied_only_in_part(job, runtime):
    erp = await catalogue.Erp().join(runtime)
    await upload(runtime, "prices.csv", b"sku,cost\nP1,103\n")
    propose = job.later(
        "changes__propose", tool="erp__update_product", table="t_@1", arguments=catalogue.SET_COST, reason="New"
    )
    await job.record("Apply the prices, and pay Kim", [], query("SELECT sku, cost FROM prices"), propose, pay(to="Kim"))
    await erp.add_rule("deny", "update_product", "cost", "above", "500")

    february = await upload(runtime, "a.csv", b"sku,cost\nP2,104\n")
    assert (await job.play(files=[february], mode="rehearsal"), erp.cost("P2")) == ([], 102)
    assert (await job.play(files=[february]), erp.cost("P2")) == ([{"to": "Kim"}], 104)
    stopped = await job.play(files=[await upload(runtime, "b.csv", b"sku,cost\nP3,105\nP4,999\n")])
    assert (stopped.startswith("Rows of the change set that did not go as planned: 1."), erp.cost("P3")) == (True, 105)


async def test_what_the_model_wrote_into_each_letter_is_written_afresh_with_the_same_fields(job, runtime, model):
    november = await upload(runtime, "november.csv", NOVEMBER)
    arguments = {"to": "{{region}}", "body": "You sold {{total}}. North led with 33,694.23."}
    propose = job.later("changes__propose", tool="till__pay", table="t_@1", arguments=arguments, reason="Monthly")
    await job.record("Write to each", [], query(BY_REGION), propose, files=[november])
    files = [await upload(runtime, "december.csv", b"region,amount\nWest,41\n")]

    sent = await job.play(files=files, writes=["You sold {{total}}. West led with 41."])
    assert sent == [{"to": "West", "body": "You sold 41. West led with 41."}]
    assert model.requests[0]["messages"][-1]["content"].endswith("You sold {{total}}. […] led with […].")
    assert "changed the fields" in await job.play(files=files, writes=["You are {{region}}. West led with 41."])


async def test_a_query_that_joins_an_empty_month_goes_on_with_the_recorded_columns(job):
    refunds = [{"invoice": "INV-1", "refunded": 4, "day": "2026-11-03"}]
    sql = "SELECT sum(amount - ifnull(refunded, 0)) AS net, max(year(day)) FROM t_@1 LEFT JOIN t_@2 USING (invoice)"
    await job.record("Pay the net", [invoices(2), refunds], READ, READ, job.later("data__query", sql=sql), pay(net=26))

    assert await job.play(invoices(3), []) == [{"net": 60}]
    assert "amount" in await job.play([{"invoice": "INV-1", "gross": 10}], [])
