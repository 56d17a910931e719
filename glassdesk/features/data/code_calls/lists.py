"""Tells whether code has read each list from its first page to its last."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from glassdesk.core.i18n import _
from glassdesk.core.record_lists import find_records
from glassdesk.core.tools import Arguments, Tool
from glassdesk.core.validation import fingerprint
from glassdesk.toolbox import paging
from glassdesk.toolbox.paging import Path, Position
from glassdesk.toolbox.paging_signs import Signs, read_signs


@dataclass(frozen=True)
class SeenPage:
    count: int | None  # of its records. It is None for prose
    signs: Signs
    is_whole_list: bool = False
    is_damaged: bool = False


def read_page(tool: Tool, arguments: Arguments, text: str) -> SeenPage:
    """Reads what a result shows of its list. Call it in a thread if the text may be long."""
    is_paged = bool(paging.find_positions(tool.schema))
    if text == _("The tool returned nothing."):
        return SeenPage(0, Signs(), is_whole_list=not is_paged)
    found = find_records(text)
    if found is None:
        return SeenPage(None, Signs(), is_whole_list=not is_paged)
    count = len(found.records)
    lacks_rows = found.is_damaged or paging.lacks_rows(tool.schema, arguments, found.whole, count)
    return SeenPage(count, read_signs(found.whole), not lacks_rows, found.is_damaged)


class SeenLists:
    """These are the pages that were only parts of their lists."""

    def __init__(self) -> None:
        self._partial: set[str] = set()
        # Each list is known by its tool's name and its other arguments. Its pages are known by place.
        self._pages: defaultdict[tuple[str, str], dict[str, SeenPage]] = defaultdict(dict)
        self._positions: dict[tuple[str, str], Position] = {}

    def add(self, name: str, tool: Tool, arguments: Arguments, page: SeenPage) -> None:
        if page.is_whole_list:
            return
        positions = paging.find_positions(tool.schema)
        if page.is_damaged or not positions:
            self._partial.add(name)
            return
        used = [each for each in positions if paging.value_at(arguments, each.path) is not None]
        position = (used or positions)[0]
        key = (name, fingerprint(_without(arguments, position.path)))
        if used or key not in self._positions:
            self._positions[key] = position
        place = ""
        if paging.is_past_the_start(position, arguments) or position.style == "page":
            place = _as_place(paging.value_at(arguments, position.path))
        self._pages[key][place] = page

    def list_partly_read(self) -> list[str]:
        """Names the tools that gave a part of a list, whose other parts were not all read."""
        unfinished = {key[0] for key, pages in self._pages.items() if not _reaches_end(self._positions[key], pages)}
        return sorted(self._partial | unfinished)


def _reaches_end(position: Position, pages: dict[str, SeenPage]) -> bool:
    """Follows the pages from the first, and tells whether they lead to the list's end without a gap."""
    start = paging.first_of(position)
    if start is None:
        counts_from_one = position.style == "page" and "0" not in pages
        start = 1 if counts_from_one else 0
    unvisited = dict(pages)
    page = unvisited.pop("", None)
    if position.style == "page":
        page = unvisited.pop(str(start), page)
    rows = 0
    page_count = 0
    while page:
        rows += page.count or 0
        page_count += 1
        signs = page.signs
        is_last = signs.has_more is False or page.count == 0 or signs.total == rows or signs.page_count == page_count
        if is_last and not signs.has_more:
            return rows >= max(signs.least_rows, signs.total or 0)
        following = {"cursor": signs.cursor, "page": start + page_count, "offset": start + rows}
        page = unvisited.pop(_as_place(following[position.style]), None)
    return False


def _as_place(value: Any) -> str:
    if value is None:
        return ""
    return str(value)


def _without(arguments: Arguments, path: Path) -> Arguments:
    """Returns the arguments without the one at this path, and without an object that held nothing else."""
    name, *inner = path
    others = {key: value for key, value in arguments.items() if key != name}
    if inner and isinstance(arguments.get(name), dict):
        rest = _without(arguments[name], tuple(inner))
        if rest:
            others[name] = rest
    return others
