"""The sample company's two large jobs are saved, and run again on other files."""

import sqlite3
from contextlib import closing

import pytest

from glassdesk.toolbox.config import bundled
from glassdesk.wiring import build_runtime
from tests.support.desk import STOCK_AND_ORDERS
from tests.support.in_process import scripted_settings, upload
from tests.support.reconciliation import Accountant, read_mismatches, reconcile, work_out_mismatches
from tests.support.routine_jobs import Job, save_as_routine
from tests.support.scripted_model import Call
from tests.support.till import Till

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def only_two_servers(monkeypatch):
    monkeypatch.setattr(bundled, "NAMES", STOCK_AND_ORDERS)


async def start_job(runtime, model):
    admin = await runtime.accounts.first_admin()
    await runtime.toolbox.settled(admin)
    return Job(runtime, admin, Till(runtime), model)


def reverse_columns(lines):
    return b"\n".join(b",".join(reversed(line.split(b","))) for line in lines)


def read_costs(settings):
    with closing(sqlite3.connect(settings.data_dir / "company.db")) as db:
        return dict(db.execute("SELECT sku, cost_cents FROM catalogue"))


async def test_the_reconciliation_runs_again_on_another_statement_without_a_model(tmp_path, migrated, model):
    with Accountant() as accountant:
        settings = scripted_settings(tmp_path, accountant, demo=True)
        statement = await bundled.write_sample_file(settings, "bank_statement.csv")
        async with build_runtime(settings).running() as runtime:
            job = await start_job(runtime, model)
            recorded = await reconcile(runtime, statement)
            await save_as_routine(job.runtime, job.admin, "Mine", recorded.id)
            await job.confirm_all()
            requests = len(accountant.requests)

            heading, *lines = statement.splitlines()
            later = reverse_columns([heading, *lines[40:]])
            assert await job.play(files=[await upload(runtime, "June.csv", later)]) == []
            found = await read_mismatches(runtime, job.report)

    assert found == work_out_mismatches(settings.data_dir, later) != work_out_mismatches(settings.data_dir, statement)
    assert len(accountant.requests) == requests


async def test_the_price_list_is_applied_again_from_another_file(tmp_path, migrated, model):
    settings = scripted_settings(tmp_path, model, demo=True)
    heading, *lines = (await bundled.write_sample_file(settings, "supplier_prices.csv")).splitlines()
    arguments = {"sku": "{{sku}}", "cost": "{{new_cost}}"}
    propose = Call(
        "changes__propose", tool="inventory__update_product", table="january", arguments=arguments, reason="January"
    )
    first, second = [line.partition(b",")[0].decode() for line in lines[5:7]]
    async with build_runtime(settings).running() as runtime:
        job = await start_job(runtime, model)
        january = await upload(runtime, "january.csv", b"\n".join([heading, *lines[:3]]))
        await job.record("Apply this price list", [], propose, files=[january])
        before = read_costs(settings)
        february = await upload(runtime, "List 2.csv", f"New Cost,SKU\n12.34,{first}\n56.70,{second}\n".encode())
        assert await job.play(files=[february]) == []

    assert read_costs(settings) == before | {first: 1234, second: 5670}
