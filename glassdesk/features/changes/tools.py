"""Defines the tools that make a change set: from a table, as an undo, or as another try."""

import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from glassdesk.agent.aliases import alias_for
from glassdesk.core.changes import CHANGES
from glassdesk.core.context import CallContext
from glassdesk.core.controls import validate_as
from glassdesk.core.i18n import _
from glassdesk.core.tools import Result, title
from glassdesk.features.changes import queries
from glassdesk.features.changes.details import Notes
from glassdesk.features.changes.drafts import MAX_ROWS, Draft, draft_from_table, find_write
from glassdesk.features.changes.follow_ups import FollowUp, FollowUps
from glassdesk.features.changes.proposals import Cover, Proposal
from glassdesk.features.changes.readers.definitions import NamedReader
from glassdesk.features.changes.readers.service import Readers
from glassdesk.features.data.sql_runner import SqlRunner
from glassdesk.gate.request import Declined
from glassdesk.gate.row_calls import RowCalls
from glassdesk.gate.running_call import RunningCall
from glassdesk.store import changes
from glassdesk.store.db.database import Database
from glassdesk.toolbox.builtin import tool as declare_tool
from glassdesk.toolbox.signatures import Schema

# The model is told the first row of each of these statuses, with so much of its result.
_PROBLEMS = ("denied", "stale", "failed", "unconfirmed", "unknown", "skipped")
PROBLEM_LENGTH = 200
REASONS_SHOWN = 3

_CUES = (
    r"\b(?:each|every|all(?: the| these)?) (?:row|record|line)s?\b|\bin bulk\b|\bprice list\b|\bmail merge\b"
    r"|\bchange set\b|批量|每一?行|一括|差し込み|各行"
)
_READER = Schema(description='Only if asked to name one: {"tool": a read, "arguments": {its own: the write\'s}}')
ChangeId = Annotated[str, Schema(maxLength=64)]
RowNumbers = Annotated[Sequence[int] | None, Schema(maxItems=MAX_ROWS, maxLength=10 * MAX_ROWS)]


@dataclass(frozen=True)
class ChangeTools:
    db: Database
    readers: Readers
    runner: SqlRunner
    follow_ups: FollowUps
    covers: Sequence[Cover]

    @declare_tool(CHANGES, "write", is_private=True, cues=_CUES, composed=("tool", "arguments", "reason", "reader"))
    async def propose(
        self,
        call: CallContext,
        tool: Annotated[str, Schema(description="A write, as SERVER__TOOL", maxLength=300)],
        table: Annotated[str, Schema(description="A step's or an upload's", maxLength=300)],
        arguments: Annotated[dict[str, Any], Schema(description='Its own for one row, with "{{column}}" for a cell')],
        reason: Annotated[str, Schema(description="Why, for the approver", maxLength=2000)],
        reader: Annotated[dict[str, Any] | None, _READER] = None,
    ) -> Result:
        """Make one call of a write for each row of a table. The user sees all rows, and approves them once."""

        async def make_draft(running: RunningCall) -> Draft:
            draft = await draft_from_table(running, self.runner, tool, table, arguments, reason)
            if reader:
                draft.named_reader = validate_as(NamedReader, reader)
            return draft

        return await self._carry_out(call, make_draft)

    @declare_tool(CHANGES, "write", is_private=True, for_model=False)
    async def undo(self, call: CallContext, change: ChangeId, rows: RowNumbers = None) -> Result:
        """Put back what a change set has changed."""

        async def make_draft(running: RunningCall) -> Draft:
            follow_up = await self.follow_ups.find_undo(call.user, change, rows)
            return await _draft_from(follow_up, running, "undo")

        return await self._carry_out(call, make_draft)

    @declare_tool(CHANGES, "write", is_private=True, for_model=False)
    async def retry(self, call: CallContext, change: ChangeId, rows: RowNumbers = None) -> Result:
        """Propose again the rows that a change set has left."""

        async def make_draft(running: RunningCall) -> Draft:
            follow_up = await self.follow_ups.find_retry(call.user, change, rows)
            return await _draft_from(follow_up, running, "retry")

        return await self._carry_out(call, make_draft)

    async def _carry_out(self, call: CallContext, make_draft: Callable[[RunningCall], Awaitable[Draft]]) -> Result:
        assert isinstance(call, RunningCall)
        with call.ctx.clock.paused():
            async with RowCalls(call.request).opened() as calls:
                proposal = Proposal(call, calls, self.readers, self.covers)
                await proposal.carry_out(lambda: make_draft(call))
        return await self._summarise(call, proposal)

    async def _summarise(self, call: RunningCall, proposal: Proposal) -> Result:
        """Reports on the set in words whose length does not grow with its rows."""
        change = await self.db.run(queries.get, call.step_id)
        counts = changes.count_statuses(change.tallies)
        summary: dict[str, Any] = {"change_id": change.id, "tool": alias_for(change.server, change.tool)}
        summary |= {"rows": sum(counts.values()), "counts": counts}

        rows = await self.db.run(queries.list_first_of_each, change.id, [each for each in _PROBLEMS if each in counts])
        problems = [f"{row.number} ({row.status}): {(row.result or '')[:PROBLEM_LENGTH]}" for row in rows]
        if problems:
            summary["first_problems"] = "\n".join(problems)
        is_nothing_sent = counts.keys() <= {"denied", "skipped", "stale", "unchanged"}
        denial = proposal.denial
        if denial and not is_nothing_sent:  # Its words say that nothing was done.
            denial = _("This holds only for the skipped rows: %(denial)s", denial=denial)
        notes = [denial, proposal.notes.no_reader]
        if any(tally.get("changed_unasked") for tally in change.tallies.values()):
            notes.append(_("Some rows also changed fields that they were not asked to."))
        idle = await self.db.run(queries.find_first_without_effect, change.id)
        if idle:
            reply = (idle.result or "")[:PROBLEM_LENGTH]
            notes.append(_("Rows that count as sent had no effect, as their tool says: %(reply)s", reply=reply))
        if any(notes):
            summary["note"] = " ".join(filter(None, notes))
        text = json.dumps(summary, ensure_ascii=False)

        if is_nothing_sent and (proposal.denial or counts.keys() == {"denied"}):
            raise Declined(text)
        has_servers_words = any(row.status in ("failed", "unconfirmed", "unknown") for row in rows)
        tools = call.request.catalogue.named(change.server, change.tool)
        return Result(text, untrusted=has_servers_words and any(tool.untrusted for tool in tools))


async def _draft_from(follow_up: FollowUp, call: RunningCall, kind: str) -> Draft:
    source = follow_up.source
    available = await find_write(call, source.server, follow_up.tool)
    reason = source.reason
    if kind == "undo":
        reason = _("Undo: %(reason)s", reason=source.reason or title(source.server, source.tool))
    draft = Draft(kind, source.id, reason, available, len(follow_up.rows), follow_up.iterate_chunks())
    draft.is_by_inverse = follow_up.is_by_inverse
    if follow_up.tool == source.tool:
        draft.named_reader = Notes(**source.notes).named_reader
    for why, count in list(follow_up.left_out.items())[:REASONS_SHOWN]:
        draft.warnings.append(_("Rows that are left out: %(n)d. %(why)s", n=count, why=why))
    return draft
