"""Makes up the sample company's trade business: its catalogue, its invoices, and what its bank and a supplier say.

All of it is seeded, so every install has the same rows. Amounts are in cents.
"""

import random
import sqlite3
from datetime import date, timedelta
from itertools import product
from typing import NamedTuple

INVOICE_COUNT = 2000

_TABLES = {
    "catalogue": """sku TEXT PRIMARY KEY, name TEXT NOT NULL, category TEXT NOT NULL,
        cost_cents INTEGER NOT NULL CHECK (cost_cents > 0), price_cents INTEGER NOT NULL CHECK (price_cents > 0)""",
    "supplier_prices": "sku TEXT PRIMARY KEY, description TEXT NOT NULL, cost_cents INTEGER NOT NULL",
    "invoices": """invoice_id TEXT PRIMARY KEY, customer TEXT NOT NULL, issued_on TEXT NOT NULL, due_on TEXT NOT NULL,
        amount_cents INTEGER NOT NULL, status TEXT NOT NULL""",
    "bank_lines": """transaction_id TEXT PRIMARY KEY, booked_on TEXT NOT NULL, counterparty TEXT NOT NULL,
        reference TEXT NOT NULL, amount_cents INTEGER NOT NULL""",
}

_PARTS = {
    "Cabling": ("Cable reel", "Patch panel", "Junction box", "Cable tray", "Conduit kit"),
    "Networking": ("Network switch", "Access point", "Router", "Media converter", "Antenna"),
    "Power": ("Power supply", "Surge protector", "Battery pack", "Power strip", "Transformer"),
    "Security": ("Door sensor", "Card reader", "Keypad", "Dome camera", "Siren"),
    "Mounting": ("Wall bracket", "Rack shelf", "Ceiling mount", "Enclosure", "Rail kit"),
}
_RANGES = ("Basic", "Plus", "Pro", "Outdoor")
_SIZES = ("S", "M", "L")
_SAME_COSTS = 12
_TENFOLD_COSTS = 4

_PLACES = ("Alder", "Birch", "Cedar", "Harbor", "Juniper", "Lakeside", "Maple", "Northgate", "Quarry", "Willow")
_TRADES = ("Builders", "Clinics", "Electrical", "Hotels", "Logistics", "Offices", "Schools", "Security")
_CUSTOMERS = [" ".join(words) for words in product(_PLACES, _TRADES)]
_FIRST_DAY = date(2024, 4, 1)
_DAYS = 61
_TERMS = timedelta(30)
# Of each 2,000 invoices, so many meet each fate. The others are paid in full. The first two are no mismatch.
_FATES = {
    "still open": 120,
    "two instalments": 15,
    "never arrived": 9,
    "not booked": 7,
    "fee deducted": 6,
    "discount taken": 4,
    "digits swapped": 3,
    "paid twice": 5,
}


class _Payment(NamedTuple):
    day: date
    counterparty: str
    reference: str
    cents: int


_WITHOUT_INVOICE = (
    _Payment(date(2024, 4, 30), "Bank", "Account fee April", -45_00),
    _Payment(date(2024, 5, 14), "Oakfield Dental", "Thank you", 812_40),
    _Payment(date(2024, 5, 22), "Maple Hotels", "INV-99017", 1_260_00),
    _Payment(date(2024, 5, 31), "Bank", "Account fee May", -45_00),
    _Payment(date(2024, 6, 11), "Cedar Builders", "Deposit", 2_500_00),
    _Payment(date(2024, 6, 28), "Bank", "Interest", 131_77),
)


def fill(db: sqlite3.Connection, invoice_count: int = INVOICE_COUNT) -> None:
    """Makes the trade's tables anew. It touches no other table."""
    for table, columns in _TABLES.items():
        db.execute(f"DROP TABLE IF EXISTS {table}")
        db.execute(f"CREATE TABLE {table} ({columns})")
    _fill_catalogue(db)
    _fill_ledger(db, invoice_count)


def _fill_catalogue(db: sqlite3.Connection) -> None:
    dice = random.Random("catalogue")
    parts = [(category, part) for category, names in _PARTS.items() for part in names]
    products = list(product(parts, _RANGES, _SIZES))
    special = dice.sample(range(len(products)), _SAME_COSTS + _TENFOLD_COSTS)
    for place, ((category, part), product_range, size) in enumerate(products):
        sku = f"SKU-{1001 + place}"
        name = f"{part} {product_range} {size}"
        cost = dice.randint(8_00, 240_00)
        price = round(cost * dice.uniform(1.35, 1.8))
        new_cost = round(cost * dice.uniform(1.02, 1.07))
        if place in special[:_SAME_COSTS]:
            new_cost = cost
        elif place in special:
            new_cost *= 10
        db.execute("INSERT INTO catalogue VALUES (?, ?, ?, ?, ?)", [sku, name, category, cost, price])
        db.execute("INSERT INTO supplier_prices VALUES (?, ?, ?)", [sku, name, new_cost])


def _fill_ledger(db: sqlite3.Connection, count: int) -> None:
    dice = random.Random("ledger")
    fates = [fate for fate, usual in _FATES.items() for _invoice in range(usual * count // INVOICE_COUNT)]
    fates += ["paid"] * (count - len(fates))
    dice.shuffle(fates)
    payments = list(_WITHOUT_INVOICE)
    for place, fate in enumerate(fates):
        invoice_id = f"INV-{10001 + place}"
        customer = dice.choice(_CUSTOMERS)
        issued = _FIRST_DAY + timedelta(place * _DAYS // count)
        cents = dice.randint(120_00, 4_800_00)
        status = "OPEN" if fate in ("still open", "not booked") else "PAID"
        invoice = [invoice_id, customer, str(issued), str(issued + _TERMS), cents, status]
        db.execute("INSERT INTO invoices VALUES (?, ?, ?, ?, ?, ?)", invoice)
        for paid in _list_amounts_paid(fate, cents):
            payments.append(_Payment(issued + timedelta(dice.randint(2, 30)), customer, invoice_id, paid))
    for number, payment in enumerate(sorted(payments), 500_001):
        line = [f"TX-{number}", str(payment.day), payment.counterparty, payment.reference, payment.cents]
        db.execute("INSERT INTO bank_lines VALUES (?, ?, ?, ?, ?)", line)


def _list_amounts_paid(fate: str, cents: int) -> list[int]:
    match fate:
        case "still open" | "never arrived":
            return []
        case "two instalments":
            return [cents // 2, cents - cents // 2]
        case "fee deducted":
            return [cents - 25_00]
        case "discount taken":
            return [round(cents * 0.98)]
        case "digits swapped":
            return [_swap_digits(cents)]
        case "paid twice":
            return [cents, cents]
    return [cents]


def _swap_digits(cents: int) -> int:
    """Swaps the first two neighbouring digits that differ, after the leading one."""
    digits = list(str(cents))
    for place in range(1, len(digits) - 1):
        if digits[place] != digits[place + 1]:
            digits[place], digits[place + 1] = digits[place + 1], digits[place]
            break
    return int("".join(digits))
