"""Decides what one value of a recorded call becomes: an input, a reference, or a constant."""

import json
from dataclasses import dataclass
from typing import Any

from glassdesk.core.arguments import Path, as_number
from glassdesk.core.builtin_servers import keeps_rows_in_parts
from glassdesk.features.routines.plan import Binding, Form, TextSpan, is_id, value_at
from glassdesk.features.routines.recording.inputs import InputCollector
from glassdesk.features.routines.recording.sources import Found, SourceFinder
from glassdesk.features.routines.values.code import CodeLiteral, Language
from glassdesk.features.routines.values.figures import find_figures, is_precise
from glassdesk.features.routines.values.results import column_of, list_depths_of
from glassdesk.text.value_finder import ValueFinder


@dataclass
class ValueBinder:
    inputs: InputCollector
    sources: SourceFinder
    typed: ValueFinder  # These are the messages that asked for the recorded calls.
    ever_typed: ValueFinder  # These are all messages of the chat.
    seen: ValueFinder  # These are all results that the model had before the present call, also those left out.
    has_read: bool = False  # A read was among them.

    def is_typed(self, value: Any) -> bool:
        if isinstance(value, bool):
            return False
        return self.typed.holds(value) or (is_id(str(value)) and self.ever_typed.holds(value))

    def bind_whole(self, value: Any, path: Path, is_write: bool, context: object = None) -> Binding | None:
        """Binds a value that is no text for people. It stays a constant only as a part of what a read asks."""
        if self.is_typed(value):
            return Binding(at=path, input=self.inputs.get_or_add(value, path, context=context))
        found = None if isinstance(value, bool) else self.sources.find(value, path, is_write)
        is_small_number = as_number(value) is not None and len(str(value)) < 3
        is_chance = not is_write and is_small_number and found is not None and not found.reference
        if found and not is_chance:
            return self.bind_found(found, value, path)
        if is_write and (self.has_read or self._may_be_worked_out(value)):
            return self.bind_chosen(value, path)
        if is_write and not isinstance(value, bool):  # The model had only the message to go by.
            return Binding(at=path, input=self.inputs.get_or_add(value, path, context=context))
        return self.bind_chosen(value, path) if self._may_come_from_results(value) else None

    def bind_found(self, found: Found, value: Any, path: Path) -> Binding:
        is_chosen_already = any(each.default == value for each in self.inputs.of_kind("chosen"))
        if found.reference and not (is_chosen_already and isinstance(value, str)):
            return found.reference.model_copy(update={"at": path})
        form: Form = "list" if isinstance(value, list) else "same"
        return Binding(at=path, input=self.inputs.get_or_add_chosen(value, path), form=form, offers=found.offers)

    def bind_chosen(self, value: Any, path: Path) -> Binding:
        offers = [] if isinstance(value, bool | list) else self.sources.list_offers(value)
        return self.bind_found(Found(offers=offers), value, path)

    def bind_part(
        self, value: Any, path: Path, span: TextSpan, form: Form, is_write: bool, name: Path | None = None
    ) -> Binding:
        """Binds a part of a text that the model did not get from the user."""
        found = self.sources.find(value, ["value"], is_write)
        if name is None:
            name = ["id"] if is_id(str(value)) else ["figure"]
        binding = self.bind_found(found, value, name) if found else self.bind_chosen(value, name)
        return place_binding(binding, path, span, form)

    def bind_literal(self, literal: CodeLiteral, path: Path, language: Language, is_retyped: bool) -> Binding | None:
        """Binds a literal of a query or of code. `is_retyped` says that the code takes no result by reference."""
        value = literal.value
        name: Path = [literal.name]
        is_text = isinstance(value, str)
        is_trivial = len(value) < 2 if isinstance(value, str) else value <= 1
        if self.is_typed(value) and (is_text or not is_trivial or literal.name == "limit"):
            binding = Binding(at=path, input=self.inputs.get_or_add(value, name, context=literal.span))
        elif is_trivial or literal.name == "limit":
            return None
        elif self._is_from_a_result(value, is_retyped):
            binding = self.bind_found(self.sources.find(value, name, False) or Found(), value, name)
        elif (isinstance(value, str) and self._is_a_name_that_was_seen(value)) or self._may_come_from_results(value):
            binding = self.bind_chosen(value, name)
        else:
            return None
        return place_binding(binding, path, literal.span, language if is_text else "number")

    def _is_from_a_result(self, value: str | float, is_retyped: bool) -> bool:
        """Tells a figure or a record of a result from a part of the query's logic, such as 100 or the state 'paid'."""
        places = self.sources.find_places(value)
        if is_retyped or is_id(str(value)):
            return bool(places)
        if not isinstance(value, str) and (value < 100 or str(value).rstrip("0.") == "1"):
            return False
        for index, path in places:
            call = self.sources.calls[index]
            depths = list_depths_of(path)
            if keeps_rows_in_parts(call.server, call.tool):  # The model saw only a sample of it.
                continue
            if not depths:
                return True
            cells = column_of(value_at(call.result.value, path[: depths[-1]]), path[depths[-1] + 1 :])
            if len(set(map(str, cells))) == len(cells):
                return True
        return False

    def _is_a_name_that_was_seen(self, text: str) -> bool:
        """Tells whether the model may have picked a name, such as 'North', from a sample or a repeating column."""
        is_code_word = text.isascii() and text in (text.lower(), text.upper())
        if is_code_word:
            return False
        is_chosen_already = any(each.default == text for each in self.inputs.of_kind("chosen"))
        is_a_querys_own_label = any(call.result.sent.holds(text) for call in self.sources.calls)
        cells = {json.dumps(text), json.dumps(text, ensure_ascii=False)}
        return is_chosen_already or (not is_a_querys_own_label and any(cell in self.seen.raw for cell in cells))

    def _may_come_from_results(self, value: Any) -> bool:
        if is_id(str(value)):
            return self.seen.holds(value)
        return self.has_read and is_precise(str(value))

    def _may_be_worked_out(self, value: Any) -> bool:
        if as_number(value) is not None:
            return any(as_number(each.default) is not None for each in self.inputs.of_kind("value"))
        return any(find_figures(str(value))) and self.seen.holds(value)


def place_binding(binding: Binding, path: Path, span: TextSpan | None, form: Form) -> Binding:
    """Returns a binding that fills this place, and whose offers would write their values in the same form."""
    offers = [offer.model_copy(update={"form": form}) for offer in binding.offers]
    return binding.model_copy(update={"at": path, "span": span, "form": form, "offers": offers})
