"""Takes a change set from its draft to its end: plan, ask, apply, and ask again for as long as rows are left.

All that it knows is stored, so after a restart it goes on from where it was.
"""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from glassdesk.core.call_facts import CallFacts
from glassdesk.core.changes import ChangeState
from glassdesk.core.context import EVAL, SCHEDULE, TOUR, RunContext
from glassdesk.core.i18n import _
from glassdesk.core.steps import Approval
from glassdesk.core.tools import Arguments, Tool
from glassdesk.features.changes import queries
from glassdesk.features.changes.applying import Applier, select_due
from glassdesk.features.changes.details import Group, Notes, RowDetails
from glassdesk.features.changes.drafts import CHUNK, Draft, ServerAway, find_write
from glassdesk.features.changes.patience import AWAY_SECONDS, Patience
from glassdesk.features.changes.planning import Planner
from glassdesk.features.changes.readers.service import Readers
from glassdesk.features.changes.records import Records
from glassdesk.features.changes.row_templates import REFERENCE
from glassdesk.features.changes.turns import Turns
from glassdesk.gate.catalogue import AvailableTool
from glassdesk.gate.origins import is_by_model
from glassdesk.gate.request import GivenApproval
from glassdesk.gate.row_calls import Permit, RowCalls
from glassdesk.gate.running_call import RunningCall
from glassdesk.gate.source_warnings import name_values_from_sources, warn_of_sources
from glassdesk.gate.stages.approval import expiry_for, explain_denial
from glassdesk.gate.stages.escalation import list_untrusted_reads
from glassdesk.store import accounts, changes, masks, preferences, steps
from glassdesk.store.db.database import Database
from glassdesk.store.records import load_thread
from glassdesk.store.sources import Read
from glassdesk.store.tables.base import new_id
from glassdesk.store.tables.changes import ChangeSetRow

OWNER = ""
PROGRESS_SECONDS = 0.5

# A cover is a standing approval. Given a step's id, its tool and its planned rows, it names itself if it covers them.
Cover = Callable[[Database, RunContext, str, Tool, Sequence[tuple[Arguments, CallFacts]]], Awaitable[str | None]]


@dataclass
class Proposal:
    call: RunningCall
    calls: RowCalls
    readers: Readers
    covers: Sequence[Cover]
    notes: Notes = field(default_factory=Notes)
    # This says who has rejected rows, or that a card has expired.
    denial: str = ""
    _next_progress: float = 0

    def __post_init__(self) -> None:
        self._db = self.call.request.db
        self._ctx = self.call.ctx
        self._id = self.call.step_id
        self._patience = Patience(self.calls.commits)

    async def carry_out(self, make_draft: Callable[[], Awaitable[Draft]]) -> None:
        change = await self._db.run(queries.find, self._id)
        if change is None or change.state == "planning":
            change = await self._plan(await make_draft())
        else:
            self.notes = Notes(**change.notes)
            await self._db.run(queries.take_up, self._ctx, self._id)

        while True:
            if self.notes.card:
                await self._wait_for_decision(self.notes.card)
            waiting = await self._db.run(queries.list_groups_with_planned_rows, self._id)
            undecided = [name for name in waiting if not self.notes.groups[name].may_go]
            if waiting and (self.notes.pause or OWNER in undecided):
                await self._draw_up_card(change, OWNER)
            elif not await self._apply_due(change):
                if not undecided:
                    return
                await self._draw_up_card(change, undecided[0])

    async def _plan(self, draft: Draft) -> ChangeSetRow:
        tool = draft.available.tool
        records = await Records.of(tool, self.calls, self.readers, self._patience, draft.named_reader)
        masker = await self._db.run(masks.get_masker)
        change = ChangeSetRow(
            id=self._id,
            user_id=self._ctx.user.id,
            run_id=self._ctx.run_id,
            thread_id=self._ctx.thread_id,
            server=tool.server,
            tool=tool.name,
            reason=masker.mask_text(draft.reason),
            kind=draft.kind,
            source=draft.source,
        )
        await self._db.run(queries.begin, self._ctx, change)
        planner = Planner(draft, records, self._show_progress)
        await planner.plan()
        self.notes = planner.notes

        is_repeated = await self._db.run(queries.has_sent_the_same, change, self.notes.digest)
        if is_repeated:
            self.notes.warnings.append(_("These very rows were proposed before in this chat, and some were sent."))
        untrusted = [*await list_untrusted_reads(self.call.request), *filter(None, [draft.untrusted_source])]
        if untrusted and draft.kind == "table" and await self._may_be_a_models():
            self.notes.warnings.append(await self._warn_of_sources(untrusted, draft))

        owners = self.notes.groups.get(OWNER)
        if self._ctx.caller == EVAL and self.notes.is_simulated:
            for group in self.notes.groups.values():
                group.is_covered = True
        elif owners and draft.kind == "table" and planner.may_be_covered and not is_repeated:
            is_risky = bool(untrusted or self.notes.warnings)
            is_plain_write = draft.row_count == 1 and planner.is_all_allowed and not is_risky
            owners.standing_rule = "" if is_plain_write else await self._find_cover(records, draft.row_count)
            owners.is_covered = is_plain_write or bool(owners.standing_rule)
        await self._save("applying")
        return change

    async def _warn_of_sources(self, untrusted: list[Read], draft: Draft) -> str:
        warning = await warn_of_sources(self.call.request, untrusted)
        if draft.untrusted_source is None:
            return warning
        names = [name for name, value in draft.written.items() if REFERENCE.search(json.dumps(value))]
        return f"{warning} {name_values_from_sources(names)}"

    async def _may_be_a_models(self) -> bool:
        """Tells whether a model may have had a part in the proposal. It has none in a person's own, or in the tour."""
        if self._ctx.caller == TOUR:
            return False
        thread = await self._db.run(load_thread, self._ctx.user.id, self._ctx.thread_id)
        return is_by_model(self.call.request.call, thread)

    async def _find_cover(self, records: Records, row_count: int) -> str:
        if not self.covers or self._ctx.caller != SCHEDULE:
            return ""

        def describe(sealed: str) -> tuple[Arguments, CallFacts]:
            details = RowDetails.open(sealed, self._db.vault)
            aim = records.pairing.aim(details.exact_arguments)
            return details.arguments, records.find_facts(aim, details.shown, row_count)

        numbers = await self._db.run(queries.list_numbers, self._id, ["planned"])
        rows = []
        for start in range(0, len(numbers), CHUNK):
            stored = await self._db.run(queries.load_rows, self._id, numbers[start : start + CHUNK])
            rows += await asyncio.to_thread(list, (describe(row.sealed) for row in stored))
        for cover in self.covers:
            rule = await cover(self._db, self._ctx, self._id, records.pairing.write, rows)
            if rule:
                await self.call.request.publish(steps.allow_by, self._id, rule)
                return rule
        return ""

    async def _draw_up_card(self, change: ChangeSetRow, group_name: str) -> None:
        group = self.notes.groups.get(group_name, Group())
        warnings = [self.notes.pause] if self.notes.pause else [*group.warnings, *self.notes.warnings]
        self.notes.card = Approval(
            id=new_id(),
            approvers=group.name,
            expires_at=expiry_for(await self._db.run(preferences.get_controls)),
            rule=group.rule,
            warnings=warnings,
            origins=dict(self.call.request.call.origins),
            simulated=self.notes.is_simulated,
            change_id=self._id,
            reason=change.reason,
        )
        await self._save("waiting")

    async def _wait_for_decision(self, card: Approval) -> None:
        if not await self._db.run(queries.has_been_asked, card.id):
            await self.call.show_card(card, card.rule or _("A change set always asks"))
        decided = await self.call.wait_for_card(card)

        name = card.approvers.casefold()
        if decided.decision != "approve":
            self.denial = explain_denial(card, decided)
            # The owner speaks for all rows, and a second approver only for their own.
            is_by_owner = name == OWNER or decided.decision == "withdraw"
            await self._db.run(queries.skip_rest, self._ctx, self._id, self.denial, None if is_by_owner else name)
        elif not self.notes.pause:
            group = self.notes.groups[name]
            group.approved_by = decided.decided_by or ""
            group.approved_at = decided.decided_at
            group.approval = card
        self.notes.card = None
        self.notes.pause = ""
        await self._save("applying")

    async def _apply_due(self, change: ChangeSetRow) -> bool:
        """Makes a pass over the rows that may go, and tells whether there were any."""
        permits = {name: await self._permit_of(group) for name, group in self.notes.groups.items() if group.may_go}
        open_rows = await self._db.run(queries.list_open_rows, self._id)
        due = select_due(open_rows, permits)
        is_anything_to_send = any(row.status == "planned" for row in due)
        if not is_anything_to_send:
            return False

        available = await self._wait_for_tool(change.server, change.tool)
        records = await Records.of(available.tool, self.calls, self.readers, self._patience, self.notes.named_reader)
        row_count = sum(changes.count_statuses((await self._db.run(queries.get, self._id)).tallies).values())
        done = row_count - len(open_rows)

        def note_progress() -> None:
            nonlocal done
            done += 1
            self._show_progress(done / row_count)

        applier = Applier(self.notes, note_progress)
        undone = await self._find_undone_records(change)
        needs_facts = any(rule.tests_a_move for rule in available.rules)
        self.call.note(progress=done / row_count)
        turns = Turns(change, row_count, records, undone, self._patience, permits, needs_facts, applier.is_halted)
        await applier.apply(turns, due)
        await self.calls.commits.commit()
        await self._save("applying")
        return True

    async def _find_undone_records(self, change: ChangeSetRow) -> Records | None:
        if not self.notes.is_by_inverse:
            return None
        source = await self._db.run(queries.get, change.source)
        available = await self._wait_for_tool(source.server, source.tool)
        named = Notes(**source.notes).named_reader
        return await Records.of(available.tool, self.calls, self.readers, self._patience, named)

    async def _wait_for_tool(self, server: str, tool: str) -> AvailableTool:
        """Finds a tool, and waits for it if its server is on and is only away."""
        deadline = time.monotonic() + AWAY_SECONDS
        while True:
            try:
                return await find_write(self.call, server, tool)
            except ServerAway:
                if time.monotonic() > deadline:
                    raise
            await asyncio.sleep(0.5)

    async def _permit_of(self, group: Group) -> Permit:
        if group.approval is None:
            return Permit(standing_rule=group.standing_rule)
        approver = accounts.as_user(await self._db.run(accounts.get_by_name, group.approved_by))
        return Permit(GivenApproval(approver, group.approval, group.approved_at))

    async def _save(self, state: ChangeState) -> None:
        await self._db.run(queries.save, self._ctx, self._id, state, self.notes.model_dump(mode="json"))

    def _show_progress(self, progress: float) -> None:
        if time.monotonic() >= self._next_progress:
            self._next_progress = time.monotonic() + PROGRESS_SECONDS
            self.call.note(progress=progress)
