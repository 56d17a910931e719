"""Writes lines of CSV that a spreadsheet can open safely."""

import csv
import io
import re
from collections.abc import Iterable

from glassdesk.web.views.wording import as_plain_text

# Without it, Excel does not read a file as UTF-8.
BYTE_ORDER_MARK = "\ufeff"
_FORMULA_SIGNS = tuple("=+-@＝＋－＠")
# A spreadsheet would turn such text into another number or a date: 00123, 1E5, 1-2, or an id of over 15 digits.
_CONVERTED = re.compile(r"0[0-9]+|[0-9]{16,}|[0-9.]+[eE][-+]?[0-9]+|[0-9]+(?:[-/:][0-9]+)+")


def write_csv_lines(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(_as_cell, row) for row in rows)
    return text.getvalue()


def _as_cell(value: object) -> str:
    """Returns a cell's text. A leading apostrophe keeps a spreadsheet from running it as a formula or converting it."""
    if value is None:
        return ""
    text = as_plain_text(value)
    is_number = type(value) in (int, float)
    may_be_formula = not is_number and (text[:1].isspace() or text.startswith(_FORMULA_SIGNS))
    if may_be_formula or _CONVERTED.fullmatch(text):
        return f"'{text}"
    return text
