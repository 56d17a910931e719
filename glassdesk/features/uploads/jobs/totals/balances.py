"""Raises a doubt on the opening and closing balances that a bank statement has among its payments."""

import re

import duckdb

from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.tables import headers, headings
from glassdesk.features.uploads.jobs.tables.grid import Notes
from glassdesk.features.uploads.jobs.totals.figures import Roles

END_ROWS = 2
_BALANCE = re.compile(r"(?i)\bbal(?:ance)?\b|\bsolde\b|saldo|kontostand|(?:brought|carried) forward|余额|残高|繰越")


def doubt_balances(db: duckdb.DuckDBPyConnection, roles: Roles, names: dict[str, str], notes: Notes) -> None:
    """Looks at the first and last rows of a table with dates. No sum proves a balance, so its row stays."""
    of_balances = [cell for cell in roles.marks if _BALANCE.search(names[cell].replace("_", " "))]
    amounts = [cell for cell in roles.marks if cell not in of_balances and not headings.is_key(names[cell])]
    ordered = f"SELECT line, {', '.join(names)} FROM cells ORDER BY line"
    ends = db.execute(f"({ordered} LIMIT {END_ROWS}) UNION ({ordered} DESC LIMIT {END_ROWS}) ORDER BY line").fetchall()
    rows = {line: dict(zip(names, texts, strict=True)) for line, *texts in ends}
    if not any(headers.is_date(row[cell] or "") for row in rows.values() for cell in roles.words):
        return
    for line, row in rows.items():
        if line in notes.settled or not any(_BALANCE.search(row[cell] or "") for cell in roles.words):
            continue
        doubt = _("row %(row)d is counted, but may be a balance. If so, leave it out.", row=line)
        for cell in amounts:
            if row[cell]:
                notes.doubtful_rows.add(line)
                notes.doubt_column(names[cell], doubt)
