"""Turns a table of any document into lines of its text, and into a grid for the builder of SQL tables."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from glassdesk.core.errors import TooLarge
from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.formats.values import clean_text
from glassdesk.features.uploads.jobs.tables.grid import MAX_COLUMNS, Grid, join_numbers, too_wide

Rows = list[list[str]]

MAX_CELLS = 2_000_000

_MARK = r"[⁽⁰¹²³⁴⁵⁶⁷⁸⁹*†‡][⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾*†‡, ]*"
_FIGURE = re.compile(rf"(?:[A-Z]{{3}} ?)?\W{{0,3}}\d[\d\W]*(?:[A-Z]{{2,3}}|[円元])?(?:{_MARK})?")
# One star may be a footnote mark. More of them hide the digits of a card or an account.
_MARK_AT_EDGE = re.compile(rf"^[⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾]+ ?|(?<![*\s]) ?(?!\*\*){_MARK}$")
# A raised digit after a short word is a power, as in m².
_MARK_AFTER_WORD = re.compile(r"(?:(?<=[A-Za-z]{3})|(?<=[)\u3040-\u9fff]))[⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾]+$")


@dataclass(frozen=True)
class Cell:
    """A cell has its place in the table, counted from 0, and may be merged over more rows."""

    text: str
    row: int
    column: int
    rows: int = 1


def is_figure(text: str) -> bool:
    """Says whether a cell holds an amount, a date or a time, and no words."""
    return len(text) < 40 and bool(_FIGURE.fullmatch(text))


def lay_out(cells: Sequence[Cell]) -> Rows:
    """Puts cells in rows of one width. Words that are merged over rows hold for each, and a figure counts once."""
    height = max((cell.row + 1 for cell in cells), default=0)
    width = max((cell.column + 1 for cell in cells), default=0)
    check_size(height, width)
    rows = [[""] * width for _row in range(height)]
    for cell in cells:
        text = _join_lines(cell.text)
        rows[cell.row][cell.column] = text
        if cell.rows > 1 and not _is_amount(text, cell.column):
            for row in rows[cell.row : cell.row + cell.rows]:
                row[cell.column] = text
    return rows


def _join_lines(text: str) -> str:
    """Puts a cell on one line. Two figures are kept apart, since a space could pass for a thousands mark."""
    lines = "\n".join(" ".join(line.split()) for line in text.splitlines() if line.strip())
    return re.sub(r"(?<=\d)\n(?=\d)(?!\d+:)", "; ", lines).replace("\n", " ")


def _is_amount(text: str, column: int) -> bool:
    """Takes a figure in the first column for a key, such as a year or the number of an order."""
    return column > 0 and is_figure(text)


def check_size(height: int, width: int) -> None:
    if width > MAX_COLUMNS:
        raise too_wide()
    if height * width > MAX_CELLS:
        raise TooLarge(_("A table in it has more than 2 million cells: save that as CSV."))


def as_text(rows: Rows) -> str:
    return "\n".join(" | ".join(row) for row in rows if any(row))


def holds_data(rows: Rows) -> bool:
    """Says whether a table has two rows of several values. One with fewer only arranges text on the page."""
    return sum(len(row) - row.count("") > 1 for row in rows) > 1


def grids_of(tables: Iterable[Rows]) -> list[Grid]:
    """Returns a grid for each of the tables that hold data, named by its number among those."""
    return [grid_of(f"table {number}", rows) for number, rows in enumerate(filter(holds_data, tables), 1)]


def grid_of(name: str, rows: Rows) -> Grid:
    """Makes a grid without the footnote marks, and with a doubt that names the rows whose figures had one."""
    numbered = []
    marked = []
    for number, row in enumerate(filter(any, rows), 1):
        cells = [clean_text(cell) for cell in row]
        bare = [_without_mark(cell) for cell in cells]
        if any(cell != value and is_figure(value) for cell, value in zip(cells, bare, strict=True)):
            marked.append(number)
        numbered.append((number, bare))
    grid = Grid(name, iter(numbered))
    if marked:
        doubt = _(
            "A figure was read without its raised mark in row %(rows)s. The document may say more of it.",
            rows=join_numbers(marked),
        )
        grid.structure.notes.doubt(doubt)
    return grid


def _without_mark(cell: str) -> str:
    if len(cell) > 100:
        return cell
    bare = _MARK_AT_EDGE.sub("", cell)
    if is_figure(bare):
        return bare
    return _MARK_AFTER_WORD.sub("", cell)
