"""Finds the row of column names among the first rows of a table."""

import re
from collections.abc import Sequence
from itertools import pairwise

from glassdesk.core.uploads import as_identifier, find_unused_name
from glassdesk.features.uploads.jobs.tables.grid import NOTHING, RAISED

TITLE_ROWS = 10

_FIGURE = re.compile(rf"\x01.*|\W{{0,3}}\d[\d\W]*[{RAISED}]*|\d{{4}}-\d\d-\d\d[T ]\d.*")
_PERIOD = re.compile(r"\x01?(?:19|20)\d\d(?:[-/]\d\d?(?:[-/]01)?)?")
# A raised sign after a word is a footnote's mark, while that in m² is part of the name.
_FOOTNOTE = re.compile(rf"(?<=[^\W\d]{{3}}) ?[{RAISED}]+$")
_DATE = re.compile(r"\d+([-/.])\d+\1\d")


def find(rows: Sequence[list[str]], numbers: Sequence[int]) -> tuple[int | None, int]:
    """Returns the place of the header, if there is one, and that of the first row of data.

    `rows` has no empty rows. `numbers` has each row's number in the file, which shows where there were any.
    """
    titles = _count_titles(rows)
    place, start = _find_below_titles(rows[titles:], numbers[titles:])
    if place is not None:
        return titles + place, titles + start
    # With no header to stand above, only an empty row shows that a narrow row is a title.
    if _is_set_off(numbers, start):
        return None, start
    return None, 0


def _is_set_off(numbers: Sequence[int], place: int) -> bool:
    """Says whether an empty row parts the row at this place from one above it."""
    return place > 0 and numbers[place] > numbers[place - 1] + 1


def _count_titles(rows: Sequence[list[str]]) -> int:
    """Counts the rows of one cell that stand above a header and its figures. They may outnumber the table's rows."""
    for place, (cells, below) in enumerate(pairwise(rows)):
        if count_filled(cells) > 1:
            return place if is_labels(cells) and has_amount(below) else 0
    return 0


def count_filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _find_below_titles(rows: Sequence[list[str]], numbers: Sequence[int]) -> tuple[int | None, int]:
    """Finds the header by the rows' widths, and then looks for a better one further down.

    A title of several cells can be nearly as wide as a narrow table, or just as wide.
    """
    place, start = _find_by_width(rows, numbers)
    first_try = 1 if place is None else start
    for at in range(first_try, min(TITLE_ROWS + 1, len(rows) - 1)):
        if _is_header_below_titles(rows[:at], rows[at], rows[at + 1 : at + 3], _is_set_off(numbers, at)):
            if len(rows) > at + 2 and is_labels(rows[at + 1]) and is_units(rows[at + 1], rows[at + 2]):
                return at, at + 2
            return at, at + 1
    return place, start


def _is_header_below_titles(
    above: Sequence[list[str]], cells: list[str], below: Sequence[list[str]], is_set_off: bool
) -> bool:
    width = _width_of(cells)
    if not width or not is_labels(cells) or width < max(map(_width_of, below)):
        return False
    width_above = max(map(_width_of, above))
    is_plainly_title = any(map(is_captioned, above)) or not is_labels(above[0])
    if width > width_above:
        return is_plainly_title or is_set_off or not all(map(is_labels, below))
    # Facts such as "Period: November" are as wide as a table of two columns.
    has_two_columns = width == 1 and width_above == 1
    are_facts = has_two_columns and all(is_captioned(each) or not has_amount(each) for each in above)
    if not (are_facts and has_amount(below[0])):
        return False
    return is_plainly_title or (is_set_off and len(above) > 1)


def _width_of(cells: list[str]) -> int:
    """Counts the filled cells after the first column, which a header often leaves unnamed."""
    return count_filled(cells[1:])


def is_captioned(cells: list[str]) -> bool:
    """Says whether a row begins with a caption and its value, such as "Period:" and "November"."""
    first, *others = filter(None, cells)
    return first.endswith((":", "：")) and bool(others) and not others[0].endswith((":", "："))


def has_amount(cells: list[str]) -> bool:
    return any(map(is_amount, cells))


def is_amount(cell: str) -> bool:
    return is_figure(cell) and not (is_date(cell) or _PERIOD.fullmatch(cell))


def is_date(cell: str) -> bool:
    return bool(_DATE.match(cell))


def is_figure(cell: str) -> bool:
    return bool(_FIGURE.fullmatch(cell))


def is_labels(cells: list[str]) -> bool:
    """Says whether a row could name columns: it has no figures, or only several years or months that all differ."""
    figures = [cell for cell in cells if _FIGURE.fullmatch(cell)]
    if not figures:
        return True
    return len(figures) > 1 and len(set(figures)) == len(figures) and all(map(_PERIOD.fullmatch, figures))


def _find_by_width(rows: Sequence[list[str]], numbers: Sequence[int]) -> tuple[int | None, int]:
    """Looks for the header among the rows that are about as wide as most. It returns what `find` does."""
    counts = [count_filled(cells) for cells in rows]
    usual = sorted(counts)[len(counts) * 3 // 4]
    least = max(0.6 * usual, min(2, usual))
    wide = [place for place, count in enumerate(counts) if count >= least]
    # A block of facts on the export can be as wide as a narrow table, and is set off by an empty row.
    set_off = [at for at in wide[:-1] if at <= TITLE_ROWS and _is_set_off(numbers, at)]
    for at in set_off:
        if is_labels(rows[at]) and not is_labels(rows[at + 1]) and not is_labels(rows[wide[0]]):
            return at, at + 1
    first_data = next((place for place in wide if not is_labels(rows[place])), None)
    above = [place for place in wide if first_data is None or place < first_data]
    if not above:
        return _judge_row_of_figures(rows, wide[0])
    place = above[0]
    if len(above) > 1 and _is_over_groups(rows[place], rows[above[1]]):
        place = above[1]
    if first_data == place + 2 and is_units(rows[place + 1], rows[first_data]):
        return place, place + 2
    return place, place + 1


def _judge_row_of_figures(rows: Sequence[list[str]], place: int) -> tuple[int | None, int]:
    """Takes a first row with figures for data if it is like the next row, and otherwise for the header.

    Such a header may have a year or a day over each column.
    """

    def kind_of(cell: str) -> tuple[bool, bool]:
        return is_figure(cell), bool(_PERIOD.fullmatch(cell) or _DATE.match(cell))

    next_row = rows[min(place + 1, len(rows) - 1)]
    pairs = zip(rows[place], next_row, strict=False)
    if all(kind_of(cell) == kind_of(below) for cell, below in pairs if cell and below):
        return None, place
    return place, place + 1


def _is_over_groups(upper: list[str], lower: list[str]) -> bool:
    """Says whether the upper row names groups of columns, as its gaps or repeats show.

    The first column is not counted, since it may only number the rows. A wide row may lack one more name.
    """
    missing = len(set(filter(None, lower[1:]))) - len(set(filter(None, upper[1:])))
    allowed = 1 if len(upper) > 4 else 0
    return missing > allowed


def is_units(cells: list[str], data: list[str]) -> bool:
    """Says whether a row gives the units of the data below it.

    Units stand over figures alone, or in brackets. A row with a name too, as in "Ann, sick, off", is a record.
    """
    pairs = [(cell, below) for cell, below in zip(cells, data, strict=False) if cell and not NOTHING.fullmatch(cell)]
    is_brief = all(len(cell) <= 12 and not cell[0].isdigit() for cell, _below in pairs)
    return bool(pairs) and is_brief and all(is_figure(below) or cell[0] in "([" for cell, below in pairs)


def names_in(header: Sequence[str]) -> list[str]:
    """Returns a name for each column that SQL takes without quotes, and that no other column has."""
    names: dict[str, None] = {}  # A dict keeps their order, and is quick to search.
    for place, cell in enumerate(header, 1):
        cell = _FOOTNOTE.sub("", cell)
        name = as_identifier(cell.replace("%", " pct ")) or f"column_{place}"
        names[find_unused_name(name, names)] = None
    return list(names)
