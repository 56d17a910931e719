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
from glassdesk.features.uploads.jobs.tables.grid import MAX_CELLS, MAX_COLUMNS, Grid, Notes, Row, listed, too_wide

HEAD_ROWS = 100


@dataclass
class Block:
    """Holds one table of a sheet. All but its names is whole only once its rows have been read."""

    names: list[str]
    rows: Iterator[Row]  # each of just so many cells
    notes: Notes
    set_off: list[int] = field(default_factory=list)  # the rows that follow an empty one
    others: list[Iterator[Row]] = field(default_factory=list)  # the rows of the tables above and below it


def blocks_in(grid: Grid) -> Iterator[Block]:
    """Gives the sheet's main table first. The rows of each must be read before the next is asked for."""
    if grid.header is not None:
        yield Block(headers.names_in(grid.header), grid.rows, Notes())
        return
    waiting = [grid.rows]
    while waiting:
        if block := _block_of(waiting.pop(0), grid):
            yield block
            waiting += block.others


def _block_of(rows: Iterator[Row], grid: Grid) -> Block | None:
    filled = ((number, cells) for number, cells in rows if "".join(cells).strip())
    head = [(number, _stripped(cells)) for number, cells in islice(filled, HEAD_ROWS)]
    if not head:
        return None
    width = max(_reach(cells, grid) for _number, cells in head)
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
    below = chain(_with_empty_rows(head[start:]), rows)
    block.rows = _body(_until_next_table(below, header, block), header, block.notes)
    return block


def _stripped(cells: list[str]) -> list[str]:
    return [cell.strip() for cell in cells]


def _reach(cells: list[str], grid: Grid) -> int:
    """A sheet's rows are all as wide as its last cell with a value."""
    return max(place for place, cell in enumerate(cells, 1) if cell) if grid.delimiter else len(cells)


def _with_empty_rows(rows: list[Row]) -> Iterator[Row]:
    """Puts an empty row back wherever the numbers skip one. A cell with line breaks takes several lines of a CSV."""
    following = rows[0][0] if rows else 0
    for number, cells in rows:
        if number > following:
            yield following, []
        yield number, cells
        following = number + 1 + sum(cell.count("\n") for cell in cells)


def _account_for_head(above: list[Row], header: Row, units: list[Row], block: Block) -> None:
    """Rows with figures that stand above the header are no titles, so they become a table of their own."""
    number, names = header
    with_figures = [cells for _number, cells in above if _is_record(cells)]
    if len(with_figures) > 1:
        block.others.append(_with_empty_rows(above))
        block.notes.doubt(_("The rows above row %(row)d were read as a table of their own.", row=number))
        above = []
    _tell_of_titles([*above, *units], block.notes)
    if len(with_figures) == 1:
        block.notes.doubt(_("Figures above the column names in row %(row)d are not in the table.", row=number))
    if headers.has_amount(names):
        block.notes.doubt(_("Row %(row)d was read as the column names, but may be data.", row=number))
    beside = [row for row in [*above[-1:], *units] if abs(row[0] - number) == 1 and headers.count_filled(row[1]) > 1]
    if any(_names_what_header_cannot(cells, names) for _number, cells in beside):
        block.notes.doubt(
            _(
                "Row %(other)d also seems to name columns, but only row %(row)d was used: put all names in one row.",
                other=beside[0][0],
                row=number,
            )
        )
    if not beside and _has_spacer(names):
        block.notes.tell(_("A column has no name. If two tables stand side by side, give each its own sheet."))


def _names_what_header_cannot(cells: list[str], names: list[str]) -> bool:
    """Says whether it has a word over a column whose own name is missing, or is that of another."""
    return any(cell and (not name or names.count(name) > 1) for cell, name in zip(cells[1:], names[1:], strict=False))


def _has_spacer(names: list[str]) -> bool:
    """Says whether two names or more stand on each side of a column that has none."""
    gaps = [place for place, name in enumerate(names) if not name]
    return any(min(headers.count_filled(names[:gap]), headers.count_filled(names[gap:])) > 1 for gap in gaps)


def _is_record(cells: list[str]) -> bool:
    return headers.count_filled(cells) > 1 and headers.has_amount(cells) and not headers.is_captioned(cells)


def _tell_of_titles(rows: list[Row], notes: Notes) -> None:
    if rows:
        numbers = listed(number for number, _cells in rows)
        notes.tell(_("Left out above the data, as titles or units: row %(rows)s.", rows=numbers))


def _until_next_table(rows: Iterator[Row], header: list[str], block: Block) -> Iterator[Row]:
    """Drops empty rows. Those that follow one are held back until it is clear to which table they belong."""
    held: list[Row] = []
    last: list[str] = []  # the last row of several cells
    is_set_off = False
    for row in rows:
        cells = row[1]
        if not (cells and (cells[0].strip() or "".join(cells).strip())):
            is_set_off = True
            continue
        if not (is_set_off or held):
            if len(cells) - cells.count("") > 1:
                last = cells
            yield row
            continue
        if is_set_off:
            block.set_off.append(row[0])
            is_set_off = False
        held.append((row[0], _stripped(cells)))
        wide = [each for each in held if headers.count_filled(each[1]) > 1]
        if len(wide) == 2 and _heads_table(_stripped(last), wide[0][1], wide[1][1]):
            block.others.append(chain(held, rows))
            note = _("Row %(row)d seems to head another table, and was read as the start of one.", row=wide[0][0])
            block.notes.doubt(note)
            return
        if len(wide) == 2 or len(held) > headers.TITLE_ROWS or (wide and not _may_be_header(wide[0][1], header)):
            yield from held
            last = wide[-1][1] if wide else last
            held = []
    yield from held


def _may_be_header(cells: list[str], header: list[str]) -> bool:
    words = [cell for cell in cells if cell]
    if not headers.is_labels(cells) or headers.is_captioned(cells) or _is_same(cells, header):
        return False
    return len(set(words)) == len(words) and not any(map(NOTHING.fullmatch, words))


def _heads_table(above: list[str], names: list[str], below: list[str]) -> bool:
    """A header repeats nothing of the row above, has figures below it, and puts words where figures were or begin."""
    columns = [(over, name, under) for over, name, under in zip(above, names, below, strict=False) if over and name]
    if any(over == name for over, name, _under in columns) or not headers.has_amount(below):
        return False
    return any(headers.is_amount(over) or headers.is_amount(under) for over, _name, under in columns)


def _body(rows: Iterator[Row], header: list[str], notes: Notes) -> Iterator[Row]:
    width, most, first_name = len(header), MAX_CELLS // len(header), header[0]
    repeated: list[int] = []
    short: list[int] = []
    for count, row in enumerate(rows):
        if count > most:
            raise TooLarge(_("A table in it has more than 25 million cells: split it."))
        number, cells = row
        if first_name in cells[0] and _is_same(cells, header):
            repeated.append(number)
        elif len(cells) == width:
            yield row
        else:
            if 1 < len(cells) < width and header[-1]:
                short.append(number)
            yield number, _fitted(number, cells, width)
    if repeated:
        notes.tell(_("Left out, as a repeat of the header: row %(rows)s.", rows=listed(repeated)))
    if short:
        notes.doubt(_("Fewer cells than there are columns: row %(rows)s.", rows=listed(short)))


def _is_same(cells: list[str], header: list[str]) -> bool:
    return all(cell.strip() == name for cell, name in zip_longest(cells, header, fillvalue=""))


def _fitted(number: int, cells: list[str], width: int) -> list[str]:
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
