"""Writes the files that the sample company gets from others: its bank's statement, and a supplier's price list.

Run as a program with a file's name, it prints that file.
"""

import csv
import io
import sys

from company import CURRENCY, transaction

BANK_STATEMENT = "bank_statement.csv"
PRICE_LIST = "supplier_prices.csv"

_QUERIES = {
    BANK_STATEMENT: """SELECT transaction_id, booked_on, counterparty, reference,
        printf('%.2f', amount_cents / 100.0) AS amount, ? AS currency FROM bank_lines ORDER BY transaction_id""",
    PRICE_LIST: """SELECT sku, description, printf('%.2f', cost_cents / 100.0) AS new_cost, ? AS currency
        FROM supplier_prices ORDER BY sku""",
}


def write_csv(name: str) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    with transaction() as db:
        rows = db.execute(_QUERIES[name], [CURRENCY])
        writer.writerow(column[0] for column in rows.description)
        writer.writerows(rows)
    return text.getvalue().encode()


if __name__ == "__main__":
    sys.stdout.buffer.write(write_csv(sys.argv[1]))
