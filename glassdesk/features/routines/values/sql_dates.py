"""Tells from a query's tree which part of a date a literal is, and by which sign it is compared."""

from typing import TYPE_CHECKING

from glassdesk.features.routines.plan import last_word_of
from glassdesk.features.routines.values.literals import find_comparison

if TYPE_CHECKING:
    from sqlglot import exp

# These are sqlglot's names of functions, the words that EXTRACT takes, and the formats of strftime.
_UNITS = {
    **dict.fromkeys(("year", "%Y"), "year"),
    "quarter": "quarter",
    **dict.fromkeys(("month", "monthname", "%m", "%-m", "%B"), "month"),
    **dict.fromkeys(("week", "weekofyear"), "week"),
    **dict.fromkeys(("day", "dayofmonth", "%d", "%-d"), "day"),
}
_SIGNS = {"eq": "=", "gt": ">", "gte": ">=", "lt": "<", "lte": "<="}


def sign_of(literal: "exp.Expr") -> str:
    """Returns the sign as it would stand before the literal. There is none for IN, BETWEEN and the like."""
    found = find_comparison(literal)
    if found is None:
        return ""
    comparison, other = found
    sign = _SIGNS.get(comparison.key, "")
    if other is comparison.this:
        return sign
    return sign.translate(str.maketrans("<>", "><"))


def unit_of(literal: "exp.Expr") -> str | None:
    """Returns "month" for the 11 in `month(day) = 11` or `make_date(2026, 11, 1)`, for example."""
    from sqlglot import exp

    if isinstance(literal.parent, exp.DateFromParts):
        return literal.arg_key
    found = find_comparison(literal)
    if found is None:
        return None
    other = found[1]
    while isinstance(other, exp.Cast | exp.Paren):
        other = other.this
    if isinstance(other, exp.Column):
        return _UNITS.get(last_word_of(other.name))
    if isinstance(other, exp.Extract):
        return _UNITS.get(other.this.name.lower())
    if isinstance(other, exp.TimeToStr):  # DuckDB takes the format in either place.
        return _UNITS.get(other.args["format"].name) or _UNITS.get(other.this.name)
    if isinstance(other, exp.Anonymous) and other.name.lower() in ("date_part", "datepart") and other.expressions:
        return _UNITS.get(other.expressions[0].name.lower())
    return _UNITS.get(other.key)
