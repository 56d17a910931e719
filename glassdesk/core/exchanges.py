"""Shortens an MCP message to what the inspector keeps of it."""

from collections.abc import Callable
from itertools import islice
from typing import Any

from glassdesk.core.cleaning import storable

MAX_TEXT, MAX_VALUES, MAX_DEPTH, MAX_TOTAL = 4000, 500, 12, 30_000
# Masking needs this much more of a text, lest a secret be cut in two and not be known.
MARGIN = 4000
CUT = "…"


def abridged(message: dict[str, Any], scrub: Callable[[str], str] = str, margin: int = MARGIN) -> dict[str, Any]:
    """The bytes of a file are left out: they cannot be masked, and its step has the file."""
    values, room = MAX_VALUES, MAX_TOTAL

    def text(whole: str) -> str:
        nonlocal room
        most = min(MAX_TEXT, max(room, 100)) + margin
        room -= len(kept := storable(scrub(whole[: most + margin]))[:most])
        return kept + CUT * (len(whole) > most)

    def short(value: Any, depth: int) -> Any:
        nonlocal values
        if (values := values - 1) < 0 or depth > MAX_DEPTH:
            return CUT
        if isinstance(value, dict):
            is_file = "mimeType" in value or "uri" in value
            pairs = islice(value.items(), values + 1)
            return {text(k): CUT if is_file and k in ("data", "blob") else short(v, depth + 1) for k, v in pairs}
        if isinstance(value, list):
            return [short(each, depth + 1) for each in value[:50]] + [CUT] * (len(value) > 50)
        return text(value) if isinstance(value, str) else value

    return dict(short(message, 0))
