"""Turns records into the typed columns of a table, and packs their rows for SQL.

A nested object becomes columns, such as `customer_name`. A list stays in its cell, as JSON. Packed rows are gzipped
lines of JSON, each with the cells of one row. A row has no cells for the columns that were first seen after it.
"""

import gzip
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from itertools import chain
from typing import Any

from glassdesk.core.cleaning import as_storable
from glassdesk.core.errors import TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.record_lists import Record
from glassdesk.core.rows import Columns, as_json

MAX_COLUMNS = 1000
# An object that lies deeper stays in its cell, as JSON.
MAX_DEPTH = 5
BIGINT_DIGITS = 18
DECIMAL_DIGITS = 38
DOUBLE_DIGITS = 17
# The table of an empty list has this column wherever it must have one.
NO_COLUMN = "empty"

_DAY = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, default=str, separators=(",", ":")).encode

_Path = tuple[str, ...]


@dataclass
class _Column:
    """A column knows what its values have shown of its type so far."""

    name: str
    types: set[type] = field(default_factory=set)
    has_only_days: bool = True
    # These are the most digits before the point, after it, and in all.
    whole_digits: int = 0
    scale: int = 0
    precision: int = 0

    def take(self, cells: list[Any]) -> list[Any]:
        """Notes the cells' types, and returns the cells with each list or object as JSON."""
        types = set(map(type, cells))
        if types & {list, dict, float}:
            cells = list(map(_as_plain_cell, cells))
            types = set(map(type, cells))
        self.types |= types - {type(None)}
        if str in types and self.has_only_days:
            self.has_only_days = all(_is_day(cell) for cell in set(cells) if cell is not None)
        if int in types:
            digits = len(str(max(abs(cell) for cell in cells if type(cell) is int)))
            self._note_digits(digits, 0)
            if digits > BIGINT_DIGITS:  # A reader of JSON may round such a number.
                cells = [Decimal(cell) if type(cell) is int else cell for cell in cells]
        if Decimal in types:
            shapes = (cell.as_tuple() for cell in cells if type(cell) is Decimal)
            for digits, exponent in {(len(shape.digits), int(shape.exponent)) for shape in shapes}:
                self._note_digits(digits, exponent)
        return cells

    @property
    def sql_type(self) -> str:
        """Returns a type that loses no digit. Digits that were sent as text, as ids often are, stay text."""
        if self.types == {bool}:
            return "BOOLEAN"
        if self.types == {str} and self.has_only_days:
            return "DATE"
        if not self.types or not self.types <= {int, Decimal}:
            return "TEXT"
        if self.types == {int} and self.whole_digits <= BIGINT_DIGITS:
            return "BIGINT"
        if self.whole_digits + self.scale <= DECIMAL_DIGITS:
            return f"DECIMAL({DECIMAL_DIGITS},{self.scale})"
        return "DOUBLE" if self.precision <= DOUBLE_DIGITS else "TEXT"

    def _note_digits(self, digits: int, exponent: int) -> None:
        self.whole_digits = max(self.whole_digits, digits + exponent)
        self.scale = max(self.scale, -exponent)
        self.precision = max(self.precision, digits)


class TableShape:
    """A shape collects a table's columns from its records, which it is given some at a time."""

    def __init__(self, names: Sequence[str] = ()) -> None:
        """Begins with the columns of these names."""
        self._columns: dict[_Path, _Column] = {}
        for name in names:
            self._add_column((name,))

    @property
    def columns(self) -> list[tuple[str, str]]:
        return [(column.name, column.sql_type) for column in self._columns.values()]

    def add(self, records: Sequence[Record]) -> list[tuple[Any, ...]]:
        """Returns the records as rows, with a cell for each column that is known by now."""
        found = dict(_find_columns(records, ()))
        for path in found:
            if path not in self._columns:
                self._add_column(path)
        empty = [None] * len(records)
        cells = [column.take(found.get(path, empty)) for path, column in self._columns.items()]
        return list(zip(*cells, strict=True))

    def _add_column(self, path: _Path) -> None:
        if len(self._columns) >= MAX_COLUMNS:
            raise TooLarge(_("These records have more than 1,000 different fields: ask for fewer."))
        wanted = as_storable("_".join(path)) or "column"
        taken = {column.name.lower() for column in self._columns.values()}  # SQL does not tell upper from lower case.
        name = wanted
        number = 1
        while name.lower() in taken:
            number += 1
            name = f"{wanted}_{number}"
        self._columns[path] = _Column(name)


def pack_rows(rows: Sequence[Sequence[Any]]) -> bytes:
    """Packs rows. Packed rows can be joined end to end."""
    # One call encodes all rows. No cell is an object, and a text's quotes are escaped, so only a row begins like this.
    array = _encode([{"row": row} for row in rows])
    lines = array[1:-1].replace(',{"row":', '\n{"row":') + "\n" if rows else ""
    return gzip.compress(lines.encode(errors="replace"), compresslevel=1)


def unpack_rows(packed: bytes, columns: Columns) -> Iterator[list[Any]]:
    """Yields packed rows, with a cell for each column."""
    yield from restore_rows(map(json.loads, gzip.decompress(packed).splitlines()), columns)


def restore_rows(lines: Iterable[dict[str, Any]], columns: Columns) -> Iterator[list[Any]]:
    """Yields the row of each parsed line, with a cell for each column, and its decimals as numbers again."""
    numeric = [place for place, (_name, kind) in enumerate(columns) if kind.startswith(("DECIMAL", "DOUBLE"))]
    for line in lines:
        row = line["row"]
        row += [None] * (len(columns) - len(row))
        for place in numeric:
            if isinstance(row[place], str):
                row[place] = Decimal(row[place])
        yield row


def _find_columns(records: Sequence[Record], path: _Path) -> Iterator[tuple[_Path, list[Any]]]:
    names = dict.fromkeys(chain.from_iterable(records))
    for name in names:
        cells = [record.get(name) for record in records]
        if len(path) >= MAX_DEPTH or dict not in set(map(type, cells)):
            yield (*path, name), cells
            continue
        others = [None if isinstance(cell, dict) else cell for cell in cells]
        objects = [cell if isinstance(cell, dict) else {} for cell in cells]
        if any(cell is not None for cell in others) or not any(objects):
            yield (*path, name), others
        yield from _find_columns(objects, (*path, name))


def _as_plain_cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        return as_nested_json(value)
    if isinstance(value, float):
        number = Decimal(repr(value))
        return number if number.is_finite() else None
    return value


def as_nested_json(value: Any) -> str:
    """Writes a value as JSON, in which a decimal at any depth keeps all its digits."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_json(name)}: {as_nested_json(inner)}" for name, inner in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(as_nested_json, value)) + "]"
    if isinstance(value, Decimal):
        return str(value)
    return as_json(value)


def _is_day(cell: Any) -> bool:
    if not isinstance(cell, str) or not _DAY.fullmatch(cell):
        return False
    try:
        date.fromisoformat(cell)
    except ValueError:
        return False
    return True
