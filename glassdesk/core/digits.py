"""Writes numbers for people, with every digit that they have."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from glassdesk.core.rows import is_number

# Past so many zeros before or after its digits, a number is written with an exponent.
MAX_ZEROS = 30


def write_number(number: int | float | Decimal, is_grouped: bool = True) -> str:
    """Writes a number out in full. If it `is_grouped`, it gets thousands marks."""
    exact = Decimal(str(number).removesuffix(".0")) if isinstance(number, float) else Decimal(number)
    if not exact.is_finite():
        return str(number)
    if abs(exact.adjusted()) > MAX_ZEROS and not isinstance(number, int):
        return str(number)
    return f"{exact:,f}" if is_grouped else f"{exact:f}"


def write_column(values: Sequence[Any]) -> list[str]:
    """Returns each value as text. A column of whole numbers may hold ids or years, so it gets no thousands marks."""
    is_grouped = any(isinstance(value, float | Decimal) for value in values)
    return [_write_cell(value, is_grouped) for value in values]


def _write_cell(value: Any, is_grouped: bool) -> str:
    if is_number(value):
        return write_number(value, is_grouped)
    if value is None:
        return ""
    return str(value).removesuffix(" 00:00:00")
