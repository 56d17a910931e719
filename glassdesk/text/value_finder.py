"""Tells whether a value stands in a text, however it is written there."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from typing import Any

from glassdesk.core.arguments import as_number, as_words
from glassdesk.text.figures import values_in

# These scripts put no spaces between words.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_UNSPACED_SIGN = re.compile(f"[{_UNSPACED}]")
_IN_ADDRESS = rf"(?:[^\W{_UNSPACED}]|[-+])"
# A mail address or a host is one word, since its parts in another order lead somewhere else.
WORD = re.compile(rf"[{_UNSPACED}]+|(?<!{_IN_ADDRESS}){_IN_ADDRESS}++(?:[.@]{_IN_ADDRESS}++)+|[^\W_{_UNSPACED}]+")
# This finds a number, but not the digits inside an id, a date or a time, nor a code such as 02134.
_NUMBER = re.compile(r"(?<![a-z\d_.])(?<![a-z\d][-/])(?<!\d:)-?(?!0\d)\d++(?:,\d{3}(?!\d))*+(?:\.\d+)?+(?![-/:]\d)")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[nrt])")


@dataclass
class ValueFinder:
    """A finder looks for values in one text. In a typed text, it also reads "$2.5k", "twelve" and "May 2024"."""

    raw: str
    is_typed: bool = False

    @cached_property
    def words(self) -> str:
        """Returns the text's words, each between spaces, so that a search finds only whole ones."""
        # Unlike findall, this lets other threads run.
        return f" {' '.join(found[0] for found in WORD.finditer(self._plain))} "

    @cached_property
    def pieces(self) -> set[str]:
        """Returns the pieces that any text which holds this one has too.

        Those are its words or, in scripts without spaces, each sign and each pair of signs.
        """
        pieces: set[str] = set()
        for word in self.vocabulary:
            if _UNSPACED_SIGN.match(word):
                pieces.update(word, map("".join, pairwise(word)))
            else:
                pieces.add(word)
        return pieces

    @cached_property
    def values(self) -> set[Decimal | str | None]:
        """Returns the text's numbers, and the dates of a typed text, in the one form that tools use."""
        values: set[Decimal | str | None] = {
            as_number(found[0].replace(",", "")) for found in _NUMBER.finditer(self._plain)
        }
        if self.is_typed:
            values.update(values_in(self.raw))
        return values

    @cached_property
    def vocabulary(self) -> set[str]:
        return set(self.words.split())

    @cached_property
    def _plain(self) -> str:
        return as_words(_ESCAPE.sub(_unescape, self.raw))

    def holds(self, value: Any) -> bool:
        """Says whether the text has the value, as a number, as a date, or as a run of whole words."""
        is_code = re.match(r"0\d", str(value))  # As a number, 02134 would lose its zero.
        number = None if is_code else as_number(value)
        if number is not None:
            return number in self.values
        if value in self.values:
            return True
        if not isinstance(value, str) or len(value) > 2 * len(self._plain) + 100:
            return False
        words = ValueFinder(value).words.strip()
        if not words:
            return False
        return _boundary_at(words[0]) + words + _boundary_at(words[-1]) in self.words


def _unescape(escape: re.Match[str]) -> str:
    """Returns the sign that an escape of JSON stands for, or a space for a line break or a tab."""
    if escape[1]:
        return chr(int(escape[1], 16))
    return " "


def _boundary_at(sign: str) -> str:
    """Returns what must stand beside a value's first or last sign: a space, unless its script has none."""
    return "" if _UNSPACED_SIGN.match(sign) else " "
