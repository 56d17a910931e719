"""Judges which rows of a table a workbook's formulas prove to be totals."""

from bisect import bisect_left
from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain

import duckdb

from glassdesk.features.uploads.jobs.tables.cells import find_lines, sql_line_in
from glassdesk.features.uploads.jobs.tables.grid import Sum
from glassdesk.features.uploads.jobs.totals import labels
from glassdesk.features.uploads.jobs.totals.figures import Roles
from glassdesk.features.uploads.jobs.totals.left_out import labels_in


@dataclass(frozen=True)
class Formulas:
    totals: dict[int, range]  # by line, the lines that each stands for
    doubtful: set[int]  # the lines that sum others, but may be records all the same


def judge(db: duckdb.DuckDBPyConnection, roles: Roles, cells: list[str], sums: dict[int, list[Sum]]) -> Formulas:
    """Sorts the rows with sums into totals and doubtful rows.

    A sum is doubtful if it shares its row with another table. It is also doubtful if it has a name of its own, and
    either copies one row or is counted as data by another formula.
    """
    if not sums:
        return Formulas({}, set())
    spans = _find_spans_within_table(db, sums)
    shared = _find_lines_in_two_tables(db, roles, cells, spans)
    copies = {line for line, rows in spans.items() if len(rows) == 1 and not sums[line][0].is_subtotal}
    unsure = (copies | _find_lines_counted_as_data(sums)) & spans.keys()
    named = {line for line, label in labels_in(db, unsure, cells).items() if not labels.has_word(label.text)}
    doubtful = shared | named
    return Formulas({line: rows for line, rows in spans.items() if line not in doubtful}, doubtful)


def _find_spans_within_table(db: duckdb.DuckDBPyConnection, sums: dict[int, list[Sum]]) -> dict[int, range]:
    """Returns, by line, the lines that its formulas sum.

    A formula that sums only rows outside the table brings a figure in, so its row is data and is not returned.
    """
    first, last = db.execute("SELECT min(line), max(line) FROM cells").fetchall()[0]
    spans = {}
    for line in find_lines(db, sql_line_in(sums)):
        start = min(each.rows.start for each in sums[line])
        stop = max(each.rows.stop for each in sums[line])
        if start <= last and stop > first:
            spans[line] = range(start, stop)
    return spans


def _find_lines_counted_as_data(sums: dict[int, list[Sum]]) -> set[int]:
    """Returns the sums that another formula adds to the very rows that they sum."""
    lines = sorted(sums)
    found = set()
    for outer in chain.from_iterable(sums.values()):
        within = lines[bisect_left(lines, outer.rows.start) : bisect_left(lines, outer.rows.stop)]
        found |= {line for line in within if any(_is_counted_again(outer, inner) for inner in sums[line])}
    return found


def _is_counted_again(outer: Sum, inner: Sum) -> bool:
    if outer.is_subtotal and inner.is_subtotal:  # SUBTOTAL skips its own kind.
        return False
    return outer.column == inner.column and inner.rows.start in outer.rows


def _find_lines_in_two_tables(
    db: duckdb.DuckDBPyConnection, roles: Roles, cells: list[str], lines: Collection[int]
) -> set[int]:
    """Returns those of the lines that have words on both sides of an empty column.

    Where tables stand side by side, the total of one shares its row with a record of the other.
    """
    counts = db.execute(f"SELECT {', '.join(f'count({cell})' for cell in cells)} FROM cells").fetchall()[0]
    parts: list[list[str]] = [[]]
    for cell, count in zip(cells, counts, strict=True):
        if not count:
            parts.append([])
        elif cell in roles.words:
            parts[-1].append(cell)
    have_words = [f"(coalesce({', '.join(part)}) IS NOT NULL)::INT" for part in parts if part]
    if len(have_words) < 2:
        return set()
    return set(find_lines(db, f"{sql_line_in(lines)} AND {' + '.join(have_words)} > 1"))
