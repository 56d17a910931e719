"""Opens a change set for its owner or a second approver, and gives them the rows and files that they may see."""

import asyncio
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from glassdesk.core.changes import RowStatus
from glassdesk.core.errors import NotFound
from glassdesk.core.i18n import _
from glassdesk.core.steps import Approval
from glassdesk.core.tools import TABLE_PREFIX, File, title
from glassdesk.core.users import User
from glassdesk.features.changes import queries as change_queries
from glassdesk.features.changes.browsing import queries
from glassdesk.features.changes.details import Notes
from glassdesk.features.changes.queries import Visible, conditions_for
from glassdesk.features.changes.shapes import ChangeSet, Row, RowFilter
from glassdesk.features.changes.views import describe_change, describe_row
from glassdesk.features.reports.service import Exports
from glassdesk.gate.catalogue import Catalogue
from glassdesk.store import files, masks, steps
from glassdesk.store.db.database import Database
from glassdesk.web.views.changes import MAILER

FOLLOW_UPS_SHOWN = 10


@dataclass(frozen=True)
class OpenedChange:
    """This is a change set as it stands for one user, whose right to see it has been checked."""

    change: ChangeSet
    owner_id: str
    groups: list[str] | None  # whose rows the user may see. The owner has None, and sees all
    card: Approval | None  # the one that waits now, if it is this user's to decide
    # Approving that card sends the planned rows of these groups.
    sending_groups: frozenset[str]
    attaches: str  # the tool's argument that lists files, if it has one
    is_in_outbox: bool

    @property
    def is_own(self) -> bool:
        return self.groups is None

    def may_untick(self, approvers: str) -> bool:
        """Tells whether the card lets the user leave out a planned row of this group."""
        return self.card is not None and (self.is_own or approvers in self.sending_groups)

    def may_open_files_of(self, row: Row) -> bool:
        """Tells whether the user may open a row's attachments.

        They are found by name, and a name may later mean another file. So a second approver's right ends with the row.
        """
        return bool(self.attaches) and (self.is_own or row.status == "planned")


@dataclass(frozen=True)
class PageOfRows:
    rows: list[Row]
    number: int  # from 1
    last_number: int
    matching: int


@dataclass(frozen=True)
class ChangeBrowser:
    db: Database
    catalogue: Catalogue
    exports: Exports

    async def open(self, user: User, id: str, approval_id: str = "") -> OpenedChange:
        """Opens a set for its owner, or for one who may decide some of its rows. `approval_id` names their card."""
        visible = await self.db.run(change_queries.get_visible, user, id)
        change = await asyncio.to_thread(describe_change, visible, await self.db.run(masks.get_masker))
        notes = Notes(**visible.change.notes)
        card = None
        sending_groups = set()
        if notes.card and notes.card.id == approval_id and notes.card.approvers.casefold() in (visible.groups or [""]):
            card = notes.card
            sending_groups = {card.approvers.casefold()}
            if notes.pause:
                sending_groups = {name for name, group in notes.groups.items() if group.may_go}
        tools = self.catalogue.named(change.server, change.tool)
        attaches = tools[0].attaches if tools else ""
        return OpenedChange(
            change,
            visible.change.user_id,
            visible.groups,
            card,
            frozenset(sending_groups),
            attaches,
            await self.is_in_outbox(change),
        )

    async def is_in_outbox(self, change: ChangeSet) -> bool:
        """Tells whether the set's letters were kept, for want of a mail server."""
        return (change.server, change.tool) == MAILER and await self.db.run(queries.is_in_outbox, change.id)

    async def read_page(self, opened: OpenedChange, wanted: RowFilter, number: int, size: int) -> PageOfRows:
        """Returns a page of the rows, or the last page if there are fewer."""
        conditions = conditions_for(opened.change.id, opened.groups, wanted)
        matching = _look_up_count(opened.change, wanted)
        if matching is None:
            matching = await self.db.run(queries.count_rows, conditions)
        last_number = max(1, math.ceil(matching / size))
        number = min(number, last_number)
        stored = await self.db.run(queries.list_page, conditions, size, (number - 1) * size)
        masker = await self.db.run(masks.get_masker)
        rows = await asyncio.to_thread(
            list, (describe_row(row, self.db.vault, masker, opened.is_own) for row in stored)
        )
        return PageOfRows(rows, number, last_number, matching)

    async def list_numbers(
        self, opened: OpenedChange, wanted: RowFilter, statuses: Sequence[RowStatus]
    ) -> list[tuple[int, str]]:
        """Lists the matching rows of all pages that have one of the statuses, each with the group that decides it."""
        conditions = conditions_for(opened.change.id, opened.groups, wanted)
        return await self.db.run(queries.list_numbers, conditions, statuses)

    async def name_source(self, opened: OpenedChange) -> str:
        """Names the upload or the step that the set's table is from. It is empty if the set has no table."""
        if opened.change.kind != "table":
            return ""
        table = opened.change.source
        for upload in await self.db.run(files.list_uploads, opened.owner_id):
            if any(each["name"] == table for each in upload.tables):
                return upload.name
        with suppress(NotFound):
            step = await self.db.run(steps.get_succeeded, opened.owner_id, table.removeprefix(TABLE_PREFIX))
            return title(step.server, step.tool)
        return table

    async def name_records(self, owned: Sequence[ChangeSet]) -> dict[str, str]:
        """Names the record of each set that has only one row, by the set's id."""
        return await self.db.run(queries.find_first_names, [change.id for change in owned if change.row_count == 1])

    async def has_chat(self, opened: OpenedChange) -> bool:
        """Tells whether the user can still open the chat that the set was made in."""
        return opened.is_own and await self.db.run(queries.find_thread_id, opened.change.run_id) is not None

    async def list_follow_ups(self, opened: OpenedChange) -> list[ChangeSet]:
        """Lists for the owner the sets that undo this one, or try its rows again."""
        if not opened.is_own:
            return []
        stored = await self.db.run(change_queries.get, opened.change.id)
        later = await self.db.run(queries.list_follow_ups, stored, FOLLOW_UPS_SHOWN)
        masker = await self.db.run(masks.get_masker)
        return [describe_change(Visible(each, opened.change.owner, "", None), masker) for each in later]

    async def get_attachment(self, user: User, id: str, number: int, place: int) -> File:
        """Returns a file that a row attaches, found and exported just as its tool will do."""
        opened = await self.open(user, id)
        stored = await self.db.run(change_queries.find_row, id, number)
        if stored is None or not (opened.groups is None or stored.approvers in opened.groups):
            raise NotFound(_("There is no such file."))
        row = describe_row(stored, self.db.vault, await self.db.run(masks.get_masker), opened.is_own)
        names = list_attachments(row, opened)
        if place >= len(names) or not opened.may_open_files_of(row):
            raise NotFound(_("There is no such file."))
        try:
            file_id = await self.db.run(files.find_id, opened.owner_id, opened.change.thread_id, names[place])
        except NotFound:  # whose words list the owner's other files
            raise NotFound(_("There is no such file.")) from None
        return await self.exports.of(user, await self.db.run(files.get_owned, opened.owner_id, file_id))


def list_attachments(row: Row, opened: OpenedChange) -> list[str]:
    names = row.arguments.get(opened.attaches) if opened.attaches else None
    if not isinstance(names, list):
        return []
    return [name for name in names if isinstance(name, str)]


def _look_up_count(change: ChangeSet, wanted: RowFilter) -> int | None:
    """Returns the number of matching rows, if the set keeps that count."""
    if wanted.search or (wanted.status and wanted.flag):
        return None
    if wanted.status:
        return change.counts.get(wanted.status, 0)
    if wanted.flag:
        return change.flags.get(wanted.flag, 0)
    return change.row_count
