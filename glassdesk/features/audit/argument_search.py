"""Finds a text in the arguments of the log's entries, without regard to case.

The column holds JSON with escapes such as \\u00e9, which SQL cannot compare without case. So SQL only narrows the
entries down, and each of those is then checked here.
"""

import json
from itertools import groupby

from sqlalchemy import ColumnElement, Text, cast
from sqlmodel import col

from glassdesk.store.tables.gate import AuditRow


def may_hold(text: str) -> ColumnElement[bool]:
    """Returns a condition that each entry with this text meets, and few others."""
    runs = ["".join(signs) for is_comparable, signs in groupby(text, _is_comparable) if is_comparable]
    as_stored = json.dumps(max(runs, key=len, default=""))[1:-1]
    return cast(col(AuditRow.arguments), Text).icontains(as_stored, autoescape=True)


def holds(entry: AuditRow, text: str) -> bool:
    wanted = json.dumps(text, ensure_ascii=False)[1:-1]
    return wanted.lower() in json.dumps(entry.arguments, ensure_ascii=False).lower()


def _is_comparable(sign: str) -> bool:
    return sign.isascii() or sign.lower() == sign.upper()
