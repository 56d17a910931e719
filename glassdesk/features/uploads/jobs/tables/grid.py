"""Defines a sheet's rows as text, what its file says of them, and the notes for whoever reads the table."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from glassdesk.core.errors import TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.uploads import Doubt

# A row has its number in the file, and its cells.
Row = tuple[int, list[str]]

# This sign begins a cell that was stored as a number, so that no doubt arises on how it is spelt.
NUMBER = "\x01"
MAX_COLUMNS = 1000
MAX_CELLS = 25_000_000
MAX_TABLES = 100
LISTED_ROWS = 30


@dataclass
class Notes:
    """These are the notes on one table. Each doubt is also among the texts."""

    texts: list[str] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)

    def tell(self, text: str) -> None:
        """Says what was done. A note that quotes a cell begins with the name of its column."""
        self.texts.append(text)

    def doubt(self, text: str, column: str = "") -> None:
        """Says what could not be known. This is repeated with the result of each query that it bears on."""
        self.texts.append(text)
        self.doubts.append(Doubt(text=text, column=column))

    def copy(self) -> "Notes":
        return Notes([*self.texts], [*self.doubts])


@dataclass(frozen=True)
class Sum:
    """A sum is a range that a formula adds up in its own column."""

    column: str  # by its letters
    rows: range
    is_subtotal: bool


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
    # By column and row, these have the pattern that pads a number with zeros, such as "###-####", and its currency.
    paddings: dict[int, dict[int, str]] = field(default_factory=dict)
    currencies: dict[int, dict[int, str]] = field(default_factory=dict)
    notes: Notes = field(default_factory=Notes)


@dataclass
class Grid:
    """A grid holds the rows of one sheet, among which there may be several tables."""

    name: str
    rows: Iterator[Row]
    delimiter: str = ""  # if it came as text
    header: list[str] | None = None  # if there is no need to look for it
    structure: Structure = field(default_factory=Structure)


def too_wide() -> TooLarge:
    return TooLarge(_("A table in it has more than %(n)d columns: remove some.", n=MAX_COLUMNS))


def join_numbers(rows: Iterable[int]) -> str:
    """Lists the numbers of rows or pages for a note. Of many, it names the first and counts the rest."""
    numbers = sorted(rows)
    first = ", ".join(map(str, numbers[:LISTED_ROWS]))
    if len(numbers) <= LISTED_ROWS:
        return first
    return first + _(" and %(n)d more", n=len(numbers) - LISTED_ROWS)
