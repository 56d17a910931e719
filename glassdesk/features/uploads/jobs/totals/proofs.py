"""Adds a table up from the top, to find the rows whose every figure follows from the rows before them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from glassdesk.features.uploads.jobs.totals import labels
from glassdesk.features.uploads.jobs.totals.candidates import Candidate, RowMark
from glassdesk.features.uploads.jobs.totals.figures import Figures, Floats

# A sum that is right to one part in so many is no chance.
PRECISION = 1000


@dataclass(frozen=True)
class Total:
    row: Candidate
    places: range  # of the rows that it stands for, with the subtotals among them
    count: int  # of those rows, without the subtotals
    is_precise: bool


@dataclass
class Reading:
    """Holds one way to part a table into data and totals."""

    totals: list[Total] = field(default_factory=list)
    # By line, for rows of which only some figures add up, or too few rows do: the most rows that do.
    partial: dict[int, int] = field(default_factory=dict)

    def accounted_for(self, size: int) -> NDArray[np.bool_]:
        """Says of each place whether it is a total, or is summed in one."""
        found = np.zeros(size, dtype=bool)
        for total in self.totals:
            found[total.places.start : total.places.stop] = True
            found[total.row.place] = True
        return found


@dataclass(frozen=True)
class _Point:
    """Stands just before a place, and knows how many rows of data come before it, and their sums."""

    place: int
    count: int
    sums: Floats


Accepts = Callable[[Total], bool]


class Adder:
    def __init__(self, figures: Figures, is_upwards: bool) -> None:
        """Upwards, it finds the totals that stand above their rows."""
        self.is_upwards = is_upwards
        self.figures = figures.upside_down() if is_upwards else figures
        self.values = np.nan_to_num(self.figures.values)
        self.running = np.vstack([np.zeros_like(self.values[:1]), self.values.cumsum(axis=0)])

    def read(self, rows: Sequence[Candidate], accepts: Accepts) -> Reading:
        """Tries each of `rows` as a total. A grand total may also stand first, where the subtotals stand last."""
        if self.is_upwards:
            rows = [self._turned(row) for row in reversed(rows)]
        reading = None
        if rows and rows[0].place == 0:
            reading = self._below_grand_total(rows, accepts)
        reading = reading or self._scan(rows, accepts, 0)[0]
        if self.is_upwards:
            size = len(self.figures)
            for index, total in enumerate(reading.totals):
                places = range(size - total.places.stop, size - total.places.start)
                reading.totals[index] = replace(total, row=self._turned(total.row), places=places)
        return reading

    def _turned(self, row: Candidate) -> Candidate:
        return replace(row, place=len(self.figures) - 1 - row.place)

    def _below_grand_total(self, rows: Sequence[Candidate], accepts: Accepts) -> Reading | None:
        reading, start, end, is_data = self._scan(rows[1:], accepts, 1)
        total = self._total(rows[0], start, end, is_data, reading)
        if not (total and total.count > 1 and accepts(total)):
            return None
        reading.totals.append(total)
        return reading

    def _scan(
        self, rows: Sequence[Candidate], accepts: Accepts, first: int
    ) -> tuple[Reading, _Point, _Point, NDArray[np.bool_]]:
        """Also gives the points at which it began and ended, and which rows it took for data."""
        reading, size = Reading(), len(self.figures)
        is_data = np.ones(size, dtype=bool)
        taken = np.zeros_like(self.running[0])  # the sums of the totals so far

        def point_at(place: int) -> _Point:
            return _Point(place, place - len(reading.totals), self.running[place] - taken)

        origin = point_at(first)
        starts = [origin]  # where the current group began, at each level of subtotals
        after_miss: list[_Point] = []  # a subtotal that is wrong must not spoil the next
        for row in rows:
            here = point_at(row.place)
            tried = (self._total(row, start, here, is_data, reading) for start in [*starts, *after_miss])
            level, total = next(((n, each) for n, each in enumerate(tried) if each and accepts(each)), (0, None))
            if total is None:
                if row.mark >= RowMark.BARE:
                    after_miss = [point_at(row.place + 1)]
                continue
            reading.totals.append(total)
            is_data[row.place] = False
            taken = taken + self.values[row.place]
            level = level if level < len(starts) else 0
            starts = [point_at(row.place + 1)] * (level + 1) + (starts[level + 1 :] or [origin])
            after_miss = []
        return reading, origin, point_at(size), is_data

    def _total(
        self, row: Candidate, start: _Point, end: _Point, is_data: NDArray[np.bool_], reading: Reading
    ) -> Total | None:
        """Gives it if every figure in the row is a sum of the rows between two points, or follows from their sums."""
        count, own = end.count - start.count, self.figures.values[row.place]
        if not count:
            return None
        errors = np.abs(own - (end.sums - start.sums))
        is_sum = errors <= self._allowance(row, own, count)
        sums = own[is_sum & (own != 0)].tolist()
        is_average = count > 1 and row.mark == RowMark.NAMED and labels.is_of_average(row.label)
        if sums:
            reading.partial[row.line] = max(count, reading.partial.get(row.line, 0))
        elif not (is_average or (row.mark == RowMark.NAMED and is_sum.any())):
            return None
        places = range(start.place, end.place)
        pairs = zip(own[is_sum].tolist(), errors[is_sum].tolist(), strict=True)
        is_precise = count > 1 and any(abs(value) >= PRECISION * max(error, step_of(value)) for value, error in pairs)
        may_close = bool(sums) and (row.mark == RowMark.NAMED or (row.mark >= RowMark.WORDED and is_precise))
        for column in np.flatnonzero(~is_sum & ~np.isnan(own)).tolist():
            if _is_ratio(own[column], sums):
                continue
            if may_close and self._is_closing_balance(row, column, places, is_data):
                continue
            may_be_mean = row.mark == RowMark.NAMED or self.figures.are_rates[column] or len(sums) > 1
            if not (may_be_mean and (sums or is_average) and self._is_mean(row, column, places, is_data, is_sum)):
                return None
        return Total(row, places, count, is_precise)

    def _allowance(self, row: Candidate, own: Floats, count: int) -> Floats:
        """A sheet sums its values before they are rounded for display. Whole numbers are seldom rounded ones."""
        figures = self.figures
        rounding = figures.units * min((count + 1) / 2, math.sqrt(count + 1))
        are_rounded = (figures.units < 1) | figures.are_rates
        if row.mark == RowMark.NAMED:
            share = np.where(are_rounded, 1 / 50, 1 / PRECISION)
        else:
            share = np.where(are_rounded, 1 / PRECISION, 0)
            share[figures.are_rates & (own == 100)] = 1 / 50  # shares of a whole, each of them rounded
        allowance: Floats = np.minimum(rounding, np.abs(own) * share) + figures.noise
        return allowance

    def _is_closing_balance(self, row: Candidate, column: int, places: range, is_data: NDArray[np.bool_]) -> bool:
        """Says whether the figure repeats the last one that the summed rows have in its column."""
        for place in reversed(places):
            value = self.figures.values[place, column]
            if is_data[place] and not np.isnan(value):
                return bool(value == self.values[row.place, column])
        return False

    def _is_mean(
        self, row: Candidate, column: int, places: range, is_data: NDArray[np.bool_], is_sum: NDArray[np.bool_]
    ) -> bool:
        """The mean may be weighted by any column that is summed."""
        rows = self.figures.values[places.start : places.stop][is_data[places.start : places.stop]]
        rows = np.nan_to_num(rows[~np.isnan(rows[:, column])])
        for weights in [np.ones(len(rows)), *rows[:, is_sum].T]:
            if weights.sum() and _rounds_to(weights @ rows[:, column] / weights.sum(), self.values[row.place, column]):
                return True
        return False


def _is_ratio(value: float, sums: list[float]) -> bool:
    """Says whether it is a price, a share, a margin or a growth that two of the row's sums give."""
    for one, other in permutations(sums[:12], 2):
        ratios = (one / other, (one - other) / other, (other - one) / other)
        if any(_rounds_to(ratio, value) or _rounds_to(ratio * 100, value) for ratio in ratios):
            return True
    return False


def _rounds_to(exact: float, shown: float) -> bool:
    return bool(abs(exact - shown) <= min(min(step_of(shown), 1) * 0.6, abs(shown) / 20) + abs(shown) * 1e-12)


def step_of(value: float) -> float:
    """Gives what its last digit other than a zero is worth: 100 for 300, and 0.01 for 2.75."""
    digits, exponent = f"{abs(value):.13e}".split("e")
    return 10.0 ** (int(exponent) - len(digits.rstrip("0")) + 2)
