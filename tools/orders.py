"""An MCP server for the sample company's orders."""

import re
import sqlite3
from typing import Annotated, Any

from company import CURRENCY, transaction
from documents import BANK_STATEMENT, write_csv
from mcp.server.fastmcp import FastMCP
from mcp.types import CallToolResult
from pydantic import Field
from serving import READS, csv_file, cued_by, refusal, result, serve

server = FastMCP("orders", log_level="WARNING")

_MEANINGS = {
    "PROCESSING": "It is being packed.",
    "SHIPPED": "It is on its way.",
    "DELIVERED": "It has arrived, and the customer has received it.",
}


@server.tool(annotations=READS)
def get_order_details(order_id: Annotated[str, Field(description="Begins with ORD-")]) -> CallToolResult:
    """Get one order's status, total and date. Use when you have its order id. Not for finding a
    customer's orders, nor for stock."""
    with transaction() as db:
        order = db.execute("SELECT * FROM orders WHERE order_id = ?", [order_id.strip().upper()]).fetchone()
    if order is None:
        return refusal("ORDER_NOT_FOUND", f"There is no order {order_id}. Order ids begin with ORD-.")
    return result(_show_order(order) | {"status_meaning": _MEANINGS[order["status"]]})


@server.tool(annotations=READS)
def list_recent_orders(
    user_id: Annotated[str, Field(description="Begins with U")],
    limit: Annotated[int, Field(ge=1, le=100)] = 5,
) -> CallToolResult:
    """List one customer's latest orders. Use when you have a user id. Not for a single known order,
    nor for monthly totals."""
    user_id = user_id.strip().upper()
    with transaction() as db:
        if not db.execute("SELECT 1 FROM users WHERE user_id = ?", [user_id]).fetchone():
            return refusal("USER_NOT_FOUND", f"There is no customer {user_id}.")
        latest = "SELECT * FROM orders WHERE user_id = ? ORDER BY created_at DESC LIMIT ?"
        return result({"orders": [_show_order(order) for order in db.execute(latest, [user_id, limit])]})


@server.tool(annotations=READS)
def get_monthly_order_summary(year_month: Annotated[str, Field(description="YYYY-MM")]) -> CallToolResult:
    """Get the number of orders and the sales total of one month. Use for questions on a month's sales.
    Not for single orders or customers."""
    if not re.fullmatch(r"[0-9]{4}-(0[1-9]|1[0-2])", year_month):
        return refusal("INVALID_MONTH", f"{year_month} is not a month. Write it as YYYY-MM.")
    with transaction() as db:
        summary = "SELECT count(*), total(total_cents) FROM orders WHERE substr(created_at, 1, 7) = ?"
        count, cents = db.execute(summary, [year_month]).fetchone()
    return result({"year_month": year_month, "order_count": count, "total_amount": cents / 100, "currency": CURRENCY})


@server.tool(annotations=READS, meta=cued_by("invoices", "发票列表", "請求書一覧"))
def list_invoices(
    cursor: Annotated[str, Field(description="The last page's next_cursor")] = "",
    limit: Annotated[int, Field(ge=1, le=500)] = 100,
) -> CallToolResult:
    """List the invoices to trade customers, a page at a time. Use to see which are PAID or OPEN in our
    books. Not for orders."""
    with transaction() as db:
        if cursor and not db.execute("SELECT 1 FROM invoices WHERE invoice_id = ?", [cursor]).fetchone():
            return refusal("INVALID_CURSOR", f"{cursor} is not a cursor. Leave it out to get the first page.")
        following = "SELECT * FROM invoices WHERE invoice_id > ? ORDER BY invoice_id LIMIT ?"
        invoices = db.execute(following, [cursor, limit + 1]).fetchall()
        total = db.execute("SELECT count(*) FROM invoices").fetchone()[0]
    page = invoices[:limit]
    next_cursor = page[-1]["invoice_id"] if len(invoices) > limit else None
    return result({"invoices": list(map(_show_invoice, page)), "total_count": total, "next_cursor": next_cursor})


@server.tool(annotations=READS, meta=cued_by("download", "下载", "ダウンロード"))
def get_bank_statement() -> CallToolResult:
    """Get the sample company's bank statement as a CSV file. Use to match payments to invoices, if the
    user gave no statement. Not for orders."""
    return csv_file(BANK_STATEMENT, write_csv(BANK_STATEMENT))


def _show_invoice(invoice: sqlite3.Row) -> dict[str, Any]:
    return {
        "invoice_id": invoice["invoice_id"],
        "customer": invoice["customer"],
        "issued_on": invoice["issued_on"],
        "due_on": invoice["due_on"],
        "amount": invoice["amount_cents"] / 100,
        "currency": CURRENCY,
        "status": invoice["status"],
    }


def _show_order(order: sqlite3.Row) -> dict[str, Any]:
    return {
        "order_id": order["order_id"],
        "user_id": order["user_id"],
        "status": order["status"],
        "total_amount": order["total_cents"] / 100,
        "currency": CURRENCY,
        "order_placed_at": order["created_at"],
    }


if __name__ == "__main__":
    with transaction():  # This fills the database, so that SQL finds it even before the first call.
        pass
    serve(server)
