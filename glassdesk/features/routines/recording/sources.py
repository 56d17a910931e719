"""Finds the reference for a value that an earlier result holds, or else the rules that would have chosen it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from glassdesk.core.arguments import Path, as_number, find_leaves_with_paths
from glassdesk.core.builtin_servers import works_out_figures
from glassdesk.core.errors import Invalid
from glassdesk.features.routines.filling import value_at
from glassdesk.features.routines.inputs import values_of
from glassdesk.features.routines.plan import Binding, Match, Rule
from glassdesk.features.routines.recording.chat import RecordedCall
from glassdesk.features.routines.recording.inputs import InputCollector
from glassdesk.features.routines.resolving import take_from_result
from glassdesk.features.routines.values.figures import is_small_number
from glassdesk.features.routines.values.results import column_of, hints_for, is_key, list_depths_of, typed_fields_of
from glassdesk.text.value_finder import ValueFinder

MAX_OFFERS = 6
# Only so many places and fields are tried for an offer.
MAX_TRIED = 12

# A place is a call's index, with a path in its result.
Place = tuple[int, Path]


@dataclass(frozen=True)
class Found:
    """This says where results hold a value. Without a reference, the model chose among several, or worked it out."""

    reference: Binding | None = None
    offers: list[Binding] = field(default_factory=list)


def is_same_value(one: Any, other: Any) -> bool:
    if isinstance(one, list) and isinstance(other, list):
        return set(map(_as_comparable, one)) == set(map(_as_comparable, other))
    return _as_comparable(one) == _as_comparable(other)


def _as_comparable(value: Any) -> object:
    number = as_number(str(value))
    return str(value) if number is None else number


@dataclass
class SourceFinder:
    inputs: InputCollector
    typed: ValueFinder
    calls: list[RecordedCall] = field(default_factory=list)  # These have been recorded so far.

    def list_latest_first(self) -> list[tuple[int, RecordedCall]]:
        return [(index, call) for index, call in enumerate(self.calls) if call.holds_values][::-1]

    def find_places(self, value: Any, name: str | int = "") -> list[Place]:
        """Lists where results hold a value. If fields of this name do, it lists only those."""
        places = [(index, path) for index, call in self.list_latest_first() for path in call.result.paths_of(value)]
        return [(index, path) for index, path in places if path[-1:] == [name]] or places

    def find(self, value: Any, path: Path, is_for_a_write: bool) -> Found | None:
        places = self.find_places(value, path[-1])
        is_number = as_number(value) is not None and not is_key(path)
        if is_number and is_small_number(value):
            places = [place for place in places if place[1][-1:] == path[-1:] or not self._is_in_long_list(*place)]
        if not places:
            return self._find_inside_a_text(str(value))
        # A number that stands in several fields may have been meant as any of them.
        is_ambiguous = is_number and len({str(found[-1:]) for _index, found in places}) > 1
        if is_ambiguous:
            return Found(offers=self.list_offers(value, places))
        form = "text" if isinstance(value, str) else "same"
        for index, found in places[:MAX_TRIED]:
            picks = self._find_picks(index, found, list_depths_of(found), is_for_a_write)
            reference = Binding(at=[], step=index, path=found, picks=picks or {}, form=form)
            if picks is not None and self.gives(reference, value):
                return Found(reference)
        return Found(offers=self.list_offers(value, places))

    def find_list(self, values: list[Any], is_for_a_write: bool) -> Found | None:
        """Finds a list in a result of which these values are all items, or one field of all items."""
        for index, call in self.list_latest_first():
            path = call.result.find_list_of(values)
            if not path:
                continue
            *outer_depths, depth = list_depths_of(path)
            picks = self._find_picks(index, path, outer_depths, is_for_a_write)
            whole = Binding(at=[], step=index, path=path, picks=(picks or {}) | {depth: []}, form="list")
            if picks is None or not self.gives(whole, values):
                return Found()
            if is_for_a_write and self._may_have_been_filtered(call, path, depth):
                return Found(offers=[whole])
            return Found(whole)
        return None

    def list_offers(self, value: Any, places: Sequence[Place] = ()) -> list[Binding]:
        """Lists the rules that would have given the value."""
        rules = [rule for index, path in places[:MAX_TRIED] for rule in self._list_choices(index, path)]
        if as_number(value) is not None:
            rules += self._list_calculations()
        form = "text" if isinstance(value, str) else "same"
        offers = {rule.model_dump_json(): rule.model_copy(update={"form": form}) for rule in rules}
        return [offer for offer in offers.values() if self.gives(offer, value)][:MAX_OFFERS]

    def gives(self, binding: Binding, value: Any) -> bool:
        """Tells whether a binding would take this value from the recorded result."""
        try:
            taken = take_from_result(binding, self.calls[binding.step or 0].output, values_of(self.inputs.all))
        except Invalid:
            return False
        return is_same_value(taken, value)

    def _list_choices(self, index: int, path: Path) -> Iterator[Binding]:
        depths = list_depths_of(path)
        if not depths:
            yield Binding(at=[], step=index, path=path)
            return
        depth = depths[0]
        items = value_at(self.calls[index].result.value, path[:depth])
        from_first: Path = [*path[:depth], 0, *path[depth + 1 :]]
        if len(items) == 1:
            yield Binding(at=[], step=index, path=path, picks={depth: []})
        for by, _value in list(find_leaves_with_paths(items[0]))[:MAX_TRIED]:
            if not is_key(by):
                yield Binding(at=[], step=index, path=from_first, rule="highest", by=by)
                yield Binding(at=[], step=index, path=from_first, rule="lowest", by=by)
        yield Binding(at=[], step=index, path=from_first)
        yield Binding(at=[], step=index, path=from_first, rule="last")

    def _list_calculations(self) -> Iterator[Binding]:
        for index, call in self.list_latest_first():
            first_items = [path for path, _value in call.result.new_values if _is_in_first_item(path)][:MAX_TRIED]
            rules: list[tuple[Rule, Path]] = [("sum", path) for path in first_items]
            rules += [("count", path[: path.index(0) + 1]) for path in first_items]
            yield from (Binding(at=[], step=index, path=path, rule=rule) for rule, path in rules)

    def _find_inside_a_text(self, id: str) -> Found | None:
        for index, call in self.list_latest_first():
            for path, words in call.result.texts_with(id):
                picks = self._find_picks(index, path, list_depths_of(path), is_for_a_write=True)
                reference = Binding(at=[], step=index, path=path, picks=picks or {}, behind=words, form="text")
                return Found(reference) if picks is not None and self.gives(reference, id) else Found()
        return None

    def _is_in_long_list(self, index: int, path: Path) -> bool:
        return any(len(value_at(self.calls[index].result.value, path[:depth])) > 1 for depth in list_depths_of(path))

    def _find_picks(
        self, index: int, path: Path, depths: list[int], is_for_a_write: bool
    ) -> dict[int, list[Match]] | None:
        """Says how the path's item is known in each of its lists. Returns None if the model chose one of them."""
        picks = {}
        for depth in depths:
            matches = self._find_matches(self.calls[index], path, depth, is_for_a_write)
            if matches is None:
                return None
            picks[depth] = matches
        return picks

    def _find_matches(self, call: RecordedCall, path: Path, depth: int, is_for_a_write: bool) -> list[Match] | None:
        """Returns the fields by which the message names the item, or no matches if there was nothing to choose."""
        items = value_at(call.result.value, path[:depth])
        place = int(path[depth])
        fields = typed_fields_of(items, place, self.typed)

        # A hint is a word by which the message points at the item, without spelling out one of its fields.
        spelt_out = ValueFinder(" ".join(str(value) for _field, value in fields)).vocabulary
        hints = hints_for(items, place, self.typed) - spelt_out
        if len(items) == 1:
            hints -= call.result.sent.vocabulary
        is_querys_choice = len(items) == 1 and works_out_figures(call.server, call.tool)
        if is_querys_choice:
            return []
        if hints:
            return None
        if fields:
            return [Match(field=field, input=self.inputs.get_or_add_alike(value, field)) for field, value in fields]
        if len(set(map(str, column_of(items, path[depth + 1 :])))) > 1:
            return None
        if is_for_a_write and self._may_have_been_filtered(call, path, depth):
            return None
        return []

    def _may_have_been_filtered(self, call: RecordedCall, path: Path, depth: int) -> bool:
        """Tells whether all items shared a state, such as unpaid, for which the model may have taken them."""
        items = value_at(call.result.value, path[:depth])
        if works_out_figures(call.server, call.tool) or not isinstance(items[0], dict):
            return False
        for name, value in items[0].items():
            is_word = isinstance(value, str) and value.replace("_", "").isalpha() and not call.result.sent.holds(value)
            is_code = is_word and (len(items) > 1 or value in (value.lower(), value.upper()))
            is_state = value is None or isinstance(value, bool) or is_code
            is_shared = all(other == value for other in column_of(items, [name]))
            if is_state and is_shared and [name] != path[depth + 1 :]:
                return True
        return False


def _is_in_first_item(path: Path) -> bool:
    return [path[depth] for depth in list_depths_of(path)] == [0]
