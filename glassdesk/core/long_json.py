"""Reads and writes JSON of any length in a worker thread, without holding up the event loop.

`json.loads` and `json.dumps` are each one call into C, during which no other thread runs. These functions use the
standard library's Python versions instead, in which the interpreter lets other threads take their turn.
"""

import io
import json
from collections.abc import Callable
from json.scanner import py_make_scanner  # type: ignore[attr-defined]
from typing import Any

# C reads this much in a few milliseconds.
SHORT_LENGTH = 200_000


def loads(text: str | bytes, parse_float: Callable[[str], Any] = float, parse_int: Callable[[str], Any] = int) -> Any:
    if len(text) <= SHORT_LENGTH:
        return json.loads(text, parse_float=parse_float, parse_int=parse_int)
    return json.loads(text, cls=_DecoderInPython, parse_float=parse_float, parse_int=parse_int)


def make_decoder(length: int, parse_float: Callable[[str], Any]) -> json.JSONDecoder:
    """Returns the decoder that suits a text of this length."""
    if length <= SHORT_LENGTH:
        return json.JSONDecoder(parse_float=parse_float)
    return _DecoderInPython(parse_float=parse_float)


def dumps(value: Any) -> str:
    text = io.StringIO()
    json.dump(value, text, ensure_ascii=False)
    return text.getvalue()


class _DecoderInPython(json.JSONDecoder):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.scan_once = py_make_scanner(self)
