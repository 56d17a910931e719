"""Numbers as people write them, judged by their shapes: "1.234,50 €" has the shape "9.999,99 €"."""

import re
import unicodedata
from dataclasses import dataclass

from glassdesk.features.uploads.jobs.tables.grid import NUMBER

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
# By the decimal mark. India groups by twos.
_DIGITS = {
    ".": re.compile(r"(?:9{1,3}([,' ])(?:99,)*999(?:\1[9]{3})*|9+|0)?(?:\.9+)?"),
    ",": re.compile(r"(?:9{1,3}([.' ])999(?:\1[9]{3})*|9+|0)?(?:,9+)?"),
}
# A float holds no more, and a longer whole number is an id.
MAX_DIGITS = 15

_WIDE, _NARROW = "０１２３４５６７８９．，－（）−–▲△", "0123456789.,-()----"


@dataclass(frozen=True)
class Number:
    marks: frozenset[str]  # the decimal marks with which it can be read
    unit: str = ""


def is_currency(unit: str) -> bool:
    return bool(re.fullmatch(_CURRENCY, unit))


def number_of(shape: str) -> Number | None:
    """In a shape, only a zero that stands first is left as it is."""
    if shape.startswith(NUMBER):
        return Number(frozenset(".,"))
    shape = unicodedata.normalize("NFKC", shape.translate(str.maketrans(_WIDE, _NARROW)))
    shape = re.sub(r"(?<!^)\d|[1-8]", "9", shape).replace("’", "'")
    if zero := _DASH.fullmatch(shape):
        return Number(frozenset(".,"), zero["before"] or zero["after"])
    if _EXPONENT.fullmatch(shape):
        return Number(frozenset(mark for mark in ".," if mark in shape) or frozenset(".,"))
    if not (found := _WRITTEN.fullmatch(shape)) or (found["before"] and (found["after"] or found["word"])):
        return None
    digits = found["digits"]
    marks = frozenset(mark for mark, form in _DIGITS.items() if form.fullmatch(digits))
    is_code = len(re.split("[.,]", digits)[0]) > MAX_DIGITS or (
        shape[0] == "+" and len(digits) > 8 and "." not in digits
    )
    is_balanced = shape.count("(") == shape.count(")")
    unit = found["before"] or found["after"] or found["word"] or ""
    return Number(marks, unit) if marks and is_balanced and not is_code else None


def lenient_conversion(cell: str, mark: str) -> str:
    """For a column whose shapes are not known yet. The cast comes first, as it is by far the faster."""
    as_stored = f"TRY_CAST({cell}[2:] AS DOUBLE)"
    ungrouped = f"replace({cell}, ',', '')" if mark == "." else f"replace(replace({cell}, '.', ''), ',', '.')"
    plain = f"CASE WHEN starts_with({cell}, chr(1)) THEN {as_stored} ELSE TRY_CAST({ungrouped} AS DOUBLE) END"
    other = f"CASE WHEN regexp_matches({cell}, '[0-9０-９]') THEN {conversion(cell, ['９'], mark)} END"
    return f"coalesce({plain}, {other})"


def conversion(cell: str, shapes: list[str], mark: str) -> str:
    """The SQL that makes a DOUBLE of it."""
    stored = f"TRY_CAST(ltrim({cell}, chr(1)) AS DOUBLE)"
    if all(_PLAIN.fullmatch(shape) and (mark == "." or "." not in shape or NUMBER in shape) for shape in shapes):
        return stored
    narrow = cell if all(map(str.isascii, shapes)) else f"translate({cell}, '{_WIDE}', '{_NARROW}')"
    digits = f"TRY_CAST(replace(regexp_replace({narrow}, '[^0-9{mark}]', '', 'g'), ',', '.') AS DOUBLE)"
    signed = f"{digits} * CASE WHEN contains({narrow}, '-') OR contains({narrow}, '(') THEN -1 ELSE 1 END"
    if any(not re.search(r"\d", shape) for shape in shapes):
        signed = f"coalesce({signed}, CASE WHEN {cell} IS NOT NULL THEN 0 END)"
    exponent = f"regexp_matches({cell}, '[0-9][eE][-+]?[0-9]') THEN TRY_CAST(replace({cell}, ',', '.') AS DOUBLE)"
    first = f"WHEN {exponent}" if any(_EXPONENT.fullmatch(shape) for shape in shapes) else ""
    return f"CASE WHEN starts_with({cell}, chr(1)) THEN {stored} {first} ELSE {signed} END"
