"""Compares values as servers normalise them: "74.60" for 74.6, trimmed text, another spelling of a date."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any

from glassdesk.features.changes.readers.names import squash

# A leading zero or plus marks a code or a phone number, and not an amount.
_AMOUNT = re.compile(r"-?(0|[1-9]\d{0,39})(\.\d{1,40})?", re.ASCII)
_ISO_DATE = re.compile(r"\d{4}[-/]\d\d[-/]\d\d([T ]\d\d:\d\d.{0,22})?", re.ASCII)
_MILLISECONDS = re.compile(r"/Date\((-?\d{1,14})(?:[-+]\d{4})?\)/", re.ASCII)
_WRITTEN_DATES = ("%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%a %b %d %Y")
_LONGEST_DATE = 40
# A float holds 15 digits, so a sum may come back with noise beyond those.
_NOISE = Decimal("1e-15")


def is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str | list | dict) and not value)


def as_decimal(value: Any) -> Decimal | None:
    """Returns an amount as a decimal, also if it is written as text, or None if the value is no amount."""
    if type(value) in (int, float, Decimal):
        number = Decimal(str(value))
        return number if number.is_finite() else None
    if isinstance(value, str) and _AMOUNT.fullmatch(value.strip()):
        return Decimal(value.strip())
    return None


def as_moment(value: Any) -> datetime | None:
    """Returns the moment that a text names beyond doubt. A date is its midnight, and no zone means UTC."""
    if not isinstance(value, str) or not 8 <= len(value) <= _LONGEST_DATE:
        return None
    text = value.strip()
    with suppress(ValueError, OverflowError, OSError):
        if _ISO_DATE.fullmatch(text):
            moment = datetime.fromisoformat(text.replace("/", "-"))
            return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
        stamp = _MILLISECONDS.fullmatch(text)
        if stamp:
            return datetime.fromtimestamp(int(stamp[1]) / 1000, UTC)
    if text[-4:].isdigit() and " " in text:
        for spelling in _WRITTEN_DATES:
            with suppress(ValueError):
                return datetime.strptime(text, spelling).replace(tzinfo=UTC)
    return None


def as_day(value: Any) -> date | None:
    """Returns the day of a date that has no time, or whose time is midnight in its own zone."""
    moment = as_moment(value)
    if moment is None or moment.time() != time():
        return None
    return moment.date()


def is_same_value(one: Any, other: Any) -> bool:
    """Tells whether two values differ at most in how they are written."""
    if is_empty(one) or is_empty(other):
        return is_empty(one) and is_empty(other)
    if isinstance(one, bool) or isinstance(other, bool):
        return _as_truth(one) == _as_truth(other)
    if one == other:
        return True
    if isinstance(one, dict) and isinstance(other, dict):
        return all(is_same_value(one.get(name), other.get(name)) for name in one.keys() | other.keys())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(is_same_value, one, other))
    return _is_same_amount(one, other) or _is_same_text(one, other)


def shows_value(stored: Any, requested: Any) -> bool:
    """Tells whether a field holds what was requested. A server may add fields to the objects in a list."""
    if isinstance(requested, dict) and isinstance(stored, dict) and requested:
        by_name = {squash(name): value for name, value in stored.items()}
        return all(shows_value(by_name.get(squash(name)), value) for name, value in requested.items())
    if isinstance(requested, list) and isinstance(stored, list):
        return len(stored) == len(requested) and all(map(shows_value, stored, requested))
    if stored is False and is_empty(requested):  # some servers give false for an empty field
        return True
    return is_same_value(stored, requested)


def is_reordered(stored: Any, requested: Any) -> bool:
    """Tells whether a list of plain values has what was requested, in whatever order."""
    if not isinstance(stored, list) or not isinstance(requested, list):
        return False
    is_plain = not any(isinstance(each, dict | list) for each in requested)
    return is_plain and sorted(map(str, stored)) == sorted(map(str, requested))


def is_rounded(stored: Any, requested: Any) -> bool:
    """Tells whether a field holds the requested amount, but for the digits beyond its cents."""
    kept = as_decimal(stored)
    wanted = as_decimal(requested)
    return kept is not None and wanted is not None and abs(kept - wanted) <= Decimal("0.005")


def _as_truth(value: object) -> object:
    return {"true": True, "false": False, "1": True, "0": False}.get(str(value).lower(), value)


def _is_same_amount(one: Any, other: Any) -> bool:
    first = as_decimal(one)
    second = as_decimal(other)
    if first is None or second is None:
        return False
    if float in (type(one), type(other)):
        return abs(first - second) <= abs(first) * _NOISE
    return first == second


def _is_same_text(one: Any, other: Any) -> bool:
    if not isinstance(one, str) or not isinstance(other, str):
        return False
    if _tidy(one) == _tidy(other):
        return True
    moment = as_moment(one)
    if moment is None:
        return False
    is_a_bare_date = ":" not in one or ":" not in other
    if is_a_bare_date and as_day(one) and as_day(one) == as_day(other):
        return True
    return moment == as_moment(other)


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n").strip()
