"""Opens the sample company's SQLite database, which the business servers share and fill on first use.

Run as a program, it resets that data.
"""

import calendar
import os
import random
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path

import platformdirs
import trade

CURRENCY = "USD"

_TABLES = (
    """CREATE TABLE products (product_id TEXT PRIMARY KEY, name TEXT NOT NULL,
       stock INTEGER NOT NULL CHECK (stock >= 0), price_cents INTEGER NOT NULL)""",
    "CREATE TABLE users (user_id TEXT PRIMARY KEY)",
    """CREATE TABLE orders (order_id TEXT PRIMARY KEY, user_id TEXT NOT NULL REFERENCES users,
       status TEXT NOT NULL, total_cents INTEGER NOT NULL, created_at TEXT NOT NULL)""",
    """CREATE TABLE tickets (number INTEGER PRIMARY KEY, subject TEXT NOT NULL, body TEXT NOT NULL,
       status TEXT NOT NULL DEFAULT 'OPEN', created_at TEXT NOT NULL)""",
)
_PRODUCTS = (
    ("A001", "High-performance server", 8, 128_000_00),
    ("B002", "Smart lock", 20, 1_599_00),
    ("C003", "USB capture card", 0, 899_00),
)
_USERS = [f"U{number}" for number in range(1001, 1061)]
_KNOWN_ORDER = ("ORD-123456", "U1001", "DELIVERED", 299_99, "2024-05-15T10:30:00Z")
_MAY_2024_ORDERS = 89
_MAY_2024_CENTS = 12_450_00


@contextmanager
def transaction() -> Iterator[sqlite3.Connection]:
    """Holds the write lock throughout, so a check and the change after it cannot be parted."""
    folder = Path(os.environ.get("GLASSDESK_DATA_DIR") or platformdirs.user_data_path("glassdesk"))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with closing(sqlite3.connect(folder / "company.db", timeout=30, isolation_level=None)) as db, db:
        db.row_factory = sqlite3.Row
        db.execute("BEGIN IMMEDIATE")
        _upgrade(db)
        yield db


def reset() -> None:
    with transaction() as db:
        for table in ("tickets", "orders", "users", "products"):
            db.execute(f"DROP TABLE {table}")
        db.execute("PRAGMA user_version = 0")
        _upgrade(db)


def timestamp(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def _upgrade(db: sqlite3.Connection) -> None:
    """Takes the steps that this database has not had. Each only adds tables, so what users changed is kept."""
    steps = (_fill_shop, trade.fill)
    version = db.execute("PRAGMA user_version").fetchone()[0]
    for number, step in enumerate(steps[version:], version + 1):
        step(db)
        db.execute(f"PRAGMA user_version = {number}")


def _fill_shop(db: sqlite3.Connection) -> None:
    for table in _TABLES:
        db.execute(table)
    db.executemany("INSERT INTO products VALUES (?, ?, ?, ?)", _PRODUCTS)
    db.executemany("INSERT INTO users VALUES (?)", [(user,) for user in _USERS])
    db.executemany("INSERT INTO orders VALUES (?, ?, ?, ?, ?)", [_KNOWN_ORDER, *_make_orders(datetime.now(UTC))])


def _make_orders(today: datetime) -> Iterator[tuple[str, str, str, int, str]]:
    """Yields the orders of May 2024 as documented, and of the last 24 months, so that "last month" has an answer."""
    this_month = today.year * 12 + today.month - 1
    months = {(index // 12, index % 12 + 1) for index in range(this_month - 24, this_month + 1)} | {(2024, 5)}
    number = 200_000
    for year, month in sorted(months):
        dice = random.Random(f"{year}-{month}")
        start = datetime(year, month, 1, tzinfo=UTC)
        seconds = calendar.monthrange(year, month)[1] * 86_400
        totals = _make_totals(dice, year, month)
        for cents, second in zip(totals, sorted(dice.sample(range(seconds), len(totals))), strict=True):
            placed = start + timedelta(seconds=second)
            if placed <= today:
                number += 1
                yield f"ORD-{number}", dice.choice(_USERS), _status_at(today - placed), cents, timestamp(placed)


def _make_totals(dice: random.Random, year: int, month: int) -> list[int]:
    if (year, month) != (2024, 5):
        return [dice.randint(15_00, 320_00) for _ in range(dice.randint(70, 130))]
    # With the known order, these add up to the month's documented total.
    count = _MAY_2024_ORDERS - 1
    floor = 15_00
    spare = _MAY_2024_CENTS - _KNOWN_ORDER[3] - count * floor
    cuts = [0, *sorted(dice.sample(range(spare), count - 1)), spare]
    return [floor + end - begin for begin, end in pairwise(cuts)]


def _status_at(age: timedelta) -> str:
    if age.days < 2:
        return "PROCESSING"
    if age.days < 7:
        return "SHIPPED"
    return "DELIVERED"


if __name__ == "__main__":
    reset()
