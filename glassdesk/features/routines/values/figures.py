"""Finds what may be out of date in a text that the model wrote: its figures, months and names."""

import calendar
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal

from glassdesk.core.arguments import as_number
from glassdesk.features.routines.plan import TextSpan
from glassdesk.text.figures import values_in
from glassdesk.text.figures.mentions import narrow
from glassdesk.text.value_finder import ValueFinder

MONTH = re.compile(rf"\b(?:{'|'.join(calendar.month_name[1:])})\b|(?<!\d)(?:1[0-2]|[1-9])月")

_WORD = re.compile(r"(?a)\w+(?:[-.,:/@+]\w+)*")
_ITEM_NUMBER = re.compile(r"(?m)^[ \t#]*\d{1,2}[.)] ")
# Chinese and Japanese have no spaces, so each two of their signs count as a word.
_WORDS = re.compile("[\u3040-\u30ff\u3400-\u9fff]{1,2}|[^\\W\\d_\u3040-\u30ff\u3400-\u9fff]+")


def find_figures(text: str) -> Iterator[TextSpan]:
    """Yields where each word with a digit stands. Dates and ids count. Addresses and the numbers of items do not."""
    plain = _ITEM_NUMBER.sub(lambda found: " " * len(found[0]), narrow(text))
    for found in _WORD.finditer(plain):
        if "@" not in found[0] and any(character.isdigit() for character in found[0]):
            yield found.span()


def find_figures_and_months(text: str) -> list[TextSpan]:
    return [*find_figures(text), *(found.span() for found in MONTH.finditer(text))]


def find_words(words: str, text: str, flags: int = 0) -> Iterator[TextSpan]:
    """Yields where the words stand, but not inside a longer word, number or date, nor as a list item's number."""
    if words.lower() not in text.lower():
        return
    pattern = rf"(?a)(?<!\w)(?<!\d[-.,:/]){re.escape(words)}(?![^\WT]|T\D|[-.,:/]\d)"
    for found in re.finditer(pattern, text, flags):
        with_neighbours = f"\n{text}"[found.start() : found.end() + 2]  # This has one character more on each side.
        if not re.fullmatch(r"\n\d+[.)]", with_neighbours):
            yield found.span()


def untyped_figures_in(text: str, typed: ValueFinder) -> list[str]:
    figures = [without_commas(text[start:end]) for start, end in find_figures(text)]
    return [figure for figure in dict.fromkeys(figures) if not typed.holds(figure)]


def spelt_numbers_in(text: str) -> set[Decimal]:
    """Returns the numbers that a text spells out. "One" is left out, since it is as often a pronoun."""
    without_digits = re.sub(r"(?a)\S*\d\S*", "", text)
    return {each for each in values_in(without_digits) if isinstance(each, Decimal) and each != 1}


def has_a_date(text: str) -> bool:
    return bool(MONTH.search(text)) or any(isinstance(value, str) for value in values_in(text))


def is_a_label(text: str, typed: ValueFinder) -> bool:
    """Tells whether a text has too few words of the model's to say anything, as in "Monthly sales" or "Attached"."""
    words = _WORDS.findall(text)
    return len(words) <= 2 or sum(not typed.holds(word) for word in set(words)) <= 1


def is_precise(figure: str) -> bool:
    """Tells whether a figure looks worked out, as 97.5 and 195 do. Any query may hold a 2, a 100 or a 2026."""
    number = as_number(figure)
    if number is None or re.fullmatch(r"(?:19|20)\d\d", figure):
        return False
    return len(number.normalize().as_tuple().digits) >= 3


def is_small_number(value: object) -> bool:
    """Tells whether a value is a number of one or two characters, which any long result holds by chance."""
    return as_number(value) is not None and len(str(value)) < 3


def without_commas(figure: str) -> str:
    return re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", figure)


class SpanSet:
    """A span set holds parts of one text that do not overlap."""

    def __init__(self, text: str, spans: Iterable[TextSpan] = ()) -> None:
        self._text = text
        self._marks = bytearray(len(text))
        for span in spans:
            self.take(span)

    def is_free(self, span: TextSpan) -> bool:
        return not any(self._marks[slice(*span)])

    def take(self, span: TextSpan) -> bool:
        """Adds a span unless it overlaps another, and tells whether it did."""
        if not self.is_free(span):
            return False
        self._marks[slice(*span)] = b"\1" * (span[1] - span[0])
        return True

    @property
    def rest(self) -> str:
        """Returns the text with spaces in the place of the spans."""
        return "".join(" " if mark else sign for sign, mark in zip(self._text, self._marks, strict=True))
