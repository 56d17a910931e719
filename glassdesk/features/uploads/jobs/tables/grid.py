"""Defines a sheet's rows as text, what its file says of them, and the notes for whoever reads the table."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

from glassdesk.core.corrections import Area, column_of
from glassdesk.core.errors import TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.uploads import Doubt

# A row has its number in the file, and its cells.
Row = tuple[int, list[str]]

# This sign begins a cell that was stored as a number, so that no doubt arises on how it is spelt.
# In SQL it is written chr(1).
NUMBER = "\x01"
# A cell that matches this stands for no value.
NOTHING = re.compile(r"(?i)n/?a|n\.a\.|nan|null|none|-?inf(?:inity)?|[-–—?]+|#[A-Z/09]+[!?]?")
RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾˒ᵃᵇᶜᵈᵉ"
MAX_COLUMNS = 1000
MAX_CELLS = 25_000_000
MAX_TABLES = 100
LISTED_ROWS = 30


@dataclass
class Notes:
    """These are the notes on one table. Each doubt is also among the texts."""

    texts: list[str] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    # These are the rows that the notes speak of, for the preview.
    left_out: dict[int, list[str]] = field(default_factory=dict)
    doubtful_rows: set[int] = field(default_factory=set)
    # The user has said that the first are data. The second also has those that they leave out, and none is in doubt.
    kept: set[int] = field(default_factory=set)
    settled: set[int] = field(default_factory=set)

    def tell(self, text: str) -> None:
        """Says what was done."""
        self.texts.append(text)

    def tell_of_column(self, column: str, text: str) -> None:
        """Says what was done to a column. A note that quotes a cell must begin with its column, to be masked."""
        self.tell(f"{column}: {text}")

    def doubt(self, text: str, column: str = "") -> None:
        """Says what could not be known. This is repeated with the result of each query that it bears on."""
        self.texts.append(text)
        self.doubts.append(Doubt(text=text, column=column))

    def doubt_column(self, column: str, text: str) -> None:
        """Raises a doubt that bears only on the queries which read this column."""
        self.doubt(f"{column}: {text}", column)

    def doubt_rows(self, lines: Iterable[int], word: Callable[[str], str]) -> None:
        """Raises one doubt on those of the rows that the user has not settled. `word` is given their numbers."""
        unsettled = set(lines) - self.settled
        if unsettled:
            self.doubtful_rows |= unsettled
            self.doubt(word(join_numbers(unsettled)))

    def copy(self) -> "Notes":
        return Notes([*self.texts], [*self.doubts])


@dataclass(frozen=True)
class Sum:
    """A sum is a range that a formula adds up in its own column."""

    column: str  # by its letters
    rows: range
    is_subtotal: bool


@dataclass(frozen=True)
class DefinedTable:
    """A defined table is a range that the workbook formats as a table."""

    area: Area
    has_header: bool
    has_total: bool


@dataclass
class Structure:
    """A structure holds what a workbook says of a sheet beyond its values. Rows count from 1, and columns from 0."""

    # By row, this has what its formulas sum.
    sums: dict[int, list[Sum]] = field(default_factory=dict)
    # An outline or a formula sets these rows over others. That alone does not prove a total.
    summaries: set[int] = field(default_factory=set)
    hidden: set[int] = field(default_factory=set)
    # By column, this has the rows that only repeat a figure that is merged down over them.
    repeats: dict[int, list[int]] = field(default_factory=dict)
    # By column and row, these have the pattern that pads a number with zeros, such as "###-####", and its unit.
    paddings: dict[int, dict[int, str]] = field(default_factory=dict)
    units: dict[int, dict[int, str]] = field(default_factory=dict)
    comments: dict[int, dict[int, str]] = field(default_factory=dict)
    scaled: dict[int, list[int]] = field(default_factory=dict)  # by column, the rows shown in thousands or millions
    tables: list[DefinedTable] = field(default_factory=list)
    merges: list[Area] = field(default_factory=list)
    hidden_columns: set[int] = field(default_factory=set)
    durations: set[int] = field(default_factory=set)  # the columns with a format for elapsed time
    # By row and column, this has the texts that take the place of a cell's value.
    texts: dict[int, dict[int, str]] = field(default_factory=dict)
    # By column and doubt, this has the rows whose cells it concerns.
    cell_doubts: dict[int, dict[str, list[int]]] = field(default_factory=dict)
    notes: Notes = field(default_factory=Notes)

    def doubt_cell(self, column: int, row: int, text: str) -> None:
        self.cell_doubts.setdefault(column, {}).setdefault(text, []).append(row)

    def within(self, columns: range) -> "Structure":
        """Returns the structure without the sums in other columns, which are those of another table."""
        sums = {row: [each for each in found if column_of(each.column) in columns] for row, found in self.sums.items()}
        return replace(self, sums={row: own for row, own in sums.items() if own})


@dataclass
class Grid:
    """A grid holds the rows of one sheet, among which there may be several tables."""

    name: str
    rows: Iterator[Row]
    delimiter: str = ""  # if it came as text
    header: list[str] | None = None  # if there is no need to look for it
    structure: Structure = field(default_factory=Structure)
    left: int = 0  # the sheet's column of each row's first cell


def too_wide() -> TooLarge:
    return TooLarge(_("A table in it has more than %(n)d columns: remove some.", n=MAX_COLUMNS))


def join_numbers(rows: Iterable[int]) -> str:
    """Lists the numbers of rows or pages for a note. Of many, it names the first and counts the rest."""
    numbers = sorted(rows)
    first = ", ".join(map(str, numbers[:LISTED_ROWS]))
    if len(numbers) <= LISTED_ROWS:
        return first
    return first + _(" and %(n)d more", n=len(numbers) - LISTED_ROWS)
