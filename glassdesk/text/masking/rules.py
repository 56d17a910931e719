"""Compiles the rules on what counts as a secret in this install."""

import re
from functools import lru_cache

import regex

from glassdesk.text.masking import cards, prose
from glassdesk.text.masking.names import Names
from glassdesk.text.masking.prose import ProseFinder
from glassdesk.text.masking.scanning import LONG_TEXT

_CARD_HINT = re.compile(cards.HINT)
# Pieces of a text overlap by more than the length of any hint.
_OVERLAP = 1000
# A longer text is left to the finder, so that it is not searched for hints twice.
SHORT_TEXT = 2000


class MaskingRules:
    def __init__(self, fields: tuple[str, ...], exempt_fields: tuple[str, ...], patterns: tuple[str, ...]) -> None:
        self.settings = fields, exempt_fields, patterns
        self.names = Names(fields, exempt_fields)
        self.prose = ProseFinder(self.names)
        self.patterns = tuple(map(regex.compile, patterns))
        # A text without a match holds no secret but by an admin's pattern, and need not be parsed. A name may be
        # written in JSON's escapes. DuckDB reads this pattern too.
        self.hint = regex.compile(rf"(?i){self.names.pattern}|{prose.HINT}|{cards.HINT}|•|\\u")
        self._stems = (*self.names.stems, *prose.STEMS, "•", "\\u")
        self.is_plain_key = lru_cache(maxsize=4096)(self._is_plain_key)

    @property
    def without_patterns(self) -> "MaskingRules":
        fields, exempt_fields, _patterns = self.settings
        return compile_rules(fields, exempt_fields, ())

    def rules_out_secrets(self, text: str) -> bool:
        """Tells at a glance whether a short text has no secret, other than one that is known from elsewhere."""
        return len(text) <= SHORT_TEXT and not self.patterns and not self.has_hint(text)

    def has_hint(self, text: str) -> bool:
        """Looks for plain stems first, which is many times quicker than the pattern."""
        if len(text) > LONG_TEXT:
            pieces = (text[start : start + LONG_TEXT] for start in range(0, len(text), LONG_TEXT - _OVERLAP))
            return any(map(self.has_hint, pieces))
        lower = text.lower()
        for stem in self._stems:  # This takes half the time of `any`, and runs many times in each call.
            if stem in lower:
                return self.hint.search(text, concurrent=False) is not None
        return _CARD_HINT.search(text) is not None

    def _is_plain_key(self, key: str) -> bool:
        return not self.has_hint(key) or (key.isidentifier() and len(key) < 24)


@lru_cache(maxsize=4)
def compile_rules(fields: tuple[str, ...], exempt_fields: tuple[str, ...], patterns: tuple[str, ...]) -> MaskingRules:
    return MaskingRules(fields, exempt_fields, patterns)
