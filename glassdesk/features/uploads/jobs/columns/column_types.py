"""Gives each column of a table its type. A column in doubt stays text, so that no total is silently wrong."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import duckdb

from glassdesk.core.i18n import _
from glassdesk.core.uploads import Spelling
from glassdesk.features.uploads.jobs.columns import dates, numbers, texts
from glassdesk.features.uploads.jobs.tables import headings
from glassdesk.features.uploads.jobs.tables.cells import Cells, Shape
from glassdesk.features.uploads.jobs.tables.grid import NUMBER, Notes
from glassdesk.toolbox.jobs.duckdb_engine import quoted

SCALES = (0, 2, 3, 4, 6, 8)
# In these currencies a comma before three digits parts the thousands.
WRITTEN_WITH_POINTS = ("$", "US$", "£", "¥", "円", "元", "₩", "₹")


class StaysText(Exception):
    """Why a column stays text."""


@dataclass(frozen=True)
class Hints:
    """Holds what the rest of the file says of how a column is spelt."""

    marks: set[str]  # the decimal marks that its columns show
    day_first: bool | None
    delimiter: str  # empty unless it came as text


def write(
    db: duckdb.DuckDBPyConnection, found: list[Cells], spelling: Spelling, delimiter: str, notes: Notes, path: str
) -> None:
    """Leaves the rows of the table `cells` in a Parquet file."""
    columns = [Column(cells, spelling, notes) for cells in found]
    hints = _hints(columns, delimiter)
    values = ", ".join(f"{each.conversion(hints)} AS {quoted(each.cells.name)}" for each in columns)
    db.sql(f"SELECT {values} FROM cells").write_parquet(path, compression="zstd")


@dataclass
class Column:
    cells: Cells
    spelling: Spelling  # as the user has said
    notes: Notes

    @cached_property
    def numbers(self) -> dict[Shape, numbers.Number]:
        """If all its values are."""
        found = {shape: number for shape in self.cells.values if (number := numbers.number_of(shape.text))}
        return found if len(found) == len(self.cells.values) else {}

    @property
    def marks(self) -> frozenset[str]:
        """The decimal marks with which all can be read."""
        return frozenset(".,").intersection(*(number.marks for number in self.numbers.values()))

    @cached_property
    def formats(self) -> list[str]:
        """If all its values are dates."""
        found = [each for shape in self.cells.values if (each := dates.format_of(shape.text))]
        return found if len(found) == len(self.cells.values) else []

    @cached_property
    def misfits(self) -> dict[bool, Shape | None]:
        """The first value that is no date if the day stands first, and if it does not."""
        orders = (True, False) if dates.has_order(self.formats) else (True,)
        return {
            order: self.cells.first_failing(dates.conversion(self.cells.cell, self.formats, order)) for order in orders
        }

    @property
    def orders(self) -> list[bool]:
        return [order for order, misfit in self.misfits.items() if not misfit]

    def conversion(self, hints: Hints) -> str:
        """The SQL for its values. `hints` come from the other columns."""
        try:
            sql = self._as_number(hints) if self.numbers else self._as_date(hints) if self.formats else self._as_text()
        except StaysText as cause:
            name = self.cells.name
            self.notes.doubt(_("%(column)s was kept as text: %(cause)s", column=name, cause=cause), name)
            return texts.as_written(self.cells)
        if not ((self.numbers or self.formats) and (blanks := self.cells.blanks)):
            return sql
        count = sum(shape.count for shape in blanks)
        self._note(_("%(value)s in row %(row)d counts as empty (such cells: %(n)d).", n=count, **blanks[0].place))
        return f"CASE WHEN {self.cells.has_value} THEN {sql} END"

    def _as_number(self, hints: Hints) -> str:
        units = {number.unit: shape for shape, number in self.numbers.items()}
        unit = next(filter(None, reversed(units)), "")
        if len(units) > 1 + ("" in units and numbers.is_currency(unit)):  # 12 beside 12% may be anything
            raise StaysText(_("its units differ, as %(value)s in row %(row)d shows.", **units[unit].place))
        if not unit and headings.is_id(self.cells.name) and (padded := self._first_with_last_zero()):
            raise StaysText(_("it seems to hold ids, and %(value)s in row %(row)d would lose a zero.", **padded.place))
        if not headings.is_measure(self.cells.name) and (cut := self._first_cut_short()):
            raise StaysText(
                _(
                    "%(value)s in row %(row)d may be an id whose last digits were lost on saving: export it as text.",
                    **cut.place,
                )
            )
        mark = self._mark(hints, unit)
        sql = numbers.conversion(self.cells.cell, [shape.text for shape in self.numbers], mark)
        if unit:
            self._note(_("its unit is %(unit)s.", unit=unit))
        elif not headings.is_measure(self.cells.name):
            self._note_twins(mark)
        return self._exact(sql)

    def _first_with_last_zero(self) -> Shape | None:
        has_one = rf"regexp_full_match({self.cells.cell}, '\d+[.,]\d*[1-9]0+')"
        return self.cells.first_failing(f"nullif({has_one}, true)")

    def _first_cut_short(self) -> Shape | None:
        """A spreadsheet saves a whole number of twelve digits or more as 1.23457E+17."""
        if not any("E+" in shape.text for shape in self.numbers):
            return None
        is_cut = rf"regexp_full_match({self.cells.cell}, '\d(?:[.,]\d{{1,5}})?E\+(?:1[1-9]|2\d)')"
        return self.cells.first_failing(f"nullif({is_cut}, true)")

    def _note_twins(self, mark: str) -> None:
        """1000.10 and 1000.1 are one amount, but two accounts."""
        cell, form = self.cells.cell, rf"\d+[{mark}]\d+"
        if len({len(each.text.partition(mark)[2]) for each in self.numbers if re.fullmatch(form, each.text)}) < 2:
            return
        twins = self.cells.rows(
            f"SELECT min({cell}), max({cell}) FROM cells WHERE regexp_full_match({cell}, '{form}') "
            f"GROUP BY rtrim({cell}, '0') HAVING min({cell}) != max({cell}) ORDER BY min(line) LIMIT 1"
        )
        for one, other in twins:
            pair = {"one": one, "other": other}
            self._note(_('"%(one)s" and "%(other)s" are one number. If they are ids, end its name with "id".', **pair))

    def _mark(self, hints: Hints, unit: str) -> str:
        if not self.marks:
            other = next(shape for shape, number in self.numbers.items() if "." not in number.marks)
            raise StaysText(_("it mixes decimal points and commas, such as %(value)s in row %(row)d.", **other.place))
        marked = next(
            (shape for shape in self.numbers if re.search("[.,]", shape.text) and NUMBER not in shape.text), None
        )
        if len(self.marks) == 1 or not marked:
            return max(self.marks)
        if self.spelling.decimal_mark:
            return self.spelling.decimal_mark
        if unit in WRITTEN_WITH_POINTS and not any("." in shape.text for shape in self.numbers):
            return "."
        return self._mark_from(hints, marked)

    def _mark_from(self, hints: Hints, marked: Shape) -> str:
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
            self.notes.doubt(f"{self.cells.name}: {doubt}", self.cells.name)
        return "."

    def _exact(self, number: str) -> str:
        """As a decimal where it can be, so that sums of money come out to the cent."""
        fits = ", ".join(f"bool_and(round(n, {scale}) = n)" for scale in SCALES)
        values = f"SELECT DISTINCT {self.cells.cell} FROM cells WHERE {self.cells.has_value}"
        least, most, *fitting = self.cells.rows(
            f"SELECT min(n), max(n), {fits} FROM (SELECT {number} AS n FROM ({values}))"
        )[0]
        if least is None:
            return number
        time = headings.is_date(self.cells.name) and dates.of_whole_numbers(number, least, most)
        if time and not self.cells.first_failing(time):
            self._note(_("%(value)s in row %(row)d, and the others, were read as dates.", **self.cells.values[0].place))
            return self._without_midnight(time)
        scale = next((scale for scale, does in zip(SCALES, fitting, strict=True) if does), None)
        if scale is None or max(-least, most) * 10**scale >= 10**numbers.MAX_DIGITS:
            return number
        return f"TRY_CAST({number} AS {f'DECIMAL(18, {scale})' if scale else 'BIGINT'})"

    def _as_date(self, hints: Hints) -> str:
        if not self.orders:
            raise _not_a_date(max(filter(None, self.misfits.values()), key=lambda shape: shape.row))
        has_dots = all(">.<" in each for each in self.formats)  # nobody writes the month first with dots
        given = [self.spelling.day_first, hints.day_first, has_dots or None] if self.orders[1:] else self.orders
        if (order := next((each for each in given if each is not None), None)) is None:
            place = next(
                shape for shape, each in zip(self.cells.values, self.formats, strict=True) if "<1>" in each
            ).place
            raise StaysText(_("%(value)s in row %(row)d may have the day or the month first. Say which.", **place))
        if any("%z" in each for each in self.formats):
            self._note(_("its times are in UTC."))
        time = dates.conversion(self.cells.cell, self.formats, order)
        return self._without_midnight(time) if any("%M" in each for each in self.formats) else f"({time})::DATE"

    def _without_midnight(self, time: str) -> str:
        return (
            time
            if self.cells.rows(f"SELECT 1 FROM cells WHERE ({time})::TIME != '00:00' LIMIT 1")
            else f"({time})::DATE"
        )

    def _as_text(self) -> str:
        """Says what keeps it from being numbers or dates, if most of it is, and it is not ids."""
        values = self.cells.values
        are_ids = any(re.fullmatch("09+|9{16,}", shape.text) for shape in values)
        if not are_ids and (odd := _first_of_few(values, numbers.number_of)):
            raise StaysText(_("%(value)s in row %(row)d is not a number.", **odd.place))
        if not are_ids and (odd := _first_of_few(values, dates.format_of)):
            raise _not_a_date(odd)
        if like := _first_of_most(values, dates.is_like_one):
            raise StaysText(
                _("%(value)s in row %(row)d cannot be read as a date. Use the form 2024-03-31.", **like.place)
            )
        return texts.conversion(self.cells, self.notes)

    def _note(self, text: str) -> None:
        self.notes.tell(f"{self.cells.name}: {text}")


def _first_of_few(shapes: list[Shape], read: Callable[[str], object]) -> Shape | None:
    """That cannot be read so."""
    odd = [shape for shape in shapes if not read(shape.text)]
    return odd[0] if odd and sum(each.count for each in odd) <= sum(each.count for each in shapes) / 2 else None


def _first_of_most(shapes: list[Shape], test: Callable[[str], bool]) -> Shape | None:
    found = [shape for shape in shapes if test(shape.text)]
    return found[0] if sum(each.count for each in found) > sum(each.count for each in shapes) / 2 else None


def _not_a_date(shape: Shape) -> StaysText:
    return StaysText(_("%(value)s in row %(row)d is not a date like the others.", **shape.place))


def _hints(columns: list[Column], delimiter: str) -> Hints:
    """What the columns that are not in doubt agree on."""

    def agreed(found: set[Any]) -> Any:
        return next(iter(found)) if len(found) == 1 else None

    marks = {agreed(set(each.marks)) for each in columns} - {None}
    orders = {agreed(set(each.orders)) for each in columns if dates.has_order(each.formats)} - {None}
    return Hints(marks, agreed(orders), delimiter)
