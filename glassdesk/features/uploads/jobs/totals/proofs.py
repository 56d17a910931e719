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
    """A total is a row whose figures follow from a run of other rows."""

    row: Candidate
    places: range  # of the rows that it stands for, with the subtotals among them
    count: int  # of those rows, without the subtotals
    is_precise: bool


@dataclass
class Reading:
    """A reading is one way to part a table into data and totals."""

    totals: list[Total] = field(default_factory=list)
    # This has each line in which any figure adds up, even if that proves no total, with the most rows that it sums.
    partial: dict[int, int] = field(default_factory=dict)

    def find_accounted_for(self, size: int) -> NDArray[np.bool_]:
        """Says of each place whether it is a total, or is summed in one."""
        found = np.zeros(size, dtype=bool)
        for total in self.totals:
            found[total.places.start : total.places.stop] = True
            found[total.row.place] = True
        return found


@dataclass(frozen=True)
class _Point:
    """A point stands just before a place. It knows how many rows of data come before it, and their sums."""

    place: int
    count: int
    sums: Floats


Accepts = Callable[[Total], bool]


class Adder:
    """An adder finds the totals that stand below their rows or, if it goes upwards, those that stand above them."""

    def __init__(self, figures: Figures, is_upwards: bool) -> None:
        self.is_upwards = is_upwards
        self.figures = figures.turn_upside_down() if is_upwards else figures
        self.values = np.nan_to_num(self.figures.values)
        self.running = np.vstack([np.zeros_like(self.values[:1]), self.values.cumsum(axis=0)])

    def read(self, rows: Sequence[Candidate], accepts: Accepts) -> Reading:
        """Tries each of `rows` as a total. A grand total may also stand first, where the subtotals stand last."""
        if self.is_upwards:
            rows = [self._mirror(row) for row in reversed(rows)]
        reading = None
        if rows and rows[0].place == 0:
            reading = self._read_below_grand_total(rows, accepts)
        if reading is None:
            reading = self._scan(rows, accepts, 0)[0]
        if self.is_upwards:
            size = len(self.figures)
            for index, total in enumerate(reading.totals):
                places = range(size - total.places.stop, size - total.places.start)
                reading.totals[index] = replace(total, row=self._mirror(total.row), places=places)
        return reading

    def _mirror(self, row: Candidate) -> Candidate:
        return replace(row, place=len(self.figures) - 1 - row.place)

    def _read_below_grand_total(self, rows: Sequence[Candidate], accepts: Accepts) -> Reading | None:
        """Returns the reading in which the first row is the total of all below it, if that adds up."""
        reading, start, end, is_data = self._scan(rows[1:], accepts, 1)
        total = self._prove_total(rows[0], start, end, is_data, reading)
        if not (total and total.count > 1 and accepts(total)):
            return None
        reading.totals.append(total)
        return reading

    def _scan(
        self, rows: Sequence[Candidate], accepts: Accepts, first: int
    ) -> tuple[Reading, _Point, _Point, NDArray[np.bool_]]:
        """Goes through the rows from the place `first` on, and takes each that adds up for a total.

        It returns the reading, the points at which it began and ended, and which rows it took for data.
        """
        reading = Reading()
        size = len(self.figures)
        is_data = np.ones(size, dtype=bool)
        taken = np.zeros_like(self.running[0])  # the sums of the totals so far

        def point_at(place: int) -> _Point:
            return _Point(place, place - len(reading.totals), self.running[place] - taken)

        def find_total(row: Candidate, starts: list[_Point]) -> tuple[int, Total | None]:
            """Returns the index of the first start from which the row adds up, and the row as that total."""
            end = point_at(row.place)
            for index, start in enumerate(starts):
                total = self._prove_total(row, start, end, is_data, reading)
                if total and accepts(total):
                    return index, total
            return 0, None

        origin = point_at(first)
        starts = [origin]  # where the current group began, at each level of subtotals
        after_miss: list[_Point] = []  # A subtotal that is wrong must not spoil the next.
        for row in rows:
            level, total = find_total(row, [*starts, *after_miss])
            if total is None:
                if row.mark >= RowMark.BARE:
                    after_miss = [point_at(row.place + 1)]
                continue
            reading.totals.append(total)
            is_data[row.place] = False
            taken = taken + self.values[row.place]
            if level >= len(starts):  # It began after a miss.
                level = 0
            # A new group begins at the total's level and at each below. The level above the highest spans all rows.
            higher_starts = starts[level + 1 :] or [origin]
            starts = [point_at(row.place + 1)] * (level + 1) + higher_starts
            after_miss = []
        return reading, origin, point_at(size), is_data

    def _prove_total(
        self, row: Candidate, start: _Point, end: _Point, is_data: NDArray[np.bool_], reading: Reading
    ) -> Total | None:
        """Returns the row as a total if each of its figures sums the rows between two points, or follows from them.

        A figure follows if it is a ratio of the row's sums, a closing balance or a mean.
        """
        count = end.count - start.count
        if not count:
            return None
        own = self.figures.values[row.place]
        errors = np.abs(own - (end.sums - start.sums))
        is_sum = errors <= self._allowance_for(row, own, count)
        sums = own[is_sum & (own != 0)].tolist()
        is_named = row.mark == RowMark.NAMED
        is_average = count > 1 and is_named and labels.is_of_average(row.label)
        if sums:
            reading.partial[row.line] = max(count, reading.partial.get(row.line, 0))
        elif not (is_average or (is_named and is_sum.any())):
            return None
        places = range(start.place, end.place)
        pairs = zip(own[is_sum].tolist(), errors[is_sum].tolist(), strict=True)
        is_precise = count > 1 and any(abs(value) >= PRECISION * max(error, step_of(value)) for value, error in pairs)
        may_close = bool(sums) and (is_named or (row.mark >= RowMark.WORDED and is_precise))
        for column in np.flatnonzero(~is_sum & ~np.isnan(own)).tolist():
            if _is_ratio(own[column], sums):
                continue
            if may_close and self._is_closing_balance(row, column, places, is_data):
                continue
            may_be_mean = is_named or self.figures.are_rates[column] or len(sums) > 1
            if may_be_mean and (sums or is_average) and self._is_mean(row, column, places, is_data, is_sum):
                continue
            return None
        return Total(row, places, count, is_precise)

    def _allowance_for(self, row: Candidate, own: Floats, count: int) -> Floats:
        """Returns how far each of the row's figures may be off the sum of `count` rows.

        A sheet sums its values before they are rounded for display. Whole numbers are seldom rounded ones.
        """
        figures = self.figures
        rounding = figures.units * min((count + 1) / 2, math.sqrt(count + 1))
        are_rounded = (figures.units < 1) | figures.are_rates
        if row.mark == RowMark.NAMED:
            share = np.where(are_rounded, 1 / 50, 1 / PRECISION)
        else:
            share = np.where(are_rounded, 1 / PRECISION, 0)
            share[figures.are_rates & (own == 100)] = 1 / 50  # It sums shares of a whole, each of them rounded.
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
        """Says whether the figure is the mean of its column, plain or weighted by any column that is summed."""
        rows = self.figures.values[places.start : places.stop][is_data[places.start : places.stop]]
        rows = np.nan_to_num(rows[~np.isnan(rows[:, column])])
        shown = self.values[row.place, column]
        for weights in [np.ones(len(rows)), *rows[:, is_sum].T]:
            if weights.sum() and _is_rounded_to(weights @ rows[:, column] / weights.sum(), shown):
                return True
        return False


def _is_ratio(value: float, sums: list[float]) -> bool:
    """Says whether it is a price, a share, a margin or a growth that two of the row's sums give."""
    for one, other in permutations(sums[:12], 2):
        ratios = (one / other, (one - other) / other, (other - one) / other)
        if any(_is_rounded_to(ratio, value) or _is_rounded_to(ratio * 100, value) for ratio in ratios):
            return True
    return False


def _is_rounded_to(exact: float, shown: float) -> bool:
    """Says whether a value is shown as this figure: it is off by little more than half a last digit, and 5% at most."""
    rounding = min(min(step_of(shown), 1) * 0.6, abs(shown) / 20)
    noise = abs(shown) * 1e-12
    return bool(abs(exact - shown) <= rounding + noise)


def step_of(value: float) -> float:
    """Returns what its last digit other than a zero is worth: 100 for 300, and 0.01 for 2.75."""
    digits, exponent = f"{abs(value):.13e}".split("e")
    return 10.0 ** (int(exponent) - len(digits.rstrip("0")) + 2)
