"""Makes SQL tables of a file's grids: finds them, takes out what is proved to be no data, and types the columns."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import duckdb

from glassdesk.core.corrections import Habit, Preview
from glassdesk.core.errors import TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.uploads import Spelling, Table
from glassdesk.features.uploads.jobs.columns import parquet
from glassdesk.features.uploads.jobs.tables import habits, previews, stated
from glassdesk.features.uploads.jobs.tables.blocks import Block
from glassdesk.features.uploads.jobs.tables.cells import Cells, columns_of, load
from glassdesk.features.uploads.jobs.tables.grid import MAX_TABLES, Grid, join_numbers
from glassdesk.features.uploads.jobs.tables.layout import Layout
from glassdesk.features.uploads.jobs.totals import balances, left_out, remarks, removal
from glassdesk.features.uploads.jobs.totals.figures import find_roles
from glassdesk.toolbox.jobs.duckdb_engine import connect, kind_of


@dataclass(frozen=True)
class _Built:
    block: Block
    table: Table
    path: Path


def build_tables(grids: Iterable[Grid], spelling: Spelling) -> list[Table]:
    """Returns the tables in the grids, and leaves their rows in `out/0` and so on. The sheets' main ones lead."""
    main: list[_Built] = []
    others: list[_Built] = []
    for sheet, grid in enumerate(grids):
        layout = Layout(grid, [each for each in spelling.corrections if each.sheet == sheet], spelling.habits)
        built: list[_Built] = []
        for block in layout.find_blocks():
            place = len(main) + len(others) + len(built)
            if place == MAX_TABLES:
                raise TooLarge(_("It has more than %(n)d tables: split it.", n=MAX_TABLES))
            block.reading.sheet = sheet
            taken = {each.block.reading.number for each in built}
            if not block.reading.number or block.reading.number in taken:
                block.reading.number = next(number for number in count(1) if number not in taken)
            path = Path(f"table{place}.parquet")
            built.append(_Built(block, _build_table(block, layout, spelling, path), path))
        built.sort(key=lambda each: each.block.reading.number)
        for rank, each in enumerate(built, 1):
            outside = layout.tell_of_outside(each.block)
            each.table.notes += outside.texts
            each.table.doubts += outside.doubts
            if rank > 1:
                each.table.name = f"{grid.name} {rank}".strip()
        main += built[:1]
        others += built[1:]
    for place, each in enumerate(main + others):
        each.path.replace(f"out/{place}")
    return [each.table for each in main + others]


def _build_table(block: Block, layout: Layout, spelling: Spelling, path: Path) -> Table:
    grid = layout.grid
    notes = block.notes
    with connect() as db:
        cells = load(db, len(block.names), block.rows)
        last_line = db.execute("SELECT max(line) FROM cells").fetchall()[0][0] or 0
        bottom = max(last_line, block.reading.area.top, *block.reading.header, *notes.left_out)
        if block.habit:
            habits.apply(db, block.habit, block.reading, cells, notes)
        habit = block.habit or _make_habit(db, block, cells, bottom)
        _remove_what_is_no_data(db, block, grid, cells, spelling)
        row_count, columns = columns_of(db, block.names, cells)
        preview = _make_preview(db, block, layout, cells, columns, bottom, habit)
        stated.tell_of_cells(db, grid.structure, block)
        columns += stated.add_column_for_hidden_rows(db, grid.structure, block)
        types = stated.find_types(grid.structure, block) | block.reading.types
        parquet.write_parquet(db, columns, spelling, types, grid.delimiter, notes, str(path))
        stored = db.read_parquet(str(path))
        example = next(iter(stored.limit(1).project("COLUMNS(*)::VARCHAR").fetchall()), ())
        return Table(
            name=grid.name,
            columns=stored.columns,
            types=list(map(kind_of, stored.types)),
            rows=row_count,
            example=[value and value[:40] for value in example],
            notes=notes.texts,
            doubts=notes.doubts,
            preview=preview,
        )


def _remove_what_is_no_data(
    db: duckdb.DuckDBPyConnection, block: Block, grid: Grid, cells: list[str], spelling: Spelling
) -> None:
    """Removes totals and remarks. Rows that the user leaves out go last, so that a total over them still adds up."""
    notes = block.notes
    names = dict(zip(cells, block.names, strict=True))
    notes.kept = set(block.reading.keep)
    notes.settled = notes.kept | set(block.reading.leave_out)
    stated.count_merged_once(db, grid.structure, block, cells)
    roles = find_roles(db, block.names, cells, spelling.decimal_mark, grid.delimiter)
    structure = grid.structure.within(range(block.left, block.left + len(cells)))
    total_lines = removal.remove_totals(db, roles, names, structure, notes)
    if grid.header is None:
        remarks.remove_remarks(db, roles, names, block.set_off, total_lines, notes)
        balances.doubt_balances(db, roles, names, notes)
    chosen = [line for line in block.reading.leave_out if line not in notes.left_out]
    if chosen:
        note = _("Left out, as you chose: row %(rows)s.", rows=join_numbers(chosen))
        left_out.remove(db, chosen, names, notes, note)
    if notes.kept:
        notes.tell(_("Kept as data, as you chose: row %(rows)s.", rows=join_numbers(notes.kept)))


def _make_habit(db: duckdb.DuckDBPyConnection, block: Block, cells: list[str], bottom: int) -> Habit | None:
    """Returns what to remember of a user's correction. A table without column names could not be known again."""
    reading = block.reading
    if block.source != "user" or (block.cut and not reading.header):
        return None
    has_rows_below = block.cut is not None and any(number > bottom for number, _cells in block.cut.rest)
    return Habit(
        shape=block.shape,
        number=reading.number,
        header_rows=len(block.head),
        left=block.left,
        right=reading.area.right,
        was_cut_short=reading.is_range_chosen and has_rows_below,
        types=reading.types,
        keep=habits.label_rows(db, reading.keep, cells),
        leave_out=habits.label_rows(db, reading.leave_out, cells),
    )


def _make_preview(
    db: duckdb.DuckDBPyConnection,
    block: Block,
    layout: Layout,
    cells: list[str],
    columns: list[Cells],
    bottom: int,
    habit: Habit | None,
) -> Preview:
    names = {block.left + cells.index(column.cell): column.name for column in columns}
    ends = {"bottom": bottom}
    if not layout.is_open_at_sides(block):
        ends |= {"left": min(names), "right": max(names)}
    block.reading.area = block.reading.area.model_copy(update=ends)
    own = previews.read_ends_and_doubtful(db, block, cells)
    return Preview(
        reading=block.reading,
        source=block.source,
        habit=habit,
        is_layout_fixed=layout.grid.header is not None,
        first_column=layout.grid.left,
        names=names,
        rows=previews.list_rows(block, own, layout.head, layout.grid.left),
    )
