"""Finds where a value in a recorded call came from: the user's message, or an earlier step's result."""

from typing import Any

from glassdesk.core.arguments import Path, as_number, properties_of
from glassdesk.core.builtin_servers import REPORTS
from glassdesk.core.tools import TABLE_PREFIX, Tool, is_table_name, short_id
from glassdesk.features.routines.plan import Match, is_id, value_at
from glassdesk.features.routines.recording.inputs import InputCollector
from glassdesk.features.routines.values.results import (
    RecordedResult,
    column_of,
    hints_for,
    is_key,
    key_field_of,
    list_depths_of,
    typed_fields_of,
)
from glassdesk.store.tables.runs import StepRow
from glassdesk.text.value_finder import ValueFinder

# A source holds those fields of a `Binding` that say where its value comes from, and in which form it is written.
Source = dict[str, Any]


class SourceFinder:
    def __init__(self, inputs: InputCollector, typed: ValueFinder, ever_typed: ValueFinder, only_reads: bool) -> None:
        """`typed` holds the messages that asked for the recorded calls, and `ever_typed` all those of the chat."""
        self.results: list[RecordedResult] = []
        self.result_ids: dict[str, Source] = {}
        self._inputs = inputs
        self._typed = typed
        self._ever_typed = ever_typed
        self._only_reads = only_reads
        # These are the matches that have chosen an item, under the item's step and path.
        self._chosen: dict[tuple[str | int, ...], list[Match]] = {}

    def add_result(self, step: StepRow) -> None:
        self.result_ids[short_id(step.id)] = {"step": len(self.results), "form": "text"}
        self.results.append(RecordedResult(step.arguments, step.result or ""))

    def list_latest_first(self) -> list[tuple[int, RecordedResult]]:
        return list(enumerate(self.results))[::-1]

    def is_typed(self, value: Any) -> bool:
        return self._typed.holds(value) or (is_id(str(value)) and self._ever_typed.holds(value))

    def find(self, value: Any, path: Path, tool: Tool, context: object = None) -> Source | None:
        """Finds the source of the value at `path` in a call's arguments. This may add an input."""
        if value in self.result_ids:
            return self.result_ids[value]
        if isinstance(value, str) and is_table_name(value) and value.removeprefix(TABLE_PREFIX) in self.result_ids:
            return None  # The id within it is bound as a part of a text.
        if self.is_typed(value):
            return {"input": self._inputs.get_or_add(value, path, context=context)}
        if tool.server == REPORTS and path[-1] == "name":
            return None  # A sheet's name is a label, even if some row happens to hold the same word.
        schema = properties_of(tool.schema).get(str(path[0]))
        if isinstance(schema, dict) and value in (schema.get("default"), *schema.get("enum", ())):
            return None
        return self._find_as_a_field(value, path) or self._find_inside_a_text(str(value))

    def find_for_list(self, values: list[Any]) -> Source | None:
        """Finds a list in a result of which these values are all items, or one field of all items."""
        if any(isinstance(value, dict | list) or self.is_typed(value) for value in values):
            return None
        for step, result in self.list_latest_first():
            path = result.find_list_of(values)
            if path:
                *outer_depths, depth = list_depths_of(path)
                picks = self._picks_for(step, path, outer_depths)
                return {"step": step, "path": path, "picks": picks | {depth: []}, "form": "list"}
        return None

    def source_at(self, step: int, path: Path, for_prose: bool = False) -> Source:
        """Returns the source for a known place in a step's result. This may add an input that chooses an item."""
        return {"step": step, "path": path, "picks": self._picks_for(step, path, list_depths_of(path), for_prose)}

    def _find_as_a_field(self, value: Any, path: Path) -> Source | None:
        """Finds the value in the latest result that has it, but prefers a field with the argument's name."""
        places = [(step, found) for step, result in self.list_latest_first() for found in result.paths_of(value)]
        same_name = [(step, found) for step, found in places if found[-1:] == path[-1:]]
        is_small_number = as_number(value) is not None and len(str(value)) < 3 and not is_key(path)
        if is_small_number:  # It stands in any long list by chance.
            places = [(step, found) for step, found in places if self._is_in_only_items(step, found)]
        candidates = same_name or places
        if not candidates:
            return None
        form = "text" if isinstance(value, str) else "same"
        return self.source_at(*candidates[0]) | {"form": form}

    def _find_inside_a_text(self, id: str) -> Source | None:
        for step, result in self.list_latest_first():
            for path, words in result.texts_with(id):
                return self.source_at(step, path) | {"behind": words, "form": "text"}
        return None

    def _is_in_only_items(self, step: int, path: Path) -> bool:
        """Tells whether each list on the path has just one item."""
        return all(len(value_at(self.results[step].value, path[:depth])) == 1 for depth in list_depths_of(path))

    def _picks_for(self, step: int, path: Path, depths: list[int], for_prose: bool = False) -> dict[int, list[Match]]:
        picks = {depth: self._choose_item(step, path, depth, for_prose) for depth in depths}
        return {depth: matches for depth, matches in picks.items() if matches is not None}

    def _choose_item(self, step: int, path: Path, depth: int, for_prose: bool) -> list[Match] | None:
        """Works out what chooses the path's item from the list at this depth.

        Returns None if its position does, and no matches if every item has the same value, so that any will do.
        """
        key = (step, *path[: depth + 1])
        if for_prose and key in self._chosen:
            return self._chosen[key]
        result = self.results[step]
        items = value_at(result.value, path[:depth])
        index = int(path[depth])
        wanted = path[depth + 1 :]
        fields = typed_fields_of(items, index, self._typed)

        # A hint is a word by which the message points at the item, without spelling out one of its fields.
        spelt_out = ValueFinder(" ".join(str(value) for _field, value in fields)).vocabulary
        hints = hints_for(items, index, self._typed) - spelt_out
        if len(items) == 1:
            hints -= result.sent.vocabulary

        if for_prose and (hints or not fields or len(items) == 1):
            return None
        if fields and not hints:
            matches = [Match(field=field, input=self._inputs.get_or_add_alike(value, field)) for field, value in fields]
        elif not hints and len(set(map(str, column_of(items, wanted)))) == 1:
            return []
        elif not hints and index == 0 and self._only_reads:
            return None
        else:
            key_field = key_field_of(items, index, wanted)
            matches = [Match(field=key_field, value=str(value_at(items[index], key_field)))]
        self._chosen[key] = matches
        return matches
