"""Finds a value in a result in such a way that a later result gives the same record's, or else nothing."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import islice
from typing import Any

from glassdesk.core.arguments import Path, as_number, as_words, leaves_in
from glassdesk.core.tools import Arguments, in_words
from glassdesk.features.routines.plan import TOKEN, Binding, at, is_id, last_name
from glassdesk.text.value_finder import ValueFinder

MAX_VALUES = 2000  # of one result, or of one call
NAME_WORDS = 4  # a longer text shares words with any message


@dataclass
class Given:
    """What a recorded call gave."""

    arguments: Arguments
    text: str

    @cached_property
    def result(self) -> Any:
        with suppress(ValueError, RecursionError):
            return json.loads(self.text, parse_float=Decimal)
        return self.text

    @cached_property
    def sent(self) -> ValueFinder:
        return ValueFinder("\n".join(str(value) for _path, value in islice(leaves_in(self.arguments), MAX_VALUES)))

    @cached_property
    def news(self) -> list[tuple[Path, Any]]:
        """What a result repeats of its arguments did not come from it."""
        sent = [value for _path, value in islice(leaves_in(self.arguments), MAX_VALUES)]
        found = islice(leaves_in(self.result), MAX_VALUES)
        return [(path, value) for path, value in found if value not in sent and path != ["row_count"]]

    def places_of(self, value: Any) -> list[Path]:
        return [path for path, each in self.news if _is_same(each, value)]

    def texts_with(self, id: str) -> Iterator[tuple[Path, str]]:
        """Each text that holds it, with the words before it, if they stand before no other id."""
        for path, text in self.news if TOKEN.fullmatch(id) and not self.sent.holds(id) else ():
            for found in TOKEN.finditer(text) if isinstance(text, str) and id in text else ():
                words = _words_before(text, found.start()) if found[0] == id else None
                is_clear = words is not None and (is_id(id) or (words and (len(id) >= 3 or words.endswith("#"))))
                if words is not None and is_clear and set(_ids_behind(words, text)) == {id}:
                    yield path, words

    def list_of(self, values: Sequence[Any]) -> Path | None:
        """The path of one of them, if together they are a whole list, or one field of all of its items."""
        for path in self.places_of(values[0]):
            if (depth := max(depths_of(path), default=None)) is not None and (values[1:] or not path[depth + 1 :]):
                column = column_of(at(self.result, path[:depth]), path[depth + 1 :])
                if set(map(_plain, column)) == set(map(_plain, values)):
                    return path
        return None


def depths_of(path: Path) -> list[int]:
    """Of its lists."""
    return [depth for depth, key in enumerate(path) if isinstance(key, int)]


def column_of(items: Sequence[Any], field: Path) -> list[Any]:
    return [_field(item, field) for item in items]


def named_fields(items: Sequence[Any], place: int, typed: ValueFinder) -> list[tuple[Path, Any]]:
    """Those of an item's fields that the message spells out, if no other item has them all."""
    fields = [(path, value) for path, value in leaves_in(items[place]) if _is_name(path, value) and typed.holds(value)]
    alike = [item for item in items if all(_plain(_field(item, path)) == _plain(value) for path, value in fields)]
    return fields if len(alike) == 1 else []


def key_field(items: Sequence[Any], place: int, wanted: Path) -> Path:
    """The field that tells an item from the others: the wanted one if that is an id, or if the item has none."""
    fields = sorted(leaves_in(items[place]), key=lambda pair: pair[0] != wanted)
    keys = ((path, value) for path, value in fields if is_key(path) or is_id(str(value)))
    return next((path for path, value in keys if column_of(items, path).count(value) == 1), wanted)


def hints_at(items: Sequence[Any], place: int, typed: ValueFinder) -> set[str]:
    """The message's words that only this item has, such as the Bob of Bob Ray."""
    others = {word for other, item in enumerate(items) if other != place for word in _words_of(item)}
    return _words_of(items[place]) & typed.vocabulary - others


def names_for(items: Sequence[Any], place: int, typed: ValueFinder) -> list[str]:
    """Gives the hints that the message writes as names: with a capital, inside a sentence."""
    names = {as_words(word) for word in re.findall(r"(?<=[\w,] )\w+", typed.raw) if word.istitle()}
    return sorted(names & hints_at(items, place, typed))


def items_with(words: Sequence[str], items: Sequence[Any]) -> list[Any]:
    return [item for item in items if set(words) <= _words_of(item)]


def values_for(wire: Binding, result: Any, inputs: Arguments) -> list[Any]:
    """The distinct values that fit the wire. None at all if one of the chosen items lacks its value."""
    found = [result]
    for depth, key in enumerate(wire.path or ()):
        if depth not in wire.picks:
            found = column_of(found, [key])
            continue
        found = [item for items in found if isinstance(items, list) for item in items]
        for match in wire.picks[depth]:
            wanted = _plain(inputs[match.input] if match.input else match.value)
            found = [item for item in found if _plain(_field(item, match.field)) == wanted]
    if wire.behind is not None:
        found = [id for text in found if isinstance(text, str) for id in _ids_behind(wire.behind, text)]
    return [] if None in found else list({str(each): each for each in found}.values())


def _field(item: Any, path: Path) -> Any:
    with suppress(LookupError, TypeError):
        return at(item, path)
    return None


def _plain(value: Any) -> str:
    return as_words(str(value))


def _is_same(found: Any, value: Any) -> bool:
    return bool(found == value) if isinstance(found, str) else as_number(value) == found


def _is_name(path: Path, value: Any) -> bool:
    """An amount or a date that the message also holds is too often chance."""
    if re.match(r"\d{4}-\d\d", str(value)) or depths_of(path):
        return False
    is_number = not isinstance(value, str) or as_number(value) is not None
    return is_key(path) and not isinstance(value, Decimal) if is_number else len(value) > 1


def is_key(path: Path) -> bool:
    return in_words(last_name(path)).lower().rpartition(" ")[2] in ("id", "number", "no", "key", "code")


def _words_of(item: Any) -> set[str]:
    names = [ValueFinder(value).vocabulary for path, value in leaves_in(item) if isinstance(value, str)]
    return {word for words in names if len(words) <= NAME_WORDS for word in words if not word.isdigit()}


def _words_before(text: str, end: int) -> str:
    """Up to two, from the same line, and none that has a digit and so may change."""
    line = re.split(r"\n|\d\S*", text[max(0, end - 40) : end])[-1]
    return "".join(re.findall(r"\S+\s*", line)[-3 if line.endswith("#") else -2 :])


def _ids_behind(words: str, text: str) -> list[str]:
    found = [each[0] for each in TOKEN.finditer(text) if text.endswith(words, 0, each.start())]
    return found if words else list(filter(is_id, found))
