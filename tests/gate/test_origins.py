"""A source is named only for records that stand there whole."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glassdesk.core import rows
from glassdesk.core.controls import Controls
from glassdesk.core.tools import File, Result
from glassdesk.gate.provenance.tracing import trace_origins
from glassdesk.store.access import AccessSnapshot
from glassdesk.store.records import RunRecord
from glassdesk.store.tables.runs import MessageRow, RunRow, StepRow
from tests.support.in_process import ask
from tests.support.scripted_model import Call

PRICES = [{"sku": f"SKU-{1000 + n}", "price": round(10.25 + n * 1.1, 2)} for n in range(100)]
SHAPES = {
    "json": lambda records: json.dumps({"count": len(records), "items": records}),
    "blocks": lambda records: "\n".join(json.dumps(record, indent=2) for record in records),
    "arrays": lambda records: json.dumps({"columns": ["sku", "price"], "rows": [[*r.values()] for r in records]}),
    "keyed": lambda records: json.dumps({record["sku"]: record["price"] for record in records}),
    "csv": lambda records: "sku,price\n" + lines("{sku},{price}", records),
    "markdown": lambda records: "| SKU | Price |\n|---|---|\n" + lines("| {sku} | ${price} |", records),
    "labels": lambda records: lines("SKU: {sku}\nPrice: {price}\n", records),
    "prose": lambda records: lines("{sku} costs {price} today.", records),
    "wrapped": lambda records: json.dumps({"result": "sku,price\n" + lines("{sku},{price}", records)}),
}


def lines(form, records):
    return "\n".join(form.format(**record) for record in records)


def traced(arguments, *results, typed=("Please.",), schema=None):
    """Each result is a text, or the arguments of its call and a text. Their steps are "0", "1" and so on."""
    thread = [RunRecord(RunRow(), [MessageRow(text=text)]) for text in typed]
    for place, result in enumerate(results):
        sent, text = result if isinstance(result, tuple) else ({}, result)
        step = StepRow(id=str(place), server="data", tool="query", arguments=sent, status="ok", result=text)
        thread[-1].steps.append(step)
    return trace_origins(arguments, schema or {}, thread, {}, AccessSnapshot("", Controls(), {}, {}, {}, [], {}))


def sources(*arguments, **more):
    return {name: origin.source for name, origin in traced(*arguments, **more).items()}


def swapped(records, one, other):
    copy = [dict(record) for record in records]
    copy[one]["price"], copy[other]["price"] = copy[other]["price"], copy[one]["price"]
    return copy


@pytest.mark.parametrize("shape", SHAPES)
def test_swapped_rows_are_named_and_a_true_copy_has_its_source(shape):
    result = SHAPES[shape](PRICES)
    faithful = traced({"prices": PRICES}, result)["prices"]
    faulty = traced({"prices": swapped(PRICES, 2, 6)[:-1]}, result)["prices"]

    assert (faithful.source, faithful.note, faulty.source) == ("0", "", None)
    assert "Rows that differ from Data · Query: 3 (SKU-1002), 7 (SKU-1006)." in faulty.note
    assert shape == "prose" or "missing here: 1 of 100." in faulty.note


@pytest.mark.parametrize("shape", SHAPES)
def test_single_values_from_two_rows_have_no_source(shape):
    result, mixed = SHAPES[shape](PRICES), swapped(PRICES, 2, 6)[2]
    assert sources(PRICES[2], result) == {"sku": "0", "price": "0"}
    assert sources(mixed, result) == {"sku": None, "price": None}
    assert sources(mixed, result, typed=["Update SKU-1002"]) == {"sku": "user", "price": None}


@given(st.permutations(range(6)), st.permutations(range(6)))
def test_exactly_the_rows_that_were_mixed_up_are_named(order, prices):
    records = [{"item": PRICES[n]["sku"], "fields": {"cost": PRICES[prices[n]]["price"]}} for n in order]
    origin = traced({"rows": records}, json.dumps(PRICES[:6]))["rows"]
    named = {n for n in order if PRICES[n]["sku"] in origin.note}
    assert (named, origin.source is None) == ({n for n in order if prices[n] != n}, bool(named))


@pytest.mark.parametrize(
    "form",
    [
        lambda records: {"rows": [[*record.values()] for record in records]},
        lambda records: {"prices": {record["sku"]: record["price"] for record in records}},
        lambda records: {"skus": [r["sku"] for r in records], "prices": [r["price"] for r in records]},
        lambda records: {"order": {"lines": [record | {"active": True} for record in records]}},
    ],
)
def test_records_are_checked_in_whatever_form_the_tool_takes_them(form):
    result = json.dumps(PRICES[:5])
    assert set(sources(form(PRICES[:5]), result).values()) == {"0"}
    assert set(sources(form(swapped(PRICES[:5], 0, 1)), result).values()) == {None}


def test_rows_left_out_or_doubled_are_told():
    result = json.dumps(PRICES)
    fewer = traced({"rows": PRICES[1:]}, result)["rows"]
    doubled = traced({"rows": [*PRICES[:99], PRICES[0]]}, result)["rows"]
    assert (fewer.source, "missing here: 1 of 100" in fewer.note) == ("0", True)
    assert (doubled.source, "100 (SKU-1000)" in doubled.note) == (None, True)


def test_a_list_may_come_from_two_pages():
    origin = traced({"rows": PRICES}, json.dumps(PRICES[:60]), json.dumps(PRICES[60:]))["rows"]
    assert (origin.source, origin.note) == ("0", "")


def test_values_under_each_others_names_have_no_source():
    records = [
        {"sku": "A001", "qty": 5, "price": 7, "sold": True},
        {"sku": "B002", "qty": 6, "price": 8, "sold": False},
    ]
    crossed = [record | {"qty": record["price"], "price": record["qty"]} for record in records]
    flipped = [record | {"sold": not record["sold"]} for record in records]
    for arguments in (crossed[0], {"rows": crossed}, {"rows": flipped}):
        assert set(sources(arguments, json.dumps(records)).values()) == {None}


@pytest.mark.parametrize("typed", ["Please.", "Copy A001"])
def test_the_swapped_values_of_a_single_record_are_named(typed):
    read, sent = {"sku": "A001", "price": 9, "cost": 5}, {"sku": "A001", "price": 5, "cost": 9}
    for arguments, name in (({"rows": [sent]}, "rows"), ({"record": sent}, "record"), (sent, "price")):
        origin = traced(arguments, json.dumps([read]), typed=[typed])[name]
        assert (origin.source, origin.note) == (None, "Swapped, compared with Data · Query: price, cost.")
    assert traced({"rows": [read]}, json.dumps([read]), typed=[typed])["rows"].note == ""


def test_a_price_that_was_looked_up_for_another_product_has_no_source():
    lookups = ({"sku": "A001"}, '{"price": 19.99}'), ({"sku": "B002"}, '{"price": 24.5}')
    typed = ["Copy the prices of A001 and B002"]
    assert sources({"sku": "A001", "price": 19.99}, *lookups, typed=typed)["price"] == "0"
    assert sources({"sku": "A001", "price": 24.5}, *lookups, typed=typed)["price"] is None


def test_what_the_user_asks_to_change_does_not_put_a_looked_up_id_in_doubt():
    orders = [
        {"id": 1000 + n, "status": status, "total": 80 + n, "email": f"c{n}@acme.example"}
        for n, status in enumerate(["shipped", "open", "open"])
    ]
    result, typed = json.dumps(orders), ["Mark the last one shipped, with a total of 80"]
    found = sources({"order_id": 1002, "status": "shipped", "total": 80}, result, typed=typed)
    assert found == {"order_id": "0", "status": "user", "total": "user"}
    assert sources({"to": ["c1@acme.example"], "body": "Hello there"}, result) == {"to": "0", "body": None}
    assert sources({"from_id": 1001, "into_id": 1002}, result) == {"from_id": "0", "into_id": "0"}


@pytest.mark.parametrize("arguments", [{"quantity": 2}, {"amount": 2024}, {"mode": "draft"}, {"pages": [1, 2]}])
def test_a_common_value_is_not_vouched_for_by_chance(arguments):
    result = '{"page": {"n": 1}, "warehouse": 2, "year": 2024, "state": "draft"}'
    assert set(sources(arguments, result, schema={"enum": ["draft"]}).values()) == {None}


def test_a_common_value_from_an_old_message_counts_only_beside_another_of_the_call():
    later = ["What is the weather?", "Thanks", "Now take some of A001"]
    assert sources({"sku": "A001", "n": 2}, typed=["Show page 2", *later]) == {"sku": "user", "n": None}
    assert sources({"sku": "A001", "n": 2}, typed=["I need 2 of A001", *later]) == {"sku": "user", "n": "user"}


@pytest.mark.parametrize(
    "typed", ["Set SKU-1000 to 10.25 and SKU-1001 to 11.35", "Set these:\n" + SHAPES["csv"](PRICES[:2])]
)
def test_the_users_own_rows_must_be_whole_too(typed):
    assert sources({"rows": PRICES[:2]}, typed=[typed]) == {"rows": "user"}
    assert sources({"rows": swapped(PRICES[:2], 0, 1)}, typed=[typed]) == {"rows": None}


def test_single_values_from_two_rows_of_a_pasted_table_are_not_the_users():
    typed = [SHAPES["csv"](PRICES)]
    assert set(sources(PRICES[2], typed=typed).values()) == {"user"}
    assert set(sources(swapped(PRICES, 2, 6)[2], typed=typed).values()) == {None}


async def test_the_whole_table_counts_beyond_the_rows_that_its_result_shows(runtime, till, model):
    content = rows.write_rows([("sku", "VARCHAR"), ("price", "DOUBLE")], [[*record.values()] for record in PRICES])
    shown = Result(json.dumps({"rows": PRICES[:10]}), files=[File("table", rows.ROWS_TYPE, content)])
    till.replies = [shown]
    model.play(Call("till__balance"), [Call("till__pay", amount=PRICES[:10]), Call("till__pay", amount=PRICES)])
    run = await ask(runtime)
    admin = await runtime.accounts.first_admin()
    feed = await runtime.sessions.feed(admin, run.id)
    while not all(step.approval for step in run.steps[1:]):
        await feed.until(lambda: False, 0.02)
        run = await runtime.sessions.report(admin, run.id)
    first_rows, all_rows = (step.approval.origins["amount"] for step in run.steps[1:])

    assert "missing here: 90 of 100" in first_rows.note
    assert (all_rows.source, all_rows.note) == (run.steps[0].id, "")
