"""Finds the tables whose cells are drawn with lines. pdfplumber works out the cells from those."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from glassdesk.features.uploads.jobs.documents.pdf.page_table import PageTable, rows_of
from glassdesk.features.uploads.jobs.documents.pdf.words import Box, Word, lines_of, text_of
from glassdesk.features.uploads.jobs.documents.tables import Cell, holds_data, is_figure, lay_out

# Lines that miss each other by up to so many points meet.
TOLERANCE = 3
# A finer mesh is squared paper or a chart.
MAX_CROSSINGS = 4000


def find_ruled_tables(words: list[Word], rules: list[Box]) -> Iterator[PageTable]:
    edges = [_as_edge(rule) for rule in rules]
    if sum(edge["orientation"] == "v" for edge in edges) < 2 or len(edges) < 4:
        return
    from pdfplumber import table as geometry

    edges = geometry.merge_edges(edges + _close_sides(edges), TOLERANCE, TOLERANCE, TOLERANCE, TOLERANCE)
    crossings = geometry.edges_to_intersections(edges, TOLERANCE, TOLERANCE)
    if len(crossings) > MAX_CROSSINGS:
        return
    taken: set[Word] = set()
    for corners in geometry.cells_to_tables(geometry.intersections_to_cells(crossings)):
        table = _fill_cells([Box(*each) for each in corners], [word for word in words if word not in taken])
        if table:
            taken.update(table.words)
            yield table


def _as_edge(rule: Box) -> dict[str, Any]:
    if rule.height > rule.right - rule.left:
        centre = (rule.left + rule.right) / 2
        return _edge(centre, rule.top, centre, rule.bottom, "v")
    return _edge(rule.left, rule.middle, rule.right, rule.middle, "h")


def _edge(left: float, top: float, right: float, bottom: float, orientation: str) -> dict[str, Any]:
    size = {"width": right - left, "height": bottom - top, "orientation": orientation, "object_type": "line"}
    return {"x0": left, "x1": right, "top": top, "doctop": top, "bottom": bottom, **size}


def _close_sides(edges: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Returns the outer lines that a table with only inner lines lacks, or its first and last cells would be lost."""
    from pdfplumber import table as geometry

    merged = geometry.merge_edges(edges, TOLERANCE, TOLERANCE, TOLERANCE, TOLERANCE)
    sides = []
    for down in (edge for edge in merged if edge["orientation"] == "v"):
        crossing = [
            edge
            for edge in merged
            if edge["orientation"] == "h"
            and edge["x0"] + TOLERANCE < down["x0"] < edge["x1"] - TOLERANCE
            and down["top"] - TOLERANCE <= edge["top"] <= down["bottom"] + TOLERANCE
        ]
        if crossing:
            left, right = min(edge["x0"] for edge in crossing), max(edge["x1"] for edge in crossing)
            sides += [_edge(x, down["top"], x, down["bottom"], "v") for x in (left, right)]
            sides += [_edge(left, y, right, y, "h") for y in (down["top"], down["bottom"])]
    return sides


def _fill_cells(boxes: list[Box], words: list[Word]) -> PageTable | None:
    lefts = sorted({box.left for box in boxes})
    tops = sorted({box.top for box in boxes})
    columns = [Box(left, 0, right, 0) for left, right in pairwise([*lefts, max(box.right for box in boxes)])]
    cells = []
    inside: list[Word] = []
    has_stacked_figures = False
    most_lines = 2 if len(tops) > 3 else 1  # Where lines part many rows, a cell may have a date over a time.
    words_by_row: dict[tuple[float, float], list[Word]] = {}
    for box in boxes:
        if (box.top, box.bottom) not in words_by_row:
            words_by_row[box.top, box.bottom] = [word for word in words if box.top <= word.middle < box.bottom]
        own = [word for word in words_by_row[box.top, box.bottom] if box.holds(word)]
        inside += own
        texts = [text_of(line) for line in lines_of(own)]
        has_stacked_figures |= len(texts) > most_lines and all(map(is_figure, texts))
        text = re.sub(r"(?<=\w-)\n", "", "\n".join(texts))
        height = sum(box.top <= top < box.bottom for top in tops)
        cells.append(Cell(text, tops.index(box.top), lefts.index(box.left), rows=height))
    if len(columns) < 2 or not inside:
        return None
    # A statement may have lines between its columns, and none between its rows.
    rows = rows_of(lines_of(inside), columns) if has_stacked_figures else lay_out(cells)
    return PageTable(rows, columns, inside, is_ruled=not has_stacked_figures, is_whole=holds_data(rows))
