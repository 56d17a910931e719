"""Finds the table among a sheet's rows: below titles, and without empty rows and footnotes.

What is left out is always told.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice

from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.uploads import as_identifier, unused

Row = tuple[int, list[str]]  # its number in the file, and its cells

# Begins a cell that was stored as a number, so that no doubt arises on how it is spelt.
NUMBER = "\x01"
MAX_COLUMNS, MAX_CELLS = 1000, 25_000_000
HEAD_ROWS, TITLE_ROWS = 60, 10

_FIGURE = re.compile(r"\x01.*|\W{0,3}\d[\d\W]*|\d{4}-\d\d-\d\d[T ]\d.*")
_PERIOD = re.compile(r"\x01?(?:19|20)\d\d(?:[-/]\d\d?(?:[-/]01)?)?")
_DATE = re.compile(r"\d+([-/.])\d+\1\d")


@dataclass
class Grid:
    name: str
    rows: Iterator[Row]
    delimiter: str = ""  # if it came as text
    header: list[str] | None = None  # if there is no need to look for it
    notes: list[str] = field(default_factory=list)
    # By a column's place, the rows that only repeat a figure that is merged down over them.
    repeats: dict[int, list[int]] = field(default_factory=dict)


def too_wide() -> TooLarge:
    return TooLarge(_("A table in it has more than %(n)d columns: remove some.", n=MAX_COLUMNS))


def table_in(grid: Grid) -> tuple[list[str], Iterator[Row]]:
    """The names of its columns, and rows of just so many cells. Its notes are whole once the rows have been read."""
    if grid.header is not None:
        return _names(grid.header), grid.rows
    filled = ((number, cells) for number, cells in grid.rows if "".join(cells).strip())
    head = [(number, [cell.strip() for cell in cells]) for number, cells in islice(filled, HEAD_ROWS)]
    if not head:
        return [], iter(())
    if (width := max(_reach(cells, grid) for _number, cells in head)) > MAX_COLUMNS:
        raise too_wide()
    place, start = _header_below_titles([cells for _number, cells in head], [number for number, _cells in head])
    header = [] if place is None else head[place][1]
    if place is None:
        grid.notes.append(_("No row of column names was found, so the columns are numbered."))
    if skipped := [number for at, (number, _cells) in enumerate(head[:start]) if at != place]:
        grid.notes.append(_("Left out above the data, as titles or units: row %(rows)s.", rows=listed(skipped)))
    width = len(header) if header and grid.delimiter else width
    header = (header + [""] * width)[:width]
    return _names(header), _noting_other_tables(_body(chain(head[start:], filled), header, grid), grid)


def _reach(cells: list[str], grid: Grid) -> int:
    """A sheet's rows are all as wide as its last cell with a value."""
    return max(place for place, cell in enumerate(cells, 1) if cell) if grid.delimiter else len(cells)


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
    if not (width and _is_labels(cells)) or width < max(sum(map(bool, each[1:])) for each in below):
        return False
    is_marked = any(map(_is_captioned, above)) or not _is_labels(above[0])
    if width > widest:
        return is_marked or is_set_off or not all(map(_is_labels, below))
    are_facts = width == widest == 1 and all(_is_captioned(each) or not _has_amount(each) for each in above)
    return are_facts and _has_amount(below[0]) and (is_marked or (is_set_off and len(above) > 1))


def _is_captioned(cells: list[str]) -> bool:
    """Such as "Period:" and "November"."""
    first, *others = filter(None, cells)
    return first.endswith((":", "：")) and bool(others) and not others[0].endswith((":", "："))


def _has_amount(cells: list[str]) -> bool:
    return any(_FIGURE.fullmatch(cell) and not (_DATE.match(cell) or _PERIOD.fullmatch(cell)) for cell in cells)


def _has_units(cells: list[str], data: list[str]) -> bool:
    return _is_labels(cells) and _is_units(cells, data)


def _header_in(rows: Sequence[list[str]], numbers: Sequence[int]) -> tuple[int | None, int]:
    """Its place, and that of the first row of data."""
    counts = [sum(map(bool, cells)) for cells in rows]
    usual = sorted(counts)[len(counts) * 3 // 4]
    wide = [place for place, count in enumerate(counts) if count >= max(0.6 * usual, min(2, usual))]
    # A block of facts on the export can be as wide as a narrow table, and is set off by an empty row.
    set_off = [at for at in wide[:-1] if 0 < at <= TITLE_ROWS and numbers[at] > numbers[at - 1] + 1]
    for at in set_off:
        if _is_labels(rows[at]) and not _is_labels(rows[at + 1]) and not _is_labels(rows[wide[0]]):
            return at, at + 1
    first_data = next((place for place in wide if not _is_labels(rows[place])), None)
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


def _is_labels(cells: list[str]) -> bool:
    figures = [cell for cell in cells if _FIGURE.fullmatch(cell)]
    return not figures or (
        len(figures) > 1 and len(set(figures)) == len(figures) and all(map(_PERIOD.fullmatch, figures))
    )


def _is_over_groups(upper: list[str], lower: list[str]) -> bool:
    """It has gaps or repeats, other than over a first column that numbers the rows."""
    return len(set(filter(None, upper[1:]))) < len(set(filter(None, lower[1:]))) - (len(upper) > 4)


def _is_units(cells: list[str], data: list[str]) -> bool:
    over_figures = [cell for cell, below in zip(cells, data, strict=False) if cell and _FIGURE.fullmatch(below)]
    is_brief = all(len(cell) <= 12 and not re.search(r"\d", cell[:1]) for cell in cells)
    has_unit = any(cell.lower() not in ("n/a", "na", "null", "none", "nan", "-") for cell in over_figures)
    return is_brief and has_unit and len(over_figures) > sum(map(bool, cells)) / 2


def _names(header: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    for place, cell in enumerate(header, 1):
        names[unused(as_identifier(cell.replace("%", " pct ")) or f"column_{place}", names, "{}_{}")] = None
    return list(names)


def _body(rows: Iterator[Row], header: list[str], grid: Grid) -> Iterator[Row]:
    width, most = len(header), MAX_CELLS // len(header)
    left_out: list[int] = []
    short: list[int] = []
    doubtful: list[Row] = []  # footnotes, unless data follows
    for count, (number, cells) in enumerate(rows):
        if count > most:
            raise TooLarge(_("A table in it has more than 25 million cells: split it."))
        first = (cells[0] or next(filter(None, cells))).strip()
        was_short = len(cells) < width
        cells = cells if len(cells) == width else _fitted(number, cells, width)
        if first == header[0] and [cell.strip() for cell in cells] == header:
            left_out.append(number)
        elif width > 2 and cells.count("") == width - 1 and " " in first and first[0] != NUMBER and count:
            doubtful.append((number, cells))
        else:
            if doubtful:
                yield from doubtful
                doubtful.clear()
            if was_short and header[-1]:
                short.append(number)
            yield number, cells
    if left_out := sorted([*left_out, *(number for number, _cells in doubtful)]):
        grid.notes.append(_("Left out, as footnotes or a repeated header: row %(rows)s.", rows=listed(left_out)))
    if short:
        grid.notes.append(_("Fewer cells than there are columns: row %(rows)s.", rows=listed(short)))


def _noting_other_tables(rows: Iterator[Row], grid: Grid) -> Iterator[Row]:
    """Their headers are rows of words below figures, set off by an empty row or a title."""
    headers: list[int] = []
    last, above = 0, list[str]()
    for number, cells in rows:
        if cells.count("") < len(cells) - 1:
            if number > last + 1 and _has_amount(above) and _is_labels([cell.strip() for cell in cells]):
                headers.append(number)
            last, above = number, cells
        yield number, cells
    if headers:
        grid.notes.append(
            _(
                "Row %(rows)s may head another table, but is read as data: give each its own sheet.",
                rows=listed(headers),
            )
        )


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


def listed(numbers: Sequence[int]) -> str:
    more = _(" and %(n)d more", n=len(numbers) - 5) if numbers[5:] else ""
    return ", ".join(map(str, numbers[:5])) + more
