"""Splits a write's arguments into the records that it aims at, each with its key and the values for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from glassdesk.core.tools import Arguments
from glassdesk.features.changes.readers.definitions import ReaderLink
from glassdesk.features.changes.readers.places import Place, find_fields, follow_path, path_of, value_at


@dataclass(frozen=True)
class Value:
    """A value is one thing that a write gives for a record."""

    place: Place
    requested: Any

    @property
    def path(self) -> str:
        return path_of(self.place)

    @property
    def names(self) -> tuple[str, ...]:
        """Returns the names that lead to it within its record's part of the arguments."""
        start = max((index + 1 for index, step in enumerate(self.place) if isinstance(step, int)), default=0)
        return tuple(map(str, self.place[start:]))


@dataclass(frozen=True)
class Target:
    """A target is one record that a write aims at."""

    # These have the values of the reader's keys, and of its other sources, by their paths.
    ids: dict[str, Any]
    scopes: dict[str, Any]
    values: list[Value]
    # These stand beside a list of records and hold for them all, such as the kind of operation.
    options: list[Value]


def find_targets(arguments: Arguments, keys: Sequence[str], links: Sequence[ReaderLink]) -> list[Target]:
    """Returns a write's targets. There are none unless the arguments give the key of each record."""
    if not keys:
        return []
    list_path, is_a_list, _rest = keys[0].partition("[]")
    items: list[Place] = follow_path(arguments, list_path + is_a_list) if is_a_list else [()]
    paths = dict.fromkeys([*keys, *(link.source for link in links if link.source)])
    places = {path: _by_item(follow_path(arguments, path)) for path in paths}
    targets = []
    for item in items:
        own = {path: by_item.get(item) or by_item.get(()) for path, by_item in places.items()}
        used = {path: place for path, place in own.items() if place}
        given = {path: value_at(arguments, place) for path, place in used.items()}
        if not all(_is_an_id(given.get(key)) for key in keys):
            return []
        ids = {key: given[key] for key in keys}
        scopes = {path: value for path, value in given.items() if path not in ids and value is not None}
        targets.append(Target(ids, scopes, *_split_values(arguments, item, set(used.values()))))
    return targets


def spell_id(value: Any) -> str:
    """Returns an id as text, so that 7, 7.0 and "7" are one."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value).strip()


def _by_item(places: list[Place]) -> dict[Place, Place]:
    """Maps the item of a list that each place is in to that place. A place outside all lists has the item `()`."""
    by_item: dict[Place, Place] = {}
    for place in places:
        end = next((index + 1 for index, step in enumerate(place) if isinstance(step, int)), 0)
        by_item.setdefault(place[:end], place)
    return by_item


def _is_an_id(value: Any) -> bool:
    return type(value) in (str, int, float) and bool(str(value).strip())


def _split_values(arguments: Arguments, item: Place, used: set[Place]) -> tuple[list[Value], list[Value]]:
    outer = [Value(*leaf) for leaf in find_fields(arguments) if leaf[0] not in used and leaf[0] != item[:-1]]
    record = value_at(arguments, item)
    if not item or not isinstance(record, dict):  # a list of plain ids shares all values
        return outer, []
    return [Value(*leaf) for leaf in find_fields(record, item) if leaf[0] not in used], outer
