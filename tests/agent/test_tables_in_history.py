"""What a model reads of a result that is a table."""

import json

from glassdesk.agent.history import build_result_message
from glassdesk.core.steps import Step
from glassdesk.core.tools import Result
from tests.support.in_process import ask
from tests.support.scripted_model import Call

INVOICES = json.dumps([{"id": f"INV-{number}", "customer": "Acme Trading", "total": number} for number in range(300)])


def first_result_in(model):
    return next(message["content"] for message in model.requests[-1]["messages"] if message["role"] == "tool")


async def test_a_large_table_is_a_name_and_a_sample_in_its_turn_and_in_later_ones(runtime, till, model):
    till.replies = [Result(INVOICES)]
    model.play(Call("till__balance"), "There are 300.", "Yes.")
    run = await ask(runtime)
    read = first_result_in(model)

    assert f"Table {run.steps[0].table} has 300 rows" in read
    assert ('"INV-0"' in read, '"INV-20"' in read) == (True, False)
    assert {"data__query", "desk__read_result"} < set(model.offered)
    await ask(runtime, "Sure?", thread_id=run.thread_id)
    assert first_result_in(model) == read


async def test_a_model_without_sql_reads_the_rows_themselves(runtime, till, model):
    await runtime.toolbox.switch("data", False)
    till.replies = [Result(INVOICES)]
    model.play(Call("till__balance"), "There are 300.")
    await ask(runtime)

    assert first_result_in(model).startswith(INVOICES[:5000])


def test_a_model_that_does_not_use_tables_is_still_told_that_rows_are_missing():
    step = Step(
        id="a" * 32, kind="tool", server="erp", tool="list", arguments={}, status="ok", result="[]", complete=False
    )
    assert build_result_message(step, 8000).text.startswith("(Incomplete: rows are missing")


async def test_many_rows_of_a_query_name_their_columns_once_and_keep_every_digit(runtime, model):
    sql = "SELECT range AS n, 12345678901234567.89::DECIMAL(38, 2) AS amount, NULL AS note FROM range(21)"
    model.play(Call("data__query", sql=sql), "Done")
    run = await ask(runtime)

    sent = model.requests[-1]["messages"][-1]["content"]
    assert '"columns": ["n", "amount", "note"], "rows": [[0, 12345678901234567.89, null], [1, ' in sent
    assert sent.endswith("[20, 12345678901234567.89, null]]}")
    assert '"rows": [{"n": 0, ' in run.steps[0].result


async def test_a_workbook_of_a_databases_table_says_to_query_it_first(runtime, model):
    model.play(Call("reports__make_workbook", title="A", sheets=[{"name": "A", "table": "crm.customers"}]), "No")
    await ask(runtime)

    assert "query it first" in model.requests[-1]["messages"][-1]["content"]
