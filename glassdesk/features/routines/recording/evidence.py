"""Holds what is known of a recorded chat, for the modules that find a step's ties. A step is named by its index."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from glassdesk.core.arguments import Path, find_leaves_with_paths, properties_of
from glassdesk.core.builtin_servers import CHARTS, REPORTS
from glassdesk.features.routines.plan import Binding, PlannedCall, RoutinePlan, fixed_arguments_of
from glassdesk.features.routines.recording.chat import RecordedChat, Tools
from glassdesk.features.routines.recording.steps import brings_facts, messages_of, steps_that_worked
from glassdesk.features.routines.values.results import MAX_VALUES, RecordedResult
from glassdesk.store.tables.runs import StepRow
from glassdesk.text.value_finder import ValueFinder

MAX_SHOWN_LENGTH = 60


@dataclass
class Evidence:
    plan: RoutinePlan
    tools: Tools
    chat: RecordedChat | None  # There is none if it has been deleted.
    draft: RoutinePlan  # This is the plan with the bindings that its owner has removed, too.

    @cached_property
    def typed(self) -> ValueFinder:
        """Holds what the user typed. Without the chat, only the inputs' defaults are known of that."""
        if self.chat:
            return ValueFinder(messages_of(self.chat.thread), is_typed=True)
        return ValueFinder("\n".join(str(each.default) for each in self.plan.inputs), is_typed=True)

    @cached_property
    def results(self) -> list[RecordedResult]:
        if not self.chat:
            return []
        return [RecordedResult(step.arguments, step.result or "") for step in self.chat.steps]

    @cached_property
    def result_texts(self) -> list[ValueFinder]:
        return [ValueFinder(result.text) for result in self.results]

    @cached_property
    def omitted_steps(self) -> list[StepRow]:
        """Lists the chat's calls whose results the model had, but which are no part of the routine."""
        if not self.chat:
            return []
        kept = {step.id for step in self.chat.steps}
        return [step for step in steps_that_worked(self.chat.thread) if brings_facts(step) and step.id not in kept]

    @cached_property
    def omitted_results(self) -> ValueFinder:
        return ValueFinder("\n".join(step.result or "" for step in self.omitted_steps))

    def is_write(self, step: PlannedCall) -> bool:
        return self.tools[step.server, step.tool].effect == "write"

    def has_an_effect(self, step: PlannedCall) -> bool:
        return self.is_write(step) or step.server == REPORTS

    def follows_a_file(self, index: int) -> bool:
        """Tells whether a chart or a report was made before this step."""
        return any(step.server in (CHARTS, REPORTS) for step in self.draft.steps[:index])

    def facts_before(self, index: int) -> list[int]:
        """Lists the earlier steps that gave data, whether they read or wrote."""
        return [earlier for earlier in range(index) if brings_facts(self.plan.steps[earlier])]

    def reads_before(self, index: int) -> list[int]:
        return [earlier for earlier in self.facts_before(index) if not self.is_write(self.plan.steps[earlier])]

    def read_results_before(self, index: int) -> list[RecordedResult]:
        if not self.chat:
            return []
        return [self.results[read] for read in self.reads_before(index)]

    def own_values_of(self, step: PlannedCall) -> list[tuple[Path, Any]]:
        """Returns the model's own values: the arguments without the bound parts, the typed values and the defaults."""
        schemas = properties_of(self.tools[step.server, step.tool].schema)
        defaults = {name: schema.get("default") for name, schema in schemas.items() if isinstance(schema, dict)}
        own = []
        for path, value in islice(find_leaves_with_paths(fixed_arguments_of(step)), MAX_VALUES):
            says_something = any(character.isalnum() for character in str(value))
            if says_something and value != defaults.get(str(path[0])) and not self.typed.holds(value):
                own.append((path, value))
        return own


def whole_result_of(step: int | None) -> Binding:
    """Returns the source for a tie that is about all of a step's result."""
    return Binding(at=[], step=step)


def shorten(value: Any) -> str:
    """Writes a value on one short line, as a tie shows it to people."""
    text = " ".join(str(value).split())
    if len(text) > MAX_SHOWN_LENGTH:
        return text[:MAX_SHOWN_LENGTH] + "…"
    return text
