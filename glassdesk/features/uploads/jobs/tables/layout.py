"""Finds the tables among a sheet's rows.

A row with anything in it is left out here only if it stands above the data, or repeats the header word for word.
A note names it either way.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest

from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.tables import headers
from glassdesk.features.uploads.jobs.tables.cells import NOTHING
from glassdesk.features.uploads.jobs.tables.grid import MAX_CELLS, MAX_COLUMNS, Grid, Notes, Row, join_numbers, too_wide

HEAD_ROWS = 100


@dataclass
class Block:
    """A block is one table of a sheet. Its notes and lists are complete only once its rows have been read."""

    names: list[str]
    rows: Iterator[Row]  # each with one cell for each name
    notes: Notes
    set_off: list[int] = field(default_factory=list)  # the rows that follow an empty one
    others: list[Iterator[Row]] = field(default_factory=list)  # the rows of the tables above and below it


def find_blocks(grid: Grid) -> Iterator[Block]:
    """Yields the sheet's tables, the main one first. The rows of each must be read before the next is asked for."""
    if grid.header is not None:
        yield Block(headers.names_in(grid.header), grid.rows, Notes())
        return
    waiting = [grid.rows]
    while waiting:
        block = _start_block(waiting.pop(0), grid)
        if block:
            yield block
            waiting += block.others


def _start_block(rows: Iterator[Row], grid: Grid) -> Block | None:
    """Finds the header among the first rows. The other rows are read only as the block's rows are."""
    filled = ((number, cells) for number, cells in rows if "".join(cells).strip())
    head = [(number, _strip_cells(cells)) for number, cells in islice(filled, HEAD_ROWS)]
    if not head:
        return None
    width = max(_width_of(cells, grid) for _number, cells in head)
    if width > MAX_COLUMNS:
        raise too_wide()
    place, start = headers.find([cells for _number, cells in head], [number for number, _cells in head])
    header = [] if place is None else head[place][1]
    if header and grid.delimiter:
        width = len(header)
    header = (header + [""] * width)[:width]
    block = Block(headers.names_in(header), iter(()), grid.structure.notes.copy())
    if place is None:
        block.notes.tell(_("No row of column names was found, so the columns are numbered."))
        _tell_of_titles(head[:start], block.notes)
    else:
        _account_for_head(head[:place], head[place], head[place + 1 : start], block)
    below = chain(_restore_empty_rows(head[start:]), rows)
    block.rows = _read_body(_take_until_next_table(below, header, block), header, block.notes)
    return block


def _strip_cells(cells: list[str]) -> list[str]:
    return [cell.strip() for cell in cells]


def _width_of(cells: list[str], grid: Grid) -> int:
    """Measures a line of a delimited file up to its last value. A sheet's rows all end with its last filled column."""
    if grid.delimiter:
        return max(place for place, cell in enumerate(cells, 1) if cell)
    return len(cells)


def _restore_empty_rows(rows: list[Row]) -> Iterator[Row]:
    """Puts an empty row back wherever the numbers skip one. A cell with line breaks takes several lines of a CSV."""
    if not rows:
        return
    following = rows[0][0]
    for number, cells in rows:
        if number > following:
            yield following, []
        yield number, cells
        following = number + 1 + sum(cell.count("\n") for cell in cells)


def _account_for_head(above: list[Row], header: Row, units: list[Row], block: Block) -> None:
    """Notes what became of the rows around the header, and what is in doubt about it.

    Several rows with figures that stand above the header are no titles, so they become a table of their own.
    """
    number, names = header
    with_figures = [cells for _number, cells in above if _is_record(cells)]
    if len(with_figures) > 1:
        block.others.append(_restore_empty_rows(above))
        block.notes.doubt(_("The rows above row %(row)d were read as a table of their own.", row=number))
        above = []
    _tell_of_titles([*above, *units], block.notes)
    if len(with_figures) == 1:
        block.notes.doubt(_("Figures above the column names in row %(row)d are not in the table.", row=number))
    if headers.has_amount(names):
        block.notes.doubt(_("Row %(row)d was read as the column names, but may be data.", row=number))
    _tell_of_missing_names(header, [*above[-1:], *units], block.notes)


def _tell_of_missing_names(header: Row, nearby: list[Row], notes: Notes) -> None:
    """Notes a row beside the header that seems to name columns too, or a gap that may part two tables."""
    number, names = header
    beside = [(other, cells) for other, cells in nearby if abs(other - number) == 1 and headers.count_filled(cells) > 1]
    if any(_has_missing_name(cells, names) for _number, cells in beside):
        notes.doubt(
            _(
                "Row %(other)d also seems to name columns, but only row %(row)d was used: put all names in one row.",
                other=beside[0][0],
                row=number,
            )
        )
    if not beside and _has_spacer(names):
        notes.tell(_("A column has no name. If two tables stand side by side, give each its own sheet."))


def _has_missing_name(cells: list[str], names: list[str]) -> bool:
    """Says whether a row has a word in a column whose own name is missing, or is that of another."""
    return any(cell and (not name or names.count(name) > 1) for cell, name in zip(cells[1:], names[1:], strict=False))


def _has_spacer(names: list[str]) -> bool:
    """Says whether two names or more stand on each side of a column that has none."""
    gaps = [place for place, name in enumerate(names) if not name]
    return any(min(headers.count_filled(names[:gap]), headers.count_filled(names[gap:])) > 1 for gap in gaps)


def _is_record(cells: list[str]) -> bool:
    return headers.count_filled(cells) > 1 and headers.has_amount(cells) and not headers.is_captioned(cells)


def _tell_of_titles(rows: list[Row], notes: Notes) -> None:
    if rows:
        numbers = join_numbers(number for number, _cells in rows)
        notes.tell(_("Left out above the data, as titles or units: row %(rows)s.", rows=numbers))


def _take_until_next_table(rows: Iterator[Row], header: list[str], block: Block) -> Iterator[Row]:
    """Yields the rows that are not empty, until another table begins.

    Rows that follow an empty one are held back until it is clear to which table they belong.
    """
    held: list[Row] = []
    last: list[str] = []  # the last row of several cells
    is_set_off = False
    for row in rows:
        cells = row[1]
        if not (cells and (cells[0].strip() or "".join(cells).strip())):
            is_set_off = True
            continue
        if not (is_set_off or held):
            if len(cells) - cells.count("") > 1:  # This is `count_filled`, without a call for each row.
                last = cells
            yield row
            continue
        if is_set_off:
            block.set_off.append(row[0])
            is_set_off = False
        held.append((row[0], _strip_cells(cells)))
        wide = [each for each in held if headers.count_filled(each[1]) > 1]
        if len(wide) == 2 and _is_new_header(_strip_cells(last), wide[0][1], wide[1][1]):
            block.others.append(chain(held, rows))
            note = _("Row %(row)d seems to head another table, and was read as the start of one.", row=wide[0][0])
            block.notes.doubt(note)
            return
        is_settled = len(wide) == 2 or len(held) > headers.TITLE_ROWS
        if is_settled or (wide and not _may_be_header(wide[0][1], header)):
            yield from held
            if wide:
                last = wide[-1][1]
            held = []
    yield from held


def _may_be_header(cells: list[str], header: list[str]) -> bool:
    words = [cell for cell in cells if cell]
    if not headers.is_labels(cells) or headers.is_captioned(cells) or _is_same(cells, header):
        return False
    return len(set(words)) == len(words) and not any(map(NOTHING.fullmatch, words))


def _is_new_header(above: list[str], names: list[str], below: list[str]) -> bool:
    """Says whether `names` is the header of another table.

    A header repeats nothing of the row above, has figures below it, and puts words where figures were or begin.
    """
    columns = [(over, name, under) for over, name, under in zip(above, names, below, strict=False) if over and name]
    if any(over == name for over, name, _under in columns) or not headers.has_amount(below):
        return False
    return any(headers.is_amount(over) or headers.is_amount(under) for over, _name, under in columns)


def _read_body(rows: Iterator[Row], header: list[str], notes: Notes) -> Iterator[Row]:
    """Yields each row at the header's width, and leaves out those that repeat the header."""
    width = len(header)
    max_rows = MAX_CELLS // width
    first_name = header[0]
    repeated: list[int] = []
    short: list[int] = []
    for count, row in enumerate(rows):
        if count > max_rows:
            raise TooLarge(_("A table in it has more than 25 million cells: split it."))
        number, cells = row
        if first_name in cells[0] and _is_same(cells, header):
            repeated.append(number)
        elif len(cells) == width:
            yield row
        else:
            if 1 < len(cells) < width and header[-1]:
                short.append(number)
            yield number, _fit_to_width(number, cells, width)
    if repeated:
        notes.tell(_("Left out, as a repeat of the header: row %(rows)s.", rows=join_numbers(repeated)))
    if short:
        notes.doubt(_("Fewer cells than there are columns: row %(rows)s.", rows=join_numbers(short)))


def _is_same(cells: list[str], header: list[str]) -> bool:
    return all(cell.strip() == name for cell, name in zip_longest(cells, header, fillvalue=""))


def _fit_to_width(number: int, cells: list[str], width: int) -> list[str]:
    """Pads or cuts a row to the header's width. It refuses one that would lose a value."""
    if any(cell.strip() for cell in cells[width:]):
        raise Invalid(
            _(
                "Line %(line)d has %(cells)d cells, and the header %(width)d. Put quotes around a value that holds the "
                "separator, or name every column.",
                line=number,
                cells=len(cells),
                width=width,
            )
        )
    return (cells + [""] * width)[:width]
