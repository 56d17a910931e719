"""Reads numbers as people write them, by their shapes: "1.234,50 €" has the shape "9.999,99 €"."""

import re
import unicodedata
from dataclasses import dataclass

from glassdesk.features.uploads.jobs.tables.grid import NUMBER, RAISED

_CODES = "USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|INR|SEK|NOK|DKK|PLN|BRL|HKD|SGD|KRW"
_CURRENCY = rf"(?:[A-Z]{{0,2}}\$|[€£¥₹₩円元]|{_CODES})"
_WRITTEN = re.compile(
    rf"(?P<open>\()?[-+]? ?(?P<before>{_CURRENCY})? ?(?P<inner>[-(])?(?P<digits>[09.,][09.,' ]*?)"
    rf"(?: ?(?P<after>{_CURRENCY}|%|[\u4e00-\u9fff]{{1,2}})| (?P<word>[^\W\d_]{{1,8}}))?(?(open)\)|[-)]?)"
)
_EXPONENT = re.compile(r"[-+]?[09]+(?:[.,][09]+)?[eE][-+][09]{1,3}|[-+]?[09][.,][09]+[eE][09]{1,2}")
# Accounts show a zero as "$ -".
_DASH = re.compile(rf"(?P<before>{_CURRENCY}) *-|- *(?P<after>{_CURRENCY})")
_PLAIN = re.compile(rf"{NUMBER}.*|-?[09]+(?:\.[09]+)?")
# For each decimal mark, this says how the digits may be grouped. India groups them by twos.
_DIGITS = {
    ".": re.compile(r"(?:9{1,3}([,' ])(?:99,)*999(?:\1[9]{3})*|9+|0)?(?:\.9+)?"),
    ",": re.compile(r"(?:9{1,3}([.' ])999(?:\1[9]{3})*|9+|0)?(?:,9+)?"),
}
# A float holds no more, and a longer whole number is an id.
MAX_DIGITS = 15

# Each sign of the first text is read as the one at its place in the second.
_WIDE = "０１２３４５６７８９．，－（）−–▲△"
_NARROW = "0123456789.,-()----"


@dataclass(frozen=True)
class Number:
    marks: frozenset[str]  # the decimal marks with which it can be read
    unit: str = ""


def is_currency(unit: str) -> bool:
    return bool(re.fullmatch(_CURRENCY, unit))


def number_of(shape: str) -> Number | None:
    """Returns how a shape or a value can be read as a number, or None if it is no number."""
    if shape.startswith(NUMBER):
        return Number(frozenset(".,"))
    if any(sign in RAISED for sign in shape.rstrip(RAISED)):  # Only a last one is a footnote's mark.
        return None
    shape = unicodedata.normalize("NFKC", shape.rstrip(RAISED + " ").translate(str.maketrans(_WIDE, _NARROW)))
    # Each digit becomes a 9, but for a zero that stands first.
    shape = re.sub(r"(?<!^)\d|[1-8]", "9", shape).replace("’", "'")
    zero = _DASH.fullmatch(shape)
    if zero:
        return Number(frozenset(".,"), zero["before"] or zero["after"])
    if _EXPONENT.fullmatch(shape):
        return Number(frozenset(mark for mark in ".," if mark in shape) or frozenset(".,"))
    found = _WRITTEN.fullmatch(shape)
    if not found:
        return None
    unit_after = found["after"] or found["word"] or ""
    if found["before"] and unit_after:
        return None
    digits = found["digits"]
    marks = frozenset(mark for mark, form in _DIGITS.items() if form.fullmatch(digits))
    is_id = len(re.split("[.,]", digits)[0]) > MAX_DIGITS
    is_phone_number = shape[0] == "+" and len(digits) > 8 and "." not in digits
    is_balanced = shape.count("(") == shape.count(")")
    if not marks or is_id or is_phone_number or not is_balanced:
        return None
    return Number(marks, found["before"] or unit_after)


def lenient_conversion_of(cell: str, mark: str) -> str:
    """Returns the SQL that makes a DOUBLE of a cell whose column's shapes are not known yet.

    It tries a plain cast first, which is by far the faster way.
    """
    as_stored = f"TRY_CAST({cell}[2:] AS DOUBLE)"
    ungrouped = f"replace({cell}, ',', '')" if mark == "." else f"replace(replace({cell}, '.', ''), ',', '.')"
    plain = f"CASE WHEN starts_with({cell}, chr(1)) THEN {as_stored} ELSE TRY_CAST({ungrouped} AS DOUBLE) END"
    # A wide digit as the only shape makes the conversion read wide signs too.
    other = f"CASE WHEN regexp_matches({cell}, '[0-9０-９]') THEN {conversion_of(cell, ['９'], mark)} END"
    return f"coalesce({plain}, {other})"


def conversion_of(cell: str, shapes: list[str], mark: str) -> str:
    """Returns the SQL that makes a DOUBLE of a cell. It has only the steps that these shapes need."""
    stored = f"TRY_CAST(ltrim({cell}, chr(1)) AS DOUBLE)"
    if all(_can_be_cast(shape, mark) for shape in shapes):
        return stored
    narrow = cell if all(map(str.isascii, shapes)) else f"translate({cell}, '{_WIDE}', '{_NARROW}')"
    digits = f"TRY_CAST(replace(regexp_replace({narrow}, '[^0-9{mark}]', '', 'g'), ',', '.') AS DOUBLE)"
    signed = f"{digits} * CASE WHEN contains({narrow}, '-') OR contains({narrow}, '(') THEN -1 ELSE 1 END"
    if any(not re.search(r"\d", shape) for shape in shapes):  # A dash stands for zero.
        signed = f"coalesce({signed}, CASE WHEN {cell} IS NOT NULL THEN 0 END)"
    exponent_case = ""
    if any(_EXPONENT.fullmatch(shape) for shape in shapes):
        has_exponent = f"regexp_matches({cell}, '[0-9][eE][-+]?[0-9]')"
        exponent_case = f"WHEN {has_exponent} THEN TRY_CAST(replace({cell}, ',', '.') AS DOUBLE)"
    return f"CASE WHEN starts_with({cell}, chr(1)) THEN {stored} {exponent_case} ELSE {signed} END"


def _can_be_cast(shape: str, mark: str) -> bool:
    """Says whether SQL reads the shape rightly as it is. It would take a point between thousands for a decimal one."""
    if not _PLAIN.fullmatch(shape):
        return False
    return mark == "." or "." not in shape or NUMBER in shape
