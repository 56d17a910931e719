"""Reads a table's figures into an array, for the arithmetic that proves a total."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from glassdesk.features.uploads.jobs.columns import numbers
from glassdesk.features.uploads.jobs.tables import headings
from glassdesk.features.uploads.jobs.tables.grid import NUMBER

Floats = NDArray[np.float64]
SAMPLE_ROWS = 200
MAX_DECIMALS = 6


@dataclass(frozen=True)
class Roles:
    """Roles say what each column is for, by its name in SQL."""

    marks: dict[str, str]  # the columns of figures, each with its decimal mark
    rates: set[str]  # those of them that hold percentages
    words: list[str]  # all the others
    usual: list[str]  # those of the others that records usually fill


@dataclass(frozen=True)
class Figures:
    """These are the rows that have any figure. A row's index here is its place, and its number in the file its line."""

    lines: NDArray[Any]
    values: Floats  # a row for each line, with NaN for an empty cell
    units: Floats  # for each column, what its figures are rounded to
    noise: Floats  # for each column, how far the sums of floats can be off
    are_rates: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.lines)

    def turn_upside_down(self) -> "Figures":
        return replace(self, lines=self.lines[::-1], values=self.values[::-1])


def find_roles(
    db: duckdb.DuckDBPyConnection, names: Sequence[str], cells: Sequence[str], mark: str | None, delimiter: str
) -> Roles:
    """Tells the columns of figures from those of words, by a sample. `mark` is the decimal mark that the user named."""
    head = db.execute(f"SELECT {', '.join(cells)} FROM cells LIMIT {SAMPLE_ROWS}").fetchall()
    samples = {cell: [row[place] for row in head if row[place]] for place, cell in enumerate(cells)}
    usual = {cell for cell, sample in samples.items() if len(sample) >= 0.4 * len(head)}
    for cell in cells:
        if len(head) == SAMPLE_ROWS and len(samples[cell]) < 10:  # Its values may stand further down.
            filled = db.execute(f"SELECT {cell} FROM cells WHERE {cell} IS NOT NULL LIMIT 50").fetchall()
            samples[cell] = [value for (value,) in filled]
    possible = {cell: _possible_marks_of(sample) for cell, sample in samples.items()}
    table_mark = mark or _mark_of_table(possible.values(), delimiter)
    marks = {cell: _mark_of(samples[cell], own, table_mark) for cell, own in possible.items() if own is not None}
    # Keys, such as ids and years, count as figures only in a table that has no others.
    keys = {cell for name, cell in zip(names, cells, strict=True) if headings.is_key(name)}
    if marks.keys() - keys:
        marks = {cell: own for cell, own in marks.items() if cell not in keys}
    rates = {cell for cell in marks if any("%" in value for value in samples[cell])}
    words = [cell for cell in cells if cell not in marks]
    return Roles(marks, rates, words, [cell for cell in words if cell in usual])


def _possible_marks_of(sample: Sequence[str]) -> frozenset[str] | None:
    """Returns the decimal marks with which its figures can be read, or None unless most of its values are figures."""
    sample = sample[:50]
    found = [number for number in map(numbers.number_of, sample) if number]
    with_digits = [value for value in sample if re.search(r"\d", value)]
    if not found or len(found) < max(len(with_digits) / 2, len(sample) / 4):
        return None
    return frozenset(".,").intersection(*(number.marks for number in found))


def _mark_of_table(possible: Iterable[frozenset[str] | None], delimiter: str) -> str | None:
    """Returns the decimal mark that its columns agree on or, where none shows one, that its separator goes with."""
    shown = {min(marks) for marks in possible if marks and len(marks) == 1}
    if not shown and delimiter == ",":
        return "."
    return min(shown) if len(shown) == 1 else None


def _mark_of(sample: Sequence[str], possible: frozenset[str], table_mark: str | None) -> str:
    """Returns a column's decimal mark. If nothing settles what a sign is, it is taken to part thousands."""
    if len(possible) == 1:
        return min(possible)
    if table_mark:
        return table_mark
    has_points = any(re.search(r"\d\.", value) and NUMBER not in value for value in sample[:50])
    return "," if has_points else "."


def read_figures(db: duckdb.DuckDBPyConnection, roles: Roles) -> Figures:
    columns = [
        f"coalesce({numbers.lenient_conversion_of(cell, mark)}, 'NaN') AS {cell}" for cell, mark in roles.marks.items()
    ]
    found = db.execute(f"SELECT line, {', '.join(columns)} FROM cells").fetchnumpy()
    values = np.column_stack([np.asarray(found[cell], dtype=np.float64) for cell in roles.marks])
    values = values.clip(-1e100, 1e100)  # Then no sum overflows.
    has_figure = ~np.isnan(values).all(axis=1)
    values = values[has_figure]
    sizes = np.abs(np.nan_to_num(values))
    units = np.array([_unit_of(column[:5000]) for column in sizes.T])
    are_fractions = (sizes.max(axis=0, initial=0) <= 1) & (units < 1)
    are_rates = np.array([cell in roles.rates for cell in roles.marks]) | are_fractions
    noise = np.minimum(sizes.sum(axis=0) * 1e-13, 0.004)
    return Figures(np.asarray(found["line"])[has_figure], values, units, noise, are_rates)


def _unit_of(column: Floats) -> float:
    """Returns what the figures are rounded to, such as 0.01 for cents."""
    for decimals in range(MAX_DECIMALS):
        if (np.round(column, decimals) == column).all():
            return 10.0**-decimals
    return 10.0**-MAX_DECIMALS
