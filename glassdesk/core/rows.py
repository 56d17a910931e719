"""Reads and writes the file in which a step keeps a table that it has made.

Its first line lists the columns with their types. Each other line is a row as a JSON object, so that a column is masked
by its name like any field.
"""

import json
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

from glassdesk.core.cleaning import as_storable
from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import _

ROWS_TYPE = "application/vnd.glassdesk.rows+json"
MAX_ROWS = 100_000
MAX_BYTES = 20_000_000
ROWS_AT_A_TIME = 200

# A step keeps its rows packed (see columns.py), in a file of rows, or only in the text of its result.
Form = Literal["packed", "rows", "text"]
# Each column has a name and a type.
Columns = Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Rows:
    columns: Columns
    records: list[dict[str, Any]]

    @property
    def names(self) -> list[str]:
        return [name for name, _type in self.columns]


def write_rows(columns: Columns, rows: Iterable[Sequence[Any]]) -> bytes:
    keys = [json.dumps(name, ensure_ascii=False) + ": " for name, _type in columns]
    lines = [json.dumps(columns, ensure_ascii=False)]
    size = 0
    for row in rows:
        fields = [key + as_json(value) for key, value in zip(keys, row, strict=True)]
        line = "{" + ", ".join(fields) + "}"
        lines.append(line)
        size += len(line)
        if size > MAX_BYTES or len(lines) > MAX_ROWS + 1:
            raise TooLarge(_("The result has more than 100,000 rows, or 20 MB: group or filter it, or add a LIMIT."))
    return as_storable("\n".join(lines)).encode()


def read(content: bytes, most: int = MAX_ROWS) -> Rows:
    """Reads the columns, and at `most` so many rows."""
    columns, *lines = content.split(b"\n", most + 1)[: most + 1]
    return Rows(
        [(name, type) for name, type in json.loads(columns)],
        [_parse_record(line, number) for number, line in enumerate(lines, 1)],
    )


def change_records(content: bytes, change: Callable[[str], str]) -> bytes:
    """Has `change` rewrite the rows, which it gets a few at a time as a JSON array. The line of the columns stays."""
    columns, *lines = content.split(b"\n")
    pieces = [columns]
    for start in range(0, len(lines), ROWS_AT_A_TIME):
        array = b"[" + b",\n".join(lines[start : start + ROWS_AT_A_TIME]) + b"]"
        pieces.append(change(array.decode()).encode()[1:-1].replace(b",\n", b"\n"))
    return b"\n".join(pieces)


def _parse_record(line: bytes, number: int) -> dict[str, Any]:
    try:
        record: dict[str, Any] = json.loads(line, parse_float=Decimal)
    except ValueError:
        raise Invalid(_("Row %(n)d of this table cannot be read: run its query again.", n=number)) from None
    return record


def rows_from_records(records: Sequence[dict[str, Any]]) -> Rows:
    names = dict.fromkeys(name for record in records for name in record)
    return Rows([(name, "") for name in names], list(records))


def is_number(value: object) -> bool:
    return type(value) in (int, float, Decimal)


def holds_numbers(column_type: str) -> bool:
    """Says whether a column is numeric, by its type in a file of rows or in SQL."""
    return column_type.startswith(("integer", "number", "BIGINT", "DECIMAL", "DOUBLE"))


def as_json(value: Any) -> str:
    """Writes a value as JSON. A decimal keeps all its digits."""
    if isinstance(value, Decimal) and value.is_finite():
        return f"{value:f}"
    if isinstance(value, float):
        return _float_as_json(value)
    return json.dumps(value, ensure_ascii=False, default=str)


def _float_as_json(value: float) -> str:
    """Writes a float without the noise of a sum, as in 0.30000000000000004.

    A number that really has 16 or 17 digits keeps them.
    """
    if not math.isfinite(value):
        return "null"
    rounded = float(f"{value:.15g}")
    is_noise = not value.is_integer() and rounded == float(f"{value:.13g}")
    return repr(rounded if is_noise else value)
