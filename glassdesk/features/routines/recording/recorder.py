"""Makes a plan of a chat's calls, by looking for where each of their values came from. No model is asked."""

from collections.abc import Collection, Sequence
from itertools import islice
from typing import Any

from glassdesk.core.arguments import Path, find_leaves_with_paths
from glassdesk.core.tools import Arguments, Tool
from glassdesk.features.routines.plan import Binding, PlannedCall, RoutinePlan, fill_arguments, is_prose, value_at
from glassdesk.features.routines.recording.inputs import InputCollector
from glassdesk.features.routines.recording.sources import SourceFinder
from glassdesk.features.routines.recording.steps import messages_of
from glassdesk.features.routines.recording.texts import TextBinder, is_sql
from glassdesk.features.routines.values.date_mentions import DateMention
from glassdesk.features.routines.values.date_readings import readings_of
from glassdesk.features.routines.values.dates import ExplainedDate, explain_dates
from glassdesk.features.routines.values.results import MAX_VALUES, column_of
from glassdesk.store.pins import version_of
from glassdesk.store.records import RunRecord
from glassdesk.store.tables.runs import StepRow
from glassdesk.text.masking.masks import MASK
from glassdesk.text.value_finder import ValueFinder


class RoutineRecorder:
    def __init__(self, thread: Sequence[RunRecord], run_ids: Collection[str], only_reads: bool) -> None:
        """Starts an empty plan. `run_ids` are the runs of the steps that will be added."""
        self._thread = thread
        self._typed = ValueFinder(messages_of(_runs_that_asked(thread, run_ids)), is_typed=True)
        self._inputs = InputCollector(self._typed)
        self._sources = SourceFinder(self._inputs, self._typed, ValueFinder(messages_of(thread)), only_reads)
        self._texts = TextBinder(self._inputs, self._sources)
        self._steps: list[PlannedCall] = []

    @property
    def plan(self) -> RoutinePlan:
        return RoutinePlan(steps=self._steps, inputs=self._inputs.all)

    def add(self, step: StepRow, exact: Arguments, tool: Tool) -> None:
        """Adds a step to the plan. `exact` are its arguments as they were sent, with no secret masked."""
        leaves = list(islice(find_leaves_with_paths(step.arguments), MAX_VALUES))
        logged = step.logged_arguments or step.arguments  # The log also masks the secrets within a text.
        secret_paths = [path for path, value in leaves if column_of([exact, logged], path) != [value, value]]
        dates = self._explain_dates(step, tool)

        bindings: list[Binding] = []
        for path, value in leaves:
            dates_here = [date for date in dates if date.mention.at == path]
            if path in secret_paths:
                bindings.append(Binding(at=path, input=self._inputs.add_secret(path, value_at(exact, path))))
            elif dates_here:
                bindings += [self._bind_date(date, dates) for date in dates_here]
            elif not _is_filled(path, bindings):
                bindings += self._bind_whole_value(value, path, step.arguments, tool)

        # Texts come last, so that they use the inputs and the items that whole values have settled.
        for path, value in leaves:
            if isinstance(value, str) and not _is_filled(path, bindings):
                taken = [binding.span for binding in bindings if binding.at == path and binding.span]
                bindings += self._texts.bind_parts(value, path, tool, taken)

        paths = [path for path, _value in leaves]
        bindings.sort(key=lambda binding: _position_of(binding, paths))
        arguments = fill_arguments(step.arguments, [(Binding(at=path), MASK) for path in secret_paths])
        self._steps.append(
            PlannedCall(
                server=step.server, tool=step.tool, version=version_of(tool), arguments=arguments, wires=bindings
            )
        )
        self._sources.add_result(step)

    def _explain_dates(self, step: StepRow, tool: Tool) -> list[ExplainedDate]:
        def is_from_a_result(date: DateMention) -> bool:
            can_be_bound = not date.span or is_sql(date.at, tool) or is_prose(date.at)
            if not can_be_bound or date.is_part:
                return False
            return any(result.paths_of(date.text) for result in self._sources.results)

        day = next(record.day for record in self._thread if record.run.id == step.run_id)
        used_periods = [each.default for each in self._inputs.of_kind("period")]
        return explain_dates(step.arguments, readings_of(self._typed, day), used_periods, is_from_a_result)

    def _bind_date(self, date: ExplainedDate, all_dates: Sequence[ExplainedDate]) -> Binding:
        """Binds a date to an input. That is named after the argument, if the argument alone holds the period."""
        mention, reading, form = date
        uses_of_period = sum(each.reading.period == reading.period for each in all_dates)
        is_whole_period = not mention.span and uses_of_period == 1
        named_after: Path = mention.at if is_whole_period else ["period"]
        name = self._inputs.get_or_add(reading.period, named_after, kind="period")
        return Binding(at=mention.at, span=mention.span, input=name, form=form, earlier=reading.earlier)

    def _bind_whole_value(self, value: Any, path: Path, arguments: Arguments, tool: Tool) -> list[Binding]:
        """Binds a value, or the whole list of which it is the first item. Returns no binding if it has no source."""
        parent = value_at(arguments, path[:-1])
        if path[-1] == 0:
            list_source = self._sources.find_for_list(parent)
            if list_source:
                return [Binding(at=path[:-1], **list_source)]
        typed_beside = {
            each for _path, each in find_leaves_with_paths(parent) if isinstance(each, str) and self._typed.holds(each)
        }
        source = self._sources.find(value, path, tool, context=typed_beside)
        return [Binding(at=path, **source)] if source else []


def _runs_that_asked(thread: Sequence[RunRecord], run_ids: Collection[str]) -> list[RunRecord]:
    """Returns the recorded runs, each with the run before it if that made no call.

    The assistant may have asked a question there, so that the recorded run's message is only the answer.
    """
    next_records = [*thread[1:], thread[-1]]
    return [
        record
        for record, next_record in zip(thread, next_records, strict=True)
        if record.run.id in run_ids or (next_record.run.id in run_ids and not record.tool_steps)
    ]


def _is_filled(path: Path, bindings: Sequence[Binding]) -> bool:
    """Tells whether a binding replaces all of this value, or the list that holds it."""
    return any(not binding.span and binding.at == path[: len(binding.at)] for binding in bindings)


def _position_of(binding: Binding, paths: list[Path]) -> tuple[int, tuple[int, ...]]:
    """Returns a key that sorts bindings as their values stand in the arguments."""
    first_path = [*binding.at, 0] if binding.form == "list" else binding.at
    return paths.index(first_path), binding.span or ()
