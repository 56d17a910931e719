"""An MCP server for the sample company's stock."""

import sqlite3
from typing import Annotated, Any

from company import CURRENCY, transaction
from documents import PRICE_LIST, write_csv
from mcp.server.fastmcp import FastMCP
from mcp.types import CallToolResult
from pydantic import Field
from serving import READS, SETS, WRITES, csv_file, cued_by, refusal, result, serve

server = FastMCP("inventory", log_level="WARNING")

ProductId = Annotated[str, Field(description="A letter and three digits")]
Sku = Annotated[str, Field(description="Begins with SKU-")]
Amount = Annotated[float, Field(ge=0.01, le=1_000_000, strict=True)]

PAGE_SIZE = 100


@server.tool(annotations=READS)
def get_product_stock(product_id: ProductId) -> CallToolResult:
    """Get a product's name, price and units in stock. Use to see how many there are. Not for
    changing the stock."""
    with transaction() as db:
        product = _find_stocked(db, product_id)
    if product is None:
        return _refuse_product_id(product_id)
    return result(
        {
            "product_id": product["product_id"],
            "name": product["name"],
            "stock": product["stock"],
            "unit_price": product["price_cents"] / 100,
            "currency": CURRENCY,
        }
    )


@server.tool(annotations=WRITES)
def deduct_stock(product_id: ProductId, quantity: Annotated[int, Field(ge=1, strict=True)]) -> CallToolResult:
    """Take units of a product out of stock. Use when asked to take out, remove or ship units. Not for
    adding stock, nor for looking it up."""
    with transaction() as db:
        product = _find_stocked(db, product_id)
        if product is None:
            return _refuse_product_id(product_id)
        product_id = product["product_id"]
        left = product["stock"] - quantity
        if left < 0:
            message = f"Only {product['stock']} of {product_id} are in stock, so nothing was taken out."
            return refusal("INSUFFICIENT_STOCK", message)
        db.execute("UPDATE products SET stock = ? WHERE product_id = ?", [left, product_id])
    return result({"product_id": product_id, "deducted": quantity, "remaining_stock": left})


@server.tool(annotations=READS, meta=cued_by("catalog", "产品目录", "カタログ"))
def list_products(page: Annotated[int, Field(ge=1, le=1_000_000)] = 1) -> CallToolResult:
    """List the parts catalogue, a page at a time. Use for the costs and prices of many SKUs. Not for stock."""
    with transaction() as db:
        one_page = "SELECT * FROM catalogue ORDER BY sku LIMIT ? OFFSET ?"
        products = db.execute(one_page, [PAGE_SIZE, (page - 1) * PAGE_SIZE]).fetchall()
        total = db.execute("SELECT count(*) FROM catalogue").fetchone()[0]
    has_more = page * PAGE_SIZE < total
    return result({"products": list(map(_show_part, products)), "total_count": total, "has_more": has_more})


@server.tool(annotations=READS, meta=cued_by("SKU-"))
def get_product(sku: Sku) -> CallToolResult:
    """Get one product of the parts catalogue, with its cost and price. Use when you have its SKU. Not for
    stock."""
    with transaction() as db:
        part = _find_part(db, sku)
    if part is None:
        return _refuse_sku(sku)
    return result(_show_part(part))


@server.tool(annotations=SETS, meta=cued_by("SKU-"))
def update_product(sku: Sku, cost: Amount | None = None, price: Amount | None = None) -> CallToolResult:
    """Set the cost or the price of one product of the parts catalogue. Use to change what we pay or charge.
    Not for stock."""
    if cost is None and price is None:
        return refusal("NOTHING_TO_SET", "Give a cost, a price or both.")
    for amount in (cost, price):
        if amount is not None and abs(amount - round(amount, 2)) > 1e-9:
            return refusal("INVALID_AMOUNT", f"{amount} has more than two decimal places, so nothing was changed.")
    with transaction() as db:
        update = """UPDATE catalogue SET cost_cents = coalesce(round(? * 100), cost_cents),
            price_cents = coalesce(round(? * 100), price_cents) WHERE sku = ?"""
        db.execute(update, [cost, price, sku.strip().upper()])
        part = _find_part(db, sku)
    if part is None:
        return _refuse_sku(sku)
    return result(_show_part(part))


@server.tool(annotations=READS, meta=cued_by("download", "下载", "ダウンロード"))
def get_supplier_price_list() -> CallToolResult:
    """Get the sample supplier's new price list as a CSV file. Use to update the catalogue's costs, if the
    user gave no list. Not for our own prices."""
    return csv_file(PRICE_LIST, write_csv(PRICE_LIST))


def _find_part(db: sqlite3.Connection, sku: str) -> sqlite3.Row | None:
    return next(db.execute("SELECT * FROM catalogue WHERE sku = ?", [sku.strip().upper()]), None)


def _show_part(part: sqlite3.Row) -> dict[str, Any]:
    return {
        "sku": part["sku"],
        "name": part["name"],
        "category": part["category"],
        "cost": part["cost_cents"] / 100,
        "price": part["price_cents"] / 100,
        "currency": CURRENCY,
    }


def _refuse_sku(sku: str) -> CallToolResult:
    message = f"The catalogue has no product {sku}. For an id such as A001, use get_product_stock."
    return refusal("PRODUCT_NOT_FOUND", message)


def _find_stocked(db: sqlite3.Connection, product_id: str) -> sqlite3.Row | None:
    rows = db.execute("SELECT * FROM products WHERE product_id = ?", [product_id.strip().upper()])
    return next(rows, None)


def _refuse_product_id(product_id: str) -> CallToolResult:
    return refusal("PRODUCT_NOT_FOUND", f"There is no product {product_id}. An id is a letter and three digits.")


if __name__ == "__main__":
    serve(server)
