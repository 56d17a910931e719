"""Keeps the digits of a JSON number that a float would lose, from a server's message to a result's text."""

import json
from decimal import Decimal
from typing import Any, Self

# A float holds any number that is written with at most this many signs.
SAFE_LENGTH = 15

_encode = json.JSONEncoder(ensure_ascii=False).encode


class LongNumber(float):
    """A long number is a float to all that check or store it, and knows how it was written."""

    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = str(text)
        return number


def parse_float(text: str) -> float:
    number = float(text)
    if len(text) <= SAFE_LENGTH or "e" in text.lower() or Decimal(repr(number)) == Decimal(text):
        return number
    return LongNumber(text)


def dumps(value: Any) -> str:
    """Writes JSON as `json.dumps` does, with each long number as it was written. Other threads get their turns."""
    if isinstance(value, dict):
        return "{" + ", ".join([f"{_encode(name)}: {dumps(inner)}" for name, inner in value.items()]) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(dumps, value)) + "]"
    if isinstance(value, LongNumber):
        return value.text
    return _encode(value)
