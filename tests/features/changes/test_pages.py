"""The cards and pages of change sets say only what is known, and their buttons do what they say."""

import asyncio

import lxml.html
import pytest

from glassdesk.gate.request import Call
from glassdesk.runtime.feature import RunKind
from tests.support import erp as erp_module
from tests.support.pages import Pages


@pytest.fixture
async def pages(runtime, erp):
    async with Pages(runtime) as pages:
        await pages.sign_in_as_new_admin("zoe")
        erp.user = pages.user
        yield pages


async def read(pages, path, **query):
    return lxml.html.fromstring((await pages.get(path, params=query)).raise_for_status().text)


async def card_of(pages, started, **query):
    step = await started.step()
    return await read(pages, f"/changes/{step.id}/card", approval=step.approval.id, **query)


def texts(html, class_name):
    return [" ".join(each.text_content().split()) for each in html.find_class(class_name)]


async def test_a_card_has_one_page_of_rows_and_marks_two_on_one_record(pages, erp):
    started = await erp.propose([*erp.new_costs(30), {"sku": "P1", "cost": 105}])

    assert len(texts(await card_of(pages, started), "gd-row")) == 10
    shared = await card_of(pages, started, show="shares_record")
    assert texts(shared, "gd-marks") == ["same record as another row"] * 2
    assert texts(await card_of(pages, started, search="reel 27"), "difference") == ["+3%"]


async def test_the_receipt_names_a_field_that_changed_unasked(pages, erp):
    async def rename(arguments):
        erp.products[arguments["sku"]]["name"] = "<b>Spool</b>"

    erp.on_write = rename
    started = await erp.apply(erp.new_costs(1))

    receipt = await read(pages, f"/changes/{(await started.step()).id}/outcome")
    assert "Name changed unasked, from Reel 1 to <b>Spool</b>." in texts(receipt, "unasked")[0]


async def test_a_set_is_stopped_from_its_progress_and_the_rest_is_tried_again(pages, erp):
    has_begun = asyncio.Event()

    async def hang(arguments):
        has_begun.set()
        await asyncio.Event().wait()

    erp.on_write = hang
    started = await erp.propose(erp.new_costs(5))
    await started.decide(waits=False)
    await has_begun.wait()
    outcome = f"/changes/{(await started.step()).id}/outcome"

    assert (await (await pages.form(outcome, "/stop")).send()).status_code == 204
    await started.wait()
    assert texts(await read(pages, outcome), "gd-counts") == [
        "Erp · Update product: 4 left out · 1 with an unknown outcome"
    ]
    assert (await (await pages.form(outcome, "/retry")).send()).status_code == 303
    retry, _stopped = await erp.changes.list_owned(pages.user)
    assert (retry.state, retry.counts, len(erp.ledger)) == ("waiting", {"planned": 4}, 1)


async def test_nobody_else_opens_a_set(pages, erp, runtime):
    change_id = (await (await erp.apply(erp.new_costs(2))).step()).id
    async with Pages(runtime) as other:
        await other.sign_in_as_new_admin("aiko")
        for part in ("", "/card?approval=1", "/record", "/rows", "/numbers", "/download", "/rows/1/files/0"):
            assert (await other.get(f"/changes/{change_id}{part}")).status_code == 404, part
        assert (await other.get(f"/changes/{change_id}/outcome")).text == ""


async def test_writes_of_one_run_share_a_card_in_the_inbox_and_an_unticked_one_is_rejected(pages, erp, runtime):
    async def write_both(record, ctx):
        calls = [Call("erp", "update_product", {"sku": sku, "cost": 5}) for sku in ("P1", "P2")]
        await asyncio.gather(*(runtime.gate.call(call, ctx) for call in calls))

    kind = RunKind(matches=lambda run: False, work=write_both)
    run = await runtime.sessions.start_kind(kind, pages.user, "Two costs", caller="api")
    await run.feed.until(lambda: sum(step.status == "waiting" for step in run.feed.steps) == 2)
    approvals = {step.arguments["sku"]: step.approval.id for step in run.feed.steps}

    together = (await pages.forms("/inbox"))[-1]
    reply = await together.send(
        choice="approve", shown=together.element.xpath("*[@name='shown']/@value"), ticked=approvals["P2"]
    )

    assert "Approved: 1. Rejected: 1." in reply.text
    await run.feed.until(lambda: False)
    assert erp.ledger == [{"sku": "P2", "cost": 5}]


@pytest.mark.parametrize("argument", ["cost", "amount"])
async def test_the_receipt_of_an_addition_shows_the_sum_and_no_warning(pages, erp, monkeypatch, argument):
    async def add(arguments):
        erp.products["P1"]["cost"] += arguments[argument]

    fields = {"sku": {"type": "string"}, argument: {"type": "number"}}
    monkeypatch.setitem(erp_module._TOOLS, "add_to_product", ("write", fields, list(fields)))
    erp.on_write = add
    started = await erp.start("erp", "add_to_product", {"sku": "P1", argument: 5})
    await started.decide()

    receipt = await read(pages, f"/changes/{(await started.step()).id}/outcome")
    assert "Cost 101.0 → 106.0" in texts(receipt, "gd-counts")[0]
    assert texts(receipt, "unasked") == []
