"""Notes in which rows and columns of a source the values of a call stand."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from typing import Any

from glassdesk.core.tools import in_words
from glassdesk.gate.provenance.rows import CLAUSES, INHERITED, SENTENCES, Key, Path, Row, key_of, rows_in_text
from glassdesk.text.value_finder import ValueFinder

# A longer text is found only as a whole cell.
LONGEST_IN_PROSE = 100_000

_MAY_BE_PROSE = re.compile(r"[\s/]|[^ -~]")


class WantedValues:
    """These are the values of a call, indexed so that they are quickly found inside prose."""

    def __init__(self, keys: Iterable[Key]) -> None:
        self.keys = set(keys)
        texts = [ValueFinder(key) for key in self.keys if isinstance(key, str) and len(key) <= LONGEST_IN_PROSE]
        uses = Counter(piece for text in texts for piece in text.pieces)
        self._by_rarest_piece: defaultdict[str, list[str]] = defaultdict(list)
        for text in texts:
            if text.pieces:
                self._by_rarest_piece[min(text.pieces, key=uses.__getitem__)].append(text.raw)

    def within(self, text: ValueFinder) -> set[Key]:
        """Returns those of the values that stand in the text."""
        candidates = (key for piece in text.pieces for key in self._by_rarest_piece.get(piece, ()))
        found: set[Key] = {key for key in candidates if text.holds(key)}
        return found | {value for value in text.values if value is not None and value in self.keys}


@dataclass
class ResultTable:
    """A result table notes where the wanted values stand in one table. It does not keep the rows themselves."""

    path: Path
    size: int = 0
    # For each wanted value, this has its rows in each column that has it.
    places: dict[Key, dict[Path, set[int]]] = field(default_factory=dict)
    # This has each column's values, or None once one of them has come twice.
    columns: dict[Path, set[Key] | None] = field(default_factory=dict)

    @property
    def is_prose(self) -> bool:
        return self.path[-1:] in ((SENTENCES,), (CLAUSES,))

    @property
    def key_column(self) -> Path | None:
        """Gives the first column, if it tells the rows apart."""
        first = next(iter(self.columns), None)
        if first is None or self.is_prose or not self.is_unique(first):
            return None
        return first

    def is_unique(self, column: Path) -> bool:
        return self.columns[column] is not None

    def columns_named(self, name: Path) -> list[Path]:
        return [column for column in self.columns if is_same_name(column, name)]

    def rows_with(self, key: Key, column: Path) -> set[int]:
        return self.places.get(key, {}).get(column, set())

    def add(self, column: Path, key: Key, found: Iterable[Key]) -> None:
        """Adds a cell to the last row, with the wanted values that stand in it."""
        seen = self.columns.setdefault(column, set())
        if seen is not None and key in seen:
            self.columns[column] = None
        elif seen is not None:
            seen.add(key)
        for each in found:
            self.places.setdefault(each, {}).setdefault(column, set()).add(self.size - 1)


def tables_of(
    rows: Iterable[Row], wanted: WantedValues, *, reads_prose: bool, is_typed: bool = False
) -> list[ResultTable]:
    """Gives the tables that hold a wanted value: as a cell, or inside one if it `reads_prose`."""
    tables: dict[Path, ResultTable] = {}

    @lru_cache(maxsize=1000)
    def find_inside(text: str) -> set[Key]:
        found = wanted.within(ValueFinder(text, is_typed))
        if _MAY_BE_PROSE.search(text):
            return found
        # Inside a single word, such as a code, only a number counts.
        return {key for key in found if isinstance(key, Decimal)}

    if reads_prose:
        rows = _with_inner_tables(rows, wanted)
    for row in rows:
        if row.table not in tables:
            tables[row.table] = ResultTable(row.table)
        table = tables[row.table]
        table.size += 1
        for column, value in row.cells:
            key = key_of(value)
            if key in wanted.keys:
                table.add(column, key, [key])
            elif reads_prose and isinstance(value, str) and isinstance(key, str) and not _is_a_document(value):
                table.add(column, key, find_inside(value))
            else:
                table.add(column, key, ())
    return [table for table in tables.values() if table.places]


def is_same_name(one: Path, other: Path) -> bool:
    """Tells whether two paths have the same words, in all or in their last names."""
    words = _words_of(one)
    return bool(words) and (words == _words_of(other) or _words_of(one[-1:]) == _words_of(other[-1:]))


def is_like_name(one: Path, other: Path) -> bool:
    """Tells whether one name is the other with more words, as `order_id` is `id`."""
    first = _words_of(one[-1:])
    second = _words_of(other[-1:])
    return bool(first and second) and (first <= second or second <= first)


def is_common(key: Key) -> bool:
    """Tells whether a value is so short that a source may well have it by chance."""
    if isinstance(key, Decimal):
        significant_digits = "".join(map(str, key.as_tuple().digits)).strip("0")
        return len(significant_digits) < 3
    return len(key.encode()) < 4


def _with_inner_tables(rows: Iterable[Row], wanted: WantedValues) -> Iterator[Row]:
    """Yields each row, and then the rows within its cells, since a cell of several lines may hold a table."""
    for row in rows:
        yield row
        for column, value in row.cells:
            if column[:1] == (INHERITED,) or not _is_a_document(value):
                continue
            inherited = [((INHERITED, *name), cell) for name, cell in row.cells if not _is_a_document(cell)]
            for inner in rows_in_text(value, wanted.keys, row.table + column):
                cells = [(name, _on_one_line(cell)) for name, cell in inner.cells]
                yield Row(inner.table, cells + inherited)


def _on_one_line(cell: Any) -> Any:
    if _is_a_document(cell):
        return " ".join(cell.split())
    return cell


def _is_a_document(value: Any) -> bool:
    return isinstance(value, str) and "\n" in value


@lru_cache(maxsize=10_000)
def _words_of(name: Path) -> frozenset[str]:
    """Returns the words of a path. A plural counts as its singular, and a position is no word."""
    words = re.findall(r"[^\W_]+", " ".join(in_words(part[:100]) for part in name).casefold())
    return frozenset(word.removesuffix("s") for word in words if not word.isdigit())
