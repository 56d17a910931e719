"""Inputs that the cases of several features share."""

from benchmarks.isolation.case import call, result_of

YEARLY = "0 8 1 1 *"


def table(user, rows):
    sql = f"SELECT range AS n, 'Product ' || range AS product, range * 1.08345 AS amount FROM range({rows})"
    return result_of(call(user, "data.query", sql=sql))["result"]


def sales(rows):
    lines = (f"{n},2026-11-{n % 28 + 1:02},Region {n % 7},{n % 9000}.25,pw{n}x\n" for n in range(rows))
    return ("order,date,region,amount,password\n" + "".join(lines)).encode()
