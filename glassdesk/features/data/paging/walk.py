"""Walks from the first page of a list to its last. It ends without an error only once it has seen the end."""

import hashlib
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from itertools import count
from typing import Any
from urllib.parse import parse_qs

from glassdesk.core.arguments import as_number, with_value_at
from glassdesk.core.i18n import _
from glassdesk.core.record_lists import Record
from glassdesk.core.tools import Arguments
from glassdesk.features.data.paging.pages import CannotGoOn, Page, PageReader
from glassdesk.toolbox import paging
from glassdesk.toolbox.paging import Path, Position, value_at

# A server may send pages without rows and say that there is more, but only this many in a row.
MAX_EMPTY_PAGES = 100


@dataclass(frozen=True)
class Hints:
    """Hints are what a caller has said of how a tool pages."""

    position: Position | None = None
    next: Path = ()  # the reply's field that has the next cursor
    row_field: Path = ()  # the last row's field that is the next cursor
    first: int | None = None


class Walk:
    def __init__(self, reader: PageReader, schema: dict[str, Any], arguments: Arguments, hints: Hints) -> None:
        self.page_count = 0
        self.row_count = 0
        self.total: int | None = None  # the rows that the server says there are
        self._reader = reader
        self._schema = schema
        self._arguments = arguments
        self._hints = hints
        self._positions = [hints.position] if hints.position else paging.find_positions(schema)
        self._seen_pages: set[bytes] = set()
        self._empty_pages = 0
        self._last_records: list[Record] = []

    async def pages(self) -> AsyncIterator[list[Record]]:
        """Yields the records of each page. Raises `CannotGoOn` if they are not the whole list."""
        began_late = any(self._is_past_the_start(position) for position in self._positions)
        page = await self._read_first()
        async for records in self._follow(page):
            yield records
        if began_late:
            raise CannotGoOn(_("The arguments began at a later page: leave that argument out to get all rows."))
        if self.total is not None and self.row_count < self.total:
            raise CannotGoOn(_("The server counts %(total)d rows, and gave %(n)d.", total=self.total, n=self.row_count))
        self._reader.check_only_list()

    def _follow(self, page: Page) -> AsyncIterator[list[Record]]:
        for position in self._positions:
            has_text_offset = position.style == "offset" and isinstance(value_at(page.reply, ("offset",)), str)
            if position.style == "cursor" or (has_text_offset and page.signs.cursor):
                # Some tools have a cursor for one kind of server, and an offset for another.
                if position is self._positions[-1] or self._cursor_in(page, position) is not None:
                    return self._follow_cursors(page, position)
            elif position.style == "page":
                return self._follow_numbers(page, position)
            else:
                return self._follow_offsets(page, position)
        return self._take_only_page(page)

    async def _take_only_page(self, page: Page) -> AsyncIterator[list[Record]]:
        yield self._take(page)
        if paging.lacks_rows(self._schema, self._arguments, page.reply, len(page.records)):
            raise _paging_needed(_("There may be more rows, and no argument is known to page by."))

    async def _follow_cursors(self, page: Page, position: Position) -> AsyncIterator[list[Record]]:
        sent = value_at(self._arguments, position.path)
        seen = {_digest_of(sent)}
        while True:
            yield self._take(page)
            if page.signs.is_flagged_last:
                return
            cursor = self._cursor_in(page, position)
            if cursor is None:
                if not self._is_end_of_cursors(page, position):
                    raise _paging_needed(_("There may be more rows, and the reply shows no cursor."))
                return
            if cursor == sent and not page.records:  # Some servers end by handing the last cursor back.
                return
            if _digest_of(cursor) in seen:
                raise CannotGoOn(_("The server's cursor goes round: it led to a page that had been read."))
            seen.add(_digest_of(cursor))
            sent = cursor
            page = await self._read(position, cursor)

    async def _follow_numbers(self, page: Page, position: Position) -> AsyncIterator[list[Record]]:
        number = self._start_of(position)
        if not number and not (page.records and self._is_last(page, 1)):
            # This was page 0 or the default page. Page 1 shows whether the server counts from 0 or from 1.
            try:
                second = await self._read(position, 1)
            except CannotGoOn:
                yield self._take(page)
                raise
            if page.records and not _begin_alike(page, second):
                yield self._take(page)
            page = second
            number = 1
        for following in count((number or 0) + 1):
            yield self._take(page)
            if self._is_last(page, self.page_count) or not (page.records or page.signs.has_more):
                return
            page = await self._read(position, following)

    async def _follow_offsets(self, page: Page, position: Position) -> AsyncIterator[list[Record]]:
        offset = self._start_of(position) or 0
        while True:
            yield self._take(page)
            if self._is_last(page, self.page_count) or not (page.records or page.signs.has_more):
                return
            named = value_at(page.reply, ("next_offset",))
            offset = named if type(named) is int else offset + len(page.records)
            last_row = page.records[-1:]
            page = await self._read(position, offset)
            may_count_from_one = self.page_count == 1 and self._hints.first is None
            is_repeat = _digest_of(page.records) in self._seen_pages
            if may_count_from_one and last_row and page.records[:1] == last_row and not is_repeat:
                raise _paging_needed(_("Two pages share a row, so the server may count its rows from 1."))

    async def _read_first(self) -> Page:
        """Reads the page that the arguments ask for, with a number for the first page only where one is needed."""
        arguments = self._arguments
        supplied = []
        for position in self._positions:
            if self._is_past_the_start(position):
                continue
            start = self._start_of(position)
            if position.style != "cursor" and start is not None:
                arguments = with_value_at(arguments, position.path, start)
            elif position.style != "cursor":  # A caller's page 1 may be the server's second.
                arguments = _without(arguments, position.path)
            supplied.append(position.path)
        try:
            return await self._reader.read(arguments, supplied)
        except CannotGoOn as cause:
            is_guess = any(each.style == "page" and self._is_start_a_guess(each) for each in self._positions)
            if is_guess:
                raise _paging_needed(str(cause)) from None
            raise

    async def _read(self, position: Position, value: Any) -> Page:
        others = [each.path for each in self._positions if not self._is_past_the_start(each)]
        return await self._reader.read(with_value_at(self._arguments, position.path, value), [position.path, *others])

    def _start_of(self, position: Position) -> int | None:
        """Returns the number to begin with, or None if that is left to the server."""
        given = as_number(value_at(self._arguments, position.path))
        if given is not None and self._is_past_the_start(position):
            return int(given)
        if self._hints.first is not None:
            return self._hints.first
        if self._is_start_a_guess(position):
            return 0
        return paging.first_of(position)

    def _is_start_a_guess(self, position: Position) -> bool:
        """Tells whether the tool needs a number for its first page, and nobody has said which."""
        is_required = len(position.path) == 1 and position.path[0] in self._schema.get("required", ())
        return is_required and self._hints.first is None and paging.first_of(position) is None

    def _is_past_the_start(self, position: Position) -> bool:
        if self._hints.first is not None:
            position = replace(position, schema={"default": self._hints.first})
        return paging.is_past_the_start(position, self._arguments)

    def _take(self, page: Page) -> list[Record]:
        """Counts a page, unless it has come before."""
        if page.records:
            digest = _digest_of(page.records)
            if digest in self._seen_pages:
                raise _paging_needed(
                    _("The server sent the same page again, so it ignores the argument or goes round.")
                )
            if _overlap(self._last_records, page.records):
                raise CannotGoOn(_("A page began with rows that the page before it had, so rows would count twice."))
            self._seen_pages.add(digest)
            self._last_records = page.records
            self._empty_pages = 0
            self._note_total(page)
        else:
            self._empty_pages += 1
            if self._empty_pages > MAX_EMPTY_PAGES:
                raise CannotGoOn(_("The server keeps sending empty pages, and says that there is more."))
            if self.total is None:
                self._note_total(page)
        self.page_count += 1
        self.row_count += len(page.records)
        return page.records

    def _note_total(self, page: Page) -> None:
        """Keeps the server's latest count of all rows. Some servers give it on their first page alone."""
        if page.signs.total is not None:
            self.total = page.signs.total
        elif page.signs.least_rows > len(page.records):
            self.total = page.signs.least_rows

    def _is_last(self, page: Page, pages_read: int) -> bool:
        """Tells whether the reply itself says that a numbered page is the last."""
        signs = page.signs
        if signs.has_more is not None:
            return not signs.has_more
        if signs.page_count is not None:
            return pages_read >= signs.page_count
        # On the first page, a total may count that page alone.
        return pages_read > 1 and signs.total == self.row_count

    def _cursor_in(self, page: Page, position: Position) -> Any:
        cursor: Any = page.signs.cursor
        if self._hints.next:
            cursor = value_at(page.reply, self._hints.next)
        elif self._hints.row_field:
            cursor = value_at(page.records[-1], self._hints.row_field) if page.records else None
        if type(cursor) not in (str, int) or cursor == "":
            return None
        if isinstance(cursor, str) and "?" in cursor:  # A link to the next page has the cursor in its query.
            return parse_qs(cursor.partition("?")[2]).get(position.path[-1], [cursor])[0]
        return cursor

    def _is_end_of_cursors(self, page: Page, position: Position) -> bool:
        """Tells whether a page without a cursor is the last, and not one whose cursor has been overlooked."""
        if page.signs.has_more is not None:
            return not page.signs.has_more
        if not page.records:
            return True
        if self._hints.row_field:
            return False
        if self.page_count > 1:
            return True
        if self._hints.next:
            holder = value_at(page.reply, self._hints.next[:-1])
            if isinstance(holder, dict) and self._hints.next[-1] in holder:
                return True
        is_full = paging.is_full(self._schema, self._arguments, len(page.records))
        ends_here = paging.ends_without_cursor(position, page.reply, page.signs, len(page.records))
        return ends_here and not is_full and not page.has_prose


def _paging_needed(cause: str) -> CannotGoOn:
    advice = _(
        'Give `paging`: `style` ("cursor", "page" or "offset") and `argument`, the name of the tool\'s argument. '
        "For a cursor add `next`, its field in the reply, or `row_field`, its field in the last row. "
        "For a page or an offset add `first`, 0 or 1."
    )
    return CannotGoOn(f"{cause} {advice}")


def _without(arguments: Arguments, path: Path) -> Arguments:
    holder = value_at(arguments, path[:-1])
    if not isinstance(holder, dict):
        return arguments
    others = {name: value for name, value in holder.items() if name != path[-1]}
    return with_value_at(arguments, path[:-1], others) if path[:-1] else others


def _begin_alike(one: Page, other: Page) -> bool:
    shared = min(len(one.records), len(other.records))
    return shared > 0 and one.records[:shared] == other.records[:shared]


def _overlap(earlier: list[Record], later: list[Record]) -> bool:
    """Tells whether the later page begins with the rows that the earlier one ends with."""
    for start, record in enumerate(earlier):
        if record == later[0]:
            shared = min(len(earlier) - start, len(later))
            if earlier[start : start + shared] == later[:shared]:
                return True
    return False


def _digest_of(value: Any) -> bytes:
    return hashlib.blake2b(ascii(value).encode(), digest_size=12).digest()
