"""Judges which records of a list stand whole in a table."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from glassdesk.gate.provenance.rows import Fields, Key, Path
from glassdesk.gate.provenance.tables import ResultTable, is_common, is_like_name, is_same_name

# These stand in no text as such, and are compared only with a column of their name.
FLAGS = ("", "true", "false")


@dataclass(frozen=True)
class ListMatch:
    """A match says how much of a list stands in one table."""

    columns: dict[Path, Path]  # the table's column for each field that has one
    whole: set[int]  # the places in the list of the records that are rows of the table
    rows: set[int]  # those rows
    hits: int  # how many of the list's values stand in their column
    unplaced: list[Path]  # the fields that the table knows nothing of


def match_list(records: Sequence[Fields], table: ResultTable, trusts_common_values: bool) -> ListMatch | None:
    """Compares a list with a table. Returns None if that has none of its values, or has some only by chance."""
    hits: defaultdict[Path, Counter[Path]] = defaultdict(Counter)
    is_telling = False
    for record in records:
        for name, key in record.items():
            columns = table.places.get(key)
            if columns and key not in FLAGS:
                hits[name].update(columns.keys())
                is_telling |= trusts_common_values or not is_common(key)
    is_telling |= any(is_like_name(column, name) for name, counts in hits.items() for column in counts)
    if not is_telling:
        return None
    names = list(dict.fromkeys(name for record in records for name in record))
    chosen = {name: _column_for(name, hits[name], names, table) for name in names}
    found = {name: column for name, column in chosen.items() if column is not None}
    names_with_values = {name for record in records for name, key in record.items() if key not in FLAGS}
    unplaced = [name for name in names if name in names_with_values and name not in found]
    whole, rows = _find_whole_records(records, found, table)
    hit_count = sum(hits[name][column] for name, column in found.items())
    return ListMatch(found, whole, rows, hit_count, unplaced)


def _column_for(name: Path, hits: Counter[Path], names: Sequence[Path], table: ResultTable) -> Path | None:
    """Chooses the column with most of a field's values, but not another field's while it has one of its own."""
    own = table.columns_named(name)
    others = list(hits)
    if own:
        others = [column for column in others if not any(is_same_name(column, other) for other in names)]
    return max(own + others, key=hits.__getitem__, default=None)


def _find_whole_records(
    records: Sequence[Fields], columns: dict[Path, Path], table: ResultTable
) -> tuple[set[int], set[int]]:
    """Returns the places of the records that are rows of the table, and the numbers of those rows.

    If records have several fields, a row vouches for only one of them, so that one which was copied twice shows.
    """
    places_by_cells: defaultdict[tuple[tuple[Path, Key], ...], list[int]] = defaultdict(list)
    for place, record in enumerate(records):
        cells = tuple((columns[name], key) for name, key in record.items() if name in columns)
        places_by_cells[cells].append(place)
    whole: set[int] = set()
    used: set[int] = set()
    for cells, places in places_by_cells.items():
        if not cells:
            continue
        rows_by_cell = [table.rows_with(key, column) for column, key in cells]
        rows = set.intersection(*sorted(rows_by_cell, key=len))  # beginning with the smallest is quickest
        if len(columns) > 1:
            rows = set(sorted(rows - used)[: len(places)])
            places = places[: len(rows)]
        if rows:
            whole.update(places)
            used |= rows
    return whole, used
