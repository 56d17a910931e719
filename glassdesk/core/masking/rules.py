"""What counts as a secret in this install, compiled once."""

from functools import lru_cache

import regex

from glassdesk.core.masking import cards, prose
from glassdesk.core.masking.names import Names
from glassdesk.core.masking.prose import ProseFinder


class MaskingRules:
    def __init__(self, fields: tuple[str, ...], exempt_fields: tuple[str, ...], patterns: tuple[str, ...]) -> None:
        self.settings = fields, exempt_fields, patterns
        self.names = Names(fields, exempt_fields)
        self.prose = ProseFinder(self.names)
        self.patterns = tuple(map(regex.compile, patterns))
        # A text without a match holds no secret but by an admin's pattern, and need not be parsed. A name may be
        # written in JSON's escapes. DuckDB reads this pattern too.
        self.hint = regex.compile(rf"(?i){self.names.pattern}|{prose.HINT}|{cards.HINT}|•|\\u")
        self.is_plain_key = lru_cache(maxsize=4096)(self._is_plain_key)

    @property
    def without_patterns(self) -> "MaskingRules":
        fields, exempt_fields, _patterns = self.settings
        return compile_rules(fields, exempt_fields, ())

    def _is_plain_key(self, key: str) -> bool:
        return not self.hint.search(key) or (key.isidentifier() and len(key) < 24)


@lru_cache(maxsize=4)
def compile_rules(fields: tuple[str, ...], exempt_fields: tuple[str, ...], patterns: tuple[str, ...]) -> MaskingRules:
    return MaskingRules(fields, exempt_fields, patterns)
