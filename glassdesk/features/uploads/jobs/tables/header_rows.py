"""Finds the rows that form one header, and joins their names: "Budget" over "Units" becomes "Budget Units"."""

from collections.abc import Sequence
from dataclasses import dataclass

from glassdesk.core.corrections import Area
from glassdesk.features.uploads.jobs.tables import headers
from glassdesk.features.uploads.jobs.tables.grid import NOTHING, NUMBER, Row

MAX_ROWS = 5


@dataclass(frozen=True)
class HeaderRows:
    head: Sequence[Row]  # the table's first rows that have anything in them, all of one width
    left: int
    merges: Sequence[Area]

    def extend(self, place: int) -> range:
        """Returns the places of all rows of the header, one of which is at this place."""
        first = last = place
        while last - first + 1 < MAX_ROWS and self._continues_below(last):
            last += 1
        while last - first + 1 < MAX_ROWS and self._names_groups(first - 1, self.join(range(first, last + 1))):
            first -= 1
        return range(first, last + 1)

    def join(self, places: range) -> list[str]:
        """Returns each column's name. A name that is merged down over several rows counts once."""
        rows: list[list[str]] = []
        for place in places[:-1]:
            rows.append(self._spread(place, places))
        rows.append(self.head[places[-1]][1])
        columns = zip(*rows, strict=True)
        return [" ".join(dict.fromkeys(cell.lstrip(NUMBER) for cell in column if cell)) for column in columns]

    def _merges_at(self, place: int) -> list[Area]:
        number, cells = self.head[place]
        return [each for each in self.merges if each.has_row(number) and 0 <= each.left - self.left < len(cells)]

    def _spread(self, place: int, places: range) -> list[str]:
        """Writes a group's name over each of its columns: those that it is merged over, or else up to the next name."""
        cells = list(self.head[place][1])
        across = [each for each in self._merges_at(place) if each.right != each.left]
        for column in range(1, len(cells)):
            if across:
                here = self.left + column
                belongs = any(each.has_column(here - 1) and each.has_column(here) for each in across)
            else:
                below = [self.head[other][1] for other in places if other > place]
                is_named_below = all(any(row[at] for row in below) for at in (column - 1, column))
                begins_group = any(self.head[other][1][column] for other in places if other < place)
                belongs = is_named_below and not begins_group
            if belongs and not cells[column]:
                cells[column] = cells[column - 1]
        return cells

    def _adjoins_next(self, place: int) -> bool:
        number, cells = self.head[place]
        return self.head[place + 1][0] <= number + 1 + sum(cell.count("\n") for cell in cells)

    def _continues_below(self, place: int) -> bool:
        """Says whether the next row names the columns of this row's groups."""
        if place + 2 >= len(self.head) or not self._adjoins_next(place):
            return False
        upper, lower, data = (cells for _number, cells in self.head[place : place + 3])
        if headers.has_amount(lower) or any(map(NOTHING.fullmatch, lower)):
            return False
        merges = self._merges_at(place)
        if any(each.has_row(self.head[place + 1][0]) for each in merges):
            return True
        named = [column for column, cell in enumerate(upper) if cell]
        is_first_free = lower[named[0]] in ("", upper[named[0]]) or named[0] > 0
        filled_gaps = [column for column in range(named[0], len(upper)) if lower[column] and not upper[column]]
        # Where no merged cell shows a group, a record with gaps must not pass for names.
        below_groups = filled_gaps if merges else [at for at in range(named[0] + 1, len(upper)) if lower[at]]
        are_over_figures = all(headers.is_figure(data[column]) for column in below_groups)
        is_of_dates = any(headers.is_date(lower[column]) for column in filled_gaps) and not merges
        return is_first_free and bool(filled_gaps) and are_over_figures and not is_of_dates

    def _names_groups(self, place: int, names: list[str]) -> bool:
        """Says whether a row names groups of the columns below it, and is no title."""
        if place < 0 or not self._adjoins_next(place):
            return False
        cells = self.head[place][1]
        if headers.has_amount(cells) or headers.is_captioned(cells):
            return False
        first_named = next(column for column, name in enumerate(names) if name)
        has_one_cell = headers.count_filled(cells) == 1
        if has_one_cell and any(cells[: first_named + 1]):
            return False
        across = [each for each in self._merges_at(place) if each.right != each.left]
        tells_apart = any(cell and names.count(name) > 1 for cell, name in zip(cells, names, strict=True) if name)
        if has_one_cell:
            return tells_apart or any(names[each.left - self.left] for each in across)
        fills_gap = any(cell and not name for cell, name in zip(cells, names, strict=True))
        has_date = any(map(headers.is_date, cells))
        is_merged_down = any(cell and cell == name for cell, name in zip(cells, names, strict=True))
        names_unnamed_column = fills_gap and not has_date and headers.is_labels(cells)
        return tells_apart or bool(across) or is_merged_down or names_unnamed_column
