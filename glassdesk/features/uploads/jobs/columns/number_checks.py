"""Checks that a column which reads as numbers loses nothing by that: no unit, no digit of an id, and no mark."""

import re
from dataclasses import dataclass

from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.columns import numbers
from glassdesk.features.uploads.jobs.tables.cells import Cells, Shape
from glassdesk.features.uploads.jobs.tables.grid import RAISED, Notes


class StaysText(Exception):
    """This is raised with the reason why a column stays text."""


@dataclass(frozen=True)
class NumberChecks:
    cells: Cells
    numbers: dict[Shape, numbers.Number]
    notes: Notes

    def doubt_raised_signs(self) -> None:
        """Raises a doubt on a value such as 500¹, whose last sign was taken for a footnote's mark and not a power."""
        marked = next((shape for shape in self.numbers if shape.text[-1] in RAISED), None)
        if marked:
            doubt = _("%(value)s in row %(row)d was read without its raised mark.", **marked.place)
            self.notes.doubt_column(self.cells.name, doubt)

    def find_unit(self) -> str:
        """Returns the one unit that the numbers have, if any."""
        shapes_by_unit = {number.unit: shape for shape, number in self.numbers.items()}
        units = [unit for unit in shapes_by_unit if unit]
        if not units:
            return ""
        unit = units[-1]
        # A bare 12 beside $12 is money, but beside 12% it may be anything.
        has_unclear_numbers = "" in shapes_by_unit and not numbers.is_currency(unit)
        if len(units) > 1 or has_unclear_numbers:
            raise StaysText(_("its units differ, as %(value)s in row %(row)d shows.", **shapes_by_unit[unit].place))
        return unit

    def check_last_zeros(self) -> None:
        """Keeps ids as text if one, such as 1000.10, would lose its last zero as a number."""
        has_last_zero = rf"regexp_full_match({self.cells.cell}, '\d+[.,]\d*[1-9]0+')"
        padded = self.cells.find_first_failing(f"nullif({has_last_zero}, true)")
        if padded:
            raise StaysText(_("it seems to hold ids, and %(value)s in row %(row)d would lose a zero.", **padded.place))

    def check_lost_digits(self) -> None:
        """Keeps the column as text if it may hold long ids, which a spreadsheet saves as 1.23457E+17.

        That happens to a whole number of twelve digits or more.
        """
        if not any("E+" in shape.text for shape in self.numbers):
            return
        is_cut = rf"regexp_full_match({self.cells.cell}, '\d(?:[.,]\d{{1,5}})?E\+(?:1[1-9]|2\d)')"
        cut = self.cells.find_first_failing(f"nullif({is_cut}, true)")
        if cut:
            raise StaysText(
                _(
                    "%(value)s in row %(row)d may be an id whose last digits were lost on saving: export it as text.",
                    **cut.place,
                )
            )

    def note_twins(self, mark: str) -> None:
        """Notes two values such as 1000.10 and 1000.1, which are one amount, but would be two accounts."""
        cell = self.cells.cell
        form = rf"\d+[{mark}]\d+"
        decimals = [shape.text.partition(mark)[2] for shape in self.numbers if re.fullmatch(form, shape.text)]
        if len(set(map(len, decimals))) < 2:
            return
        twins = self.cells.query(
            f"SELECT min({cell}), max({cell}) FROM cells WHERE regexp_full_match({cell}, '{form}') "
            f"GROUP BY rtrim({cell}, '0') HAVING min({cell}) != max({cell}) ORDER BY min(line) LIMIT 1"
        )
        for one, other in twins:
            pair = {"one": one, "other": other}
            note = _('"%(one)s" and "%(other)s" are one number. If they are ids, end its name with "id".', **pair)
            self.notes.tell_of_column(self.cells.name, note)
