"""Needs no model. To reconcile your own accounts, copy it and change the two sources and the query."""

from glassdesk.workflows import Flow, Inputs, Output, workflow


class NoInputs(Inputs):
    pass


# Payments are added up first, so that an invoice paid in instalments is no mismatch.
MISMATCHES = """
WITH paid AS (
    SELECT reference, min(counterparty) AS counterparty, count(*) AS payments, sum(amount) AS received
    FROM {bank} GROUP BY reference
), compared AS (
    SELECT
        CASE
            WHEN invoice_id IS NULL THEN 'No invoice'
            WHEN received IS NULL AND status = 'PAID' THEN 'Booked as paid, not in the bank'
            WHEN payments > 1 AND received = payments * amount THEN 'Paid twice'
            WHEN received <> amount THEN 'Amount differs'
            WHEN received IS NOT NULL AND status = 'OPEN' THEN 'In the bank, still open'
        END AS mismatch,
        coalesce(invoice_id, reference) AS reference,
        coalesce(customer, counterparty) AS customer,
        amount AS invoiced,
        received,
        coalesce(received, 0) - coalesce(amount, 0) AS difference
    FROM {invoices} FULL JOIN paid ON reference = invoice_id
)
SELECT * FROM compared WHERE mismatch IS NOT NULL ORDER BY mismatch, reference"""
SUMMARY = "SELECT mismatch, count(*) AS cases, sum(difference) AS difference FROM {mismatches} GROUP BY 1 ORDER BY 1"


@workflow(cues=r"\bsample bank\b|示例银行|サンプルの銀行")
async def sample_bank_reconciliation(flow: Flow, inputs: NoInputs) -> Output:
    """Reconcile the sample bank statement, and make a workbook of the mismatches. Not for a user's own file."""
    await flow.call("orders", "get_bank_statement")
    bank = (await flow.call("uploads", "open_file", file="bank_statement.csv")).value["tables"][0]
    invoices = (await flow.call("data", "fetch_all", tool="orders__list_invoices")).value
    found = await flow.call("data", "query", sql=MISMATCHES.format(bank=bank["table"], invoices=invoices["table"]))
    summary = await flow.call("data", "query", sql=SUMMARY.format(mismatches=f"t_{found.id}"))
    sheets = [{"name": "Summary", "table": summary.id}, {"name": "Mismatches", "table": found.id}]
    await flow.call("reports", "make_workbook", title="Bank reconciliation", sheets=sheets)
    lines = [
        f"{bank['rows']:,} bank lines were matched against {invoices['row_count']:,} invoices. "
        f"The workbook lists {found.value['row_count']:,} mismatches:\n",
        *(f"- {row['mismatch']}: {row['cases']}" for row in summary.value["rows"]),
    ]
    return Output(answer="\n".join(lines))
