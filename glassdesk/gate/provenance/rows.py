"""Takes a JSON value or a text apart into rows, so that values which belong together stay together."""

import csv
import json
import re
from collections.abc import Container, Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import groupby
from typing import Any, NamedTuple

from glassdesk.core.arguments import as_number, as_words
from glassdesk.core.json_in_text import split_at_json

# A key is a value as it is compared: a number, or a text without regard to case.
Key = Decimal | str
# A path has the names that lead to a value, or to a list.
Path = tuple[str, ...]
# Cells have a row's values as they were given, and fields have them as they are compared.
Cells = list[tuple[Path, Any]]
Fields = dict[Path, Key]

# Prose is cut into sentences, and again into clauses. The path of such rows ends with one of these names.
SENTENCES = "<sentences>"
CLAUSES = "<clauses>"
# This begins the path of a column that a row has from the record around it.
INHERITED = "^"

# A hook in Python lets other threads run while a long text is read.
_DECODER = json.JSONDecoder(parse_float=Decimal, object_hook=lambda record: record, strict=False)
_LABELLED = re.compile(r"[-*• ]*+([^:：,|\t]{1,40})(?:: |：)(.+)")
_SENTENCE_END = re.compile(r"[.;!?] |[。；！？]")
_CLAUSE_END = re.compile(r", | and |[，、]")


class Row(NamedTuple):
    table: Path
    cells: Cells


def key_of(value: Any) -> Key:
    """Returns the form in which a value is compared, so that 5, 5.0 and "5" are the same."""
    if isinstance(value, Decimal) and value.is_finite():
        return value
    if value is None:
        return ""
    is_code = isinstance(value, str) and value[:1] == "0" and value[1:2].isdigit()  # such as 02134
    if is_code:
        return as_words(value)
    number = as_number(value)
    if number is None:
        return as_words(value)
    return number


def fields_of(row: Row) -> Fields:
    return {name: key_of(cell) for name, cell in row.cells}


def rows_in(value: Any, wanted: Container[Key] = (), table: Path = (), inherited: Cells | None = None) -> Iterator[Row]:
    """Gives a row for each record. An object inside one adds to its cells, and a list inside one is a table."""
    inherited = inherited or []
    if isinstance(value, dict) and _is_keyed(value, wanted):
        column = table[-1] if table else "value"
        value = [{"": name, column: inner} for name, inner in value.items()]
    items = value if isinstance(value, list) else [value]
    for item in items:
        if isinstance(item, list) and not any(isinstance(cell, dict | list) for cell in item):
            item = {str(place): cell for place, cell in enumerate(item)}
        if isinstance(item, dict):
            yield from record_rows(item, wanted, table, inherited)
        elif isinstance(item, list):
            yield from rows_in(item, wanted, table, inherited)
        else:
            yield Row(table, [(table[-1:], item), *inherited])


def record_rows(record: dict[str, Any], wanted: Container[Key], table: Path, inherited: Cells) -> Iterator[Row]:
    """Yields the record's own row, and then the rows of the lists inside it, which inherit its cells."""
    cells: Cells = []
    lists: Cells = []
    for column, value in _flatten(record, wanted, ()):
        if isinstance(value, dict | list):
            lists.append((column, value))
        else:
            cells.append((column, value))
    yield Row(table, cells + inherited)
    if not lists:
        return
    passed_on = [((INHERITED, *column), value) for column, value in cells + inherited]
    for column, value in lists:
        yield from rows_in(value, wanted, table + column, passed_on)


def rows_in_text(text: str, wanted: Container[Key], table: Path = ()) -> Iterator[Row]:
    """Reads JSON, CSV, Markdown tables, `name: value` lines and prose, in any mixture."""
    for part in split_at_json(text, _DECODER):
        if isinstance(part, str):
            yield from _rows_in_lines(part, wanted, table)
        else:
            with suppress(ValueError, RecursionError):  # What cannot be taken apart vouches for nothing.
                yield from list(rows_in(part, wanted, table))


def _flatten(record: dict[str, Any], wanted: Container[Key], above: Path) -> Iterator[tuple[Path, Any]]:
    for name, value in record.items():
        if isinstance(value, dict) and not _is_keyed(value, wanted):
            yield from _flatten(value, wanted, (*above, name))
        else:
            yield (*above, name), value


def _is_keyed(record: dict[str, Any], wanted: Container[Key]) -> bool:
    """Tells whether an object is a table whose names are ids, such as {"A001": 5, "B002": 7}."""
    kinds = {Decimal if type(value) in (int, float) else type(value) for value in record.values()}
    if len(record) < 2 or len(kinds) > 1:
        return False
    return all(re.search(r"\d", name) for name in record) or any(key_of(name) in wanted for name in record)


def _rows_in_lines(text: str, wanted: Container[Key], table: Path) -> Iterator[Row]:
    heading = ""
    for (mark, _width), group in groupby(map(str.strip, text.splitlines()), _shape_of):
        lines = [line for line in group if line]
        if mark == ":":
            yield from _labelled_rows(lines, wanted, (*table, mark), heading)
        elif mark and _is_grid(lines, mark):
            yield from _grid_rows(lines, wanted, table, mark)
        elif lines:
            heading = lines[-1]
            for sentence in (part for line in lines for part in _SENTENCE_END.split(line)):
                yield Row((*table, SENTENCES), [((), sentence)])
                yield from (Row((*table, CLAUSES), [((), clause)]) for clause in _CLAUSE_END.split(sentence))


def _shape_of(line: str) -> tuple[str, int]:
    """Returns the mark that divides a line into cells, and how many cells there are."""
    if _LABELLED.match(line):
        return ":", 2
    mark = next((mark for mark in "|\t;," if mark in line), "")
    if not mark:
        return "", 1
    return mark, len(_cells_of(line, mark))


def _cells_of(line: str, mark: str) -> list[str]:
    try:
        cells = next(csv.reader([line.strip("|")], delimiter=mark, skipinitialspace=True), [])
    except csv.Error:
        cells = [line]
    return [cell.strip() for cell in cells]


def _is_grid(lines: list[str], mark: str) -> bool:
    """Tells whether lines that a mark divides alike are a table."""
    # In a first line with both spaces and digits, a comma may be part of a sentence or of a number.
    may_be_prose = mark == "," and " " in lines[0] and re.search(r"\d", lines[0])
    return len(lines) > 1 and not may_be_prose


def _grid_rows(lines: list[str], wanted: Container[Key], table: Path, mark: str) -> Iterator[Row]:
    rows = [_cells_of(line, mark) for line in lines if line.strip("|-: ")]
    if not rows:
        return
    has_heading = not any(isinstance(key, Decimal) or key in wanted for key in map(key_of, rows[0]))
    names = [str(place) for place in range(len(rows[0]))]
    if has_heading:
        names = rows.pop(0)
    for row in rows:
        yield Row((*table, mark, *names[:20]), [((name,), cell) for name, cell in zip(names, row, strict=True)])


def _labelled_rows(lines: list[str], wanted: Container[Key], table: Path, heading: str) -> Iterator[Row]:
    """Reads `name: value` lines. A name that comes again begins the next record, and each inherits the heading."""
    records: list[dict[str, str]] = [{}]
    for found in filter(None, map(_LABELLED.match, lines)):
        name, value = found.groups()
        if name in records[-1]:
            records.append({})
        records[-1][name] = value.strip()
    for record in records:
        yield from rows_in(record, wanted, table, [((INHERITED,), heading)])
