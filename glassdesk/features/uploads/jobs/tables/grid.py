"""A sheet's rows as text, what its file says of them, and what is told to whoever reads the table."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from glassdesk.core.errors import TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.uploads import Doubt

Row = tuple[int, list[str]]  # its number in the file, and its cells

# Begins a cell that was stored as a number, so that no doubt arises on how it is spelt.
NUMBER = "\x01"
MAX_COLUMNS, MAX_CELLS, MAX_TABLES = 1000, 25_000_000, 100
LISTED_ROWS = 30


@dataclass
class Notes:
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
    """Stands for a range that a formula sums in its own column."""

    column: str  # by its letters
    rows: range
    is_subtotal: bool


@dataclass
class Structure:
    """Holds what a workbook says of a sheet beyond its values. Rows count from 1, and columns from 0."""

    # By row, what its formulas sum.
    sums: dict[int, list[Sum]] = field(default_factory=dict)
    # The rows that an outline or a formula sets over others. That alone does not prove a total.
    summaries: set[int] = field(default_factory=set)
    hidden: set[int] = field(default_factory=set)
    # By column, the rows that only repeat a figure that is merged down over them.
    repeats: dict[int, list[int]] = field(default_factory=dict)
    # By column and row, the pattern to which a number is padded with zeros, such as "###-####", and its currency.
    paddings: dict[int, dict[int, str]] = field(default_factory=dict)
    currencies: dict[int, dict[int, str]] = field(default_factory=dict)
    notes: Notes = field(default_factory=Notes)


@dataclass
class Grid:
    name: str
    rows: Iterator[Row]
    delimiter: str = ""  # if it came as text
    header: list[str] | None = None  # if there is no need to look for it
    structure: Structure = field(default_factory=Structure)


def too_wide() -> TooLarge:
    return TooLarge(_("A table in it has more than %(n)d columns: remove some.", n=MAX_COLUMNS))


def listed(rows: Iterable[int]) -> str:
    numbers = sorted(rows)
    first = ", ".join(map(str, numbers[:LISTED_ROWS]))
    if len(numbers) <= LISTED_ROWS:
        return first
    return first + _(" and %(n)d more", n=len(numbers) - LISTED_ROWS)
