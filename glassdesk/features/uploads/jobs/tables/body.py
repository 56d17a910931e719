"""Reads the rows below a table's header, until another table begins.

A row with anything in it is left out here only if it repeats the header word for word, and a note names it.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import chain, zip_longest

from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.features.uploads.jobs.tables import headers
from glassdesk.features.uploads.jobs.tables.areas import is_filled, strip_cells
from glassdesk.features.uploads.jobs.tables.grid import MAX_CELLS, NOTHING, Notes, Row, join_numbers


@dataclass(frozen=True)
class Body:
    header: list[list[str]]  # its rows as they are written, all of the table's width
    notes: Notes
    set_off: list[int]  # to which the rows that follow an empty one are added
    keep: Collection[int]

    def take_all(self, rows: Iterator[Row]) -> Iterator[Row]:
        """Yields the rows that are not empty."""
        is_set_off = False
        for row in rows:
            if not is_filled(row[1]):
                is_set_off = True
                continue
            if is_set_off:
                self.set_off.append(row[0])
                is_set_off = False
            yield row

    def take_until_next_table(self, rows: Iterator[Row], hand_on: Callable[[Iterator[Row]], None]) -> Iterator[Row]:
        """Yields the rows that are not empty, until another table begins. It hands that table's rows on.

        Rows that follow an empty one are held back until it is clear to which table they belong.
        """
        held: list[Row] = []
        last: list[str] = []  # the last row of several cells
        is_set_off = False
        for row in rows:
            cells = row[1]
            if not (cells and (cells[0].strip() or "".join(cells).strip())):  # This is `is_filled`, only quicker.
                is_set_off = True
                continue
            if not (is_set_off or held):
                if len(cells) - cells.count("") > 1:  # This is `count_filled`, without a call for each row.
                    last = cells
                yield row
                continue
            if is_set_off:
                self.set_off.append(row[0])
                is_set_off = False
            held.append((row[0], strip_cells(cells)))
            wide = [each for each in held if headers.count_filled(each[1]) > 1]
            may_be_header = bool(wide) and self._may_be_header(wide[0][1])
            if may_be_header and len(wide) > 1 and _is_new_header(strip_cells(last), wide[0][1], wide[-1][1]):
                hand_on(chain(held, rows))
                note = _("Row %(row)d seems to head another table, and was read as the start of one.", row=wide[0][0])
                self.notes.doubt(note)
                return
            has_second_header_row = len(wide) == 2 and "" in wide[0][1][1:] and not headers.has_amount(wide[1][1])
            is_settled = (len(wide) > 1 and not has_second_header_row) or len(held) > headers.TITLE_ROWS
            if is_settled or (wide and not may_be_header):
                yield from held
                if wide:
                    last = wide[-1][1]
                held = []
        yield from held

    def fit(self, rows: Iterator[Row]) -> Iterator[Row]:
        """Yields each row at the header's width, and leaves out those that repeat the header."""
        width = len(self.header[-1])
        max_rows = MAX_CELLS // width
        first_names = {names[0] for names in self.header}
        repeated: list[int] = []
        short: list[int] = []
        for count, row in enumerate(rows):
            if count > max_rows:
                raise TooLarge(_("A table in it has more than 25 million cells: split it."))
            number, cells = row
            if cells[0].strip() in first_names and self._repeats_header(cells) and number not in self.keep:
                repeated.append(number)
                self.notes.left_out[number] = cells
            elif len(cells) == width:
                yield row
            else:
                if 1 < len(cells) < width and self.header[-1][-1]:
                    short.append(number)
                yield number, _fit_to_width(number, cells, width)
        if repeated:
            self.notes.tell(_("Left out, as a repeat of the header: row %(rows)s.", rows=join_numbers(repeated)))
        if short:
            self.notes.doubt(_("Fewer cells than there are columns: row %(rows)s.", rows=join_numbers(short)))

    def _repeats_header(self, cells: list[str]) -> bool:
        return any(_is_same(cells, names) for names in self.header)

    def _may_be_header(self, cells: list[str]) -> bool:
        words = [cell for cell in cells if cell]
        if not headers.is_labels(cells) or headers.is_captioned(cells) or self._repeats_header(cells):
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
