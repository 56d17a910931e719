"""Plays a plan: each of its calls goes through the gate. Playing it again repeats none of them."""

import asyncio
from dataclasses import dataclass, field
from datetime import date

from glassdesk.core.builtin_servers import WORKFLOWS, only_presents
from glassdesk.core.context import RunContext
from glassdesk.core.errors import Invalid
from glassdesk.core.findings import found_nothing, nothing_to_report
from glassdesk.core.i18n import _
from glassdesk.core.steps import SUCCEEDED, Origin, id_at
from glassdesk.core.tools import Arguments, table_name, title
from glassdesk.features.routines import rechecks
from glassdesk.features.routines.files.following import follow, give_columns, is_query
from glassdesk.features.routines.files.matching import match_tables
from glassdesk.features.routines.filling import fixed_arguments_of, recorded_value_of
from glassdesk.features.routines.fresh_texts import TextWriter, make_brief
from glassdesk.features.routines.plan import PlannedCall, RoutinePlan
from glassdesk.features.routines.rechecks import CompletedCall
from glassdesk.features.routines.recording.recorder import is_a_write
from glassdesk.features.routines.resolving import BoundValues, fill_step, is_overruled, resolve, resolve_references
from glassdesk.features.routines.values.outputs import StepOutput, digest_of, load_output
from glassdesk.gate.gate import Gate
from glassdesk.gate.origins import USER
from glassdesk.gate.request import Call
from glassdesk.inference.models import Models
from glassdesk.runtime.feature import RunKind
from glassdesk.store.db.database import Database
from glassdesk.store.files import list_uploads
from glassdesk.store.opened_files import find
from glassdesk.store.publishing import say
from glassdesk.store.records import RunRecord

MAX_HEADING_LENGTH = 200


def playback_kind(gate: Gate, db: Database, models: Models) -> RunKind:
    """Makes the kind of run that plays the plan of a routine or a workflow.

    The plan is always read from the run's stored JSON, so a run does the same before and after a restart.
    """

    async def play_stored_plan(record: RunRecord, ctx: RunContext) -> None:
        if record.run.sealed_recipe and not record.answer:
            plan = RoutinePlan(**db.vault.open(record.run.sealed_recipe))
            await Playback(plan, ctx, gate, db, TextWriter(db, models, ctx)).play()

    return RunKind(matches=lambda run: run.sealed_recipe is not None, work=play_stored_plan)


@dataclass
class Playback:
    plan: RoutinePlan
    ctx: RunContext
    gate: Gate
    db: Database
    writer: TextWriter
    _completed: list[CompletedCall] = field(default_factory=list)
    # These are the texts that the model has written, under the indexes of their step and their binding.
    _texts: dict[tuple[int, int], str] = field(default_factory=dict)

    @property
    def _today(self) -> date:
        return date.fromisoformat(self.plan.today) if self.plan.today else self.ctx.today

    @property
    def _outputs(self) -> list[StepOutput]:
        return [call.output for call in self._completed]

    async def play(self) -> None:
        for planned in self.plan.steps:
            rechecks.check_tables(planned, fixed_arguments_of(planned), [])
        for index, planned in enumerate(self.plan.steps):
            await self._write_texts()
            await self._call(index, planned)
            await self._follow_opened_file(planned)
            if await self._has_nothing_to_report():
                await say(self.db, self.ctx, id_at(self.ctx.run_id, -1), nothing_to_report())
                return
            await self._check_later_steps()
        await say(self.db, self.ctx, id_at(self.ctx.run_id, -1), _answer_for(self._completed[-1]))

    async def _has_nothing_to_report(self) -> bool:
        """Tells whether a check has found nothing, and has no read left that could find something."""
        if not self.plan.stops_if_empty or not found_nothing([call.step for call in self._completed]):
            return False
        tools = [available.tool for available in await self.gate.list(self.ctx.user)]
        reads = {(tool.server, tool.name) for tool in tools if not is_a_write(tool) and not only_presents(tool.server)}
        latest = len(self._completed) - 1
        for planned in self.plan.steps[latest + 1 :]:
            if (planned.server, planned.tool) not in reads:
                return True
            if not any(binding.step == latest and binding.path is not None for binding in planned.wires):
                return False
        return True

    async def _call(self, index: int, planned: PlannedCall) -> None:
        arguments = await asyncio.to_thread(self._arguments_for, index, planned)
        rechecks.check_tables(planned, arguments, self._completed)
        origins = self._origins_of(index, planned)
        call = Call(planned.server, planned.tool, arguments, id=id_at(self.ctx.run_id, index), origins=origins)
        step = await self.gate.call_once(call, self.ctx)
        if step.status not in SUCCEEDED:
            if len(self.plan.steps) == 1:
                raise Invalid(step.result)
            raise Invalid(f"{title(planned.server, planned.tool)}: {step.result}")
        self._completed.append(CompletedCall(step, await load_output(self.db, self.ctx.user.id, step)))

    async def _write_texts(self) -> None:
        """Writes each text as soon as its results are there, so that one which fails holds back all later writes."""
        for index, planned in enumerate(self.plan.steps):
            for number, binding in enumerate(planned.wires):
                if not binding.rewrite or (index, number) in self._texts:
                    continue
                if max(binding.rewrite.sources, default=-1) < len(self._completed):
                    brief = make_brief(planned, binding, self.plan, self._outputs, self._today)
                    self._texts[index, number] = await self.writer.write(self._text_id(index, number), brief)

    def _text_id(self, index: int, number: int) -> str:
        return id_at(id_at(self.ctx.run_id, index), -1 - number)

    def _arguments_for(self, index: int, planned: PlannedCall) -> Arguments:
        values = resolve_references(planned, self.plan, self._outputs, self._today)
        texts: BoundValues = []
        for number, binding in enumerate(planned.wires):
            if binding.is_heading:
                texts.append((binding, self.plan.heading[:MAX_HEADING_LENGTH]))
            if not binding.rewrite:
                continue
            text = self._texts[index, number]
            for part, value in values:  # The model has kept the recorded ids of what the text places.
                if part.at == binding.at and part.step is not None:
                    text = text.replace(recorded_value_of(planned, part), value)
            texts.append((binding, text))
        arguments = follow(planned, fill_step(planned, values + texts), self.plan.moves)
        empty_tables = self._list_empty_tables()
        if is_query(planned) and empty_tables:
            return arguments | {"sql": give_columns(arguments["sql"], empty_tables)}
        return arguments

    def _list_empty_tables(self) -> dict[str, dict[str, str]]:
        """Returns the recorded columns of each table that shows none in this run, since its list is empty."""
        tables = {}
        for planned, call in zip(self.plan.steps, self._completed, strict=False):
            outline = call.step.table_outline
            if outline and not outline.columns and planned.basis and planned.basis.columns:
                tables[table_name(call.step.id)] = planned.basis.columns
        return tables

    async def _follow_opened_file(self, planned: PlannedCall) -> None:
        """Points the later steps at the tables of a file that an earlier step has made, and this one has opened."""
        if not planned.tables:
            return
        uploads = await self.db.run(list_uploads, self.ctx.user.id)
        upload = find(uploads, self._completed[-1].output.value["file"])
        if upload is None:
            raise Invalid(_("There is no such file."))
        moves, gaps = await asyncio.to_thread(match_tables, self.plan, planned.tables, upload, {})
        if gaps:
            raise Invalid(" ".join(gap.message for gap in gaps))
        self.plan.moves += moves

    async def _check_later_steps(self) -> None:
        """Raises if the last result rules out any later step, so that no write before that step is sent in vain."""
        latest = len(self._completed) - 1
        await asyncio.to_thread(self._check_result, latest)
        if any(premise.step == latest for premise in self.plan.premises):
            digest = await digest_of(self.db, self.ctx.user.id, self._outputs[latest])
            rechecks.check_premises(self.plan, self._completed, digest)

    def _check_result(self, latest: int) -> None:
        rechecks.check_doubts(self.plan, self._completed, self.plan.moves)
        rechecks.check_pages(self.plan, self._completed)
        rechecks.check_complete(self.plan, self._completed)
        rechecks.check_changes(self.plan, self._completed)
        rechecks.check_charts(self._completed)
        rechecks.check_earlier_version(self.plan, self._completed)
        for planned in self.plan.steps[latest + 1 :]:
            bindings = [each for each in planned.wires if each.step == latest and not is_overruled(each, planned)]
            fill_step(planned, [(each, resolve(each, self.plan, self._outputs, self._today)) for each in bindings])

    def _origins_of(self, index: int, planned: PlannedCall) -> dict[str, Origin]:
        """Says where each argument came from: the routine itself, the user, an earlier step, or the model."""
        if not planned.wires and planned.server == WORKFLOWS:
            return {}
        origins = dict.fromkeys(planned.arguments, Origin(source="routine"))
        sources = []
        for binding in planned.wires:
            name = str(binding.at[0])
            fills_whole_argument = not binding.span and len(binding.at) == 1
            if binding.input and fills_whole_argument:
                origins[name] = USER
            if binding.step is not None:
                sources.append((name, self._completed[binding.step].step))
        # Untrusted steps come last, so that one of them is named if an argument has several sources.
        for name, step in sorted(sources, key=lambda pair: pair[1].untrusted):
            origins[name] = Origin(source=step.id, title=title(step.server, step.tool), untrusted=step.untrusted)
        for number, binding in enumerate(planned.wires):
            if binding.rewrite:
                untrusted = any(self._completed[source].step.untrusted for source in binding.rewrite.sources)
                note = _("written by the model from this run's results")
                origin = Origin(source=self._text_id(index, number), untrusted=untrusted, note=note)
                origins[str(binding.at[0])] = origin
        return origins


def _answer_for(last: CompletedCall) -> str:
    if last.step.server != WORKFLOWS:
        return _("The routine has run. Its results are in the steps.")
    result = last.output.value
    if isinstance(result, dict):
        return str(result.get("answer") or _("Done."))
    return str(result)
