"""The job of matching the sample bank statement to the invoices: a model that does it, and the right answer."""

import csv
import io
import re
import sqlite3
from collections import defaultdict
from contextlib import closing
from decimal import Decimal

from python_calamine import CalamineWorkbook

from glassdesk.features.uploads.service import Uploads
from glassdesk.gate.request import Call as GateCall
from tests.support.in_process import ask, upload
from tests.support.scripted_model import Call, ScriptedModel

REQUEST = "Match this bank file against our invoices, and give me the mismatches in a workbook."

_MISMATCHES = """SELECT * FROM (
SELECT CASE WHEN invoice_id IS NULL THEN 'No invoice'
WHEN received IS NULL AND status = 'PAID' THEN 'Booked as paid, not in the bank'
WHEN received = 2 * amount THEN 'Paid twice' WHEN received <> amount THEN 'Amount differs'
WHEN received = amount AND status = 'OPEN' THEN 'In the bank, still open' END AS mismatch,
coalesce(invoice_id, reference) AS reference, amount AS invoiced, received
FROM {invoices} FULL JOIN (SELECT reference, sum(amount) AS received FROM {bank} GROUP BY 1) ON reference = invoice_id
) WHERE mismatch IS NOT NULL ORDER BY 1, 2"""
_SUMMARY = "SELECT mismatch, count(*) AS cases FROM {mismatches} GROUP BY 1 ORDER BY 1"
_TABLE = re.compile(r'(?:"table": "|\(Table )(\w+)')


class Accountant(ScriptedModel):
    """Its steps and its SQL are scripted. It takes every name of a tool or a table from the request that it answers."""

    def reply_to(self, request):
        texts = [message["content"] for message in request["messages"] if message["role"] in ("user", "tool")]
        match texts:
            case [_attachment]:
                return [Call(self._find_tool("all pages"), tool=self._find_tool("List the invoices"))]
            case [attachment, fetched]:
                bank = _find_table(attachment, "reference", "amount")
                invoices = _find_table(fetched, "invoice_id", "amount", "status", "PAID")
                return [Call(self._find_tool("SQL SELECT"), sql=_MISMATCHES.format(bank=bank, invoices=invoices))]
            case [_, _, found]:
                return [Call(self._find_tool("SQL SELECT"), sql=_SUMMARY.format(mismatches=_find_table(found)))]
            case [_, _, found, summary]:
                sheets = [
                    {"name": "Summary", "table": _find_table(summary)},
                    {"name": "Mismatches", "table": _find_table(found)},
                ]
                return [Call(self._find_tool("Excel workbook"), title="Reconciliation", sheets=sheets)]
        return ["The workbook lists the mismatches."]

    def _find_tool(self, words):
        functions = [tool["function"] for tool in self.requests[-1]["tools"]]
        (name,) = [function["name"] for function in functions if words in function["description"]]
        return name


def _find_table(text, *needed_words):
    assert all(word in text for word in needed_words), text
    return _TABLE.search(text)[1]


async def reconcile(runtime, statement):
    """Attaches the statement to the request, and returns the run."""
    await upload(runtime, "bank_statement.csv", statement)
    run = await ask(runtime, REQUEST, attached=[GateCall("uploads", "open_file", {"file": "bank_statement.csv"})])
    assert run.status == "done", run.error
    return run


async def read_mismatches(runtime, run):
    """Returns the rows of the run's workbook, as `work_out_mismatches` does."""
    (file,) = [file for step in run.steps for file in step.files if file.name.endswith(".xlsx")]
    stored = await runtime.service(Uploads).get_file(await runtime.accounts.first_admin(), file.id)
    heading, *rows = (
        CalamineWorkbook.from_filelike(io.BytesIO(stored.content)).get_sheet_by_name("Mismatches").to_python()
    )
    records = [dict(zip(map(str.lower, heading), row, strict=True)) for row in rows]
    return sorted(
        (each["mismatch"], each["reference"], _as_cents(each["invoiced"]), _as_cents(each["received"]))
        for each in records
    )


def _as_cents(cell):
    return round((cell or 0) * 100)


def work_out_mismatches(data_dir, statement):
    """Returns each mismatch's kind, reference, and cents invoiced and received. It uses none of Glassdesk's code."""
    payments = defaultdict(list)
    for line in csv.DictReader(io.StringIO(statement.decode())):
        payments[line["reference"]].append(int(Decimal(line["amount"]) * 100))
    with closing(sqlite3.connect(data_dir / "company.db")) as db:
        invoices = db.execute("SELECT invoice_id, amount_cents, status FROM invoices").fetchall()
    mismatches = []
    for invoice_id, cents, status in invoices:
        paid = payments.pop(invoice_id, [])
        kind = _judge(cents, status, paid)
        if kind:
            mismatches.append((kind, invoice_id, cents, sum(paid)))
    mismatches += [("No invoice", reference, 0, sum(paid)) for reference, paid in payments.items()]
    return sorted(mismatches)


def _judge(cents, status, paid):
    if not paid:
        return "Booked as paid, not in the bank" if status == "PAID" else None
    if paid == [cents, cents]:
        return "Paid twice"
    if sum(paid) != cents:
        return "Amount differs"
    return "In the bank, still open" if status == "OPEN" else None
