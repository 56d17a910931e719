"""Takes a tool's result apart into fields, whether it is JSON, CSV, prose or a mixture."""

import csv
import json
import re
from collections import defaultdict
from dataclasses import dataclass, field

from glassdesk.core.json_in_text import split_at_json

_ITEM = re.compile(r"(?m)^ {0,3}(?:[-*•]|[0-9]{1,3}[.)]) ")
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\[nrt]")
_HEADING = re.compile(r"[^\W\d][^.!?:]{0,39}|")


class _Numeral(str):
    """A numeral is a JSON number, as it was written."""


_DECODER = json.JSONDecoder(parse_float=_Numeral, parse_int=_Numeral, strict=False)


@dataclass
class Record:
    """A record holds a result's numerals and texts by the name of their field, and the lengths of its lists."""

    numerals: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    texts: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    lengths: set[int] = field(default_factory=set)


def record_of(text: str) -> Record:
    record = Record()
    rows = _read_table(text)
    if rows:
        record.lengths.add(len(rows) - 1)
        record.texts[""].update(rows[0])
        for row in rows[1:]:
            for key, cell in zip(rows[0], row, strict=True):
                record.texts[key].add(cell)
        return record
    parts = list(split_at_json(text, _DECODER))
    for part in parts:
        if isinstance(part, str):
            _add_prose(record, part)
        else:
            _add_json(record, part)
    objects = sum(isinstance(part, dict) for part in parts)
    if objects > 1:  # A server may send a list as one block for each item.
        record.lengths.add(objects)
    return record


def _read_table(text: str) -> list[list[str]]:
    """Returns the rows of a text that is a CSV table with a header, or else none."""
    lines = text.strip().splitlines()
    if len(lines) < 2 or lines[0].startswith(("{", "[")) or ", " in lines[0]:
        return []
    try:
        rows = list(csv.reader(lines, delimiter=max(",;\t", key=lines[0].count)))
    except csv.Error:
        return []
    is_even = len(rows[0]) > 1 and all(len(row) == len(rows[0]) for row in rows)
    if is_even and all(map(_HEADING.fullmatch, rows[0])):
        return rows
    return []


def _add_prose(record: Record, text: str) -> None:
    """Adds a text without the numbers and bullets of its list, and the length of that list."""
    text, items = _ITEM.subn("", _ESCAPE.sub(_unescape, text))
    if items:
        record.lengths.add(items)
    record.texts[""].add(text)


def _unescape(escape: re.Match[str]) -> str:
    if escape[1]:
        return chr(int(escape[1], 16))
    return "\n"


def _add_json(record: Record, root: object) -> None:
    pending: list[tuple[str, object]] = [("", root)]
    while pending:
        key, value = pending.pop()
        if isinstance(value, _Numeral):
            record.numerals[key].add(value)
        elif isinstance(value, str):
            record.texts[key].add(value)
        elif isinstance(value, list):
            record.lengths.add(len(value))
            pending += [(key, item) for item in value]
        elif isinstance(value, dict):
            record.texts[""].update(value)
            pending += value.items()
            if len(value) > 1 and all(name[-1:].isdigit() for name in value):  # a list, keyed by date or id
                record.lengths.add(len(value))
