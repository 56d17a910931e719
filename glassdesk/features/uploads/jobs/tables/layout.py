"""Finds the tables on a sheet: first where the user or the workbook says that they are, and then by their looks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice

from glassdesk.core.corrections import Area, Correction, Habit
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.tables import areas, blocks, habits, headers
from glassdesk.features.uploads.jobs.tables.areas import Cut, Region
from glassdesk.features.uploads.jobs.tables.blocks import Block
from glassdesk.features.uploads.jobs.tables.grid import Grid, Notes, Row, join_numbers

SHOWN_ROWS = 40


@dataclass
class Layout:
    grid: Grid
    corrections: Sequence[Correction]  # of this sheet
    habits: Sequence[Habit]
    # These are the sheet's first rows, and the rows that have cells in no table.
    head: list[Row] = field(default_factory=list)
    outside: list[Row] = field(default_factory=list)
    # These are the areas that the user or the workbook has stated so far.
    stated: list[Area] = field(default_factory=list)

    def find_blocks(self) -> Iterator[Block]:
        """Yields the sheet's tables. The rows of each must be read before the next is asked for."""
        rows = iter(self.grid.rows)
        first_rows = list(islice(rows, blocks.HEAD_ROWS))
        self.head = [row for row in first_rows if areas.is_filled(row[1])][:SHOWN_ROWS]
        region = Region(chain(first_rows, rows), self.grid.left)
        if self.grid.header is not None:
            yield self._start_with_given_names(region, self.grid.header)
            return
        for correction in self.corrections:
            self.stated.append(correction.area)
            cut = Cut(region, correction.area)
            block = blocks.start_stated(cut.read_inside(), correction, self.grid)
            if block is None:
                raise Invalid(_("That range has no cells with anything in them."))
            block.source = "user"
            block.cut = cut
            yield block
            region = cut.read_rest(is_leftover=True)
        for reading, grows_until in self._list_defined_tables(dict(first_rows)):
            self.stated.append(reading.area)
            cut = Cut(region, reading.area, grows_until)
            block = blocks.start_stated(cut.read_inside(), reading, self.grid)
            if block:
                self._recall_for_defined(block)
                yield block
            region = cut.read_rest(is_leftover=True)
        yield from self._search(region)

    def is_open_at_sides(self, block: Block) -> bool:
        """Says whether the table has its rows to itself, so that a cell beside it would be one of its own."""
        area = block.reading.area
        beside = [
            other for other in self.stated if other != area and (other.has_row(area.top) or area.has_row(other.top))
        ]
        is_hemmed_in = any(other.left > self.grid.left or other.right is not None for other in beside)
        return area.right is None and not is_hemmed_in

    def tell_of_outside(self, block: Block) -> Notes:
        """Returns the notes on the cells that are in no table. Figures among them are a doubt, unless a user chose."""
        notes = Notes()
        if not self.outside or not block.is_stated:
            return notes
        rows = join_numbers({number for number, _cells in self.outside})
        notes.tell(_("Cells outside the table were not read: row %(rows)s.", rows=rows))
        figures = {number for number, cells in self.outside if self._may_be_data(number, cells, block)}
        if figures and block.source != "user":
            notes.doubt(_("Figures outside the table are not counted: row %(rows)s.", rows=join_numbers(figures)))
        return notes

    def _may_be_data(self, number: int, cells: list[str], block: Block) -> bool:
        if number in self.grid.structure.sums:
            return False
        if number < block.reading.area.top:
            return block.source == "file" and blocks.is_record(cells)
        return headers.has_amount(cells)

    def _start_with_given_names(self, region: Region, names: list[str]) -> Block:
        reading = Correction(area=Area(top=1, left=0), header=[])
        block = Block(headers.names_in(names), region.rows, self.grid.structure.notes.copy(), reading)
        block.shape = habits.shape_of(names)
        if self.corrections:
            block.reading = self.corrections[0].model_copy()
            block.source = "user"
        else:
            self._recall_for_defined(block)
        return block

    def _recall_for_defined(self, block: Block) -> None:
        """Gives a table whose place the file states what else the user has chosen for one like it."""
        habit = next((each for each in self.habits if each.shape == block.shape), None)
        if habit:
            block.follow(habit)

    def _list_defined_tables(self, first_rows: dict[int, list[str]]) -> Iterator[tuple[Correction, set[int] | None]]:
        """Yields each range that is formatted as a table, and the rows at which it must stop if rows adjoin its end."""
        defined = sorted(self.grid.structure.tables, key=lambda each: (each.area.top, each.area.left))
        taken = [each.area for each in defined]
        for table in defined:
            if any(table.area.overlaps(each.area) for each in self.corrections):
                continue
            others = [area for area in taken if area != table.area]
            area = areas.widen(table.area, first_rows.get(table.area.top, []), self.grid.left, others)
            below = {other.top for other in others if other.has_column(area.left) or area.has_column(other.left)}
            header = [area.top] if table.has_header else []
            grows_until = None if table.has_total else below
            yield Correction(area=area, header=header), grows_until

    def _search(self, region: Region) -> Iterator[Block]:
        waiting = [region]
        while waiting:
            region = waiting.pop(0)
            head = blocks.read_head(region)
            if not head:
                continue
            whole = replace(region, rows=chain(areas.restore_empty_rows(head), region.rows))
            recalled = habits.recall(self.habits, head, region.left)
            if recalled:
                habit, reading = recalled
                self.stated.append(reading.area)
                cut = Cut(whole, reading.area)
                block = blocks.start_stated(cut.read_inside(), reading, self.grid)
                assert block
                block.follow(habit)
                yield block
                waiting += [cut.read_rest(is_leftover=True), *block.others]
                continue
            beside = areas.find_left_table(head, region.left)
            if beside:
                yield from self._search_both_sides(Cut(whole, beside))
            elif region.is_leftover and not _holds_table(head):
                self.outside += [(n, areas.strip_cells(cells)) for n, cells in whole.rows if areas.is_filled(cells)]
            else:
                block = blocks.start_found(head, region, self.grid)
                yield block
                waiting += block.others

    def _search_both_sides(self, cut: Cut) -> Iterator[Block]:
        for block in self._search(cut.read_inside()):
            block.notes.tell(_("What stands to its right, past an empty column, was read as another table."))
            yield block
        assert cut.area.right is not None
        to_the_right = cut.area.model_copy(update={"left": cut.area.right + 1, "right": None})
        right = Cut(cut.read_rest(is_leftover=False), to_the_right)
        yield from self._search(right.read_inside())
        yield from self._search(right.read_rest(cut.region.is_leftover))


def _holds_table(head: list[Row]) -> bool:
    """Says whether rows have a header of several names, and either figures or several records below it."""
    rows = [cells for _number, cells in head]
    place, start = headers.find(rows, [number for number, _cells in head])
    if place is None or headers.count_filled(rows[place]) < 2 or headers.is_captioned(rows[place]):
        return False
    records = [cells for cells in rows[start:] if headers.count_filled(cells) > 1 and not headers.is_captioned(cells)]
    return len(records) > 2 or any(map(headers.has_amount, records))
