"""Shortens an MCP message to what the inspector keeps of it."""

from collections.abc import Callable
from itertools import islice
from typing import Any

from glassdesk.core.cleaning import as_storable

MAX_TEXT = 4000
MAX_LIST_ITEMS = 50
MAX_VALUES = 500
MAX_DEPTH = 12
# Once all texts together have this many characters, each further one is cut to MIN_TEXT.
MAX_TOTAL = 30_000
MIN_TEXT = 100
# Masking needs this much more of a text, since it would not recognise a secret that was cut in two.
MARGIN = 4000
CUT = "…"


def abridge(message: dict[str, Any], scrub: Callable[[str], str] = str, margin: int = MARGIN) -> dict[str, Any]:
    """Returns a shortened copy of the message, in which `scrub` has rewritten each text.

    The bytes of a file are left out, since they cannot be masked and the step has the file anyway.
    """
    return dict(_Shortener(scrub, margin).shorten(message, 0))


class _Shortener:
    """A shortener walks one message, and keeps count of how much more of it may be kept."""

    def __init__(self, scrub: Callable[[str], str], margin: int) -> None:
        self._scrub = scrub
        self._margin = margin
        self._values_left = MAX_VALUES
        self._characters_left = MAX_TOTAL

    def shorten(self, value: Any, depth: int) -> Any:
        self._values_left -= 1
        if self._values_left < 0 or depth > MAX_DEPTH:
            return CUT
        if isinstance(value, dict):
            return self._shorten_object(value, depth)
        if isinstance(value, list):
            return self._shorten_list(value, depth)
        if isinstance(value, str):
            return self._shorten_text(value)
        return value

    def _shorten_object(self, fields: dict[str, Any], depth: int) -> dict[str, Any]:
        is_file = "mimeType" in fields or "uri" in fields
        kept: dict[str, Any] = {}
        for name, value in islice(fields.items(), self._values_left + 1):
            short_name = self._shorten_text(name)
            if is_file and name in ("data", "blob"):
                kept[short_name] = CUT
            else:
                kept[short_name] = self.shorten(value, depth + 1)
        return kept

    def _shorten_list(self, items: list[Any], depth: int) -> list[Any]:
        kept = [self.shorten(item, depth + 1) for item in items[:MAX_LIST_ITEMS]]
        if len(items) > MAX_LIST_ITEMS:
            kept.append(CUT)
        return kept

    def _shorten_text(self, text: str) -> str:
        limit = min(MAX_TEXT, max(self._characters_left, MIN_TEXT)) + self._margin
        scrubbed = self._scrub(text[: limit + self._margin])
        kept = as_storable(scrubbed)[:limit]
        self._characters_left -= len(kept)
        if len(text) > limit:
            return kept + CUT
        return kept
