"""Parses a CSV, TSV or Markdown table within a text, and keeps where each cell stands."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

_DELIMITERS = "\t|;,"
HEADER_LINE = r"(?m:^(?=[^\n]*?[\t|;,])[^\n]++)"
# A line with one of these signs is more likely prose, code or a setting than a header.
_NO_NAME = re.compile(r"[=:{}]")
_RULE = re.compile(r"[ \t]*+[|+]?[ :]*+-[-+|: ]*+\r?(?:\n|\Z)")
_COLUMN = re.compile(r"\w++(?:[\r\n]++\S++)++\s*+")
_LINE_END = re.compile(r"\r?\n|\Z")


@dataclass(frozen=True)
class TextTable:
    names: list[str]
    rows: list[list[range]]  # a quoted cell's range includes its quotes
    end: int


def parse_table(text: str, start: int, names_a_secret: Callable[[str], bool]) -> TextTable | None:
    """Returns the table whose header is the line at `start`.

    The next row must have as many cells. Less is asked of a header that names a secret, since a doubt must not leak it.
    """
    for delimiter in _DELIMITERS:
        header, position = _read_row(text, start, delimiter)
        if len(header) < 2:
            continue
        rule = _RULE.match(text, position)
        if rule:
            position = rule.end()
        names = _names_of(text, header)
        next_row = _names_of(text, _read_row(text, position, delimiter)[0])
        if any(names_a_secret(name) and not _NO_NAME.search(name) for name in names):
            is_header = len(next_row) > 1
        else:
            is_title = not rule and any(map(names_a_secret, next_row)) and not all(map(_is_name, names))
            is_header = len(next_row) == len(names) and not is_title and not any(map(_NO_NAME.search, names))
        if is_header:
            return _read_rows(text, position, delimiter, names)
    return None


def _names_of(text: str, row: list[range]) -> list[str]:
    return [text[cell.start : cell.stop].strip("\ufeff\"'*` ") for cell in row]


def _is_name(cell: str) -> bool:
    return cell[:1].isalpha() and len(cell.split()) < 3


def parse_column(text: str) -> TextTable | None:
    """Returns the table of one column that the text is, if each of its lines is one word."""
    if not _COLUMN.fullmatch(text):
        return None
    name, *cells = (range(*line.span()) for line in re.finditer(r"\S+", text))
    return TextTable([text[name.start : name.stop]], [[cell] for cell in cells], len(text))


def _read_rows(text: str, position: int, delimiter: str, names: list[str]) -> TextTable:
    """Reads up to the first line without the delimiter. An empty line is passed over if the table goes on after it."""
    rows = []
    while position < len(text):
        row, after = _read_row(text, position, delimiter)
        if len(row) == 1 and not row[0]:
            row, after = _read_row(text, after, delimiter)
            if len(row) != len(names) or _RULE.match(text, after):
                break
        if len(row) == 1:
            break
        rows.append(row)
        position = after
    return TextTable(names, rows, position)


def _read_row(text: str, position: int, delimiter: str) -> tuple[list[range], int]:
    """Returns the row's cells without the spaces around them, and where the next row begins."""
    cells = []
    while cell := _cell_pattern(delimiter).match(text, position):
        start = cell.start("cell")
        cells.append(range(start, start + len(cell["cell"].rstrip(" \r"))))
        position = cell.end()
        line_end = _LINE_END.match(text, position)
        if line_end:
            return cells, line_end.end()
        position += 1
    return cells, position


@cache
def _cell_pattern(delimiter: str) -> re.Pattern[str]:
    if delimiter == "|":
        return re.compile(r" *+(?P<cell>(?:\\\||[^|\n])*+)")
    quoted = rf'"(?:[^"]++|"")*+" *+(?={delimiter}|\r?\n|\Z)'
    return re.compile(rf" *+(?P<cell>{quoted}|[^{delimiter}\n]*+)")
