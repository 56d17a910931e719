"""Shows users their change sets, and starts the runs that propose, undo or retry one."""

import asyncio
import json
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from glassdesk.core.changes import CHANGES
from glassdesk.core.errors import Conflict, NotFound
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments, title
from glassdesk.core.users import User
from glassdesk.features.changes import queries
from glassdesk.features.changes.follow_ups import FollowUps
from glassdesk.features.changes.proposals import Cover
from glassdesk.features.changes.queries import Visible
from glassdesk.features.changes.shapes import ChangeSet, Row, RowFilter
from glassdesk.features.changes.views import describe_change, describe_row
from glassdesk.gate.request import Call
from glassdesk.runtime.run import Run
from glassdesk.runtime.sessions import Sessions
from glassdesk.store import masks
from glassdesk.store.db.database import Database

PAGE = 500


@dataclass(frozen=True)
class Changes:
    db: Database
    sessions: Sessions
    follow_ups: FollowUps
    # Other features add their standing approvals here.
    covers: list[Cover]

    async def list_owned(
        self, user: User, run_id: str | None = None, limit: int = 100, offset: int = 0
    ) -> list[ChangeSet]:
        """Lists the user's change sets, newest first."""
        masker = await self.db.run(masks.get_masker)
        owned = await self.db.run(queries.list_owned, user.id, run_id, limit, offset)
        return [describe_change(Visible(change, user.name, "", None), masker) for change in owned]

    async def get(self, user: User, id: str) -> ChangeSet:
        """Returns a change set to its owner, or to one who may decide some of its rows."""
        visible = await self.db.run(queries.get_visible, user, id)
        return await asyncio.to_thread(describe_change, visible, await self.db.run(masks.get_masker))

    async def list_rows(self, user: User, id: str, wanted: RowFilter, limit: int = 100, offset: int = 0) -> list[Row]:
        return await self._list_rows(user, id, wanted, limit, offset, after=0)

    async def iterate_rows(self, user: User, id: str, wanted: RowFilter) -> AsyncIterator[list[Row]]:
        """Yields all the rows that the user may see, a page at a time."""
        after = 0
        while rows := await self._list_rows(user, id, wanted, PAGE, 0, after):
            yield rows
            after = rows[-1].number

    async def propose(
        self,
        user: User,
        *,
        tool: str,
        table: str,
        arguments: Arguments,
        reason: str,
        caller: str,
        thread_id: str | None = None,
    ) -> Run:
        """Starts a run that proposes a change set, with no model."""
        call = Call(CHANGES, "propose", {"tool": tool, "table": table, "arguments": arguments, "reason": reason})
        return await self.sessions.start_call(user, call, caller=caller, thread_id=thread_id, text=reason)

    async def explain_no_undo(self, user: User, id: str) -> str:
        """Says why no row of the user's set can be undone, or returns an empty text if some can."""
        try:
            await self.follow_ups.find_undo(user, id, None, is_a_trial=True)
        except Conflict as error:
            return str(error)
        return ""

    async def undo(self, user: User, id: str, rows: Sequence[int] | None = None, *, caller: str) -> Run:
        """Starts the undo in a new chat, and returns once it waits for approval."""
        source = (await self.follow_ups.find_undo(user, id, rows, is_a_trial=True)).source
        await self.db.run(queries.check_no_follow_up, id)
        # The chat takes this for the user's own words, so it must not hold the reason, which a model may have written.
        text = _("Undo: %(reason)s", reason=title(source.server, source.tool))
        run = await self.sessions.start_call(user, _follow_up_call("undo", id, rows), caller=caller, text=text)
        return await self._wait_for_card(user, run)

    async def retry(self, user: User, id: str, rows: Sequence[int] | None = None, *, caller: str) -> Run:
        """Proposes the rows that were left, and returns once they wait for approval."""
        source = (await self.follow_ups.find_retry(user, id, rows, is_a_trial=True)).source
        await self.db.run(queries.check_no_follow_up, id)
        call = _follow_up_call("retry", id, rows)
        text = _("Another try: %(call)s", call=title(source.server, source.tool))
        try:  # in its own chat, where the files are that its rows may name
            run = await self.sessions.start_call(user, call, caller=caller, thread_id=source.thread_id, text=text)
        except (NotFound, Conflict):
            run = await self.sessions.start_call(user, call, caller=caller, text=text)
        return await self._wait_for_card(user, run)

    async def _wait_for_card(self, user: User, run: Run) -> Run:
        """Raises `Conflict` with the cause if the run has ended without finding a row to send."""
        await run.settled()
        report = await self.sessions.report(user, run.id)
        if report.status == "waiting":
            return run
        cause = (report.steps[0].result if report.steps else report.error) or ""
        with suppress(ValueError):
            cause = json.loads(cause).get("first_problems", _("The records have these values already."))
        raise Conflict(_("No row can be sent. %(cause)s", cause=cause))

    async def _list_rows(
        self, user: User, id: str, wanted: RowFilter, limit: int, offset: int, after: int
    ) -> list[Row]:
        groups = (await self.db.run(queries.get_visible, user, id)).groups
        rows = await self.db.run(queries.list_rows, id, groups, wanted, limit, offset, after)
        masker = await self.db.run(masks.get_masker)
        return await asyncio.to_thread(list, (describe_row(row, self.db.vault, masker, groups is None) for row in rows))


def _follow_up_call(tool: str, id: str, rows: Sequence[int] | None) -> Call:
    arguments: Arguments = {"change": id}
    if rows is not None:
        arguments["rows"] = sorted(set(rows))
    return Call(CHANGES, tool, arguments)
