"""Makes SQL tables of a file's grids: finds them, takes out what is proved to be no data, and types the columns."""

from collections.abc import Iterable
from pathlib import Path

import duckdb

from glassdesk.core.errors import TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.uploads import Spelling, Table, find_unused_name
from glassdesk.features.uploads.jobs.columns import column_types
from glassdesk.features.uploads.jobs.tables import headings
from glassdesk.features.uploads.jobs.tables.cells import Cells, columns_of, load, sql_line_in
from glassdesk.features.uploads.jobs.tables.grid import MAX_TABLES, Grid, Notes, Structure, join_numbers
from glassdesk.features.uploads.jobs.tables.layout import Block, find_blocks
from glassdesk.features.uploads.jobs.totals import remarks, removal
from glassdesk.features.uploads.jobs.totals.figures import find_roles
from glassdesk.toolbox.jobs.duckdb_engine import connect, kind_of


def build_tables(grids: Iterable[Grid], spelling: Spelling) -> list[Table]:
    """Returns the tables in the grids, and leaves their rows in `out/0` and so on.

    The sheets' main tables come before all others, since a file that is read again keeps its tables' names by place.
    """
    main: list[tuple[Table, Path]] = []
    others: list[tuple[Table, Path]] = []
    for grid in grids:
        for number, block in enumerate(find_blocks(grid), 1):
            count = len(main) + len(others)
            if count == MAX_TABLES:
                raise TooLarge(_("It has more than %(n)d tables: split it.", n=MAX_TABLES))
            path = Path(f"table{count}.parquet")
            table = _build_table(block, grid, spelling, path)
            if number == 1:
                main.append((table, path))
            else:
                table.name = f"{grid.name} {number}".strip()
                others.append((table, path))
    for place, (_table, path) in enumerate(main + others):
        path.replace(f"out/{place}")
    return [table for table, _path in main + others]


def _build_table(block: Block, grid: Grid, spelling: Spelling, path: Path) -> Table:
    notes = block.notes
    structure = grid.structure
    with connect() as db:
        cells = load(db, len(block.names), block.rows)
        names = dict(zip(cells, block.names, strict=True))
        _count_merged_once(db, structure, names, notes)
        roles = find_roles(db, block.names, cells, spelling.decimal_mark, grid.delimiter)
        total_lines = removal.remove_totals(db, roles, names, structure, notes)
        if grid.header is None:
            remarks.remove_remarks(db, roles, names, block.set_off, total_lines, notes)
        count, columns = columns_of(db, block.names, cells)
        columns += _add_column_for_hidden_rows(db, structure, block.names, notes)
        column_types.write_parquet(db, columns, spelling, grid.delimiter, notes, str(path))
        stored = db.read_parquet(str(path))
        example = next(iter(stored.limit(1).project("COLUMNS(*)::VARCHAR").fetchall()), ())
        return Table(
            name=grid.name,
            columns=stored.columns,
            types=list(map(kind_of, stored.types)),
            rows=count,
            example=[value and value[:40] for value in example],
            notes=notes.texts,
            doubts=notes.doubts,
        )


def _count_merged_once(
    db: duckdb.DuckDBPyConnection, structure: Structure, names: dict[str, str], notes: Notes
) -> None:
    """Empties the cells that only repeat a figure merged over them, so that a sum counts it once."""
    for place, (cell, name) in enumerate(names.items()):
        if place not in structure.repeats or headings.is_key(name):
            continue
        emptied = db.execute(
            f"UPDATE cells SET {cell} = NULL WHERE {sql_line_in(structure.repeats[place])} RETURNING line"
        )
        lines = [line for (line,) in emptied.fetchall()]
        if lines:
            note = _("a number merged over rows counts once, and is empty in row %(rows)s.", rows=join_numbers(lines))
            notes.tell(f"{name}: {note}")


def _add_column_for_hidden_rows(
    db: duckdb.DuckDBPyConnection, structure: Structure, names: list[str], notes: Notes
) -> list[Cells]:
    """Adds a column that says which rows are hidden, if any are.

    Hidden rows are data, but whoever filtered the sheet may expect a sum without them.
    """
    if not structure.hidden:
        return []
    is_hidden = sql_line_in(structure.hidden)
    lines = [line for (line,) in db.execute(f"SELECT line FROM cells WHERE {is_hidden}").fetchall()]
    if not lines:
        return []
    name = find_unused_name("is_hidden", names, "{}_{}")
    db.execute(f"ALTER TABLE cells ADD COLUMN hidden VARCHAR; UPDATE cells SET hidden = ({is_hidden})::VARCHAR")
    note = _(
        "Hidden in the sheet, but counted: row %(rows)s. To leave those out, take the rows where %(column)s is false.",
        rows=join_numbers(lines),
        column=name,
    )
    notes.doubt(note)
    return [Cells(db, name, "hidden")]
