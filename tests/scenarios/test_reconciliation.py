"""Finance matches a bank statement of 2,000 lines against invoices that come in pages."""

import json
from collections import Counter

import pytest

from glassdesk.agent.window import count_tokens
from glassdesk.toolbox.config import bundled
from glassdesk.wiring import build_runtime
from tests.support.desk import STOCK_AND_ORDERS
from tests.support.in_process import scripted_settings
from tests.support.reconciliation import Accountant, read_mismatches, reconcile, work_out_mismatches
from tests.support.scripted_model import Call, echo

pytestmark = pytest.mark.slow

PLANTED = {
    "Amount differs": 13,
    "Booked as paid, not in the bank": 9,
    "In the bank, still open": 7,
    "No invoice": 6,
    "Paid twice": 5,
}


async def test_a_model_reconciles_by_reference_in_few_calls(tmp_path, migrated, monkeypatch):
    monkeypatch.setattr(bundled, "NAMES", STOCK_AND_ORDERS)
    with Accountant() as model:
        settings = scripted_settings(tmp_path, model, demo=True)
        statement = await bundled.write_sample_file(settings, "bank_statement.csv")
        async with build_runtime(settings).running() as runtime:
            await runtime.toolbox.settled(await runtime.accounts.first_admin())
            found = await read_mismatches(runtime, await reconcile(runtime, statement))

    assert found == work_out_mismatches(settings.data_dir, statement)
    assert Counter(kind for kind, *_rest in found) == PLANTED
    assert len(model.requests) <= 6
    assert count_tokens(json.dumps(model.requests)) <= 40_000


def test_the_starter_needs_no_attachment(user, model):
    model.play(Call("workflows__sample_bank_reconciliation"), echo)
    run = user.chat("Reconcile the sample bank statement")

    assert all(f"{kind}: {count}" in run["answer"] for kind, count in PLANTED.items())
    assert "Bank reconciliation.xlsx" in [file["name"] for step in run["steps"] for file in step["files"]]


def test_a_sample_file_is_downloaded_only_by_those_who_get_its_server(desk, user):
    browser = desk.signed_in(user.name)
    path = "/files/sample/bank_statement.csv"
    assert path in browser.get("/files").text
    assert browser.get(path).text.startswith("transaction_id,booked_on,")
    assert browser.get("/files/sample/company.db").status_code == 404

    desk.admin.switch("orders", False)
    assert (path in browser.get("/files").text, browser.get(path).status_code) == (False, 404)
