"""Applies to a table what its workbook states of single cells, rows and columns."""

import duckdb

from glassdesk.core.corrections import ColumnType
from glassdesk.core.i18n import _
from glassdesk.core.uploads import find_unused_name
from glassdesk.features.uploads.jobs.tables import headings
from glassdesk.features.uploads.jobs.tables.blocks import Block
from glassdesk.features.uploads.jobs.tables.cells import Cells, sql_line_in
from glassdesk.features.uploads.jobs.tables.grid import Structure, join_numbers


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
            block.notes.tell(f"{name}: {note}")


def tell_of_cells(db: duckdb.DuckDBPyConnection, structure: Structure, block: Block) -> None:
    """Raises each doubt on single cells for just the columns that have such a cell among their data."""
    for column, name in enumerate(block.names, block.left):
        if column in structure.hidden_columns:
            block.notes.tell(f"{name}: " + _("this column is hidden in the sheet."))
        for text, rows in structure.cell_doubts.get(column, {}).items():
            if db.execute(f"SELECT 1 FROM cells WHERE {sql_line_in(rows)} LIMIT 1").fetchall():
                block.notes.doubt(f"{name}: {text}", name)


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
    lines = [line for (line,) in db.execute(f"SELECT line FROM cells WHERE {is_hidden}").fetchall()]
    if not lines:
        return []
    name = find_unused_name("is_hidden", block.names, "{}_{}")
    db.execute(f"ALTER TABLE cells ADD COLUMN hidden VARCHAR; UPDATE cells SET hidden = ({is_hidden})::VARCHAR")
    note = _(
        "Hidden in the sheet, but counted: row %(rows)s. To leave those out, take the rows where %(column)s is false.",
        rows=join_numbers(lines),
        column=name,
    )
    block.notes.doubt(note)
    return [Cells(db, name, "hidden")]
