"""Begins to read one table of a sheet: its header, and what stands above it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Literal

from glassdesk.core.corrections import Area, Correction, Habit
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.tables import habits, headers
from glassdesk.features.uploads.jobs.tables.areas import Cut, Region, is_filled, restore_empty_rows, strip_cells
from glassdesk.features.uploads.jobs.tables.body import Body
from glassdesk.features.uploads.jobs.tables.grid import MAX_COLUMNS, NUMBER, Grid, Notes, Row, join_numbers, too_wide
from glassdesk.features.uploads.jobs.tables.header_rows import HeaderRows

HEAD_ROWS = 100
QUOTED_TITLES = 5
TITLE_LENGTH = 100


@dataclass
class Block:
    """A block is one table of a sheet. Its notes and lists are complete only once its rows have been read."""

    names: list[str]
    rows: Iterator[Row]  # each with one cell for each name
    notes: Notes
    reading: Correction
    left: int = 0  # the sheet's column of its first cells
    shape: str = ""
    source: Literal["file", "user", "habit"] = "file"
    habit: Habit | None = None
    cut: Cut | None = None  # that a user's correction made
    is_stated: bool = False
    head: list[Row] = field(default_factory=list)  # its header, and the rows just above
    set_off: list[int] = field(default_factory=list)  # the rows that follow an empty one
    others: list[Region] = field(default_factory=list)  # the tables above and below it

    def follow(self, habit: Habit) -> None:
        self.source = "habit"
        self.habit = habit
        self.reading.types = habit.types


def read_head(region: Region) -> list[Row]:
    """Takes the first rows that have anything in them. The others are read only as a block's rows are."""
    filled = (row for row in region.rows if is_filled(row[1]))
    return [(number, strip_cells(cells)) for number, cells in islice(filled, HEAD_ROWS)]


def start_stated(region: Region, reading: Correction, grid: Grid) -> Block | None:
    """Starts a table whose area and header are known, unless it is empty."""
    head = read_head(region)
    if not head:
        return None
    count = sum(number in reading.header for number, _cells in head)
    if reading.header and not count:
        raise Invalid(_("Row %(row)d is empty, so it cannot hold the column names.", row=reading.header[0]))
    start = count
    rows = [cells for _number, cells in head]
    if count and len(rows) > count + 1 and head[count][0] not in reading.keep:
        has_row_of_units = headers.is_labels(rows[count]) and headers.is_units(rows[count], rows[count + 1])
        if has_row_of_units:
            start += 1
    block = _start(head, range(count), start, region, grid, reading.model_copy())
    block.is_stated = True
    _tell_of_titles(head[count:start], block.notes)
    _quote_units(head[count:start], block)
    return block


def start_found(head: list[Row], region: Region, grid: Grid) -> Block:
    """Starts a table whose header has to be found among its first rows."""
    place, start = headers.find([cells for _number, cells in head], [number for number, _cells in head])
    if place is None:
        places = range(start, start)
    else:
        places = _header_rows_in(head, region, grid).extend(place)
        start = max(start, places.stop)
    area = Area(top=head[places.start][0], left=region.left, right=region.right)
    reading = Correction(area=area, header=[head[each][0] for each in places])
    block = _start(head, places, start, region, grid, reading)
    if places:
        _account_for_head(head[: places.start], head[places[-1]], head[places.stop : start], block, region)
    else:
        block.notes.tell(_("No row of column names was found, so the columns are numbered."))
        _tell_of_titles(head[:start], block.notes)
    return block


def _header_rows_in(head: list[Row], region: Region, grid: Grid) -> HeaderRows:
    width = max(_width_of(cells, grid) for _number, cells in head)
    if width > MAX_COLUMNS:
        raise too_wide()
    evened = [(number, (cells + [""] * width)[:width]) for number, cells in head]
    merges = [each for each in grid.structure.merges if head[0][0] <= each.top <= head[-1][0]]
    return HeaderRows(evened, region.left, merges)


def _start(head: list[Row], places: range, start: int, region: Region, grid: Grid, reading: Correction) -> Block:
    """Makes the block whose header is at these places of `head`, and whose data begins at `start`."""
    header_rows = _header_rows_in(head, region, grid)
    width = len(header_rows.head[0][1])
    if places and grid.delimiter:
        width = max(len(head[place][1]) for place in places)
    written = [(head[place][1] + [""] * width)[:width] for place in places] or [[""] * width]
    names = written[0]
    notes = grid.structure.notes.copy()
    if len(places) > 1:
        names = (header_rows.join(places) + [""] * width)[:width]
        notes.tell(_("The column names were joined from row %(rows)s.", rows=join_numbers(reading.header)))
    notes.left_out.update(head[places.stop : start])
    block = Block(headers.names_in(names), iter(()), notes, reading, region.left, habits.shape_of(written[-1]))
    block.head = head[max(places.start - 5, 0) : places.stop]
    body = Body(written, notes, block.set_off, reading.keep)
    rows: Iterator[Row] = chain(restore_empty_rows(head[start:]), region.rows)
    if reading.area.bottom is None:
        rows = body.take_until_next_table(rows, lambda below: block.others.append(replace(region, rows=below)))
    else:
        rows = body.take_all(rows)
    block.rows = body.fit(rows)
    return block


def _width_of(cells: list[str], grid: Grid) -> int:
    """Measures a line of a delimited file up to its last value. A sheet's rows all end with its last filled column."""
    if grid.delimiter:
        return max(place for place, cell in enumerate(cells, 1) if cell)
    return len(cells)


def _account_for_head(above: list[Row], header: Row, units: list[Row], block: Block, region: Region) -> None:
    """Notes what became of the rows around the header, and what is in doubt about it.

    Several rows with figures that stand above the header are no titles, so they become a table of their own.
    """
    number, names = header
    top = block.reading.area.top
    with_figures = [cells for _number, cells in above if is_record(cells)]
    if len(with_figures) > 1:
        block.others.append(replace(region, rows=restore_empty_rows(above), is_leftover=False))
        block.notes.doubt(_("The rows above row %(row)d were read as a table of their own.", row=top))
        above = []
    _tell_of_titles([*above, *units], block.notes)
    _quote_titles(above, block.notes)
    _quote_units(units, block)
    if len(with_figures) == 1:
        block.notes.doubt(_("Figures above the column names in row %(row)d are not in the table.", row=top))
    if headers.has_amount(names):
        block.notes.doubt(_("Row %(row)d was read as the column names, but may be data.", row=number))
    if top == number and _has_spacer(names):
        block.notes.tell(_("A column has no name. If two tables stand side by side, choose the range of one."))


def _has_spacer(names: list[str]) -> bool:
    """Says whether two names or more stand on each side of a column that has none."""
    gaps = [place for place, name in enumerate(names) if not name]
    return any(min(headers.count_filled(names[:gap]), headers.count_filled(names[gap:])) > 1 for gap in gaps)


def is_record(cells: list[str]) -> bool:
    return headers.count_filled(cells) > 1 and headers.has_amount(cells) and not headers.is_captioned(cells)


def _tell_of_titles(rows: list[Row], notes: Notes) -> None:
    if rows:
        numbers = join_numbers(number for number, _cells in rows)
        notes.tell(_("Left out above the data, as titles or units: row %(rows)s.", rows=numbers))


def _quote_titles(rows: list[Row], notes: Notes) -> None:
    """Quotes the titles, since only they may say that the figures are in thousands, or which month they are of."""
    titles = ["".join(cells) for _number, cells in rows if headers.count_filled(cells) == 1]
    if titles:
        text = " / ".join(title.lstrip(NUMBER)[:TITLE_LENGTH] for title in titles[:QUOTED_TITLES])
        notes.tell(_('Its title is "%(title)s".', title=text))


def _quote_units(rows: list[Row], block: Block) -> None:
    for _number, cells in rows:
        for name, cell in zip(block.names, cells, strict=False):
            if cell:
                quoted = f'"{cell}"'
                block.notes.tell_of_column(name, _("its unit is %(unit)s.", unit=quoted))
