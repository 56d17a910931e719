"""Reads and writes JSON of any length in a worker thread, without holding up the event loop.

`json.loads` and `json.dumps` are each one call into C, during which no other thread runs. These functions return to
Python for each object and number, and there the interpreter lets other threads take their turn.
"""

import io
import json
from collections.abc import Callable
from typing import Any


def loads(text: str | bytes, parse_float: Callable[[str], Any] = float, parse_int: Callable[[str], Any] = int) -> Any:
    return json.loads(
        text,
        object_hook=lambda fields: fields,
        parse_float=lambda digits: parse_float(digits),
        parse_int=lambda digits: parse_int(digits),
    )


def dumps(value: Any) -> str:
    text = io.StringIO()
    json.dump(value, text, ensure_ascii=False)
    return text.getvalue()
