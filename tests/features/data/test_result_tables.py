"""Any result that is a list of records is a table of its user's, and one that lacks rows never looks whole."""

import base64
import json
from decimal import Decimal

import pypdfium2
import pytest

from glassdesk.agent.history import build_result_message
from glassdesk.core.record_lists import find_records
from glassdesk.core.tools import short_id
from glassdesk.features.routines.launcher import Launcher
from glassdesk.features.routines.work import Work
from glassdesk.gate.request import Call
from glassdesk.store import files
from glassdesk.toolbox import results
from glassdesk.toolbox.mcp.large_replies import LargeReplies
from glassdesk.toolbox.table_text import describe_for_model
from glassdesk.web.views.outputs import outputs_of
from tests.support import scripted_model
from tests.support.in_process import ask, upload, use
from tests.support.paged import NUMBER, TEXT, Erp, by_cursor, cursor_after, fetch, rows_from
from tests.support.routine_jobs import save_as_routine

slow = pytest.mark.slow

TWO = [{"id": 1, "amount": 5}, {"id": 2, "amount": 7}]
PDF = b"%PDF-1.7\n" + bytes(range(256)) * 20


def invoices(count):
    return [{"id": f"INV-{n:05}", "amount": n, "customer": {"name": f"Customer {n % 7}"}} for n in range(count)]


async def read(runtime, till, reply, thread_id=None):
    text = reply if isinstance(reply, str) else json.dumps(reply)
    till.replies = [results.of_text(text, str)]
    return await use(runtime, "till", "balance", thread_id)


async def query(runtime, sql):
    step = await use(runtime, "data", "query", sql=sql)
    assert step.status == "ok", step.result
    return step


def rows_of(step):
    return json.loads(step.result, parse_float=Decimal)["rows"]


async def content_of(runtime, admin, file):
    return (await runtime.db.run(files.get_owned, admin.id, file.id)).content


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(TWO),
        json.dumps({"errors": [], "data": {"items": TWO}}),
        "\n".join(map(json.dumps, [{"count": 2}, *TWO])),
        "\n".join(map(json.dumps, [*TWO, {"items": TWO, "currency": "EUR"}])),
        "\n".join(map(json.dumps, [{"items": TWO}, {"items": TWO, "currency": "EUR"}])),
        f"Found 2 invoices [page 1]:\n```json\n{json.dumps(TWO, indent=2)}\n```",
        "\n".join(map(json.dumps, TWO)),
        json.dumps({"result": json.dumps({"items": TWO})}),
    ],
)
def test_records_are_found_in_wrappers_and_in_text(text):
    found = find_records(text)
    assert (found.records, found.is_damaged, found.other_paths) == (TWO, False, ())


@pytest.mark.parametrize("text", ["No invoices.", '{"id": 1}', "[1, 2]", json.dumps(TWO)[:-8], '[{"a":' * 5000])
def test_other_results_have_no_records(text):
    assert find_records(text) is None


async def test_records_that_break_off_are_incomplete(runtime, till):
    step = await read(runtime, till, '{"id": 1}\n{"id": 2}\n{"id": ')
    assert (step.table_outline.row_count, step.complete) == (2, False)


@pytest.mark.parametrize(
    "text",
    [
        f"Open: {json.dumps(TWO)} Overdue: {json.dumps(invoices(3))}",
        json.dumps({"items": TWO}) + json.dumps({"items": invoices(3)}),
        "\n".join(map(json.dumps, [*TWO, {"next_cursor": "abc"}])),
        "\n".join(map(json.dumps, [*TWO, {"note": "Paid"}, {"refund": 4}])),
        json.dumps(TWO) + json.dumps({"has_more": True}),
    ],
)
async def test_a_part_of_a_result_is_incomplete(runtime, till, text):
    step = await read(runtime, till, text)
    assert (step.table_outline.row_count, step.complete) == (2, False)


async def test_the_first_of_two_lists_is_taken_and_both_are_named(runtime, till):
    step = await read(runtime, till, {"this_year": TWO, "last_year": invoices(3)})
    chart = await use(runtime, "charts", "draw_chart", kind="bar", title="Sales", result=step.table)
    assert (step.table_outline.row_count, step.complete, chart.status, chart.complete) == (2, False, "ok", False)
    assert "one list, this_year. It leaves out: last_year." in describe_for_model(step)[0]


async def test_all_pages_of_the_first_list_are_fetched_and_the_other_is_named(runtime):
    erp = await Erp.added_to(runtime)
    erp.serve({"cursor": TEXT}, lambda cursor=None: by_cursor(cursor) | {"users": invoices(12)})
    step = await fetch(runtime)
    assert (step.table_outline.row_count, step.complete) == (25, False)
    assert "only the list items. The pages also have: users." in step.result


SIDE_LISTS = {"warnings": [{"code": 7}], "users": [{"id": 1, "name": "Ann"}]}


async def test_lists_of_another_kind_are_named_and_leave_the_table_complete(runtime, till):
    step = await read(runtime, till, {"warnings": None, "items": TWO} | SIDE_LISTS)
    failed = await read(runtime, till, {"errors": [{"code": 7}], "items": TWO})

    assert (step.table_outline.row_count, step.complete) == (2, True)
    assert "one list, items. It leaves out: warnings, users." in describe_for_model(step)[0]
    assert (failed.table_outline.row_count, failed.complete) == (2, False)


@pytest.mark.parametrize(("users", "is_complete"), [(1, True), (11, False)])
async def test_pages_are_fetched_past_side_lists_that_are_shorter(runtime, users, is_complete):
    sides = SIDE_LISTS | {"users": SIDE_LISTS["users"] * users}
    erp = await Erp.added_to(runtime)
    erp.serve({"offset": NUMBER}, lambda offset=0: {"warnings": None, "items": rows_from(offset)} | sides)
    step = await fetch(runtime)

    assert (step.table_outline.row_count, step.complete) == (25, is_complete)
    assert json.loads(step.result)["lists_left_out"] == "users, warnings"


@slow
async def test_an_empty_list_is_a_table_with_the_columns_that_a_query_asks_for(runtime, till):
    paid = await read(runtime, till, TWO)
    due = await read(runtime, till, {"warnings": [{"code": 7}], "invoices": [], "month": "2026-02"})
    erp = await Erp.added_to(runtime)
    erp.serve({"cursor": TEXT}, lambda: {"items": []})
    fetched = await fetch(runtime)

    by_month = "SELECT month(day), sum(net) FROM {} WHERE lower(status) = 'open' GROUP BY 1".format
    months = await query(runtime, f"{by_month(due.table)} UNION ALL {by_month(fetched.table)};")
    joined = await query(
        runtime,
        f"SELECT sum(amount) paid, count(d.net) due FROM {paid.table} LEFT JOIN {due.table} d USING (id)",
    )
    misspelt = await use(runtime, "data", "query", sql=f"SELECT p.amont FROM {paid.table} p, {due.table}")
    unqualified = await query(runtime, f"SELECT sum(amont) FROM {paid.table} LEFT JOIN {due.table} USING (id)")
    python = await use(runtime, "sandbox", "run_python", code="len(x)", inputs={"x": due.table})

    assert (rows_of(months), months.complete) == ([], True)
    assert rows_of(joined) == [{"paid": 12, "due": 0}]
    assert (misspelt.status, "amont" in misspelt.result) == ("error", True)
    assert "hold nothing: amont" in json.loads(unqualified.result)["doubts"]
    assert "doubts" not in months.result + joined.result
    assert json.loads(python.result)["value"] == 0


@slow
async def test_an_empty_list_can_be_placed_in_a_workbook_and_a_report(runtime, till):
    step = await read(runtime, till, {"invoices": []})
    workbook = await use(
        runtime, "reports", "make_workbook", title="Due", sheets=[{"name": "Due", "table": step.table}]
    )
    report = await use(runtime, "reports", "make_report", title="Due", markdown=f"![Due]({step.table})")
    chart = await use(runtime, "charts", "draw_chart", kind="bar", title="Due", result=step.table)

    assert (workbook.status, report.status) == ("ok", "ok"), (workbook.result, report.result)
    assert (chart.status, "no rows" in chart.result) == ("error", True), chart.result


async def test_one_record_with_an_empty_list_is_no_table(runtime, till):
    assert (await read(runtime, till, {"id": 1, "tags": []})).table is None


@slow
async def test_a_table_is_listed_however_many_steps_follow_it(runtime, admin, till, model):
    till.replies = [json.dumps(TWO)]
    model.play(scripted_model.Call("till__balance"), "Done.")
    first = await ask(runtime)
    for _step in range(41):
        await read(runtime, till, "No list.", first.thread_id)
    listed = await use(runtime, "data", "list_tables", first.thread_id)
    assert [each["table"] for each in json.loads(listed.result)["tables"]] == [first.steps[0].table]


async def test_an_amount_in_structured_content_alone_keeps_every_digit():
    structured = '{"items": [{"sum": 12345678901234567.89, "rate": 0.1}]}'
    replies = LargeReplies()
    with replies.awaiting(1) as reply:
        await replies.divert(f'{{"id": 1, "result": {{"structuredContent": {structured}}}}}'.encode())
    assert results.of_tool(reply, {"type": "object"}, str).text == structured


async def test_a_cursor_in_a_block_of_its_own_is_followed(runtime):
    def answer(cursor=None):
        return "\n".join(map(json.dumps, [*rows_from(cursor), {"next_cursor": cursor_after(cursor)}]))

    erp = await Erp.added_to(runtime)
    erp.serve({"cursor": TEXT}, answer)
    step = await fetch(runtime)
    assert (step.table_outline.row_count, step.complete) == (25, True)


def test_blocks_with_lists_of_their_own_are_the_records():
    orders = [order | {"lines": TWO} for order in invoices(25)]
    found = find_records("\n".join(map(json.dumps, [*orders, {"count": 25}])))
    assert (found.records, found.other_paths) == (orders, ())


@pytest.mark.parametrize("shown", [[{"items": TWO}], [TWO], TWO])
async def test_a_cursor_in_structured_content_alone_is_kept(runtime, till, shown):
    reply = {"content": list(map(json.dumps, shown)), "structuredContent": {"items": TWO, "next_cursor": "2"}}
    till.replies = [results.of_tool(reply, None, str)]
    step = await use(runtime, "till", "balance")
    assert (step.table_outline.row_count, step.complete, step.table_outline.other_lists) == (2, False, "")


def test_a_result_stays_one_object_and_gains_only_what_it_lacks():
    page = {"items": TWO, "has_more": True, "total": 9}

    def convert(shown, structured):
        return results.of_tool({"content": json.dumps(shown), "structuredContent": structured}, None, str).text

    assert convert(page, {"result": page}) == json.dumps(page)
    assert convert(TWO, {"result": TWO}) == json.dumps(TWO)
    assert json.loads(convert({"items": TWO, "total": 9}, page)) == page


@slow
async def test_a_query_that_reads_masked_cells_has_a_doubt(runtime, till):
    step = await read(runtime, till, [{"card_number": "4111111111111111", "amount": 5}] * 2)

    grouped = await query(runtime, f"SELECT card_number, sum(amount) FROM {step.table} GROUP BY 1")
    everything = await query(runtime, f"FROM {step.table}")
    total = await query(runtime, f"SELECT sum(amount) FROM {step.table}")

    for each in (grouped, everything):
        assert "card_number holds masks" in json.loads(each.result)["doubts"]
    assert "doubts" not in json.loads(total.result)


async def test_structured_content_is_a_table(runtime, till):
    reply = {"content": [{"type": "text", "text": "Two were found."}], "structuredContent": {"result": TWO}}
    till.replies = [results.of_tool(reply, None, str)]
    step = await use(runtime, "till", "balance")
    assert step.table_outline.columns == [("id", "BIGINT"), ("amount", "BIGINT")]


@slow
async def test_cells_keep_every_digit_and_nested_objects_become_columns(runtime, till):
    step = await read(
        runtime,
        till,
        """[{"id": 123456789012345678901234, "ID": "007", "sum": 12345678901234567.10, "day": "2026-05-31",
             "who": {"name": "Ann \\ud800"}, "tags": [1.10], "mixed": 1, "a\\"b": true},
            {"id": 9007199254740993, "sum": 2e-2, "who": null, "mixed": "x"}]""",
    )

    first, second = rows_of(await query(runtime, f"FROM {step.table}"))
    total = await query(runtime, f"SELECT sum(sum) AS total, max(day) + 1 AS next FROM {step.table}")

    assert first == {
        "id": 123456789012345678901234,
        "ID_2": "007",
        "sum": Decimal("12345678901234567.10"),
        "day": "2026-05-31",
        "who_name": "Ann ?",
        "tags": "[1.10]",
        "mixed": "1",
        'a"b': True,
    }
    assert (second["id"], second["who_name"]) == (9007199254740993, None)
    assert rows_of(total) == [{"total": Decimal("12345678901234567.12"), "next": "2026-06-01"}]


@slow
async def test_a_cut_result_is_joined_whole_and_the_model_reads_a_sample(runtime, till):
    step = await read(runtime, till, {"items": invoices(3000), "currency": "EUR"})
    await upload(runtime, "bank.csv", b"invoice,paid\nINV-02999,2000\nINV-00001,1\n")

    joined = await query(runtime, f"SELECT id FROM {step.table} JOIN bank ON id = invoice WHERE paid <> amount")
    everything = await query(runtime, f"FROM {step.table.upper()}")

    assert (rows_of(joined), joined.complete) == ([{"id": "INV-02999"}], True)
    assert step.result.startswith('{"items": [{"id": "INV-00000"')
    for each in (step, everything):
        said = "".join(describe_for_model(each))
        assert len(said) < 1000
        assert all(words in said for words in (each.table, "3000 rows", "customer_name", "INV-00004"))
    assert "EUR" in describe_for_model(step)[1]


async def test_the_model_reads_a_small_result_whole_with_its_name(runtime, till):
    step = await read(runtime, till, TWO)
    assert describe_for_model(step) == (f"(Table {step.table})\n", json.dumps(TWO))
    assert step.files == []
    assert "table_outline" not in step.model_dump()


@slow
async def test_a_table_holds_no_secret_and_is_nobody_elses(runtime, till):
    step = await read(runtime, till, [{"name": "Ann", "login": {"password": "hunter-two-42"}}])
    other = await runtime.accounts.create("bob", "user")

    own = await query(runtime, f"SELECT reverse(reverse(login_password)) AS x FROM {step.table}")
    calls = [
        Call("data", "query", {"sql": f"FROM {step.table}"}),
        Call("sandbox", "run_python", {"code": "x", "inputs": {"x": step.table}}),
    ]

    assert "hunter" not in own.result
    for call in calls:
        run = await runtime.sessions.start_call(other, call, caller="api")
        await run.settled()
        (refused,) = (await runtime.sessions.report(other, run.id)).steps
        assert (refused.status, "Ann" in refused.result) == ("error", False)


@slow
async def test_a_query_is_a_table_too_even_if_it_found_nothing(runtime):
    made = await query(runtime, "SELECT '2026-05-31' AS word, TIMESTAMP '2026-05-31 10:00' AS at_time, 1.50 AS n")
    empty = await query(runtime, f"FROM {made.table} WHERE n > 2")

    again = await query(runtime, f"SELECT word[:4] AS year, hour(at_time) AS hour, n FROM {made.table}")
    counted = await query(runtime, f"SELECT count(n) AS n, sum(n) AS total FROM {empty.table}")

    assert rows_of(again) == [{"year": "2026", "hour": 10, "n": Decimal("1.50")}]
    assert (rows_of(counted), empty.files) == ([{"n": 0, "total": None}], [])


@slow
async def test_all_that_is_made_from_one_page_says_that_it_is_incomplete(runtime, admin, till, model):
    till.replies = [json.dumps({"items": invoices(15), "next_cursor": "abc"})]
    model.play(scripted_model.Call("till__balance"), "Done.")
    run = await runtime.sessions.start(admin, "Read.", caller="api")
    await run.settled()
    (page,) = (await runtime.sessions.report(admin, run.id)).steps
    chat = run.ctx.thread_id

    total = await use(runtime, "data", "query", chat, sql=f"SELECT 'All' AS who, sum(amount) AS n FROM {page.table}")
    again = await query(runtime, f"FROM {total.table}")
    python = await use(runtime, "sandbox", "run_python", code="x[1]['customer_name']", inputs={"x": page.table})
    chart = await use(runtime, "charts", "draw_chart", kind="bar", title="Owed", result=total.table)
    placed = await use(runtime, "reports", "make_report", title="Owed", markdown=f"![Owed]({total.table})")
    quoted = await use(runtime, "reports", "make_report", chat, title="Owed", markdown="We are owed 105.")
    listed = await use(runtime, "data", "list_tables", chat)

    for step in (page, total, again, python, chart, placed, quoted):
        shown = outputs_of(step)
        assert (step.status, step.complete) == ("ok", False)
        assert "INCOMPLETE" in describe_for_model(step)[0]
        assert shown["doubts"][0].startswith("Incomplete")
    assert "INCOMPLETE" in json.dumps(model.requests[-1])
    assert json.loads(python.result)["value"] == "Customer 1"
    assert json.loads(await content_of(runtime, admin, chart.files[0]))["title"] == "Owed (incomplete data)"
    assert "Incomplete: rows are missing" in text_of_pdf(await content_of(runtime, admin, placed.files[0]))
    tables = {each["table"]: "incomplete" in each for each in json.loads(listed.result)["tables"]}
    assert tables == {total.table: True, page.table: True}


def text_of_pdf(content):
    return pypdfium2.PdfDocument(content)[0].get_textpage().get_text_range()


@slow
async def test_python_gets_all_of_a_result_by_its_id(runtime, till):
    step = await read(runtime, till, {"items": TWO, "currency": "EUR"})
    done = await use(runtime, "sandbox", "run_python", code="x['currency']", inputs={"x": short_id(step.id)})
    assert json.loads(done.result) == {"value": "EUR"}


@slow
async def test_a_query_inherits_the_doubts_of_a_table(runtime):
    await upload(runtime, "fees.csv", b"who,fee\nAnn,10\nBob,20\nTotal,35\n")
    first = await query(runtime, "FROM fees")
    second = await query(runtime, f"SELECT sum(fee) FROM {first.table}")
    assert json.loads(second.result)["doubts"] == json.loads(first.result)["doubts"]


async def save_routine(runtime, admin, till, model, keeps_bindings=True):
    """Saves a read, with a query and a chart of its table from later turns."""

    async def say(call, thread_id=None):
        model.play(call, "Done.")
        run = await runtime.sessions.start(admin, "What is owed?", caller="api", thread_id=thread_id)
        await run.settled()
        return run, (await runtime.sessions.report(admin, run.id)).steps[-1]

    till.replies = [json.dumps({"items": TWO})]
    run, first = await say(scripted_model.Call("till__balance"))
    chat = run.ctx.thread_id
    sql = f"SELECT 'All' AS who, sum(amount) AS n FROM {first.table}"
    run, total = await say(scripted_model.Call("data__query", sql=sql), chat)
    run, _chart = await say(
        scripted_model.Call("charts__draw_chart", kind="bar", title="Owed", result=total.table), chat
    )
    await save_as_routine(runtime, admin, "Mine", run.id, () if keeps_bindings else (0,))


async def play_routine(runtime, admin, till, reply):
    till.replies = [json.dumps(reply)]
    run = await runtime.service(Launcher).start(admin, Work(kind="routine", target="Mine", inputs={}), caller="api")
    await run.settled()
    return await runtime.sessions.report(admin, run.id)


@slow
async def test_a_routine_reads_the_tables_of_its_own_run(runtime, admin, till, model):
    await save_routine(runtime, admin, till, model)

    report = await play_routine(runtime, admin, till, {"items": invoices(5)})
    partial = await play_routine(runtime, admin, till, {"items": invoices(5), "has_more": True})

    assert report.status == "done", report.error
    _read, total, chart = report.steps
    assert rows_of(total) == [{"who": "All", "n": 10}]
    assert chart.arguments["result"] == total.table
    assert partial.status == "failed"


@slow
async def test_a_routine_refuses_the_table_of_an_earlier_run(runtime, admin, till, model):
    await save_routine(runtime, admin, till, model, keeps_bindings=False)
    report = await play_routine(runtime, admin, till, {"items": invoices(5)})
    assert (report.status, report.steps) == ("failed", [])
    assert "holds the rows of an earlier run" in report.error


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes])
async def test_base64_becomes_a_file_and_the_model_reads_its_name(runtime, admin, till, encode):
    reply = {"content": encode(PDF).decode(), "pages": 3}
    step = await read(runtime, till, reply)

    (file,) = step.files
    assert (file.media_type, await content_of(runtime, admin, file)) == ("application/pdf", PDF)
    assert json.loads(step.result) == reply
    said = json.loads(build_result_message(step, 100_000).content)
    assert (file.name in said["content"], len(said["content"]) < 100, said["pages"]) == (True, True, 3)


async def test_base64_does_not_get_round_masking_and_a_cursor_stays(runtime, admin, till):
    settings = base64.b64encode(b"A line of notes.\n" * 300 + b"password=hunter-two-42\n").decode()
    cursor = base64.b64encode(bytes(range(256)) * 4).decode()
    reply = {"notes": settings, "private_key": base64.b64encode(PDF).decode(), "cursor": cursor}

    step = await read(runtime, till, reply)

    (file,) = step.files
    content = await content_of(runtime, admin, file)
    assert (content.startswith(b"A line of notes."), b"hunter" in content) == (True, False)
    assert cursor in describe_for_model(step)[1]
