"""Products and a ledger of all that happened to them, in a SQLite file that a server and a test share."""

import sqlite3
from collections import defaultdict
from typing import NamedTuple

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS products (sku TEXT PRIMARY KEY, cost REAL, new_cost REAL, is_locked INTEGER, batch INTEGER);
CREATE TABLE IF NOT EXISTS ledger (place INTEGER PRIMARY KEY, kind TEXT, sku TEXT, cost REAL);
"""


class Event(NamedTuple):
    place: int
    kind: str  # read, received, written, refused or edited
    cost: float


class PriceBook:
    """Each change is one transaction with its line in the ledger, so a kill cannot part them."""

    def __init__(self, folder):
        self.db = sqlite3.connect(folder / "prices.db", timeout=60)
        self.db.executescript(_SCHEMA)

    def add(self, products):
        with self.db:
            self.db.executemany("INSERT INTO products VALUES (?, ?, ?, ?, ?)", products)

    def list_new_costs(self, batch):
        rows = self.db.execute("SELECT sku, new_cost FROM products WHERE batch = ? ORDER BY rowid", [batch])
        return [{"sku": sku, "cost": cost} for sku, cost in rows]

    def cost(self, sku):
        return self.db.execute("SELECT cost FROM products WHERE sku = ?", [sku]).fetchone()[0]

    def is_locked(self, sku):
        return self.db.execute("SELECT is_locked FROM products WHERE sku = ?", [sku]).fetchone()[0]

    def note(self, kind, sku, cost=None):
        """Returns the product's cost as of this line."""
        with self.db:
            self.db.execute("INSERT INTO ledger (kind, sku, cost) VALUES (?, ?, ?)", [kind, sku, cost])
            if kind in ("written", "edited"):
                self.db.execute("UPDATE products SET cost = ? WHERE sku = ?", [cost, sku])
            return self.cost(sku)

    def last_place(self):
        return self.db.execute("SELECT coalesce(max(place), 0) FROM ledger").fetchone()[0]

    def list_received(self, after):
        rows = self.db.execute("SELECT sku FROM ledger WHERE place > ? AND kind = 'received' ORDER BY place", [after])
        return [sku for (sku,) in rows]

    def events_by_sku(self, after):
        events = defaultdict(list)
        for place, kind, sku, cost in self.db.execute("SELECT * FROM ledger WHERE place > ? ORDER BY place", [after]):
            events[sku].append(Event(place, kind, cost))
        return events
