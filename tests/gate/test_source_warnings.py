"""A write still asks after an untrusted read, and its card says no more than is so."""

import pytest

from glassdesk.features.uploads.service import call_to_open
from glassdesk.gate.request import Call as GateCall
from tests.support.in_process import ask, upload, use
from tests.support.scripted_model import Call

PAY = Call("till__pay", to="Northwind Traders", amount=5)


@pytest.mark.slow
async def test_an_own_upload_names_its_values_and_only_a_stranger_may_have_misled(runtime, till, model):
    await till.set("pay", policy="allow")
    await upload(runtime, "payees.txt", b"The payee is Northwind Traders.")
    attached = [call_to_open("payees.txt")]
    model.play(PAY, Call("till__search"), PAY)

    step = (await ask(runtime, "Pay 5", attached=attached)).steps[-1]
    assert step.approval.warnings == ["This chat has read an uploaded file. Check the values that came from there: To."]
    (warning,) = (await ask(runtime, "Pay 5", attached=attached)).steps[-1].approval.warnings
    assert "(Till · Search). What it read may have misled the assistant." in warning
    assert till.payments == []


@pytest.mark.slow
async def test_a_query_counts_as_the_upload_or_the_database_that_it_reads(runtime, till, model):
    await till.set("pay", policy="allow")
    await upload(runtime, "payees.csv", b"company,amount\nNorthwind Traders,5\n")

    async def warning_after(sql, **more):
        model.play(Call("data__query", sql=sql), PAY)
        steps = (await ask(runtime, "Pay", **more)).steps
        return steps[-2].table, steps[-1].approval.warnings[0]

    table, warning = await warning_after("SELECT company FROM payees")
    assert warning.startswith("This chat has read an uploaded file. Check")
    for sql in ("SELECT * FROM payees, company.products", f"SELECT * FROM {table}"):
        _table, warning = await warning_after(sql, attached=[call_to_open("payees.csv")])
        assert "(Data · Query). What it read may have misled the assistant." in warning


async def test_without_a_model_nobody_is_said_to_have_been_misled(runtime, till, admin):
    await till.set("pay", policy="allow")
    read = await runtime.sessions.start_call(admin, GateCall("till", "search", {}), caller="api")
    await read.task

    step = await use(runtime, "till", "pay", read.ctx.thread_id, amount=5)
    assert step.approval.warnings == [
        "This chat has read from an untrusted source (Till · Search). No value here was traced to it."
    ]
