"""Decides what one value of a recorded call becomes: an input, a reference, or a constant."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from glassdesk.core.arguments import Path, as_number
from glassdesk.core.builtin_servers import keeps_rows_in_parts
from glassdesk.features.routines.filling import value_at
from glassdesk.features.routines.plan import Binding, Form, TextSpan, is_id
from glassdesk.features.routines.recording.inputs import InputCollector
from glassdesk.features.routines.recording.sources import Found, SourceFinder
from glassdesk.features.routines.values.code import Language
from glassdesk.features.routines.values.figures import find_figures, find_words, has_a_date, is_precise, is_small_number
from glassdesk.features.routines.values.literals import CodeLiteral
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
    # Code has made these up, as a query does with THEN 'missing'. No result had them before.
    own_labels: set[str] = field(default_factory=set)

    def is_typed(self, value: Any) -> bool:
        if isinstance(value, bool):
            return False
        if isinstance(value, str) and re.fullmatch("[A-Z]{1,3}", value) and self.was_seen_as_a_cell(value):
            return any(find_words(value, self.typed.raw))  # "Tell us" does not name the country US.
        return self.typed.holds(value) or (is_id(str(value)) and self.ever_typed.holds(value))

    def bind_whole(self, value: Any, path: Path, is_write: bool, context: object = None) -> Binding | None:
        """Binds a value that is no text for people. It stays a constant only as a part of what a read asks."""
        if self.is_typed(value):
            return Binding(at=path, input=self.inputs.get_or_add(value, path, context=context))
        found = None if isinstance(value, bool) else self.sources.find(value, path, is_write)
        is_chance = not is_write and is_small_number(value) and found is not None and not found.reference
        if found and not is_chance:
            return self.bind_found(found, value, path)
        if is_write and (self.has_read or self._may_be_worked_out(value)):
            return self.bind_chosen(value, path)
        if is_write and not isinstance(value, bool):  # The model had only the message to go by.
            return Binding(at=path, input=self.inputs.get_or_add(value, path, context=context))
        if self.was_seen_as_a_cell(value) or self._may_come_from_results(value):
            return self.bind_chosen(value, path)
        return None

    def bind_found(self, found: Found, value: Any, path: Path) -> Binding:
        is_chosen_already = any(each.default == value for each in self.inputs.of_kind("chosen"))
        if found.reference and not (is_chosen_already and isinstance(value, str)):
            return found.reference.model_copy(update={"at": path})
        form: Form = "list" if isinstance(value, list) else "same"
        return Binding(at=path, input=self.inputs.get_or_add_chosen(value, path), form=form, offers=found.offers)

    def bind_chosen(self, value: Any, path: Path) -> Binding:
        offers = [] if isinstance(value, bool | list) else self.sources.list_offers(value)
        return self.bind_found(Found(offers=offers), value, path)

    def bind_picked(self, value: Any, path: Path) -> Binding:
        """Binds a value that a result may hold only by chance, so that each of its places is just an offer."""
        return self.bind_found(Found(offers=self.list_rules_for(value)), value, path)

    def list_rules_for(self, value: Any) -> list[Binding]:
        return self.sources.list_offers(value, self.sources.find_places(value))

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
        if self.is_typed(value) and (is_text or not is_trivial or literal.name == "limit" or literal.role == "key"):
            binding = Binding(at=path, input=self.inputs.get_or_add(value, name, context=literal.span))
        elif literal.name == "limit" or literal.role == "syntax" or value in self.own_labels:
            return None
        elif not is_trivial and self._is_from_a_result(value, is_retyped):
            binding = self.bind_found(self.sources.find(value, name, False) or Found(), value, name)
        elif self._selects_rows(literal) or self.was_seen_as_a_cell(value) or self._may_come_from_results(value):
            binding = self.bind_picked(value, name)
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

    def note_own_labels(self, literals: list[CodeLiteral]) -> None:
        """Notes the texts that a piece of code puts out, and that no result had. Comparing with one is no choice."""
        texts = [each.value for each in literals if each.role == "other" and isinstance(each.value, str)]
        self.own_labels.update(text for text in texts if not self.seen.holds(text) and not has_a_date(text))

    def _selects_rows(self, literal: CodeLiteral) -> bool:
        """Tells whether the model, having seen data, compared it with this value. `amount > 0` picks nothing."""
        if not self.has_read or literal.role not in ("key", "bound"):
            return False
        if isinstance(literal.value, str):
            return any(character.isalnum() for character in literal.value)
        return literal.value > 1 or (literal.role == "key" and literal.value == 1)

    def was_seen_as_a_cell(self, value: Any) -> bool:
        """Tells whether any result that the model had, also a file's sample, holds this text as a whole value."""
        if not isinstance(value, str) or not any(character.isalnum() for character in value):
            return False
        spellings = {json.dumps(value), json.dumps(value, ensure_ascii=False)}
        return any(re.search(re.escape(each) + r"(?!\s*:)", self.seen.raw) for each in spellings)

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
