"""Loads the chat that a routine is saved from: what its user typed, and what its calls gave."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from glassdesk.core.rows import ROWS_TYPE
from glassdesk.core.steps import Step
from glassdesk.core.tools import Arguments, Tool, short_id
from glassdesk.features.routines import queries
from glassdesk.features.routines.plan import PlannedCall, Routine, RoutinePlan
from glassdesk.features.routines.recording.recorder import RoutineRecorder
from glassdesk.features.routines.recording.steps import steps_that_worked
from glassdesk.features.routines.values.ties import StepOutput
from glassdesk.store import files, records
from glassdesk.store.db.database import Database
from glassdesk.store.records import RunRecord
from glassdesk.store.tables.runs import StepRow
from glassdesk.toolbox.result_tables import value_of

# Each tool stands under its server's name and its own.
Tools = Mapping[tuple[str, str], Tool]


@dataclass(frozen=True)
class RecordedChat:
    thread: Sequence[RunRecord]
    steps: Sequence[StepRow]  # The routine is made of these.
    outputs: Sequence[StepOutput]  # There is one for each of the steps.

    @classmethod
    async def load(cls, db: Database, thread: Sequence[RunRecord], steps: Sequence[StepRow]) -> "RecordedChat":
        return cls(thread, steps, [await load_output(db, thread[-1].run.user_id, step) for step in steps])

    @classmethod
    async def find(cls, db: Database, routine: Routine) -> "RecordedChat | None":
        """Finds the owner's first chat that made exactly this routine's calls, unless it has been deleted."""
        for user_id, run_id in await db.run(queries.list_runs_with_last_call, routine):
            thread = await db.run(records.load_up_to, user_id, run_id)
            steps = _match_steps(routine.plan, steps_that_worked(thread))
            if steps:
                return await cls.load(db, thread, steps)
        return None

    def draft(self, db: Database, tools: Tools) -> RoutinePlan:
        """Makes a plan with every binding that can be found, and with no bases."""
        only_reads = all(tools[step.server, step.tool].effect == "read" for step in self.steps)
        recorder = RoutineRecorder(self.thread, {step.run_id for step in self.steps}, only_reads)
        for step in self.steps:
            recorder.add(step, db.vault.open(step.sealed_arguments), tools[step.server, step.tool])
        return recorder.plan


async def load_output(db: Database, user_id: str, step: Step | StepRow) -> StepOutput:
    table_ids = [file.id for file in Step.model_validate(step).files if file.media_type == ROWS_TYPE]
    table = None
    if table_ids:
        stored = await db.run(files.get_owned, user_id, table_ids[0])
        table = stored.content
    return StepOutput(await value_of(db, user_id, step), short_id(step.id), table)


def _match_steps(plan: RoutinePlan, worked: Sequence[StepRow]) -> list[StepRow]:
    """Returns a step of the chat for each of the plan's, in their order, or else none at all."""
    wanted = list(plan.steps)
    found: list[StepRow] = []
    for step in reversed(worked):
        if wanted and _call_of(step) == _call_of(wanted[-1]):
            wanted.pop()
            found.insert(0, step)
    return [] if wanted else found


def _call_of(step: StepRow | PlannedCall) -> tuple[str, str, Arguments]:
    return step.server, step.tool, step.arguments
