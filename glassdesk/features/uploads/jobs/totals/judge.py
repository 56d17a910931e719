"""Decides which of the rows that add up are proved to be totals, and which are only in doubt."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from glassdesk.features.uploads.jobs.totals.candidates import Candidate, RowMark
from glassdesk.features.uploads.jobs.totals.figures import Figures, Floats
from glassdesk.features.uploads.jobs.totals.proofs import Accepts, Adder, Reading, Total, step_of


class TotalsJudge:
    """The judge tries several readings of a table as it is made, and keeps the totals of the one that is proved."""

    def __init__(self, figures: Figures, rows: list[Candidate]) -> None:
        self.figures = figures
        self.size = len(figures)
        self.rows = rows
        self.marked = [row for row in rows if row.mark != RowMark.NONE]
        self.adders = [Adder(figures, is_upwards=False), Adder(figures, is_upwards=True)]
        self.partial: dict[int, int] = {}
        self.reading = self._find_whole_reading() or self._find_sure_reading()
        self.totals = self.reading.totals

    def _read_both_ways(self, rows: Sequence[Candidate], accepts: Accepts) -> Iterator[Reading]:
        """Yields the reading downwards and then the one upwards, and remembers which rows added up in part."""
        for adder in self.adders:
            reading = adder.read(rows, accepts)
            for line, count in reading.partial.items():
                self.partial[line] = max(count, self.partial.get(line, 0))
            yield reading

    def _find_whole_reading(self) -> Reading | None:
        """Finds totals that account for every row. It tries the fewest first, so that a chance sum stays data."""
        plainest = [row for row in self.marked if row.mark == RowMark.NAMED or self._is_at_end(row)]
        attempts = [plainest]
        if plainest != self.marked:
            attempts.append(self.marked)
        for rows in attempts:
            for reading in self._read_both_ways(rows, _is_enough_for_its_mark):
                if self._is_whole(reading):
                    return reading
        # Subtotals that nothing marks are proved by a grand total that is right only without them.
        for reading in self._open_readings:
            if self._is_whole(reading) and any(map(self._is_grand_total, reading.totals)):
                return reading
        return None

    def _find_sure_reading(self) -> Reading:
        """Finds the totals that need no others to bear them out."""

        def is_sure(total: Total) -> bool:
            return _is_enough_for_its_mark(total) and (total.row.mark == RowMark.NAMED or total.is_precise)

        readings = [each for each in self._read_both_ways(self.marked, is_sure) if _has_sum_of_several(each)]
        return max(readings, key=lambda each: len(each.totals), default=Reading())

    @cached_property
    def _open_readings(self) -> list[Reading]:
        """Takes any row that adds up for a total: first for several rows alone, and then also for a single one."""
        of_several = list(self._read_both_ways(self.rows, lambda total: total.count > 1))
        of_any = list(self._read_both_ways(self.rows, lambda _total: True))
        return of_several + of_any

    def _is_at_end(self, row: Candidate) -> bool:
        return row.place in (0, self.size - 1)

    def _is_whole(self, reading: Reading) -> bool:
        """Says whether a reading accounts for every row. Totals of single rows must be named, and stand below them."""
        are_named_and_below = all(total.row.mark == RowMark.NAMED and _is_below(total) for total in reading.totals)
        if not (_has_sum_of_several(reading) or are_named_and_below):
            return False
        return bool(reading.find_accounted_for(self.size).all())

    def _is_grand_total(self, total: Total) -> bool:
        return total.row.mark >= RowMark.WORDED and total.count > 1 and len(total.places) == self.size - 1

    def find_doubtful(self) -> list[Candidate]:
        """Returns the rows that stay but may be totals. One that a proved total counts is data."""
        is_settled = self.reading.find_accounted_for(self.size)
        if is_settled.all():
            return []
        adding_up = set()
        for reading in self._open_readings:
            summed = sum(total.count for total in reading.totals if total.count > 1)
            if summed > 2 or (summed and self._is_whole(reading)):
                adding_up |= {total.row.line for total in reading.totals}
        rows = [row for row in self.rows if not is_settled[row.place]]
        lines = adding_up | {row.line for row in rows if self._is_suspect(row)}
        if len(lines) + len(self.totals) > 1:
            lines |= {row.line for row in rows if self._is_at_end(row) and self._is_sum_over_subtotals(row)}
        return [row for row in rows if row.line in lines and not self._is_plain_chance(row)]

    def _is_plain_chance(self, row: Candidate) -> bool:
        """Says whether it is one of three records, such as 100, 200 and 300, in which one short figure adds up."""
        if row.mark != RowMark.NONE or self.size != 3:
            return False
        own, rest = self._own_and_rest_of(row)
        sums = own[np.isclose(own, rest) & (own != 0)].tolist()
        return len(sums) == 1 and abs(sums[0]) < 100 * step_of(sums[0])

    def _is_sum_over_subtotals(self, row: Candidate) -> bool:
        """Says whether the other rows add up to two, three or four times one of its figures.

        Each level of subtotals counts the data once more, so this holds even where they could not be told apart.
        """
        own, rest = self._own_and_rest_of(row)
        return any((np.isclose(rest, own * times, rtol=1e-4) & (own != 0)).any() for times in (2, 3, 4))

    def _own_and_rest_of(self, row: Candidate) -> tuple[Floats, Floats]:
        """Returns the row's figures, and the sums of all other rows."""
        own = self.figures.values[row.place]
        return own, np.nansum(self.figures.values, axis=0) - own

    def _is_suspect(self, row: Candidate) -> bool:
        """Says whether an unproved row deserves a doubt. The less it looks like a total, the more must add up."""
        count = self.partial.get(row.line, 0)
        if row.mark >= RowMark.BARE:
            return True
        if row.mark == RowMark.WORDED:
            return count > 0 or row.has_gaps or row.place == self.size - 1
        if row.mark == RowMark.SPARSE:
            return count > 1
        sums_all_others = count == self.size - 1
        return self._is_at_end(row) and sums_all_others and count > 1

    def find_lines_below_total(self) -> list[int]:
        """Returns the lines below a total of all above it that no later total counts, such as a tax or a target."""
        if not any(total.places.start == 0 and _is_below(total) for total in self.totals):
            return []
        last = np.flatnonzero(self.reading.find_accounted_for(self.size))[-1]
        lines: list[int] = self.figures.lines[last + 1 :].tolist()
        return lines


def _is_enough_for_its_mark(total: Total) -> bool:
    """Says whether a total sums enough rows. The less a row looks like a total, the more it must sum."""
    if total.row.mark == RowMark.SPARSE:
        return total.count > 2 and total.is_precise
    if total.row.mark == RowMark.WORDED:
        return total.count > 1 or total.row.has_gaps
    return True


def _is_below(total: Total) -> bool:
    """Says whether a total stands below the rows that it sums."""
    return total.row.place >= total.places.stop


def _has_sum_of_several(reading: Reading) -> bool:
    return any(total.count > 1 for total in reading.totals)
