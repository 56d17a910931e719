"""Lays out a report's tables, for report.typ: the width and side of each column, and where a cell may break."""

import re
from collections.abc import Sequence
from operator import gt
from typing import Any

from glassdesk.features.reports.limits import check_table

Node = dict[str, Any]

# A table of more letters a line turns the pages sideways.
WIDE = 130
# These are the widths of a page's text in points, upright and on its side.
_UPRIGHT = 470
_SIDEWAYS = 717
# A digit is as wide as this share of the font's size.
_DIGIT_WIDTH = 0.56
_PADDING = 4
_FIGURE = re.compile(r"[-+(−]?\W?\d[\d.,% ]*\W?")


def table_of_texts(texts: Sequence[Sequence[str]], title: str) -> Node:
    """Lays out a table of plain texts. The first row holds the columns' names."""
    return table_of(texts, texts, [""] * len(texts[0]), title)


def table_of(rows: Sequence[Sequence[Any]], texts: Sequence[Sequence[str]], aligns: Sequence[str], title: str) -> Node:
    """Lays out a table. `rows` holds each cell as a node, and `texts` as it was written."""
    check_table(len(rows) - 1, len(aligns))
    columns = list(zip(*texts, strict=True))
    widths = list(map(_width_of, columns))
    sides = [given or _side_of(column) for given, column in zip(aligns, columns, strict=True)]
    size, inset = _choose_size_and_inset(len(columns))

    def room_on(page: int) -> list[int]:
        """Returns how many digits fit in each column."""
        points = [page * width / sum(widths) - 2 * inset for width in widths]
        return [max(3, int(each / (size * _DIGIT_WIDTH))) for each in points]

    longest_figures = list(map(_longest_figure_in, columns))
    is_wide = sum(widths) > WIDE or any(map(gt, longest_figures, room_on(_UPRIGHT)))
    room = room_on(_SIDEWAYS if is_wide else _UPRIGHT)
    return {
        "type": "table",
        "title": title,
        "rows": [[_fit(cell, length) for cell, length in zip(row, room, strict=True)] for row in rows],
        "aligns": sides,
        "size": size,
        "inset": inset,
        "is_wide": is_wide,
        "widths": widths,
        "is_wordy": any(len(cell) > 60 for row in texts for cell in row),
    }


def make_breakable(text: str, length: int = 24) -> str:
    """Lets a longer word, such as an address, go on in the next line. It would otherwise run into its neighbour."""
    return re.sub(rf"[!-~]{{{length}}}(?=[!-~])", "\\g<0>\u200b", text)


def _fit(cell: Any, length: int) -> Any:
    if isinstance(cell, str):
        return make_breakable(cell, length)
    if isinstance(cell, list):
        return [_fit(part, length) for part in cell]
    return cell | {"children": _fit(cell.get("children", []), length)}


def _longest_figure_in(column: Sequence[str]) -> int:
    return max((len(cell) for cell in column if _FIGURE.fullmatch(cell)), default=0)


def _choose_size_and_inset(columns: int) -> tuple[int, int]:
    if columns > 9:
        return 7, 4
    if columns > 6:
        return 8, 4
    return 9, 7


def _side_of(column: Sequence[str]) -> str:
    if all(_FIGURE.fullmatch(cell) for cell in column[1:] if cell):
        return "right"
    return "left"


def _width_of(column: Sequence[str]) -> int:
    """Returns a column's width in narrow letters. Its name may take two lines."""
    longest = max(len(text.encode("gb18030", "replace")) for text in [*column[0].split(), *column[1:], ""])
    return min(longest, 40) + _PADDING
