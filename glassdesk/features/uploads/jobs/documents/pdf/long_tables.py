"""Joins the parts of a table that runs over several pages, and says what is unsure about each table."""

import re
from dataclasses import dataclass, field
from statistics import median

from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.documents.pdf.page_table import PageTable, find_column, join_rows
from glassdesk.features.uploads.jobs.documents.pdf.words import Box, Line, box_around, phrases_of, text_of
from glassdesk.features.uploads.jobs.documents.tables import Rows, grid_of, holds_data, is_figure
from glassdesk.features.uploads.jobs.tables.grid import Grid, join_numbers

# A table that ends above this share of its page's height has room left, and so does not go on.
LOW = 0.7
HEADER_ROWS = 3
# A running head or foot lies within this share of the page's height from its edge.
MARGIN = 0.1


@dataclass
class LongTable:
    rows: Rows
    columns: list[Box]
    pages: list[int] = field(default_factory=list)
    is_ruled: bool = True
    is_scanned: bool = False
    is_join_unsure: bool = False
    ends_low: bool = False


@dataclass(frozen=True)
class PageFacts:
    number: int
    box: Box
    is_scanned: bool
    # These are the lines that the page before did not have, as it would have a running head.
    new_lines: list[Box]


class LongTables:
    def __init__(self) -> None:
        self._tables: list[LongTable] = []

    def add(self, parts: list[PageTable], page: PageFacts) -> list[PageTable]:
        """Takes in what was found on the next page, and returns those of the parts that proved to be tables."""
        kept: list[PageTable] = []
        for part in sorted(parts, key=lambda part: part.box.top):
            ends_low = part.box.bottom > page.box.top + LOW * page.box.height
            if kept or not self._join_to_last(part, page):
                # A table may begin with only its header, or one row, at the foot of a page.
                if not (part.is_whole or (part.is_ruled and ends_low)):
                    continue
                self._tables.append(LongTable(list(part.rows), part.columns))
            table = self._tables[-1]
            table.pages.append(page.number)
            table.is_ruled &= part.is_ruled
            table.is_scanned |= page.is_scanned
            table.ends_low = ends_low
            kept.append(part)
        return kept

    def as_grids(self) -> list[Grid]:
        return [_as_grid(table) for table in self._tables if holds_data(table.rows)]

    def _join_to_last(self, part: PageTable, page: PageFacts) -> bool:
        if not self._tables:
            return False
        table = self._tables[-1]
        if table.pages[-1] != page.number - 1 or not table.ends_low:
            return False
        repeated = _count_repeated_rows(table.rows, part.rows)
        rows = part.rows[repeated:] if repeated else _fit_to_columns(part, table)
        if not rows:
            return False
        top = part.box.top
        has_heading = any(line.bottom <= top for line in page.new_lines)
        table.is_join_unsure |= has_heading or not (repeated or part.is_ruled)
        if not rows[0][0] and not any(map(is_figure, rows[0])):  # The page ended within a row.
            table.rows[-1] = join_rows([table.rows[-1], rows[0]])
            rows = rows[1:]
        table.rows += rows
        return True


def without_running_lines(lines: list[Line], page: Box, number: int, neighbour: str) -> list[Line]:
    """Drops the head and the foot of a page, which would else pass for rows of a table that fills the page."""
    if len(lines) < 3:
        return lines
    usual_height = median(line[0].height for line in lines)
    most_phrases = max(len(phrases_of(line)) for line in lines)

    def is_running(line: Line) -> bool:
        box = box_around(line)
        is_in_margin = min(box.middle - page.top, page.bottom - box.middle) < MARGIN * page.height
        if not is_in_margin or len(phrases_of(line)) >= min(most_phrases, 4):
            return False
        text = text_of(line)
        has_page_number = bool(re.search(rf"(?:^|\s){number}(?: ?(?:/|of) ?\d+)?$", text))
        return has_page_number or text in neighbour or line[0].height < 0.9 * usual_height

    return [line for line in lines if line not in (lines[0], lines[-1]) or not is_running(line)]


def _count_repeated_rows(earlier: Rows, rows: Rows) -> int:
    """Counts the first rows that repeat the header. Below the first of them, a row with a figure is data."""
    count = 0
    for row in rows[:HEADER_ROWS]:
        is_header = row == earlier[0] or (row in earlier[:HEADER_ROWS] and not any(map(is_figure, row)))
        if not is_header:
            break
        count += 1
    return count


def _fit_to_columns(part: PageTable, table: LongTable) -> Rows:
    """Returns the rows of a part that has no header in the table's columns, or none if they do not belong there."""
    places = [find_column(column, table.columns) for column in part.columns]
    lines_up = all(column.overlap(table.columns[at]) > 0 for column, at in zip(part.columns, places, strict=True))
    if not lines_up or len(set(places)) < len(places) or len(places) <= len(table.columns) / 2:
        return []
    rows = [[""] * len(table.columns) for _row in part.rows]
    for row, cells in zip(rows, part.rows, strict=True):
        for place, cell in zip(places, cells, strict=True):
            row[place] = cell
    with_figures = {place for row in table.rows[1:][-20:] for place, cell in enumerate(row) if is_figure(cell)}
    if not with_figures:
        has_same_ruling = part.is_ruled and len(places) == len(table.columns)
        return rows if has_same_ruling else []
    # Words over a column of figures head another table. The first row may be only the rest of a split one.
    first = next((row for row in rows[:2] if any(row[place] for place in with_figures)), None)
    if first and any(is_figure(first[place]) for place in with_figures):
        return rows
    return []


def _as_grid(table: LongTable) -> Grid:
    grid = grid_of(f"page {table.pages[0]}", table.rows)
    notes = grid.structure.notes
    pages = join_numbers(table.pages)
    if table.is_join_unsure:
        notes.doubt(_("The rows on pages %(pages)s were read as one table, but may be several.", pages=pages))
    elif len(table.pages) > 1:
        notes.tell(_("It runs over pages %(pages)s.", pages=pages))
    if table.is_scanned:
        notes.doubt(_("It was read by OCR, so a figure may be wrong: check it on page %(pages)s.", pages=pages))
    elif not table.is_ruled:
        notes.doubt(_("Its cells were told apart only by their places: check them on page %(pages)s.", pages=pages))
    return grid
