"""Cuts a table's area out of a sheet, and finds the areas of tables that stand side by side."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

from glassdesk.core.corrections import Area
from glassdesk.features.uploads.jobs.tables import headers
from glassdesk.features.uploads.jobs.tables.grid import Row


@dataclass
class Region:
    """A region is a part of a sheet, whose rows can be read once."""

    rows: Iterator[Row]
    left: int  # the column of each row's first cell
    right: int | None = None
    is_leftover: bool = False  # of a sheet whose tables are stated, so that it may hold only titles and remarks


@dataclass
class Cut:
    """A cut parts a region into an area and the rest. The rest is complete only once the area has been read."""

    region: Region
    area: Area
    # If this is given, rows that adjoin the area's end belong to it, up to any of these rows.
    grows_until: Collection[int] | None = None
    rest: list[Row] = field(default_factory=list)

    def read_inside(self) -> Region:
        return Region(self._take_rows(), max(self.area.left, self.region.left), self.area.right)

    def read_rest(self, is_leftover: bool) -> Region:
        return Region(restore_empty_rows(self.rest), self.region.left, self.region.right, is_leftover)

    def _take_rows(self) -> Iterator[Row]:
        area = self.area
        start = max(area.left - self.region.left, 0)
        stop = None if area.right is None else max(area.right + 1 - self.region.left, 0)
        last = None
        for number, cells in self.region.rows:
            inside = cells[start:stop]
            adjoins = last == number - 1 and self.grows_until is not None and number not in self.grows_until
            if area.has_row(number) or (adjoins and is_filled(inside)):
                last = number
                yield number, inside
                if len(inside) == len(cells):
                    continue
                cells = [*cells[:start], *[""] * len(inside), *cells[start + len(inside) :]]
            if is_filled(cells):
                self.rest.append((number, cells))


def is_filled(cells: list[str]) -> bool:
    return bool("".join(cells).strip())


def strip_cells(cells: list[str]) -> list[str]:
    return [cell.strip() for cell in cells]


def restore_empty_rows(rows: list[Row]) -> Iterator[Row]:
    """Puts an empty row back wherever the numbers skip one. A cell with line breaks takes several lines of a CSV."""
    following = None
    for number, cells in rows:
        if following is not None and number > following:
            yield following, []
        yield number, cells
        following = number + 1 + sum(cell.count("\n") for cell in cells)


def widen(area: Area, header: list[str], left: int, others: Sequence[Area]) -> Area:
    """Adds the named columns that adjoin a defined table. `header` is its first row, from the column `left` on."""
    assert area.right is not None
    named = {column for column, cell in enumerate(header, left) if cell.strip()}
    beside = [other for other in others if other.has_row(area.top)]
    free = {column for column in named if not any(other.has_column(column) for other in beside)}
    first, last = area.left, area.right
    while first - 1 in free:
        first -= 1
    while last + 1 in free:
        last += 1
    return area.model_copy(update={"left": first, "right": last})


def find_left_table(head: list[Row], left: int) -> Area | None:
    """Returns the area of the left one of two tables that an empty column parts, if the first rows show such a pair."""
    wide = [row for row in head if headers.count_filled(row[1]) > 1]
    bands = _split_at_empty_rows(head)
    band = next((each for each in bands if sum(row in wide for row in each) > 1), None)
    if band is None:
        return None
    used = _filled_columns_of([row for row in band if row in wide])
    gaps = [column for column in range(min(used), max(used)) if column not in used and column + 1 in used]
    later = bands[bands.index(band) + 1 :]
    for gap in gaps:
        # A table further down may span both.
        spanning = next((each for each in later if gap in _filled_columns_of(each)), None)
        bottom = spanning[0][0] - 1 if spanning else None
        area = Area(top=head[0][0], left=left, bottom=bottom, right=left + gap)
        rows = [row for row in chain(band, *later) if area.has_row(row[0])]
        if _are_two_tables(_slice_rows(rows, 0, gap), _slice_rows(rows, gap + 1, None)):
            return area
    return None


def _split_at_empty_rows(rows: list[Row]) -> list[list[Row]]:
    bands: list[list[Row]] = [[]]
    for row in restore_empty_rows(rows):
        if row[1]:
            bands[-1].append(row)
        else:
            bands.append([])
    return bands


def _filled_columns_of(rows: list[Row]) -> set[int]:
    return {column for _number, cells in rows for column, cell in enumerate(cells) if cell}


def _slice_rows(rows: list[Row], start: int, stop: int | None) -> list[Row]:
    """Returns the rows that have several cells within these columns."""
    sliced = [(number, cells[start:stop]) for number, cells in rows]
    return [row for row in sliced if headers.count_filled(row[1]) > 1]


def _are_two_tables(left: list[Row], right: list[Row]) -> bool:
    """Says whether both sides are tables of their own, since an empty column may also just space one table out.

    Each must have a header, and the right one labels and figures. Their rows must differ, or their first name repeat.
    """
    for side in (left, right):
        if len(side) < 2 or not headers.is_labels(side[0][1]) or headers.is_captioned(side[0][1]):
            return False
    records = [cells for _number, cells in right[1:]]
    has_labels = all(cells[0] and not headers.is_amount(cells[0]) for cells in records)
    is_unbroken = right[1][0] == right[0][0] + 1
    if not (has_labels and is_unbroken and any(map(headers.has_amount, records))):
        return False
    left_numbers = [number for number, _cells in left]
    right_numbers = [number for number, _cells in right]
    # Columns that only some records fill have gaps between their rows.
    shared = [number for number in left_numbers if right_numbers[0] <= number <= right_numbers[-1]]
    if len(set(shared) - set(right_numbers)) > 1:
        return False
    return left_numbers != right_numbers or right[0][1][0] in left[0][1]
