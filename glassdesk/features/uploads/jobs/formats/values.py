"""Turns a value of a workbook or of JSON into the text of a cell."""

import json
import unicodedata
from decimal import Decimal
from typing import Any

from glassdesk.features.uploads.jobs.tables.grid import NUMBER

_PLAIN = {"\0": "", "\u00a0": " ", "\u202f": " ", "\u3000": " ", "\u200b": "", "\ufeff": "", NUMBER: ""}


def cell_of(value: Any) -> str:
    """Returns a value as text, which begins with `NUMBER` if it was stored as a number."""
    if type(value) is float and abs(value) < 1e15:
        return f"{NUMBER}{value:.15g}"  # These are the digits that a spreadsheet shows.
    if type(value) is float and value.is_integer() and abs(value) < 1e21:
        return f"{Decimal(repr(value)):.0f}"  # It is too long to be a number, and so is an id.
    if type(value) is int and abs(value) < 10**15:
        return f"{NUMBER}{value}"
    if value is None:
        return ""
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, list | bool) else str(value)
    return clean_text(text.encode(errors="replace").decode())


def clean_text(text: str) -> str:
    """Drops invisible signs, makes odd spaces plain, and joins accents to their letters."""
    if text.isascii() and text.isprintable():
        return text
    for odd, plain in _PLAIN.items():
        text = text.replace(odd, plain)
    return unicodedata.normalize("NFC", text)
