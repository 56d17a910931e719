"""Finds the figures in a call's arguments that no person typed."""

import re
from decimal import Decimal
from typing import Any

from glassdesk.core.arguments import as_number
from glassdesk.features.routines.values.calendar import months_named_in
from glassdesk.text.figures import values_in
from glassdesk.text.value_finder import ValueFinder

_WORD = re.compile(r"(?a)\w+(?:[-.,:/@+]\w+)*")
_ITEM_NUMBER = re.compile(r"(?m)^[ \t#]*\d{1,2}[.)] ")


def figures_in(value: Any, typed: ValueFinder) -> list[str]:
    """Returns each word that has a digit and was not typed.

    Dates and ids count. Mail addresses and the numbers of a list's items do not.
    """
    words = _WORD.findall(_ITEM_NUMBER.sub("", str(value)))
    figures = [word for word in words if "@" not in word and any(character.isdigit() for character in word)]
    return [word for word in dict.fromkeys(figures) if not typed.holds(without_commas(word))]


def figures_in_prose(text: str, typed: ValueFinder) -> list[str]:
    """Returns the same as `figures_in`, and also the names of months and the numbers in words or other digits."""
    spelt = [figure for figure in spelt_numbers_in(text) if Decimal(figure) not in typed.values]
    months = [month for month in months_named_in(text) if not typed.holds(month)]
    return figures_in(text, typed) + months + sorted(spelt)


def spelt_numbers_in(text: str) -> set[str]:
    """Returns the numbers that a text spells out, each written in digits."""
    without_digits = re.sub(r"(?a)\S*\d\S*", "", text)
    return {str(each) for each in values_in(without_digits) if isinstance(each, Decimal)}


def is_precise(figure: str) -> bool:
    """Tells whether a figure looks worked out, as 97.5 and 195 do. Any query may hold a 2, a 100 or a 2026."""
    number = as_number(figure)
    if number is None or re.fullmatch(r"(?:19|20)\d\d", figure):
        return False
    return len(number.normalize().as_tuple().digits) >= 3


def without_commas(figure: str) -> str:
    return re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", figure)
