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
# Not the digits inside an id, a date or a time, nor a code such as 02134.
_NUMBER = re.compile(r"(?<![a-z\d_.])(?<![a-z\d][-/])(?<!\d:)-?(?!0\d)\d++(?:,\d{3}(?!\d))*+(?:\.\d+)?+(?![-/:]\d)")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[nrt])")


@dataclass
class ValueFinder:
    raw: str
    is_typed: bool = False

    @cached_property
    def words(self) -> str:
        """Gives each between spaces, so that only whole ones are found."""
        # Unlike findall, this lets other threads run.
        return f" {' '.join(found[0] for found in WORD.finditer(self._plain))} "

    @cached_property
    def pieces(self) -> set[str]:
        """Gives what every text that holds this one has too: its words, and in scripts without spaces their signs."""
        pieces: set[str] = set()
        for word in self.vocabulary:
            if _UNSPACED_SIGN.match(word):
                pieces.update(word, map("".join, pairwise(word)))
            else:
                pieces.add(word)
        return pieces

    @cached_property
    def values(self) -> set[Decimal | str | None]:
        """People write numbers and dates in many ways, and tools in one."""
        in_digits = {as_number(found[0].replace(",", "")) for found in _NUMBER.finditer(self._plain)}
        return in_digits | (values_in(self.raw) if self.is_typed else set())

    @cached_property
    def vocabulary(self) -> set[str]:
        return set(self.words.split())

    @cached_property
    def _plain(self) -> str:
        return as_words(_ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else " ", self.raw))

    def holds(self, value: Any) -> bool:
        number = None if re.match(r"0\d", str(value)) else as_number(value)
        if (value if number is None else number) in self.values:
            return True
        if not isinstance(value, str) or number is not None or len(value) > 2 * len(self._plain) + 100:
            return False
        words = ValueFinder(value).words.strip()
        before, after = ("" if _UNSPACED_SIGN.match(end) else " " for end in (words[:1], words[-1:]))
        return bool(words) and before + words + after in self.words
