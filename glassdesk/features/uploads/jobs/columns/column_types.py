"""Gives each column of a table its type. A column in doubt stays text, so that no total is silently wrong."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from glassdesk.core.corrections import ColumnType
from glassdesk.core.i18n import _
from glassdesk.core.uploads import Spelling
from glassdesk.features.uploads.jobs.columns import chosen, dates, numbers, texts
from glassdesk.features.uploads.jobs.columns.number_checks import NumberChecks, StaysText
from glassdesk.features.uploads.jobs.tables import headings
from glassdesk.features.uploads.jobs.tables.cells import Cells, Shape
from glassdesk.features.uploads.jobs.tables.grid import NUMBER, Notes

SCALES = (0, 2, 3, 4, 6, 8)
# In these currencies a comma before three digits parts the thousands.
WRITTEN_WITH_POINTS = ("$", "US$", "£", "¥", "円", "元", "₩", "₹")


@dataclass(frozen=True)
class Hints:
    """Hints are what the rest of the file says of how a column is spelt."""

    marks: set[str]  # the decimal marks that its columns show
    day_first: bool | None
    delimiter: str  # empty unless it came as text


@dataclass
class Column:
    """A column works out its type from the shapes of its cells, and notes how it read them."""

    cells: Cells
    spelling: Spelling  # as the user has said
    notes: Notes

    @cached_property
    def numbers(self) -> dict[Shape, numbers.Number]:
        """Returns how each shape reads as a number, or nothing unless all of them do."""
        found = {}
        for shape in self.cells.values:
            number = numbers.number_of(shape.text)
            if not number:
                return {}
            found[shape] = number
        return found

    @property
    def marks(self) -> frozenset[str]:
        """Returns the decimal marks with which all of its numbers can be read."""
        return frozenset(".,").intersection(*(number.marks for number in self.numbers.values()))

    @cached_property
    def formats(self) -> list[str]:
        """Returns each shape's format as a date, or nothing unless all of them have one."""
        found = []
        for shape in self.cells.values:
            written = dates.format_of(shape.text)
            if not written:
                return []
            found.append(written)
        return found

    @cached_property
    def misfits(self) -> dict[bool, Shape | None]:
        """Returns, for each choice of `day_first`, the first value that is then no date."""
        orders = (True, False) if dates.has_order(self.formats) else (True,)
        misfits = {}
        for day_first in orders:
            time = dates.conversion_of(self.cells.cell, self.formats, day_first)
            misfits[day_first] = self.cells.find_first_failing(time)
        return misfits

    @property
    def orders(self) -> list[bool]:
        """Returns the choices of `day_first` with which every value is a date."""
        return [day_first for day_first, misfit in self.misfits.items() if not misfit]

    def convert(self, hints: Hints) -> str:
        """Returns the SQL for the column's typed values. `hints` come from the other columns."""
        try:
            if self.numbers:
                return self._empty_the_blanks(self._convert_numbers(hints))
            if self.formats:
                return self._empty_the_blanks(self._convert_dates(hints))
            return self._convert_text()
        except StaysText as cause:
            name = self.cells.name
            self.notes.doubt(_("%(column)s was kept as text: %(cause)s", column=name, cause=cause), name)
            return texts.as_written(self.cells)

    def convert_to(self, wanted: ColumnType) -> str:
        """Returns the SQL for the column's values, in the type that the user or a format gives it."""
        if wanted in ("text", "duration"):
            return texts.as_written(self.cells)
        if wanted in ("date_day_first", "date_month_first"):
            return self._drop_time_if_midnight(chosen.convert_dates(self.cells, wanted, self.notes))
        mark = "." if wanted == "number" else ","
        return self._narrow_type(chosen.convert_numbers(self.cells, mark, self.notes), may_be_date=False)

    def _empty_the_blanks(self, sql: str) -> str:
        blanks = self.cells.blanks
        if not blanks:
            return sql
        count = sum(shape.count for shape in blanks)
        self._note(_("%(value)s in row %(row)d counts as empty (such cells: %(n)d).", n=count, **blanks[0].place))
        return f"CASE WHEN {self.cells.has_value} THEN {sql} END"

    def _convert_numbers(self, hints: Hints) -> str:
        checks = NumberChecks(self.cells, self.numbers, self.notes)
        unit = checks.find_unit()
        is_measure = headings.is_measure(self.cells.name)
        if not unit and headings.is_id(self.cells.name):
            checks.check_last_zeros()
        if not is_measure:
            checks.check_lost_digits()
        mark = self._choose_mark(hints, unit)
        sql = numbers.conversion_of(self.cells.cell, [shape.text for shape in self.numbers], mark)
        if unit:
            self._note(_("its unit is %(unit)s.", unit=unit))
        elif not is_measure:
            checks.note_twins(mark)
        checks.doubt_raised_signs()
        return self._narrow_type(sql, may_be_date=headings.is_date(self.cells.name))

    def _choose_mark(self, hints: Hints, unit: str) -> str:
        """Chooses the decimal mark by the column's own values, or else by the user's word, the currency or the file."""
        if not self.marks:
            other = next(shape for shape, number in self.numbers.items() if "." not in number.marks)
            raise StaysText(_("it mixes decimal points and commas, such as %(value)s in row %(row)d.", **other.place))
        marked = [shape for shape in self.numbers if re.search("[.,]", shape.text) and NUMBER not in shape.text]
        if len(self.marks) == 1 or not marked:
            return max(self.marks)  # Of both, this is the point.
        if self.spelling.decimal_mark:
            return self.spelling.decimal_mark
        if unit in WRITTEN_WITH_POINTS and not any("." in shape.text for shape in self.numbers):
            return "."
        return self._choose_mark_by_hints(hints, marked[0])

    def _choose_mark_by_hints(self, hints: Hints, marked: Shape) -> str:
        """Settles a value such as 1.234. Where commas are decimal, a spreadsheet parts the cells with semicolons."""
        if len(hints.marks) == 1:
            (mark,) = hints.marks
            self._note(
                _(
                    '%(value)s in row %(row)d was read with "%(mark)s" as the decimal mark, '
                    "as the other columns have it.",
                    mark=mark,
                    **marked.place,
                )
            )
            return mark
        if hints.marks or hints.delimiter == ";":
            raise StaysText(
                _("%(value)s in row %(row)d may have a decimal or a thousands mark. Say which.", **marked.place)
            )
        if hints.delimiter == ",":
            note = _(
                '%(value)s in row %(row)d was read with "%(mark)s" as the decimal mark. If it is "%(other)s", say so.',
                mark=".",
                other=",",
                **marked.place,
            )
            self._note(note)
        else:
            # It names no value, so that a routine finds the same doubt on the next file of this kind.
            doubt = _('nothing in the file settles its decimal mark, so "." was taken. If it is ",", say so.')
            self.notes.doubt_column(self.cells.name, doubt)
        return "."

    def _narrow_type(self, number: str, may_be_date: bool) -> str:
        """Turns the SQL for a DOUBLE into that for a date, a whole number or a decimal, where all values allow it.

        With a decimal, sums of money come out to the cent.
        """
        fits = ", ".join(f"bool_and(round(n, {scale}) = n)" for scale in SCALES)
        values = f"SELECT DISTINCT {self.cells.cell} FROM cells WHERE {self.cells.has_value}"
        least, most, *fitting = self.cells.query(
            f"SELECT min(n), max(n), {fits} FROM (SELECT {number} AS n FROM ({values}))"
        )[0]
        if least is None:
            return number
        if may_be_date:
            time = dates.conversion_of_numbers(number, least, most)
            if time and not self.cells.find_first_failing(time):
                first = self.cells.values[0]
                self._note(_("%(value)s in row %(row)d, and the others, were read as dates.", **first.place))
                return self._drop_time_if_midnight(time)
        scale = next((scale for scale, does_fit in zip(SCALES, fitting, strict=True) if does_fit), None)
        if scale is None or max(-least, most) * 10**scale >= 10**numbers.MAX_DIGITS:
            return number
        if scale == 0:
            return f"TRY_CAST({number} AS BIGINT)"
        return f"TRY_CAST({number} AS DECIMAL(18, {scale}))"

    def _convert_dates(self, hints: Hints) -> str:
        day_first = self._choose_order(hints)
        if any("%z" in each for each in self.formats):
            self._note(_("its times are in UTC."))
        time = dates.conversion_of(self.cells.cell, self.formats, day_first)
        if any("%M" in each for each in self.formats):
            return self._drop_time_if_midnight(time)
        return f"({time})::DATE"

    def _choose_order(self, hints: Hints) -> bool:
        """Says whether the day stands first, by the column's own values, or else by the user's word or the file."""
        if not self.orders:
            # The order that holds for longer is the likelier one, so its misfit is named.
            misfits = filter(None, self.misfits.values())
            raise _not_a_date(max(misfits, key=lambda shape: shape.row))
        if len(self.orders) == 1:
            return self.orders[0]
        if self.spelling.day_first is not None:
            return self.spelling.day_first
        if hints.day_first is not None:
            return hints.day_first
        if all(">.<" in each for each in self.formats):
            return True  # Nobody writes the month first with dots.
        unclear = next(shape for shape, each in zip(self.cells.values, self.formats, strict=True) if "<1>" in each)
        raise StaysText(_("%(value)s in row %(row)d may have the day or the month first. Say which.", **unclear.place))

    def _drop_time_if_midnight(self, time: str) -> str:
        if self.cells.query(f"SELECT 1 FROM cells WHERE ({time})::TIME != '00:00' LIMIT 1"):
            return time
        return f"({time})::DATE"

    def _convert_text(self) -> str:
        """Returns the SQL for text. If most values are numbers or dates, it raises with what keeps it from being so."""
        values = self.cells.values
        are_ids = any(re.fullmatch("09+|9{16,}", shape.text) for shape in values)
        if not are_ids:
            if odd := _find_rare_misfit(values, numbers.number_of):
                raise StaysText(_("%(value)s in row %(row)d is not a number.", **odd.place))
            if odd := _find_rare_misfit(values, dates.format_of):
                raise _not_a_date(odd)
        like_dates = [shape for shape in values if dates.is_like_date(shape.text)]
        if _are_most(like_dates, values):
            raise StaysText(
                _("%(value)s in row %(row)d cannot be read as a date. Use the form 2024-03-31.", **like_dates[0].place)
            )
        return texts.convert(self.cells, self.notes)

    def _note(self, text: str) -> None:
        self.notes.tell_of_column(self.cells.name, text)


def _find_rare_misfit(shapes: list[Shape], read: Callable[[str], object]) -> Shape | None:
    """Returns the first shape that `read` cannot read, if it can read at least half of the values."""
    misfits = [shape for shape in shapes if not read(shape.text)]
    if not misfits or _are_most(misfits, shapes):
        return None
    return misfits[0]


def _are_most(some: list[Shape], shapes: list[Shape]) -> bool:
    """Says whether more than half of the values have one of some shapes."""
    return sum(shape.count for shape in some) > sum(shape.count for shape in shapes) / 2


def _not_a_date(shape: Shape) -> StaysText:
    return StaysText(_("%(value)s in row %(row)d is not a date like the others.", **shape.place))
