"""Binds the parts of a text argument: a query, code, a text for people, or any other text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import islice

from glassdesk.core.arguments import Path
from glassdesk.core.tools import TABLE_PREFIX
from glassdesk.features.routines.filling import spell_number
from glassdesk.features.routines.plan import TOKEN, Binding, Form, Rewrite, TextSpan, is_id, is_prose, spans_of
from glassdesk.features.routines.recording import prose
from glassdesk.features.routines.recording.chat import RecordedCall, brings_facts
from glassdesk.features.routines.recording.values import ValueBinder, place_binding
from glassdesk.features.routines.values.code import Language
from glassdesk.features.routines.values.figures import (
    MONTH,
    SpanSet,
    find_figures,
    find_figures_and_months,
    find_words,
    without_commas,
)
from glassdesk.features.routines.values.literals import find_literals
from glassdesk.features.routines.values.periods import read_period, spellings_of
from glassdesk.features.routines.values.references import CELL, PLACEMENT
from glassdesk.features.routines.values.results import MAX_VALUES


@dataclass
class TextBinder:
    """A binder serves one text. It begins with the bindings of the text's dates."""

    values: ValueBinder
    text: str
    path: Path
    bindings: list[Binding]

    def __post_init__(self) -> None:
        self._cells: list[TextSpan] = []  # A change set fills these parts with each row's cells.
        self._taken = SpanSet(self.text, self._spans)
        for index, call in enumerate(self.values.sources.calls):
            in_names = re.finditer(rf"(?ai)\b{TABLE_PREFIX}({call.output.id})\b", self.text)
            spans = [*find_words(call.output.id, self.text), *(found.span(1) for found in in_names)]
            spans += [found.span() for found in re.finditer(call.step.id, self.text)]
            for span in spans:
                self._add(Binding(at=self.path, span=span, step=index, form="text"))

    @property
    def _spans(self) -> list[TextSpan]:
        return spans_of(self.bindings) + self._cells

    def _add(self, binding: Binding | None) -> None:
        if binding and binding.span and self._taken.take(binding.span):
            self.bindings.append(binding)

    def bind_code(self, language: Language, is_retyped: bool) -> list[Binding]:
        literals = find_literals(self.text, language)[:MAX_VALUES]
        self.values.note_own_labels(literals)
        for literal in literals:
            if self._taken.is_free(literal.span):
                self._add(self.values.bind_literal(literal, self.path, language, is_retyped))
        self._bind_ids("id", only_typed=True)
        return self.bindings

    def bind_prose(self, today: date) -> list[Binding]:
        """Binds what the user typed in a text. If the rest may speak of results, the model writes it afresh."""
        self._bind_inputs(today)
        self._bind_ids("text", only_typed=True)
        typed = self.values.typed
        sources = self._list_sources()
        if not sources:
            self._bind_figures(is_dated=bool(self._cells))
            return self.bindings
        with_values = [(index, call) for index, call in self.values.sources.list_latest_first() if index in sources]
        calls = [call for _index, call in with_values]
        blanks = prose.find_blanks(self.text, self._spans, calls, typed)
        if not prose.says_something(self.text, self._spans, blanks, typed):
            return self.bindings
        blanks = sorted([*blanks, *self._unbind_chosen()])
        offers = prose.offer_fields(self.text, self.path, self._spans, with_values)
        return [Binding(at=self.path, rewrite=Rewrite(sources=sources, blanks=blanks), offers=offers), *self.bindings]

    def _unbind_chosen(self) -> list[TextSpan]:
        """Drops the bindings of values that the model chose, since it will write those anew. Returns their spans."""
        names = [each.name for each in self.values.inputs.of_kind("chosen")]
        spans = spans_of(binding for binding in self.bindings if binding.input in names)
        self.bindings = [binding for binding in self.bindings if binding.input not in names]
        return spans

    def bind_row_text(self, today: date) -> list[Binding]:
        """Binds a text that a change set fills with each row's cells. Its wording is judged like any other."""
        self._cells = [found.span() for found in CELL.finditer(self.text)]
        self._taken = SpanSet(self.text, self._spans)
        if is_prose(self.path):
            return self.bind_prose(today)
        self._bind_figures(is_dated=True)
        if self.values.has_read and prose.has_own_words(self.text, self._spans, self.values.typed):
            return [self.values.bind_chosen(self.text, self.path)]
        return self.bindings

    def bind_other(self, is_write: bool) -> list[Binding] | None:
        """Binds the ids in a text that may be a command. Returns None if it must be judged as one value."""
        self._bind_ids("id", only_typed=False, is_write=is_write)
        if not self.bindings:
            return None
        if not is_write:
            return self.bindings
        calls = [call for _index, call in self.values.sources.list_latest_first()]
        blanks = prose.find_blanks(self.text, self._spans, calls, self.values.typed)
        is_the_models = prose.says_something(self.text, self._spans, blanks, self.values.typed)
        if self.values.has_read and is_the_models:
            return None
        return self.bindings

    def _list_sources(self) -> list[int]:
        """Lists the earlier reads, and those writes of which the text quotes something."""
        sources = []
        for index, call in enumerate(self.values.sources.calls):
            if not brings_facts(call.server, call.tool):
                continue
            if not call.step.may_have_written or self._quotes(call):
                sources.append(index)
        return sources

    def _quotes(self, call: RecordedCall) -> bool:
        rest = self._taken.rest
        figures = [without_commas(rest[start:end]) for start, end in find_figures(rest)]
        names = [value for _path, value in call.result.new_values if isinstance(value, str) and len(value) >= 3]
        in_result = any(figure in call.output.text and not self.values.typed.holds(figure) for figure in figures)
        return in_result or any(name in rest for name in names)

    def _bind_inputs(self, today: date) -> None:
        chosen = {each.name: each.default for each in self.values.inputs.of_kind("chosen")}
        for words, name, form in sorted(self._spell_inputs(today), key=lambda each: -len(each[0])):
            for span in find_words(words, self.text):
                binding = Binding(at=self.path, input=name)
                if name in chosen:
                    binding.offers = self.values.list_rules_for(chosen[name])
                self._add(place_binding(binding, self.path, span, form))

    def _spell_inputs(self, today: date) -> Iterator[tuple[str, str, Form]]:
        """Yields each way in which a text may write an input, with the input's name and that form."""
        inputs = [each for each in self.values.inputs.all if each.kind in ("value", "chosen", "file")]
        defaults = [each.default for each in inputs]
        for each in inputs:
            if defaults.count(each.default) > 1:  # The text may mean either input.
                continue
            if isinstance(each.default, str) and len(each.default) >= 3:
                yield each.default, each.name, "text"
            elif type(each.default) in (int, float):
                for words, form in spell_number(each.default):
                    yield words, each.name, form
        for each in self.values.inputs.of_kind("period"):
            span = read_period(str(each.default), today)
            month = spellings_of(*span).get("month_name") if span else None
            if month:
                yield month, each.name, "month_name"

    def _bind_ids(self, form: Form, only_typed: bool, is_write: bool = False) -> None:
        for found in islice(TOKEN.finditer(self.text), MAX_VALUES):
            word = found[0]
            if not is_id(word) or word == self.text or not self._taken.is_free(found.span()):
                continue
            if self.values.is_typed(word):
                name = self.values.inputs.get_or_add(word, ["id"])
                self._add(place_binding(Binding(at=[], input=name), self.path, found.span(), form))
            elif not only_typed and self.values.seen.holds(word):
                self._add(self.values.bind_part(word, self.path, found.span(), form, is_write))

    def _bind_figures(self, is_dated: bool) -> None:
        """Makes an input of each figure that nobody typed. With `is_dated`, a typed month becomes one too."""
        for found in PLACEMENT.finditer(self.text):
            self._taken.take(found.span(1))
        for span in sorted(find_figures_and_months(self.text)):
            figure = self.text[slice(*span)]
            is_typed = self.values.typed.holds(without_commas(figure))
            if self._taken.is_free(span) and (not is_typed or (is_dated and MONTH.fullmatch(figure))):
                form: Form = "text" if is_prose(self.path) or not TOKEN.fullmatch(figure) else "id"
                self._add(self.values.bind_part(figure, self.path, span, form, is_write=True))
