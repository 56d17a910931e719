"""Migrates a stored plan, and stores it again.

Its steps, inputs and digest stay. Each value that it cannot account for gets a binding that waits for its owner. The
chat that it was saved from tells what was typed. If that has been deleted, only the inputs' defaults count as typed.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from glassdesk.core.users import User
from glassdesk.features.routines import queries
from glassdesk.features.routines.files.recorded import add_file_inputs
from glassdesk.features.routines.migration.steps import StepMigration
from glassdesk.features.routines.plan import (
    PLAN_VERSION,
    Basis,
    Premise,
    Routine,
    RoutinePlan,
)
from glassdesk.features.routines.recording.chat import RecordedCall, load_calls
from glassdesk.features.routines.recording.draft import find_basis, list_fields
from glassdesk.features.routines.recording.inputs import InputCollector
from glassdesk.features.routines.recording.premises import find_premises, is_a_lookup, takes_from_results
from glassdesk.features.routines.recording.recorder import is_a_write
from glassdesk.features.routines.recording.sources import SourceFinder
from glassdesk.features.routines.recording.steps import messages_of, steps_that_worked
from glassdesk.features.routines.recording.values import ValueBinder
from glassdesk.features.routines.values import paging
from glassdesk.gate.gate import Gate
from glassdesk.store import records
from glassdesk.store.db.database import Database
from glassdesk.store.records import RunRecord
from glassdesk.store.tables.files import UploadRow
from glassdesk.store.tables.runs import StepRow
from glassdesk.text.value_finder import ValueFinder
from glassdesk.toolbox.toolbox import Toolbox


@dataclass(frozen=True)
class Migrations:
    db: Database
    gate: Gate
    toolbox: Toolbox

    async def bring_up_to_date(self, user: User, routine: Routine) -> Routine:
        if routine.plan.version == PLAN_VERSION:
            return routine
        thread, calls = await _find_chat(self.db, routine)
        used = {(step.server, step.tool) for step in routine.plan.steps}
        writes = {(call.server, call.tool) for call in calls if call.step.may_have_written or call.step.approval}
        is_sure = True
        if not calls:
            await self.toolbox.settled(user)
            tools = [available.tool for available in await self.gate.list(user)]
            writes = used - {(tool.server, tool.name) for tool in tools if not is_a_write(tool)}
            is_sure = used <= {(tool.server, tool.name) for tool in tools}
        uploads = await self.db.run(queries.list_owners_uploads, routine.id)
        plan = await asyncio.to_thread(_migrate_plan, routine.plan, thread, calls, uploads, writes)
        if is_sure:  # Otherwise a tool is out of reach, and it is done again once that is known to read or to write.
            plan = await self.db.run(queries.store_migrated, routine.id, plan)
        return replace(routine, plan=plan)


async def _find_chat(db: Database, routine: Routine) -> tuple[Sequence[RunRecord], list[RecordedCall]]:
    """Finds the owner's first chat that made exactly this routine's calls, unless it has been deleted."""
    for user_id, run_id in await db.run(queries.list_runs_with_last_call, routine):
        thread = await db.run(records.load_up_to, user_id, run_id)
        wanted = [(step.server, step.tool, step.arguments) for step in routine.plan.steps]
        found: list[StepRow] = []
        for step in reversed(steps_that_worked(thread)):
            if wanted and (step.server, step.tool, step.arguments) == wanted[-1]:
                wanted.pop()
                found.insert(0, step)
        if not wanted:
            return thread, await load_calls(db, thread, found)
    return [], []


def _migrate_plan(
    old: RoutinePlan,
    thread: Sequence[RunRecord],
    calls: list[RecordedCall],
    uploads: list[UploadRow],
    writes: set[tuple[str, str]],
) -> RoutinePlan:
    plan = old.model_copy(deep=True, update={"version": PLAN_VERSION, "kept_digest": old.digest})
    add_file_inputs(plan, uploads)
    typed = ValueFinder("\n".join([messages_of(thread), *(str(each.default) for each in old.inputs)]), is_typed=True)
    inputs = InputCollector(typed, plan.inputs)
    plan.inputs = inputs.all
    sources = SourceFinder(inputs, typed)
    values = ValueBinder(inputs, sources, typed, typed, ValueFinder(""))
    only_reads = not any((step.server, step.tool) in writes for step in plan.steps)
    for index, step in enumerate(plan.steps):
        sources.calls = calls[:index]
        is_write = (step.server, step.tool) in writes
        day = calls[index].day if calls else datetime.now(UTC).date()
        StepMigration(plan, index, values, uploads, is_write, only_reads, bool(calls), day).run()
        if is_write:
            step.premises = _find_premises(plan, index, calls, writes)
        if calls:
            step.fields = list_fields(index, calls[index])
            step.basis = step.basis or find_basis(plan, index, calls)
        # Without the chat, these two signs are let pass, since neither proves that there is more.
        basis = step.basis or Basis(more=[paging.FULL_PAGE, "total"])
        step.basis = Basis(more=basis.more, doubts=basis.doubts, columns=basis.columns)
    return plan


def _find_premises(
    plan: RoutinePlan, index: int, calls: list[RecordedCall], writes: set[tuple[str, str]]
) -> list[Premise]:
    if calls:
        return find_premises(plan, index, calls)
    basis = plan.steps[index].basis
    is_condition = basis is not None and any(tie["view"] == "condition" for tie in basis.ties)
    if not is_condition and takes_from_results(plan, index):
        return []
    return [
        Premise(step=earlier, digest="", is_condition=True, is_unreviewed=True)
        for earlier, step in enumerate(plan.steps[:index])
        if is_a_lookup(step) and (step.server, step.tool) not in writes
    ]
