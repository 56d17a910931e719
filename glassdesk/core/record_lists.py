"""Finds the list of records in a tool's result: inside wrappers, and in JSON that stands within text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from json import JSONDecodeError
from typing import Any

from glassdesk.core import long_json

MAX_DEPTH = 8
# A text is searched no further once so many of its brackets have proved not to begin JSON.
MAX_FALSE_STARTS = 50

_JSON_START = re.compile(r'\[\s*[{\]]|\{\s*"')

Record = dict[str, Any]


@dataclass(frozen=True)
class RecordList:
    records: list[Record]
    # This is the JSON around the records, in which a server says whether there are more.
    whole: Any
    # These keys lead from `whole` to the records.
    path: tuple[str, ...] = ()
    # Some of the text began as JSON and broke off, so records may be lost.
    is_damaged: bool = False
    # This is the text that stands outside the JSON.
    prose: str = ""


def find_records(text: str) -> RecordList | None:
    """Returns the longest list of objects in a result, which may be empty, or None if it has no such list.

    Numbers with a fraction are Decimals. Call it in a thread if the text may be long.
    """
    values, is_damaged, prose = _read_json_in(text)
    if _are_alike(values):  # Many servers send each record as a block of its own.
        return RecordList(values, values, (), is_damaged, prose)
    found = [
        RecordList(records, _with_neighbours(value, values), path, is_damaged, prose)
        for value in values
        for path, records in _find_lists(value, ())
    ]
    if found:
        return max(found, key=lambda each: len(each.records))
    return _find_in_only_text(values)


def _read_json_in(text: str) -> tuple[list[Any], bool, str]:
    """Returns the objects and lists that stand in a text, whether any broke off, and the rest of the text."""
    decoder = long_json.make_decoder(len(text), parse_float=Decimal)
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
    return values, false_starts > 0, "".join(prose).strip()


def _are_alike(values: list[Any]) -> bool:
    """Tells whether these are several objects, each of which has at least half of the first one's fields."""
    if len(values) < 2 or not all(isinstance(value, dict) for value in values):
        return False
    fields = values[0].keys()
    return all(2 * len(fields & value.keys()) >= len(fields) for value in values)


def _with_neighbours(value: Any, values: list[Any]) -> Any:
    """Adds the fields of the text's other objects to a wrapper, since a cursor may stand in a block of its own."""
    if not isinstance(value, dict):
        return value
    others = {name: inner for other in values if isinstance(other, dict) for name, inner in other.items()}
    return others | value


def _find_lists(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], list[Record]]]:
    if isinstance(value, list) and all(isinstance(each, dict) for each in value):
        yield path, value
    elif isinstance(value, dict) and len(path) < MAX_DEPTH:
        for name, inner in value.items():
            yield from _find_lists(inner, (*path, name))


def _find_in_only_text(values: list[Any]) -> RecordList | None:
    """Looks inside a wrapper whose one field is JSON written as a string."""
    match values:
        case [dict(wrapper)] if len(wrapper) == 1:
            (inner,) = wrapper.values()
            if isinstance(inner, str):
                return find_records(inner)
    return None
