"""Takes a JSON value or a text apart into rows, so that values which belong together stay together."""

import csv
import json
import re
from collections.abc import Container, Iterator
from decimal import Decimal
from itertools import groupby
from typing import Any, NamedTuple

from glassdesk.core.arguments import as_number, as_words

# A value as it is compared: a number, or a text without regard to case.
Key = Decimal | str
# The names that lead to a value, or to a list.
Path = tuple[str, ...]
Cells = list[tuple[Path, Any]]

# The last name in the path of rows that are only prose, cut into sentences and again into clauses.
SENTENCES, CLAUSES = "<sentences>", "<clauses>"
# The first name of a column that a row has from the record around it.
INHERITED = "^"

_ATTEMPTS = 20  # each failure to read JSON may cost a pass over the text
_JSON_OPENING = re.compile(r'\{\s*+"|\[\s*+[\[{"]|^\[', re.MULTILINE)
# A hook in Python lets other threads run while a long text is read.
_DECODER = json.JSONDecoder(parse_float=Decimal, object_hook=lambda record: record, strict=False)
_LABELLED = re.compile(r"[-*• ]*+([^:：,|\t]{1,40})(?:: |：)(.+)")
_SENTENCE_END = re.compile(r"[.;!?] |[。；！？]")
_CLAUSE_END = re.compile(r", | and |[，、]")


class Row(NamedTuple):
    table: Path
    cells: Cells


def key_of(value: Any) -> Key:
    if isinstance(value, Decimal) and value.is_finite():
        return value
    if value is None:
        return ""
    is_code = isinstance(value, str) and value[:1] == "0" and value[1:2].isdigit()  # such as 02134
    number = None if is_code else as_number(value)
    return as_words(value) if number is None else number


def rows_in(value: Any, wanted: Container[Key] = (), table: Path = (), inherited: Cells | None = None) -> Iterator[Row]:
    """Gives a row for each record. An object inside one adds to its cells, and a list inside one is a table."""
    inherited = inherited or []
    if isinstance(value, dict) and _is_keyed(value, wanted):
        value = [{"": name, table[-1] if table else "value": inner} for name, inner in value.items()]
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, list) and not any(isinstance(cell, dict | list) for cell in item):
            item = {str(place): cell for place, cell in enumerate(item)}
        if isinstance(item, dict):
            yield from record_rows(item, wanted, table, inherited)
        elif isinstance(item, list):
            yield from rows_in(item, wanted, table, inherited)
        else:
            yield Row(table, [(table[-1:], item), *inherited])


def record_rows(record: dict[str, Any], wanted: Container[Key], table: Path, inherited: Cells) -> Iterator[Row]:
    cells: Cells = []
    lists: Cells = []
    for column, value in _flattened(record, wanted, ()):
        (lists if isinstance(value, dict | list) else cells).append((column, value))
    yield Row(table, cells + inherited)
    passed_on = [((INHERITED, *column), value) for column, value in cells + inherited] if lists else []
    for column, value in lists:
        yield from rows_in(value, wanted, table + column, passed_on)


def rows_in_text(text: str, wanted: Container[Key], table: Path = ()) -> Iterator[Row]:
    """Reads JSON, CSV, Markdown tables, `name: value` lines and prose, in any mixture."""
    done = position = failures = 0
    while failures < _ATTEMPTS and (opening := _JSON_OPENING.search(text, position)):
        try:
            value, position = _DECODER.raw_decode(text, opening.start())
            rows = list(rows_in(value, wanted, table))
        except (ValueError, RecursionError):
            position, failures = opening.start() + 1, failures + 1
        else:
            yield from _rows_in_lines(text[done : opening.start()], wanted, table)
            yield from rows
            done = position
    yield from _rows_in_lines(text[done:], wanted, table)


def _flattened(record: dict[str, Any], wanted: Container[Key], above: Path) -> Iterator[tuple[Path, Any]]:
    for name, value in record.items():
        if isinstance(value, dict) and not _is_keyed(value, wanted):
            yield from _flattened(value, wanted, (*above, name))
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
    """Gives the mark that divides a line, and into how many cells."""
    if _LABELLED.match(line):
        return ":", 2
    mark = next((mark for mark in "|\t;," if mark in line), "")
    return mark, len(_cells_of(line, mark)) if mark else 1


def _cells_of(line: str, mark: str) -> list[str]:
    try:
        cells = next(csv.reader([line.strip("|")], delimiter=mark, skipinitialspace=True), [])
    except csv.Error:
        cells = [line]
    return [cell.strip() for cell in cells]


def _is_grid(lines: list[str], mark: str) -> bool:
    """In a first line with both spaces and digits, a comma may be part of a sentence or of a number."""
    may_be_prose = mark == "," and " " in lines[0] and re.search(r"\d", lines[0])
    return len(lines) > 1 and not may_be_prose


def _grid_rows(lines: list[str], wanted: Container[Key], table: Path, mark: str) -> Iterator[Row]:
    rows = [_cells_of(line, mark) for line in lines if line.strip("|-: ")]
    if not rows:
        return
    has_heading = not any(isinstance(key, Decimal) or key in wanted for key in map(key_of, rows[0]))
    names = rows.pop(0) if has_heading else [str(place) for place in range(len(rows[0]))]
    for row in rows:
        yield Row((*table, mark, *names[:20]), [((name,), cell) for name, cell in zip(names, row, strict=True)])


def _labelled_rows(lines: list[str], wanted: Container[Key], table: Path, heading: str) -> Iterator[Row]:
    """A name that comes again begins the next record. The line above them belongs to each."""
    records: list[dict[str, str]] = [{}]
    for found in filter(None, map(_LABELLED.match, lines)):
        if found[1] in records[-1]:
            records.append({})
        records[-1][found[1]] = found[2].strip()
    for record in records:
        yield from rows_in(record, wanted, table, [((INHERITED,), heading)])
