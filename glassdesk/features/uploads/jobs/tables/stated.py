"""Applies to a table what its workbook states of single cells, rows and columns."""

from collections.abc import Collection

import duckdb

from glassdesk.core.corrections import ColumnType
from glassdesk.core.i18n import _
from glassdesk.core.uploads import find_unused_name
from glassdesk.features.uploads.jobs.tables import headings
from glassdesk.features.uploads.jobs.tables.blocks import Block
from glassdesk.features.uploads.jobs.tables.cells import Cells, find_lines, sql_line_in
from glassdesk.features.uploads.jobs.tables.grid import Structure, join_numbers

QUOTED_COMMENTS = 3
COMMENT_LENGTH = 200


def count_merged_once(db: duckdb.DuckDBPyConnection, structure: Structure, block: Block, cells: list[str]) -> None:
    """Empties the cells that only repeat a figure merged over them, so that a sum counts it once."""
    for column, (cell, name) in enumerate(zip(cells, block.names, strict=True), block.left):
        if column not in structure.repeats or headings.is_key(name):
            continue
        emptied = db.execute(
            f"UPDATE cells SET {cell} = NULL WHERE {sql_line_in(structure.repeats[column])} RETURNING line"
        )
        lines = [line for (line,) in emptied.fetchall()]
        if lines:
            note = _("a number merged over rows counts once, and is empty in row %(rows)s.", rows=join_numbers(lines))
            block.notes.tell_of_column(name, note)


def tell_of_cells(db: duckdb.DuckDBPyConnection, structure: Structure, block: Block) -> None:
    """Raises each doubt on single cells for just the columns that have such a cell among their data."""
    for column, name in enumerate(block.names, block.left):
        if column in structure.hidden_columns:
            block.notes.tell_of_column(name, _("this column is hidden in the sheet."))
        for text, rows in structure.cell_doubts.get(column, {}).items():
            if _keep_data_rows(db, rows):
                block.notes.doubt_column(name, text)
        is_number = f"starts_with(c{column - block.left}, chr(1))"
        if _keep_data_rows(db, structure.scaled.get(column, []), is_number):
            block.notes.tell_of_column(name, _("the sheet shows it in thousands or millions, but here it is in full."))
        _quote_comments(db, structure.comments.get(column, {}), name, block)


def _quote_comments(db: duckdb.DuckDBPyConnection, comments: dict[int, str], name: str, block: Block) -> None:
    rows = [row for row in block.reading.header if row in comments] + _keep_data_rows(db, comments)
    for row in rows[:QUOTED_COMMENTS]:
        note = _('row %(row)d has the comment "%(text)s".', row=row, text=comments[row][:COMMENT_LENGTH])
        block.notes.tell_of_column(name, note)
    if rows[QUOTED_COMMENTS:]:
        note = _("further comments were not read: row %(rows)s.", rows=join_numbers(rows[QUOTED_COMMENTS:]))
        block.notes.tell_of_column(name, note)


def _keep_data_rows(db: duckdb.DuckDBPyConnection, rows: Collection[int], condition: str = "true") -> list[int]:
    if not rows:
        return []
    return find_lines(db, f"{sql_line_in(rows)} AND {condition}")


def find_types(structure: Structure, block: Block) -> dict[str, ColumnType]:
    """Returns the types that the columns' formats state."""
    return {name: "duration" for column, name in enumerate(block.names, block.left) if column in structure.durations}


def add_column_for_hidden_rows(db: duckdb.DuckDBPyConnection, structure: Structure, block: Block) -> list[Cells]:
    """Adds a column that says which rows are hidden, if any are.

    Hidden rows are data, but whoever filtered the sheet may expect a sum without them.
    """
    if not structure.hidden:
        return []
    is_hidden = sql_line_in(structure.hidden)
    lines = find_lines(db, is_hidden)
    if not lines:
        return []
    name = find_unused_name("is_hidden", block.names)
    db.execute(f"ALTER TABLE cells ADD COLUMN hidden VARCHAR; UPDATE cells SET hidden = ({is_hidden})::VARCHAR")
    note = _(
        "Hidden in the sheet, but counted: row %(rows)s. To leave those out, take the rows where %(column)s is false.",
        rows=join_numbers(lines),
        column=name,
    )
    block.notes.doubt(note)
    return [Cells(db, name, "hidden")]
