"""Picks the rows of a sheet that show a user how one of its tables was read."""

import duckdb

from glassdesk.core.corrections import PreviewRow, RowRole
from glassdesk.features.uploads.jobs.tables.blocks import Block
from glassdesk.features.uploads.jobs.tables.cells import find_lines, sql_line_in
from glassdesk.features.uploads.jobs.tables.grid import NUMBER, Row

# Beside the sheet's first rows, a preview has so many of the table's first and last rows, and of those that are marked.
END_ROWS = 10
MARKED_ROWS = 100
MAX_COLUMNS = 100
CELL_LENGTH = 60


def read_ends_and_doubtful(db: duckdb.DuckDBPyConnection, block: Block, cells: list[str]) -> list[Row]:
    columns = ", ".join(f"coalesce({cell}, '')" for cell in cells[:MAX_COLUMNS])
    marked = sorted({*block.notes.doubtful_rows, *block.reading.keep})[:MARKED_ROWS]
    ends = [f"line IN (SELECT line FROM cells ORDER BY line {order} LIMIT {END_ROWS})" for order in ("ASC", "DESC")]
    wanted = sql_line_in(marked + find_lines(db, " OR ".join(ends)))
    found = db.execute(f"SELECT line, {columns} FROM cells WHERE {wanted}").fetchall()
    return [(line, row) for line, *row in found]


def list_rows(block: Block, own: list[Row], sheet_head: list[Row], sheet_left: int) -> list[PreviewRow]:
    """Returns the sheet's first rows and the table's `own`, each with its role, from the sheet's first column on."""
    left_out = sorted(block.notes.left_out.items())
    marked = [*left_out[: MARKED_ROWS // 2], *left_out[-MARKED_ROWS // 2 :]]
    indent = [""] * (block.left - sheet_left)
    rows = {number: indent + cells for number, cells in [*block.head, *own, *marked]} | dict(sheet_head)
    found = []
    for number, cells in sorted(rows.items()):
        role = _role_of(number, block)
        if role in ("data", "doubtful") and not "".join(cells[len(indent) :][: len(block.names)]).strip():
            role = "outside"
        shown = [cell.lstrip(NUMBER)[:CELL_LENGTH] for cell in cells[:MAX_COLUMNS]]
        found.append(PreviewRow(number=number, role=role, cells=shown))
    return found


def _role_of(number: int, block: Block) -> RowRole:
    if number in block.reading.header:
        return "header"
    if not block.reading.area.has_row(number):
        return "outside"
    if number in block.notes.left_out:
        return "left_out"
    if number in block.notes.doubtful_rows:
        return "doubtful"
    return "data"
