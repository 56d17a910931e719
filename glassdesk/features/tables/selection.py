"""Picks one page from rows, after filtering and sorting all of them. It holds only the sort keys in memory."""

import operator
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, Protocol

from glassdesk.core.columns import as_nested_json
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.rows import Columns, as_json, holds_numbers, is_number

MAX_CELL_LENGTH = 300
MAX_CELLS = 50_000

_NUMBER = re.compile(r"[-+]?\d{1,100}(?:\.\d{1,100})?", re.ASCII)
_DAY = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
# A time without a zone is taken for UTC.
_EPOCH_IN_UTC = datetime.fromtimestamp(0, UTC)
_EPOCH = _EPOCH_IN_UTC.replace(tzinfo=None)
# A longer sign comes before the one that it begins with.
_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt, "=": operator.eq}
# In a column of mixed values, numbers come first, then times, then words.
_NUMBERS, _TIMES, _WORDS = range(3)

Row = Sequence[Any]


class Source(Protocol):
    """A source has rows that can be read more than once."""

    @property
    def columns(self) -> Columns: ...

    def count(self) -> int: ...

    def read_all(self) -> Iterable[Row]: ...

    def read_some(self, numbers: Sequence[int]) -> list[Row]:
        """Returns the rows that have these numbers, in this order. The first row's number is 0."""


@dataclass(frozen=True)
class ListedRows:
    """This source has all its rows in memory."""

    columns: Columns
    rows: Sequence[Row]

    def count(self) -> int:
        return len(self.rows)

    def read_all(self) -> Iterable[Row]:
        return self.rows

    def read_some(self, numbers: Sequence[int]) -> list[Row]:
        return [self.rows[number] for number in numbers]


@dataclass(frozen=True)
class Selection:
    """A selection says which rows are wanted. It names a column by its place, from 0."""

    offset: int = 0
    limit: int = 100
    sort: int | None = None
    descending: bool = False
    search: str = ""
    # Each has a column's place, and what was typed for that column.
    filters: Sequence[tuple[int, str]] = ()


@dataclass(frozen=True)
class RowsPage:
    columns: list[str]
    rows: list[list[str]]
    total: int
    matching: int


def select_page(source: Source, selection: Selection) -> RowsPage:
    _check(selection, source.columns)
    total = source.count()
    numbers: Sequence[int] = range(total)
    if selection.sort is not None:
        numbers = _sort(_find_matches(source, selection), selection.sort, selection.descending)
    elif selection.search or selection.filters:
        numbers = [number for number, _row in _find_matches(source, selection)]
    rows = source.read_some(numbers[selection.offset : selection.offset + selection.limit])
    names = [name for name, _type in source.columns]
    return RowsPage(names, [list(map(_show_cell, row)) for row in rows], total, len(numbers))


def _check(selection: Selection, columns: Columns) -> None:
    places = [place for place, _typed in selection.filters]
    if selection.sort is not None:
        places.append(selection.sort)
    if any(place >= len(columns) for place in places):
        raise Invalid(_("This table has %(n)d columns, and the first is number 0.", n=len(columns)))
    if selection.limit * len(columns) > MAX_CELLS:
        raise Invalid(_("A page holds 50,000 cells at most: ask for fewer rows."))


def _as_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if cell is None:
        return ""
    if type(cell) is int:
        return str(cell)
    if isinstance(cell, Decimal) and abs(cell.adjusted()) < MAX_CELL_LENGTH:
        return as_json(cell)
    return as_nested_json(cell)


def _show_cell(cell: Any) -> str:
    text = _as_text(cell)
    if len(text) > MAX_CELL_LENGTH and not is_number(cell):
        return text[:MAX_CELL_LENGTH] + "…"
    return text


def _as_number(cell: Any) -> Any:
    """Returns the cell as an exact number, or None. Many servers send amounts as text, so that counts too."""
    if is_number(cell):
        return cell
    if isinstance(cell, str) and _NUMBER.fullmatch(cell):
        return Decimal(cell)
    return None


def _find_matches(source: Source, selection: Selection) -> Iterator[tuple[int, Row]]:
    tests = [(place, _make_test(typed.strip(), *source.columns[place])) for place, typed in selection.filters]
    search = selection.search.casefold()
    for number, row in enumerate(source.read_all()):
        if tests and not all(test(row[place]) for place, test in tests):
            continue
        if not search or search in "\0".join(map(_as_text, row)).casefold():
            yield number, row


def _make_test(typed: str, column: str, column_type: str) -> Callable[[Any], bool]:
    """Makes the test for a column's cells. It compares if the filter begins with a sign, and else it searches."""
    sign = next((sign for sign in _COMPARISONS if typed.startswith(sign)), "")
    wanted = typed.removeprefix(sign).strip().casefold()
    if not sign:
        return lambda cell: wanted in _as_text(cell).casefold()
    if not wanted:
        return lambda cell: sign != "=" or not _as_text(cell)
    compare = _COMPARISONS[sign]
    wanted_number = _as_number(wanted)
    if wanted_number is None and holds_numbers(column_type):
        raise Invalid(_("Compare %(column)s with a plain number, such as 1234.5.", column=column))

    def test(cell: Any) -> bool:
        text = _as_text(cell).casefold()
        if _DAY.match(text):  # So a year, a month or a day stands for all the times in it.
            return bool(compare(text[: len(wanted)].replace("t", " "), wanted.replace("t", " ")))
        if wanted_number is None:
            return bool(text and compare(text, wanted))
        number = _as_number(cell)
        return number is not None and compare(number, wanted_number)

    return test


def _sort(matches: Iterable[tuple[int, Row]], place: int, descending: bool) -> list[int]:
    """Returns the rows' numbers in order. Equal cells keep their order, and empty ones come last either way."""
    groups: list[dict[int, Any]] = [{}, {}, {}]
    empty = []
    for number, row in matches:
        cell = row[place]
        if cell is None or cell == "":
            empty.append(number)
        else:
            group, key = _sort_key_of(cell)
            groups[group][number] = key
    if descending:
        groups.reverse()
    ordered = []
    for keys in groups:
        ordered += sorted(keys, key=keys.__getitem__, reverse=descending)
    return ordered + empty


def _sort_key_of(cell: Any) -> tuple[int, Any]:
    number = _as_number(cell)
    if number is not None:
        return _NUMBERS, number
    text = _as_text(cell)[:MAX_CELL_LENGTH]
    if _DAY.match(text):
        with suppress(ValueError):
            time = datetime.fromisoformat(text)
            return _TIMES, time - (_EPOCH_IN_UTC if time.tzinfo else _EPOCH)
    # Apart from its accent, a letter sorts beside the plain one.
    return _WORDS, unicodedata.normalize("NFKD", text).casefold()
