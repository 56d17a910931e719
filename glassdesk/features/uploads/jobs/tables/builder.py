"""Makes SQL tables of a file's grids: finds them, takes out what is proved to be no data, and types the columns."""

from collections.abc import Iterable
from pathlib import Path

import duckdb

from glassdesk.core.errors import TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.uploads import Spelling, Table, unused
from glassdesk.features.uploads.jobs.columns import column_types
from glassdesk.features.uploads.jobs.tables import headings
from glassdesk.features.uploads.jobs.tables.cells import Cells, among, columns_of, load
from glassdesk.features.uploads.jobs.tables.grid import MAX_TABLES, Grid, Notes, Structure, listed
from glassdesk.features.uploads.jobs.tables.layout import Block, blocks_in
from glassdesk.features.uploads.jobs.totals import remarks, removal
from glassdesk.features.uploads.jobs.totals.figures import roles_of
from glassdesk.toolbox.jobs.duckdb_engine import connect, kind_of


def tables_of(grids: Iterable[Grid], spelling: Spelling) -> list[Table]:
    """Leaves their rows in `out/0` and so on. Each sheet's main table comes first, as names are kept by place."""
    main: list[tuple[Table, Path]] = []
    others: list[tuple[Table, Path]] = []
    for grid in grids:
        for number, block in enumerate(blocks_in(grid), 1):
            if len(main) + len(others) == MAX_TABLES:
                raise TooLarge(_("It has more than %(n)d tables: split it.", n=MAX_TABLES))
            path = Path(f"table{len(main) + len(others)}.parquet")
            table = _table_of(block, grid, spelling, path)
            if number == 1:
                main.append((table, path))
            else:
                table.name = f"{grid.name} {number}".strip()
                others.append((table, path))
    for place, (_table, path) in enumerate(main + others):
        path.replace(f"out/{place}")
    return [table for table, _path in main + others]


def _table_of(block: Block, grid: Grid, spelling: Spelling, path: Path) -> Table:
    notes, structure = block.notes, grid.structure
    with connect() as db:
        cells = load(db, len(block.names), block.rows)
        names = dict(zip(cells, block.names, strict=True))
        _count_merged_once(db, structure, names, notes)
        roles = roles_of(db, block.names, cells, spelling.decimal_mark, grid.delimiter)
        total_lines = removal.leave_out(db, roles, names, structure, notes)
        if grid.header is None:
            remarks.leave_out(db, roles, names, block.set_off, total_lines, notes)
        count, found = columns_of(db, block.names, cells)
        found += _column_for_hidden_rows(db, structure, block.names, notes)
        column_types.write(db, found, spelling, grid.delimiter, notes, str(path))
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
    for place, (cell, name) in enumerate(names.items()):
        if place not in structure.repeats or headings.is_key(name):
            continue
        emptied = db.execute(f"UPDATE cells SET {cell} = NULL WHERE {among(structure.repeats[place])} RETURNING line")
        if lines := [line for (line,) in emptied.fetchall()]:
            note = _("a number merged over rows counts once, and is empty in row %(rows)s.", rows=listed(lines))
            notes.tell(f"{name}: {note}")


def _column_for_hidden_rows(
    db: duckdb.DuckDBPyConnection, structure: Structure, names: list[str], notes: Notes
) -> list[Cells]:
    """Hidden rows are data, but whoever filtered the sheet may expect a sum without them."""
    if not structure.hidden:
        return []
    is_hidden = among(structure.hidden)
    lines = [line for (line,) in db.execute(f"SELECT line FROM cells WHERE {is_hidden}").fetchall()]
    if not lines:
        return []
    name = unused("is_hidden", names, "{}_{}")
    db.execute(f"ALTER TABLE cells ADD COLUMN hidden VARCHAR; UPDATE cells SET hidden = ({is_hidden})::VARCHAR")
    note = _(
        "Hidden in the sheet, but counted: row %(rows)s. To leave those out, take the rows where %(column)s is false.",
        rows=listed(lines),
        column=name,
    )
    notes.doubt(note)
    return [Cells(db, name, "hidden")]
