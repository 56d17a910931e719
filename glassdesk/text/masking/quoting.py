"""Writes and reads a value between quotes, in each of the ways that texts do."""

import json
import re
from bisect import bisect_left
from collections.abc import Callable
from typing import Literal

# JSON escapes with backslashes, and so does a "string" in code or settings. CSV and YAML double the quote.
Quoting = Literal["json", "string", '"', "'"]

_BY_BACKSLASH = ("json", "string")
_JSON_ESCAPE = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.")


def quote(value: str, quoting: Quoting) -> str:
    """Returns what stands between the quotes."""
    if quoting in _BY_BACKSLASH:
        return json.dumps(value, ensure_ascii=False)[1:-1]
    return value.replace(quoting, quoting * 2)


def unquote(written: str, quoting: Quoting) -> str:
    if quoting not in _BY_BACKSLASH:
        return written.replace(quoting * 2, quoting)
    if "\\" not in written:
        return written
    return str(json.loads(f'"{written}"', strict=False))


def map_positions(written: str, quoting: Quoting) -> Callable[[int], int]:
    """Returns a function that takes a position in the value, and gives the same position in what was written."""
    escapes = _JSON_ESCAPE.finditer(written) if quoting in _BY_BACKSLASH else re.finditer(quoting * 2, written)
    positions = []
    added = [0]
    for escape in escapes:
        positions.append(escape.start() - added[-1])
        added.append(added[-1] + len(escape[0]) - 1)
    return lambda position: position + added[bisect_left(positions, position)]
