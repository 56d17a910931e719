"""Reads a step's rows from a file, in any of the three forms in which a step keeps them."""

import gzip
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path

from glassdesk.core.columns import TableShape, restore_rows
from glassdesk.core.record_lists import find_records
from glassdesk.core.rows import Columns, Form
from glassdesk.features.tables.selection import ListedRows, Row, Source

LINES_AT_A_TIME = 200
BYTES_AT_A_TIME = 16_000


@dataclass(frozen=True)
class _RowsInLines:
    """This source has a row on each line, and parses only the lines that are asked for."""

    columns: Columns
    read_batches: Callable[[], Iterator[list[bytes]]]
    parse: Callable[[bytes, Columns], list[Row]]

    def count(self) -> int:
        return sum(map(len, self.read_batches()))

    def read_all(self) -> Iterator[Row]:
        return chain.from_iterable(map(self._parse_lines, self.read_batches()))

    def read_some(self, numbers: Sequence[int]) -> list[Row]:
        wanted = set(numbers)
        lines = islice(chain.from_iterable(self.read_batches()), max(numbers, default=-1) + 1)
        found = {number: line for number, line in enumerate(lines) if number in wanted}
        return self._parse_lines([found[number] for number in numbers])

    def _parse_lines(self, lines: list[bytes]) -> list[Row]:
        return self.parse(b"[" + b",".join(lines) + b"]", self.columns)


def open_source(path: Path, form: Form, columns: Columns) -> Source:
    """Opens the file. Only packed rows need `columns`, since the other forms name their own."""
    if form == "packed":
        return _RowsInLines(columns, lambda: _read_packed_lines(path), _parse_packed)
    if form == "rows":
        heading, *lines = path.read_bytes().split(b"\n")
        batches = [lines[start : start + LINES_AT_A_TIME] for start in range(0, len(lines), LINES_AT_A_TIME)]
        return _RowsInLines(json.loads(heading), lambda: iter(batches), _parse_records)
    found = find_records(path.read_bytes().decode(errors="replace"))
    shape = TableShape()
    rows = shape.add(found.records if found else [])
    return ListedRows(shape.columns, rows)


def _read_packed_lines(path: Path) -> Iterator[list[bytes]]:
    with gzip.open(path) as file:
        while piece := file.read(BYTES_AT_A_TIME):
            yield (piece + file.readline()).splitlines()


def _parse_packed(array: bytes, columns: Columns) -> list[Row]:
    return list(restore_rows(json.loads(array), columns))


def _parse_records(array: bytes, columns: Columns) -> list[Row]:
    names = [name for name, _type in columns]
    return [[record.get(name) for name in names] for record in json.loads(array, parse_float=Decimal)]
