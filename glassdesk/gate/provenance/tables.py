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


class Wanted:
    """The values of a call, arranged to be found inside prose."""

    def __init__(self, keys: Iterable[Key]) -> None:
        self.keys = set(keys)
        texts = [ValueFinder(key) for key in self.keys if isinstance(key, str) and len(key) <= LONGEST_IN_PROSE]
        uses = Counter(piece for text in texts for piece in text.pieces)
        self._by_rarest_piece: defaultdict[str, list[str]] = defaultdict(list)
        for text in texts:
            if text.pieces:
                self._by_rarest_piece[min(text.pieces, key=uses.__getitem__)].append(text.raw)

    def within(self, text: ValueFinder) -> set[Key]:
        candidates = (key for piece in text.pieces for key in self._by_rarest_piece.get(piece, ()))
        found: set[Key] = {key for key in candidates if text.holds(key)}
        return found | {value for value in text.values if value is not None and value in self.keys}


@dataclass
class ResultTable:
    path: Path
    size: int = 0
    # For each wanted value, its rows in each column that has it.
    places: dict[Key, dict[Path, set[int]]] = field(default_factory=dict)
    # For each column, its values until one comes twice.
    columns: dict[Path, set[Key] | None] = field(default_factory=dict)

    @property
    def is_prose(self) -> bool:
        return self.path[-1:] in ((SENTENCES,), (CLAUSES,))

    @property
    def key_column(self) -> Path | None:
        """Gives the first column, if it tells the rows apart."""
        first = next(iter(self.columns), None)
        return first if first is not None and not self.is_prose and self.is_unique(first) else None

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


def tables_of(rows: Iterable[Row], wanted: Wanted, *, reads_prose: bool, is_typed: bool = False) -> list[ResultTable]:
    """Gives the tables that hold a wanted value: as a cell, or inside one if it `reads_prose`."""
    tables: dict[Path, ResultTable] = {}

    @lru_cache(maxsize=1000)
    def inside(text: str) -> set[Key]:
        found = wanted.within(ValueFinder(text, is_typed))
        return found if _MAY_BE_PROSE.search(text) else {key for key in found if isinstance(key, Decimal)}

    for row in _unfolded(rows, wanted) if reads_prose else rows:
        if row.table not in tables:
            tables[row.table] = ResultTable(row.table)
        table = tables[row.table]
        table.size += 1
        for column, value in row.cells:
            key = key_of(value)
            if key in wanted.keys:
                table.add(column, key, [key])
            elif reads_prose and isinstance(value, str) and isinstance(key, str) and not _is_a_document(value):
                table.add(column, key, inside(value))
            else:
                table.add(column, key, ())
    return [table for table in tables.values() if table.places]


def is_same_name(one: Path, other: Path) -> bool:
    words = _words_of(one)
    return bool(words) and (words == _words_of(other) or _words_of(one[-1:]) == _words_of(other[-1:]))


def is_like_name(one: Path, other: Path) -> bool:
    """Tells whether one name is the other with more words, as `order_id` is `id`."""
    first, second = _words_of(one[-1:]), _words_of(other[-1:])
    return bool(first and second) and (first <= second or second <= first)


def is_common(key: Key) -> bool:
    """Tells whether a value is so short that a source may well have it by chance."""
    if isinstance(key, Decimal):
        return len("".join(map(str, key.as_tuple().digits)).strip("0")) < 3
    return len(key.encode()) < 4


def _unfolded(rows: Iterable[Row], wanted: Wanted) -> Iterator[Row]:
    """A cell of several lines may hold a table of its own."""
    for row in rows:
        yield row
        for column, value in row.cells:
            if column[:1] != (INHERITED,) and _is_a_document(value):
                own = [((INHERITED, *name), cell) for name, cell in row.cells if not _is_a_document(cell)]
                for inner in rows_in_text(value, wanted.keys, row.table + column):
                    cells = [
                        (name, " ".join(cell.split()) if _is_a_document(cell) else cell) for name, cell in inner.cells
                    ]
                    yield Row(inner.table, cells + own)


def _is_a_document(value: Any) -> bool:
    return isinstance(value, str) and "\n" in value


@lru_cache(maxsize=10_000)
def _words_of(name: Path) -> frozenset[str]:
    """A plural counts as its singular, and a position is no name."""
    words = re.findall(r"[^\W_]+", " ".join(in_words(part[:100]) for part in name).casefold())
    return frozenset(word.removesuffix("s") for word in words if not word.isdigit())
