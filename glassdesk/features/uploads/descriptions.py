"""Tells a model what an uploaded table holds, and what is in doubt about it, without showing a masked value."""

import re
from collections.abc import Iterable
from typing import Any

from glassdesk.core.i18n import _
from glassdesk.core.uploads import Table
from glassdesk.text.masking.masker import Masker
from glassdesk.text.masking.masks import MASK
from glassdesk.text.sql import QueryNames

MAX_DOUBTS = 20


def describe(table: Table, masker: Masker) -> dict[str, Any]:
    """Describes a table for a model. Its first row is keyed by the columns' names, so a masked column stays masked."""
    description: dict[str, Any] = {
        "table": table.name,
        "rows": table.rows,
        "columns": ", ".join(f"{name} {type}" for name, type in zip(table.columns, table.types, strict=True)),
        "first_row": dict(zip(table.columns, table.example, strict=False)),
    }
    if table.notes:
        description["notes"] = [_mask_quotes(note, table, masker) for note in table.notes]
    return description


def _mask_quotes(note: str, table: Table, masker: Masker) -> str:
    """Masks what a note quotes from a secret column. A note that quotes a cell begins with the name of its column."""
    column = max((name for name in table.columns if note.startswith(name)), key=len, default="")
    if masker.rules.names.secrecy(column) == "plain":
        return note
    return re.sub(r'(?s)["“「].*["”」]', MASK, note)


def doubts_on(tables: Iterable[Table], names: QueryNames, masker: Masker) -> list[str]:
    """Returns what a query's result must say of the tables and columns that it names, a line for each doubt."""
    doubts = []
    for table in tables:
        if table.name not in names.mentioned:
            continue
        for doubt in table.doubts:
            if not doubt.column or doubt.column in names.mentioned or names.takes_all_columns:
                doubts.append(f"{table.name}: {_mask_quotes(doubt.text, table, masker)}")
    lines = [" ".join(doubt.split()) for doubt in doubts[:MAX_DOUBTS]]  # A quoted cell may hold a line break.
    if len(doubts) > MAX_DOUBTS:
        lines.append(_("Further doubts, which the file's own step lists: %(n)d.", n=len(doubts) - MAX_DOUBTS))
    return lines
