"""Lets a user, or the model for them, correct how a table was read. The file is then read again."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from glassdesk.core.corrections import ColumnType, Correction, Preview, parse_area
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.uploads import Spelling
from glassdesk.core.users import User
from glassdesk.features.uploads import correction_queries
from glassdesk.features.uploads.correction_queries import ShownTable
from glassdesk.features.uploads.service import Uploads
from glassdesk.store.db.database import Database

MAX_HEADER_ROWS = 10
MAX_CHOSEN_ROWS = 1000


@dataclass(frozen=True)
class Changes:
    """These are changes to a table's present reading. What they do not name stays as it is."""

    header: list[int] | None = None  # empty if the table has no column names
    range: str = ""
    types: Mapping[str, ColumnType | None] = field(default_factory=dict)  # none to go by the column's values again
    keep: Collection[int] = ()
    leave_out: Collection[int] = ()


@dataclass(frozen=True)
class Corrections:
    db: Database
    uploads: Uploads

    async def show(self, user: User, table: str) -> ShownTable:
        return await self.db.run(correction_queries.find_table, user.id, table)

    async def correct(self, user: User, table: str, changes: Changes) -> ShownTable:
        shown = await self.show(user, table)
        if shown.preview is None:
            await self.reset(user, table)
            shown = await self.show(user, table)
        assert shown.preview
        correction = apply_changes(changes, shown.preview)
        spelling = Spelling(**shown.upload.spelling)
        others = [each for each in spelling.corrections if not _is_displaced(each, correction)]
        corrected = spelling.model_copy(update={"corrections": [correction, *others]})
        await self.uploads.read_again(user, shown.upload, corrected)
        return await self.show(user, table)

    async def reset(self, user: User, table: str) -> None:
        """Reads the table as its file has it, and forgets the habit that it followed."""
        shown = await self.show(user, table)
        spelling = Spelling(**shown.upload.spelling)
        kept = spelling.corrections
        if shown.preview:
            kept = [each for each in kept if not _is_displaced(each, shown.preview.reading)]
            if shown.preview.habit:
                await self.db.run(correction_queries.forget, user.id, shown.preview.habit.shape)
        await self.uploads.read_again(user, shown.upload, spelling.model_copy(update={"corrections": kept}))


def _is_displaced(old: Correction, new: Correction) -> bool:
    return old.sheet == new.sheet and (old.number == new.number or old.area.overlaps(new.area))


def apply_changes(changes: Changes, preview: Preview) -> Correction:
    reading = preview.reading.model_copy()
    skipped = _move(reading, changes, preview)
    unknown = [name for name in changes.types if name not in preview.names.values()]
    if unknown and reading.header == preview.reading.header:
        names = ", ".join(preview.names.values())
        raise Invalid(_("There is no column named %(name)s. There are: %(names)s", name=unknown[0][:100], names=names))
    reading.types = {name: type for name, type in {**reading.types, **changes.types}.items() if type}

    def is_below_header(row: int) -> bool:
        return reading.area.has_row(row) and row not in reading.header

    stray = [row for row in (*changes.keep, *changes.leave_out) if not is_below_header(row)]
    if stray:
        raise Invalid(_("Row %(row)d is not among the table's rows: change its range or its header.", row=stray[0]))
    keep = {*reading.keep, *changes.keep} - set(changes.leave_out)
    leave_out = {*reading.leave_out, *changes.leave_out, *skipped} - set(changes.keep)
    if len(keep) + len(leave_out) > MAX_CHOSEN_ROWS:
        raise Invalid(_("You can keep or leave out 1,000 single rows at most: use a range, or a query."))
    reading.keep = sorted(filter(is_below_header, keep))
    reading.leave_out = sorted(filter(is_below_header, leave_out))
    return reading


def _move(reading: Correction, changes: Changes, preview: Preview) -> range:
    """Sets the area and its header. It returns the rows between the header and a range that begins further down."""
    has_new_range = bool(changes.range) and parse_area(changes.range) != parse_area(preview.range)
    if preview.is_layout_fixed and (has_new_range or changes.header):
        raise Invalid(_("The file itself states this table's header and range."))
    area = reading.area
    header = reading.header
    if has_new_range:
        area = parse_area(changes.range)
        if reading.area.right is None and area.right == max(preview.names):
            area = area.model_copy(update={"right": None})
        if header and area.top != reading.area.top:
            header = [area.top]
        reading.is_range_chosen = True
    if changes.header is not None:
        header = changes.header
    skipped = range(0)
    if header:
        first, last = min(header), max(header)
        if last - first >= MAX_HEADER_ROWS or first < 1 or last > (area.bottom or last):
            raise Invalid(_("The header must be up to 10 rows in a row, above the end of the range."))
        if has_new_range:
            skipped = range(last + 1, min(area.top, last + MAX_CHOSEN_ROWS + 2))
        header = list(range(first, last + 1))
        area = area.model_copy(update={"top": first})
    reading.area = area
    reading.header = header
    return skipped
