"""Defines a table as it stands on one page, and makes its rows of lines of text."""

from collections.abc import Sequence
from dataclasses import dataclass

from glassdesk.features.uploads.jobs.documents.pdf.words import Box, Line, Word, box_around
from glassdesk.features.uploads.jobs.documents.tables import Rows, is_figure


@dataclass(eq=False)
class PageTable:
    rows: Rows
    columns: list[Box]
    words: list[Word]
    is_ruled: bool  # if lines part all its cells
    is_whole: bool  # if it is a table by itself, and not only as the rest of one from the page before

    @property
    def box(self) -> Box:
        return box_around(self.words)


def find_column(box: Box, columns: Sequence[Box]) -> int:
    """Returns the place of the column that a box overlaps most, or is nearest to."""
    return max(range(len(columns)), key=lambda place: box.overlap(columns[place]))


def rows_of(lines: list[Line], columns: Sequence[Box]) -> Rows:
    """Makes a row of each line, but joins a line that only continues a cell to the row that it is nearer to."""
    cells = [_cells_of(line, columns) for line in lines]
    boxes = [box_around(line) for line in lines]
    rows: Rows = []
    waiting: Rows = []
    for place, row in enumerate(cells):
        height = boxes[place].height
        above = boxes[place].top - boxes[place - 1].bottom if place else height
        below = boxes[place + 1].top - boxes[place].bottom if place + 1 < len(lines) else height
        if not _continues_cell(row, min(above, below) / max(height, 1)):
            rows.append(join_rows([*waiting, row]))
            waiting = []
        elif waiting or not rows or below < above - 0.2 * height:
            waiting.append(row)
        else:
            rows[-1] = join_rows([rows[-1], row])
    return rows + waiting


def _continues_cell(row: list[str], gap: float) -> bool:
    """Says whether a line is the rest of a cell. `gap` is the space to its nearest line, as a share of its height."""
    filled = [cell for cell in row if cell]
    if any(map(is_figure, filled)):
        return False
    if row[0]:
        return len(filled) == 1 and gap < -0.2  # It is centred on its row.
    return gap < 0.5 and len(filled) <= max(1, len(row) / 2)


def _cells_of(line: Line, columns: Sequence[Box]) -> list[str]:
    cells = [""] * len(columns)
    for phrase in line:
        place = find_column(phrase, columns)
        cells[place] = f"{cells[place]} {phrase.text}".strip()
    return cells


def join_rows(rows: Rows) -> list[str]:
    return [" ".join(filter(None, column)) for column in zip(*rows, strict=True)]
