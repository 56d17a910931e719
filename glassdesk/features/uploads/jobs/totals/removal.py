"""Takes totals out of a table, but only on proof, and names every row that it takes or is unsure of.

There are two proofs. A workbook's formula can say that a row sums others. Or every figure in the row adds up, and that
is no chance: the row names itself a total, or its sum has many digits, or it is one of a set of totals that together
account for the whole table.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

import duckdb
import numpy as np

from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.tables.grid import Notes, Structure, listed
from glassdesk.features.uploads.jobs.totals import formulas, groups
from glassdesk.features.uploads.jobs.totals.candidates import (
    Candidate,
    RowMark,
    candidates_in,
    label_columns,
    lines_that_say_total,
)
from glassdesk.features.uploads.jobs.totals.figures import Figures, Roles, figures_of
from glassdesk.features.uploads.jobs.totals.left_out import LABEL_LENGTH, Label, remove
from glassdesk.features.uploads.jobs.totals.proofs import Accepts, Adder, Reading, Total, step_of

# So many rows in doubt are each named with their label, by which a query can leave them out.
LABELLED_ROWS = 3


def leave_out(
    db: duckdb.DuckDBPyConnection, roles: Roles, names: dict[str, str], structure: Structure, notes: Notes
) -> list[int]:
    """Gives the lines that it took out. `names` has each column's name, by its name in SQL."""
    by_formula = formulas.judge(db, roles, list(names), structure.sums)
    summed = dict(by_formula.totals)  # the lines that each total stands for
    found_labels: dict[int, Label] = {}
    if summed:
        note = _("Left out, as formulas that sum other rows: row %(rows)s.", rows=listed(summed))
        found_labels |= remove(db, summed, names, notes, note)
    figures = figures_of(db, roles) if roles.marks else None
    if figures:
        found = candidates_in(db, roles, figures, structure, by_formula.totals.values())
        judge = _Judge(figures, found.rows)
        proved = {total.row.line: _lines_summed_by(total, figures) for total in judge.totals}
        if proved:
            note = _("Left out, as totals: row %(rows)s.", rows=listed(proved))
            found_labels |= remove(db, proved, names, notes, note)
        summed |= proved
        _tell_doubts(judge, (found.unproved | by_formula.doubtful) - set(proved), names, notes)
    else:
        _name_doubts([], lines_that_say_total(db, roles) | by_formula.doubtful, (), names, notes)
    texts = {line: label.text for line, label in found_labels.items()}
    found_groups = [groups.Group(lines, texts.get(line, "")) for line, lines in summed.items()]
    groups.fill_in(db, found_groups, label_columns(roles), names, notes)
    return list(summed)


def _lines_summed_by(total: Total, figures: Figures) -> range:
    return range(figures.lines[total.places.start], figures.lines[total.places.stop - 1] + 1)


class _Judge:
    def __init__(self, figures: Figures, rows: list[Candidate]) -> None:
        self.figures, self.size, self.rows = figures, len(figures), rows
        self.marked = [row for row in rows if row.mark != RowMark.NONE]
        self.adders = [Adder(figures, is_upwards=False), Adder(figures, is_upwards=True)]
        self.partial: dict[int, int] = {}
        self.reading = self._whole_reading() or self._sure_reading()
        self.totals = self.reading.totals

    def _readings(self, rows: Sequence[Candidate], accepts: Accepts) -> Iterator[Reading]:
        for adder in self.adders:
            reading = adder.read(rows, accepts)
            for line, count in reading.partial.items():
                self.partial[line] = max(count, self.partial.get(line, 0))
            yield reading

    def _whole_reading(self) -> Reading | None:
        """Finds totals that account for every row. It tries the fewest first, so that a chance sum stays data."""
        plainest = [row for row in self.marked if row.mark == RowMark.NAMED or self._is_at_end(row)]
        for rows in [plainest] if plainest == self.marked else [plainest, self.marked]:
            for reading in self._readings(rows, _fits_its_mark):
                if self._is_whole(reading):
                    return reading
        # Subtotals that nothing marks are proved by a grand total that is right only without them.
        for reading in self._open_readings:
            if self._is_whole(reading) and any(map(self._is_grand_total, reading.totals)):
                return reading
        return None

    def _sure_reading(self) -> Reading:
        """Finds the totals that need no others to bear them out."""

        def is_sure(total: Total) -> bool:
            return _fits_its_mark(total) and (total.row.mark == RowMark.NAMED or total.is_precise)

        readings = [each for each in self._readings(self.marked, is_sure) if _sums_several(each)]
        return max(readings, key=lambda each: len(each.totals), default=Reading())

    @cached_property
    def _open_readings(self) -> list[Reading]:
        """Takes any row that adds up for a total: first for several rows alone, and then also for a single one."""
        return [*self._readings(self.rows, lambda total: total.count > 1), *self._readings(self.rows, lambda _t: True)]

    def _is_at_end(self, row: Candidate) -> bool:
        return row.place in (0, self.size - 1)

    def _is_whole(self, reading: Reading) -> bool:
        close_their_rows = all(
            total.row.mark == RowMark.NAMED and total.row.place >= total.places.stop for total in reading.totals
        )
        return (_sums_several(reading) or close_their_rows) and bool(reading.accounted_for(self.size).all())

    def _is_grand_total(self, total: Total) -> bool:
        return total.row.mark >= RowMark.WORDED and total.count > 1 and len(total.places) == self.size - 1

    def doubtful(self) -> list[Candidate]:
        """Gives the rows that stay but may be totals. One that a proved total counts is data."""
        is_settled = self.reading.accounted_for(self.size)
        if is_settled.all():
            return []
        adding_up = set()
        for reading in self._open_readings:
            summed = sum(total.count for total in reading.totals if total.count > 1)
            if summed > 2 or (summed and self._is_whole(reading)):
                adding_up |= {total.row.line for total in reading.totals}
        rows = [row for row in self.rows if not is_settled[row.place]]
        lines = adding_up | {row.line for row in rows if self._stands_out(row)}
        if len(lines) + len(self.totals) > 1:
            lines |= {row.line for row in rows if self._is_at_end(row) and self._is_sum_over_subtotals(row)}
        return [row for row in rows if row.line in lines and not self._is_plain_chance(row)]

    def _is_plain_chance(self, row: Candidate) -> bool:
        """Says whether it is one of three records, such as 100, 200 and 300, in which one short figure adds up."""
        if row.mark != RowMark.NONE or self.size != 3:
            return False
        own = self.figures.values[row.place]
        rest = np.nansum(self.figures.values, axis=0) - own
        sums = own[np.isclose(own, rest) & (own != 0)].tolist()
        return len(sums) == 1 and abs(sums[0]) < 100 * step_of(sums[0])

    def _is_sum_over_subtotals(self, row: Candidate) -> bool:
        """Each level of subtotals counts the data once more, so this holds even where they could not be told apart."""
        own = self.figures.values[row.place]
        rest = np.nansum(self.figures.values, axis=0) - own
        return any((np.isclose(rest, own * times, rtol=1e-4) & (own != 0)).any() for times in (2, 3, 4))

    def _stands_out(self, row: Candidate) -> bool:
        count = self.partial.get(row.line, 0)
        if row.mark >= RowMark.BARE:
            return True
        if row.mark == RowMark.WORDED:
            return count > 0 or row.has_gaps or row.place == self.size - 1
        if row.mark == RowMark.SPARSE:
            return count > 1
        return self._is_at_end(row) and count == self.size - 1 > 1

    def below_total(self) -> list[int]:
        """Gives the lines below a total of all above it that no later total counts, such as a tax or a target."""
        if not any(total.places.start == 0 and total.row.place >= total.places.stop for total in self.totals):
            return []
        last = np.flatnonzero(self.reading.accounted_for(self.size))[-1]
        lines: list[int] = self.figures.lines[last + 1 :].tolist()
        return lines


def _fits_its_mark(total: Total) -> bool:
    """The less a row looks like a total, the more rows it must sum."""
    if total.row.mark == RowMark.SPARSE:
        return total.count > 2 and total.is_precise
    if total.row.mark == RowMark.WORDED:
        return total.count > 1 or total.row.has_gaps
    return True


def _sums_several(reading: Reading) -> bool:
    return any(total.count > 1 for total in reading.totals)


def _tell_doubts(judge: _Judge, unproved: set[int], names: dict[str, str], notes: Notes) -> None:
    doubtful = judge.doubtful()
    _name_doubts(doubtful, unproved, judge.partial, names, notes)
    below = set(judge.below_total()) - {row.line for row in doubtful}
    if below:
        notes.doubt(_("Counted as data, though it stands below the total: row %(rows)s.", rows=listed(below)))


def _name_doubts(
    rows: list[Candidate], others: set[int], adding_up: Collection[int], names: dict[str, str], notes: Notes
) -> None:
    lines = {row.line for row in rows} | others
    for row in rows if len(lines) <= LABELLED_ROWS else []:
        if row.label and row.mark != RowMark.BARE:  # whose label is also that of its group's records
            notes.doubt(f"{names[row.column]}: {_doubt_on(row, row.line in adding_up)}")
            lines.remove(row.line)
    if lines:
        notes.doubt(_("Counted as data, but may be a total: row %(rows)s. If so, leave it out.", rows=listed(lines)))


def _doubt_on(row: Candidate, adds_up_in_part: bool) -> str:
    place = {"label": row.label[:LABEL_LENGTH], "row": row.line}
    if adds_up_in_part:
        return _('"%(label)s" in row %(row)d is counted as data, but may be a total. If so, leave it out.', **place)
    return _(
        '"%(label)s" in row %(row)d is counted as data, as the other rows do not add up to it. '
        "It may be a total: if so, leave it out.",
        **place,
    )
