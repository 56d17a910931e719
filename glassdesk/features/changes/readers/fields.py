"""Finds the field of a record that answers to an argument of a write."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from glassdesk.features.changes.readers.names import CONTAINERS, is_id_name, squash, words_of
from glassdesk.features.changes.readers.places import MAX_DEPTH, Place, value_at

Record = dict[str, Any]

# An object with one of these stands for that plain value, as `{"name": "High"}` does for "High".
_INNER_NAMES = ("value", "name", "address", "amount")
# `email` may be stored as `email_address`.
_ENDINGS = ("address", "number")


class Fields:
    """These are a record's fields at any depth, to be looked up by the names of arguments."""

    def __init__(self, record: Record, nouns: frozenset[str] = frozenset()) -> None:
        self._record = record
        self._nouns = nouns

    def find(self, names: Sequence[str], requested: Any) -> Place | None:
        """Returns the place of the one field that fits these names best, or None if none does, or several do."""
        place = self._find_by_name(tuple(names))
        if place is None:
            return None
        stored = value_at(self._record, place)
        if isinstance(stored, dict) and requested is not None:
            inner = {squash(name): name for name in stored}
            return next(((*place, inner[name]) for name in _INNER_NAMES if name in inner), None)
        if type(requested) is int and _is_id_with_name(stored):
            return (*place, 0)
        return place

    def find_exactly(self, name: str) -> Place | None:
        return _only_shallowest(self._by_spelling.get(squash(name), []))

    def _find_by_name(self, names: tuple[str, ...]) -> Place | None:
        holder = value_at(self._record, names[:-1])
        if isinstance(holder, dict) and names[-1] in holder:
            return names
        own = self._drop_containers(names)
        words = tuple(word for name in own for word in words_of(name))
        spellings = [squash(" ".join(own))]
        if len(own) == 1 and len(words) > 1 and words[0] in self._nouns | {"new"}:
            spellings.append(squash(own[0]).removeprefix(words[0]))
        spellings += [spellings[0] + ending for ending in _ENDINGS]
        spellings += [noun + spellings[0] for noun in sorted(self._nouns)]
        if words == ("name",):  # prose gives a name as "Item: Cable reel"
            spellings += sorted(self._nouns)
        for spelling in spellings:
            places = self._by_spelling.get(spelling)
            if places:
                return _only_shallowest(places)
        return self._find_by_ending(words) or self._find_unwrapped(own)

    def _find_by_ending(self, words: tuple[str, ...]) -> Place | None:
        """Finds `unit_price` or `pricing.price` for `price`, if no other field ends so."""
        if not words or is_id_name(words[-1]):
            return None
        places = [
            place
            for found in self._by_spelling.values()
            for place in found
            if words_of(str(place[-1]))[-len(words) :] == words and not self._is_in_other_record(place)
        ]
        return places[0] if len(places) == 1 else None

    def _find_unwrapped(self, names: tuple[str, ...]) -> Place | None:
        """Finds the plain field for an argument that is wrapped, such as `priority` for `priority.name`."""
        if len(names) < 2 or squash(names[-1]) not in _INNER_NAMES:
            return None
        place = self.find_exactly(" ".join(names[:-1]))
        if place is None or isinstance(value_at(self._record, place), dict):
            return None
        return place

    def _is_in_other_record(self, place: Place) -> bool:
        holder = value_at(self._record, place[:-1])
        return holder is not self._record and any(map(is_id_name, holder))

    def _drop_containers(self, names: Sequence[str]) -> tuple[str, ...]:
        parents = [name for name in names[:-1] if not self._is_container(name)]
        return (*parents, names[-1])

    def _is_container(self, name: str) -> bool:
        words = words_of(name)
        return bool(words) and (words[-1] in CONTAINERS or set(words) <= self._nouns)

    @cached_property
    def _by_spelling(self) -> dict[str, list[Place]]:
        found = defaultdict(list)
        holders: list[tuple[tuple[str, ...], Record]] = [((), self._record)]
        while holders:
            parents, holder = holders.pop()
            for name, value in holder.items():
                place = (*parents, name)
                found[squash(" ".join(self._drop_containers(place)))].append(place)
                if isinstance(value, dict) and len(place) < MAX_DEPTH:
                    holders.append((place, value))
        return {spelling: list(places) for spelling, places in found.items()}


def _only_shallowest(places: list[Place]) -> Place | None:
    depth = min(map(len, places), default=0)
    shallowest = [place for place in places if len(place) == depth]
    return shallowest[0] if len(shallowest) == 1 else None


def _is_id_with_name(value: Any) -> bool:
    """Tells whether a field refers to another record by its id and its name, as `[7, "Acme"]` does."""
    return isinstance(value, list) and [type(each) for each in value] == [int, str]
