"""Needs no model. It changes nothing by itself: it proposes a change set, which a person approves."""

from glassdesk.workflows import Flow, Inputs, Output, workflow


class NoInputs(Inputs):
    pass


COMPARISON = """SELECT sku, name, cost, new_cost, round(100 * (new_cost - cost) / cost, 1) AS change_in_percent
    FROM {products} JOIN {prices} USING (sku) ORDER BY sku"""


@workflow(cues=r"\bsample price list\b|示例价目表|サンプルの価格表")
async def sample_price_update(flow: Flow, inputs: NoInputs) -> Output:
    """Apply the sample price list to the catalogue's costs, with one approval. Not for a user's own file."""
    await flow.call("inventory", "get_supplier_price_list")
    prices = (await flow.call("uploads", "open_file", file="supplier_prices.csv")).value["tables"][0]
    products = (await flow.call("data", "fetch_all", tool="inventory__list_products")).value
    compared = await flow.call(
        "data", "query", sql=COMPARISON.format(products=products["table"], prices=prices["table"])
    )
    if not await flow.has("changes", "propose"):
        await flow.call("reports", "make_workbook", title="New costs", sheets=[{"name": "Costs", "table": compared.id}])
        return Output(
            answer="You cannot propose changes here, so nothing was changed. The workbook compares the costs."
        )
    proposed = await flow.call(
        "changes",
        "propose",
        tool="inventory__update_product",
        table=f"t_{compared.id}",
        arguments={"sku": "{{sku}}", "cost": "{{new_cost}}"},
        reason="Apply the supplier's new price list",
    )
    counts = ", ".join(f"{count} {status}" for status, count in proposed.value["counts"].items() if count)
    return Output(answer=f"The supplier's costs were proposed as one change set. Its rows: {counts}.")
