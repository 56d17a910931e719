"""Finds the values of a stored step that it cannot account for, and gives each a binding that waits for review."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Any

from glassdesk.core.arguments import Path, find_leaves_with_paths
from glassdesk.core.builtin_servers import CHARTS, REPORTS
from glassdesk.features.routines.files.recorded import names_a_file
from glassdesk.features.routines.filling import NUMBER_FORMATS, recorded_value_of, value_at
from glassdesk.features.routines.plan import Binding, PlannedCall, Rewrite, RoutinePlan, is_id, spans_of
from glassdesk.features.routines.recording import prose
from glassdesk.features.routines.recording.dates import is_near
from glassdesk.features.routines.recording.premises import takes_from_results
from glassdesk.features.routines.recording.recorder import is_for_people, is_naming
from glassdesk.features.routines.recording.values import ValueBinder, place_binding
from glassdesk.features.routines.review.changes import list_sources
from glassdesk.features.routines.values.code import language_of
from glassdesk.features.routines.values.date_mentions import mentions_in
from glassdesk.features.routines.values.figures import (
    MONTH,
    SpanSet,
    is_a_label,
    is_precise,
    is_small_number,
    untyped_figures_in,
)
from glassdesk.features.routines.values.literals import find_literals
from glassdesk.features.routines.values.results import list_depths_of
from glassdesk.store.tables.files import UploadRow

_SENTENCE = re.compile(r"(?:[^.!?\n。！？]|\.(?=\S))+")


@dataclass
class StepMigration:
    plan: RoutinePlan
    index: int
    values: ValueBinder
    uploads: list[UploadRow]
    is_write: bool
    only_reads: bool  # No step of the routine writes.
    has_chat: bool
    day: date

    @property
    def _step(self) -> PlannedCall:
        return self.plan.steps[self.index]

    def run(self) -> None:
        step = self._step
        for path, value in list(find_leaves_with_paths(step.arguments)):
            here = [binding for binding in step.wires if binding.covers(path)]
            chosen = [binding for binding in here if self._takes_a_chosen_item(binding)]
            is_whole = any(not binding.span for binding in here)
            is_text = is_for_people(step.server, path) and (self.is_write or step.server in (CHARTS, REPORTS))
            if is_text and isinstance(value, str) and not is_whole and list_sources(self.plan, self.index):
                self._migrate_text(path, value, here, bool(chosen))
                continue
            for binding in chosen:
                step.wires = [each for each in step.wires if each is not binding]
                self._add_chosen(recorded_value_of(step, binding), binding)
            if not (is_whole or is_naming(step.server, path) or names_a_file(step.server, path, value, self.uploads)):
                self._migrate_value(path, value, here)

    def _takes_a_chosen_item(self, binding: Binding) -> bool:
        """Tells whether the model chose the binding's item. An item by its position must otherwise be the only one."""
        if any(not match.input for match in binding.matches):
            return True
        path = binding.path or []
        calls = self.values.sources.calls
        for depth in list_depths_of(path):
            if depth in binding.picks or (self.only_reads and not binding.span):
                continue
            length = len(value_at(calls[binding.step or 0].result.value, path[:depth])) if self.has_chat else 1
            if length > 1 or path[depth] != 0:
                return True
            binding.picks[depth] = []
        return False

    def _is_unaccounted(self, words: str) -> bool:
        """Tells whether nobody typed or confirmed a figure. A stored basis has named each one that nobody had."""
        basis = self._step.basis
        if basis is None:
            return True
        return any(tie.get("what") and tie["what"].removesuffix("…") in words for tie in basis.ties)

    def _migrate_text(self, path: Path, text: str, here: list[Binding], quotes_a_chosen_item: bool) -> None:
        """Leaves a text as a template if all that it says of the results is in its bindings."""
        calls = [call for _index, call in self.values.sources.list_latest_first()]
        blanks = prose.find_blanks(text, spans_of(here), calls, self.values.typed)
        parts = [text[start:end] for start, end in blanks]
        has_own_values = any(not self.values.typed.holds(part) and self._is_unaccounted(part) for part in parts)
        is_dated = bool(self.plan.file_inputs) and any(map(MONTH.fullmatch, parts))
        if quotes_a_chosen_item or has_own_values or is_dated or self._may_conclude(text, here):
            rewrite = Rewrite(sources=list_sources(self.plan, self.index), blanks=blanks)
            self._step.wires.append(Binding(at=path, rewrite=rewrite, is_unreviewed=True))

    def _may_conclude(self, text: str, here: list[Binding]) -> bool:
        """Tells whether a sentence compares figures, or speaks of the results without quoting one."""
        quotes = [binding for binding in here if binding.path is not None and binding.span]
        is_a_cover_note = not quotes and takes_from_results(self.plan, self.index)
        rest = SpanSet(text, spans_of(here)).rest
        for sentence in _SENTENCE.finditer(text):
            inside = [each for each in quotes if each.span and sentence.start() <= each.span[0] < sentence.end()]
            if sum(binding.form in NUMBER_FORMATS for binding in inside) > 1:
                return True
            if not inside and not is_a_cover_note and not is_a_label(rest[slice(*sentence.span())], self.values.typed):
                return True
        return False

    def _migrate_value(self, path: Path, value: Any, here: list[Binding]) -> None:
        step = self._step
        text = str(value)
        taken = SpanSet(text, spans_of(here))
        for mention in mentions_in(step.arguments):
            span = mention.span or (0, len(text))
            is_counted = is_near(mention, self.day) and not self.values.typed.holds(mention.text)
            if mention.at == path and is_counted and self._is_unaccounted(mention.text) and taken.take(span):
                if not mention.span:
                    self._add_chosen(value, Binding(at=path))
                    return
                form = "id" if mention.is_part or mention.text[0].isdigit() else "sql"
                self._add_chosen(mention.text, Binding(at=path, span=span, form=form))
        language = language_of(step.server, step.tool, path)
        if not language:
            if self._may_be_from_results(value, taken.rest):
                self._add_chosen(value, Binding(at=path))
            return
        for literal in find_literals(text, language):
            if taken.is_free(literal.span) and self._may_be_from_results(literal.value, str(literal.value)):
                form = language if isinstance(literal.value, str) else "number"
                self._add_chosen(literal.value, Binding(at=path, span=literal.span, form=form))

    def _may_be_from_results(self, value: Any, unbound: str) -> bool:
        figures = [each for each in untyped_figures_in(unbound, self.values.typed) if self._is_unaccounted(each)]
        has_results = bool(list_sources(self.plan, self.index))
        is_in_results = bool(self.values.sources.find_places(value)) and not self.values.typed.holds(value)
        if self.is_write:
            return bool(figures) or (is_in_results and self._is_unaccounted(str(value)))
        may_be_copied = has_results and any(is_id(each) or is_precise(each) for each in figures)
        return may_be_copied or (is_in_results and bool(figures) and not is_small_number(value))

    def _add_chosen(self, value: Any, place: Binding) -> None:
        offers = self.values.list_rules_for(value)
        name = self.values.inputs.get_or_add_chosen(value, place.at)
        binding = Binding(at=place.at, input=name, offers=offers, is_unreviewed=True)
        if place.span:
            is_text = isinstance(value, str) and place.form in NUMBER_FORMATS
            binding = place_binding(binding, place.at, place.span, "id" if is_text else place.form)
        self._step.wires.append(binding)
