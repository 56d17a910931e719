"""Finds the objects and lists that stand in a text, such as a tool's reply that explains them in prose."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from json import JSONDecodeError, JSONDecoder
from typing import Any

from glassdesk.core import long_json

# A text is searched no further once so many of its brackets have proved not to begin JSON.
MAX_FALSE_STARTS = 50

_JSON_START = re.compile(r'\[\s*[{\]]|\{\s*"')
_ANY_JSON_START = re.compile(r'\{\s*+"|\[\s*+[\[{"]|^\[', re.MULTILINE)
# Each failure to read JSON may cost a pass over the text.
_MAX_FAILURES = 20


@dataclass(frozen=True)
class JsonInText:
    values: list[Any]
    # Some of the text began as JSON and broke off.
    is_damaged: bool
    # This is the text that stands outside the values.
    prose: str


def find_json(text: str, parse_float: Callable[[str], Any]) -> JsonInText:
    decoder = long_json.make_decoder(len(text), parse_float=parse_float)
    values: list[Any] = []
    false_starts = 0
    prose = []
    position = prose_start = 0
    while false_starts < MAX_FALSE_STARTS:
        start = _JSON_START.search(text, position)
        if not start:
            break
        try:
            value, position = decoder.raw_decode(text, start.start())
        except JSONDecodeError as error:
            false_starts += 1
            position = max(error.pos, start.end())
        except (ValueError, RecursionError):  # A number is too long, or the nesting is too deep.
            false_starts = MAX_FALSE_STARTS
        else:
            values.append(value)
            prose.append(text[prose_start : start.start()])
            prose_start = position
    prose.append(text[prose_start:])
    return JsonInText(values, false_starts > 0, "".join(prose).strip())


def split_at_json(text: str, decoder: JSONDecoder) -> Iterator[str | list[Any] | dict[str, Any]]:
    """Yields the objects and lists in a text, and the stretches between them.

    Unlike `find_json`, which looks for whole replies, it also yields what is whole inside a value that breaks off.
    """
    done = position = failures = 0
    while failures < _MAX_FAILURES:
        start = _ANY_JSON_START.search(text, position)
        if not start:
            break
        try:
            value, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            position = start.start() + 1
            failures += 1
        else:
            yield text[done : start.start()]
            yield value
            done = position
    yield text[done:]
