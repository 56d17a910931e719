"""Finds the tables that have no lines between their columns, by how their text lines up."""

from collections.abc import Iterator
from statistics import median

from glassdesk.features.uploads.jobs.documents.pdf.page_table import PageTable, find_column, rows_of
from glassdesk.features.uploads.jobs.documents.pdf.words import Box, Line, Word, box_around, lines_of, phrases_of
from glassdesk.features.uploads.jobs.documents.tables import Rows, holds_data, is_figure

# So many heights of a line part two tables.
TABLE_GAP = 2.2
# A table of words alone has cells up to about this long. Longer ones are the lines of an article in columns.
CELL_LENGTH = 20


def find_aligned_tables(words: list[Word]) -> Iterator[PageTable]:
    for run in _find_runs([phrases_of(line) for line in lines_of(words)]):
        columns = _find_columns(run)
        if len(columns) > 1:
            rows = rows_of(run, columns)
            box = box_around([phrase for line in run for phrase in line])
            inside = [word for word in words if box.holds(word)]
            yield PageTable(rows, columns, inside, is_ruled=False, is_whole=_looks_like_table(rows))


def _find_runs(lines: list[Line]) -> Iterator[list[Line]]:
    """Yields each run of lines that have wide gaps, with the short lines between them."""
    run: list[Line] = []
    for line in lines:
        if run and not _goes_on(run, line):
            yield _without_remarks(run)
            run = []
        if run or len(line) > 1:
            run.append(line)
    if run:
        yield _without_remarks(run)


def _goes_on(run: list[Line], line: Line) -> bool:
    box = box_around(line)
    gap = box.top - box_around(run[-1]).bottom
    if gap > TABLE_GAP * box.height:
        return False
    fullest = max(run, key=len)
    spans_columns = any(sum(phrase.overlap(cell) > 0 for cell in fullest) > 1 for phrase in line)
    if len(line) == 1:
        return not spans_columns
    if _has_figure(line) or not any(map(_has_figure, run)):
        return True
    if spans_columns and len(line) < len(fullest):
        return False
    # A line of words that is set off from the figures above it heads another table.
    is_set_off = gap > 0.9 * box.height and (len(run[-1]) == 1 or len(line) > len(fullest))
    return not (is_set_off and len(line) >= len(fullest))


def _has_figure(line: Line) -> bool:
    return any(is_figure(phrase.text) for phrase in line)


def _without_remarks(run: list[Line]) -> list[Line]:
    """Drops the short lines after the last row, but for those that continue one of its later cells."""
    last = max(place for place, line in enumerate(run) if len(line) > 1)
    end = last + 1
    while end < len(run):
        (phrase,) = run[end]
        is_close = phrase.top - box_around(run[end - 1]).bottom < 0.5 * phrase.height
        if not is_close or phrase.left < run[last][0].right:
            break
        end += 1
    return run[:end]


def _find_columns(run: list[Line]) -> list[Box]:
    """Takes the columns from the fullest lines first, so that a title over two columns does not make them one."""
    columns: list[Box] = []
    for line in sorted((line for line in run if len(line) > 1), key=len, reverse=True):
        for phrase in line:
            touched = [column for column in columns if column.overlap(phrase) > 0]
            if not touched:
                columns.append(box_around([phrase]))
            elif len(touched) == 1:
                columns[columns.index(touched[0])] = box_around([touched[0], phrase])
    columns.sort(key=lambda column: column.left)
    return _join_names_to_values(columns, run)


def _join_names_to_values(columns: list[Box], run: list[Line]) -> list[Box]:
    """Makes one column of a name that has no values below it, and of the values beside it that have no name."""
    named = {find_column(phrase, columns) for phrase in run[0]}
    filled = {find_column(phrase, columns) for line in run[1:] for phrase in line}
    joined: list[Box] = []
    for place, column in enumerate(columns):
        if place - 1 in named - filled and place in filled - named:
            joined[-1] = box_around([joined[-1], column])
        else:
            joined.append(column)
    return joined


def _looks_like_table(rows: Rows) -> bool:
    """Tells a table from a list or from text in columns: it has a column of figures, or several of short cells."""
    if not holds_data(rows) or len(rows) + len(rows[0]) < 5:
        return False
    columns = [[cell for cell in column if cell] for column in zip(*rows[1:], strict=True)]
    if any(sum(map(is_figure, column)) > max(len(column) / 2, len(rows) / 5) for column in columns[1:]):
        return True
    lengths = [len(cell) for row in rows for cell in row if cell]
    is_full = len(lengths) > 0.8 * len(rows) * len(columns)
    return len(rows) > 2 and len(columns) > 2 and is_full and median(lengths) <= CELL_LENGTH
