"""The sample company's catalogue and invoices, and the files that go with them."""

import csv
import io
import os
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing
from decimal import Decimal

import pytest

from tests.support.desk import ROOT
from tests.support.releases import RELEASES, unpack
from tests.tools.test_bundled import alone

pytestmark = pytest.mark.slow

RELEASED_TABLES = ("products", "users", "orders", "tickets")


def run(program, folder, *arguments):
    env = os.environ | {"GLASSDESK_DATA_DIR": str(folder)}
    return subprocess.run([sys.executable, program, *arguments], env=env, capture_output=True, check=True).stdout


def read_document(folder, name):
    return list(csv.DictReader(io.StringIO(run(ROOT / "tools" / "documents.py", folder, name).decode())))


def change(folder, script):
    with closing(sqlite3.connect(folder / "company.db")) as db:
        db.executescript(script)


def read_tables(folder, *tables):
    with closing(sqlite3.connect(folder / "company.db")) as db:
        return [db.execute(f"SELECT * FROM {table}").fetchall() for table in tables]


@pytest.mark.parametrize("release", RELEASES)
def test_released_data_gains_the_trade_and_keeps_what_users_changed(tmp_path, release):
    run(unpack(release, tmp_path / "code") / "tools" / "company.py", tmp_path)
    change(
        tmp_path,
        """UPDATE products SET stock = 3 WHERE product_id = 'A001'; DELETE FROM orders WHERE order_id = 'ORD-200002';
        INSERT INTO tickets (subject, body, created_at) VALUES ('It jams', '', '2026-01-01T00:00:00Z')""",
    )
    before = read_tables(tmp_path, *RELEASED_TABLES)

    assert len(read_document(tmp_path, "supplier_prices.csv")) == 300
    assert read_tables(tmp_path, *RELEASED_TABLES) == before
    assert list(map(len, read_tables(tmp_path, "catalogue", "invoices"))) == [300, 2000]


def test_a_changed_cost_lasts_until_a_reset(tmp_path):
    read_document(tmp_path, "supplier_prices.csv")
    first = read_tables(tmp_path, "catalogue")
    change(tmp_path, "UPDATE catalogue SET cost_cents = 1")
    read_document(tmp_path, "supplier_prices.csv")
    assert read_tables(tmp_path, "catalogue") != first

    run(ROOT / "tools" / "company.py", tmp_path)
    assert read_tables(tmp_path, "catalogue") == first


async def test_a_cost_is_set_read_back_and_put_back(tmp_path):
    async with alone("inventory", tmp_path) as call:
        before = await call("get_product", sku="SKU-1004")
        await call("update_product", sku=" sku-1004", cost=74.6)
        assert await call("get_product", sku="SKU-1004") == before | {"cost": 74.6}

        for wrong in ({}, {"cost": 0}, {"cost": True}, {"cost": 5, "price": 1.005}, {"price": 1e9}):
            assert "error" in await call("update_product", sku="SKU-1004", **wrong)
        assert (await call("update_product", sku="A001", cost=5))["error"] == "PRODUCT_NOT_FOUND"
        assert await call("update_product", sku="SKU-1004", cost=before["cost"]) == before

        pages = [await call("list_products", page=page) for page in (1, 2, 3)]
    assert [page["has_more"] for page in pages] == [True, True, False]

    costs = {product["sku"]: Decimal(str(product["cost"])) for page in pages for product in page["products"]}
    ratios = [Decimal(row["new_cost"]) / costs[row["sku"]] for row in read_document(tmp_path, "supplier_prices.csv")]
    assert (Counter(map(int, ratios)), ratios.count(1)) == ({1: 296, 10: 4}, 12)
