"""Finds the row of column names among the first rows of a table."""

import re
from collections.abc import Sequence
from itertools import pairwise

from glassdesk.core.uploads import as_identifier, unused
from glassdesk.features.uploads.jobs.tables.cells import NOTHING

TITLE_ROWS = 10

_FIGURE = re.compile(r"\x01.*|\W{0,3}\d[\d\W]*|\d{4}-\d\d-\d\d[T ]\d.*")
_PERIOD = re.compile(r"\x01?(?:19|20)\d\d(?:[-/]\d\d?(?:[-/]01)?)?")
_DATE = re.compile(r"\d+([-/.])\d+\1\d")


def find(rows: Sequence[list[str]], numbers: Sequence[int]) -> tuple[int | None, int]:
    """Gives the place of the header, if there is one, and that of the first row of data."""
    titles = _count_titles(rows)
    place, start = _header_below_titles(rows[titles:], numbers[titles:])
    if place is not None:
        return titles + place, titles + start
    # With no header to stand above, only an empty row shows that a narrow row is a title.
    is_set_off = start > 0 and numbers[start] > numbers[start - 1] + 1
    return None, start if is_set_off else 0


def _count_titles(rows: Sequence[list[str]]) -> int:
    """Counts the rows of one cell that stand above a header and its figures. They may outnumber the table's rows."""
    for place, (cells, below) in enumerate(pairwise(rows)):
        if count_filled(cells) > 1:
            return place if is_labels(cells) and has_amount(below) else 0
    return 0


def count_filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _header_below_titles(rows: Sequence[list[str]], numbers: Sequence[int]) -> tuple[int | None, int]:
    """A title of several cells can be nearly as wide as a narrow table, or just as wide."""
    place, start = _header_in(rows, numbers)
    for at in range(start if place is not None else 1, min(TITLE_ROWS + 1, len(rows) - 1)):
        if _ends_titles(rows[:at], rows[at], rows[at + 1 : at + 3], numbers[at] > numbers[at - 1] + 1):
            return at, at + 1 + (len(rows) > at + 2 and _has_units(rows[at + 1], rows[at + 2]))
    return place, start


def _ends_titles(above: Sequence[list[str]], cells: list[str], below: Sequence[list[str]], is_set_off: bool) -> bool:
    # The first column is not counted, as a header often leaves it unnamed.
    width, widest = sum(map(bool, cells[1:])), max(sum(map(bool, each[1:])) for each in above)
    if not (width and is_labels(cells)) or width < max(sum(map(bool, each[1:])) for each in below):
        return False
    is_marked = any(map(is_captioned, above)) or not is_labels(above[0])
    if width > widest:
        return is_marked or is_set_off or not all(map(is_labels, below))
    are_facts = width == widest == 1 and all(is_captioned(each) or not has_amount(each) for each in above)
    return are_facts and has_amount(below[0]) and (is_marked or (is_set_off and len(above) > 1))


def is_captioned(cells: list[str]) -> bool:
    """Such as "Period:" and "November"."""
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


def _has_units(cells: list[str], data: list[str]) -> bool:
    return is_labels(cells) and _is_units(cells, data)


def _header_in(rows: Sequence[list[str]], numbers: Sequence[int]) -> tuple[int | None, int]:
    """Its place, and that of the first row of data."""
    counts = [sum(map(bool, cells)) for cells in rows]
    usual = sorted(counts)[len(counts) * 3 // 4]
    wide = [place for place, count in enumerate(counts) if count >= max(0.6 * usual, min(2, usual))]
    # A block of facts on the export can be as wide as a narrow table, and is set off by an empty row.
    set_off = [at for at in wide[:-1] if 0 < at <= TITLE_ROWS and numbers[at] > numbers[at - 1] + 1]
    for at in set_off:
        if is_labels(rows[at]) and not is_labels(rows[at + 1]) and not is_labels(rows[wide[0]]):
            return at, at + 1
    first_data = next((place for place in wide if not is_labels(rows[place])), None)
    above = [place for place in wide if first_data is None or place < first_data]
    if not above:
        return _header_with_figures(rows, wide[0])
    place = above[0]
    if len(above) > 1 and _is_over_groups(rows[place], rows[above[1]]):
        place = above[1]
    has_units = first_data == place + 2 and _is_units(rows[place + 1], rows[first_data])
    return place, place + 1 + has_units


def _header_with_figures(rows: Sequence[list[str]], place: int) -> tuple[int | None, int]:
    """Such as one with a year or a day over each column. It is data if it is like the next row."""

    def kind(cell: str) -> tuple[bool, bool]:
        return bool(_FIGURE.fullmatch(cell)), bool(_PERIOD.fullmatch(cell) or _DATE.match(cell))

    pairs = zip(rows[place], rows[min(place + 1, len(rows) - 1)], strict=False)
    return (None, place) if all(kind(a) == kind(b) for a, b in pairs if a and b) else (place, place + 1)


def is_labels(cells: list[str]) -> bool:
    figures = [cell for cell in cells if _FIGURE.fullmatch(cell)]
    return not figures or (
        len(figures) > 1 and len(set(figures)) == len(figures) and all(map(_PERIOD.fullmatch, figures))
    )


def _is_over_groups(upper: list[str], lower: list[str]) -> bool:
    """It has gaps or repeats, other than over a first column that numbers the rows."""
    return len(set(filter(None, upper[1:]))) < len(set(filter(None, lower[1:]))) - (len(upper) > 4)


def _is_units(cells: list[str], data: list[str]) -> bool:
    """Units stand over figures alone. A row that has a name beside its words, as in "Ann, sick, off", is a record."""
    pairs = [(cell, below) for cell, below in zip(cells, data, strict=False) if cell and not NOTHING.fullmatch(cell)]
    is_brief = all(len(cell) <= 12 and not cell[0].isdigit() for cell, _below in pairs)
    return bool(pairs) and is_brief and all(is_figure(below) or cell[0] in "([" for cell, below in pairs)


def names_in(header: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    for place, cell in enumerate(header, 1):
        names[unused(as_identifier(cell.replace("%", " pct ")) or f"column_{place}", names, "{}_{}")] = None
    return list(names)
