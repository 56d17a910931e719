"""Finds the figures in a call's arguments that no person typed."""

import re
from decimal import Decimal
from typing import Any

from glassdesk.core.arguments import as_number
from glassdesk.features.routines.values.calendar import months_named
from glassdesk.text.figures import values_in
from glassdesk.text.value_finder import ValueFinder

_WORD = re.compile(r"(?a)\w+(?:[-.,:/@+]\w+)*")
_ITEM_NUMBER = re.compile(r"(?m)^[ \t#]*\d{1,2}[.)] ")


def figures_in(value: Any, typed: ValueFinder) -> list[str]:
    """Gives each word that has a digit, dates and ids too, but for mail addresses and the numbers of a list's items."""
    words = _WORD.findall(_ITEM_NUMBER.sub("", str(value)))
    figures = [word for word in words if "@" not in word and any(sign.isdigit() for sign in word)]
    return [word for word in dict.fromkeys(figures) if not typed.holds(without_commas(word))]


def figures_in_prose(text: str, typed: ValueFinder) -> list[str]:
    """Also gives those that are spelt out or written in other digits, and the names of months."""
    spelt = [figure for figure in spelt_numbers_in(text) if Decimal(figure) not in typed.values]
    months = [month for month in months_named(text) if not typed.holds(month)]
    return figures_in(text, typed) + months + sorted(spelt)


def spelt_numbers_in(text: str) -> set[str]:
    """Gives them in digits."""
    without_digits = re.sub(r"(?a)\S*\d\S*", "", text)
    return {str(each) for each in values_in(without_digits) if isinstance(each, Decimal)}


def is_precise(figure: str) -> bool:
    """Tells 97.5 or 195, which look worked out, from the 2, 100 or 2026 that any query may hold."""
    number = as_number(figure)
    if number is None or re.fullmatch(r"(?:19|20)\d\d", figure):
        return False
    return len(number.normalize().as_tuple().digits) >= 3


def without_commas(figure: str) -> str:
    return re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", figure)
