"""Defines how a table was found on its sheet, how a user corrects that, and what is remembered for the next file."""

import re
from typing import Literal

from pydantic import BaseModel

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _

ColumnType = Literal["text", "number", "number_decimal_comma", "date_day_first", "date_month_first", "duration"]
RowRole = Literal["header", "data", "doubtful", "left_out", "outside"]


class Area(BaseModel, frozen=True):
    """An area is a range of cells, with both of its ends. Rows count from 1, and columns from 0."""

    top: int
    left: int
    bottom: int | None = None  # none if it ends with its table
    right: int | None = None  # none if it ends with the sheet

    def has_row(self, number: int) -> bool:
        return self.top <= number and (self.bottom is None or number <= self.bottom)

    def has_column(self, column: int) -> bool:
        return self.left <= column and (self.right is None or column <= self.right)

    def overlaps(self, other: "Area") -> bool:
        shares_rows = self.has_row(other.top) or other.has_row(self.top)
        return shares_rows and (self.has_column(other.left) or other.has_column(self.left))


class Correction(BaseModel):
    """A correction says how to read one table of one file."""

    sheet: int = 0  # by its place in the file
    number: int = 0  # among the sheet's tables, from 1
    area: Area
    header: list[int]  # the rows of the column names, with which the area begins
    is_range_chosen: bool = False
    types: dict[str, ColumnType] = {}
    keep: list[int] = []
    leave_out: list[int] = []


class RowLabel(BaseModel):
    """A label is a text that only one row has in its column. The next file may have that row in another place."""

    column: str
    text: str


class Habit(BaseModel):
    """A habit is what carries over from a correction to any table with the same header. It holds no row's number."""

    shape: str  # a digest of the header's last row
    number: int
    header_rows: int
    left: int
    right: int | None
    was_cut_short: bool  # by a range that ended above other rows
    types: dict[str, ColumnType]
    keep: list[RowLabel | None]  # with none for a row that had no label of its own
    leave_out: list[RowLabel | None]


class PreviewRow(BaseModel):
    number: int
    role: RowRole
    cells: list[str]


class Preview(BaseModel):
    """A preview shows some rows of a sheet, with what each became in one of its tables."""

    reading: Correction  # the correction that would change nothing
    source: Literal["file", "user", "habit"]
    habit: Habit | None
    is_layout_fixed: bool  # as in JSON, which has no row of names
    first_column: int  # the one at which the rows' cells begin
    names: dict[int, str]  # by column of the sheet
    rows: list[PreviewRow]

    @property
    def range(self) -> str:
        area = self.reading.area
        return f"{letters_of(area.left)}{area.top}:{letters_of(max(self.names))}{area.bottom}"


def parse_area(text: str) -> Area:
    """Reads a range as a spreadsheet writes it, such as A3:F20."""
    found = re.fullmatch(r"([A-Z]{1,3})(\d{1,8}):([A-Z]{1,3})(\d{1,8})", re.sub(r"[\s$]", "", text.upper()))
    if found:
        top, bottom = sorted([int(found[2]), int(found[4])])
        left, right = sorted([column_of(found[1]), column_of(found[3])])
        if top:
            return Area(top=top, left=left, bottom=bottom, right=right)
    raise Invalid(_("Give the range by its first and last cell, such as A3:F20."))


def column_of(letters: str) -> int:
    """Returns 0 for column A, and 26 for column AA."""
    number = 0
    for letter in letters:
        number = number * 26 + ord(letter) - ord("A") + 1
    return number - 1


def letters_of(column: int) -> str:
    """Returns A for column 0, and AA for column 26."""
    before, last = divmod(column, 26)
    letter = chr(ord("A") + last)
    if before:
        return letters_of(before - 1) + letter
    return letter
