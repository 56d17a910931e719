"""Finds a value in a result in such a way that a later result gives the same record's value, or else nothing."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import islice
from typing import Any

from glassdesk.core.arguments import Path, as_number, as_words, find_leaves_with_paths
from glassdesk.core.tools import Arguments
from glassdesk.features.routines.filling import value_at
from glassdesk.features.routines.plan import TOKEN, Binding, Match, field_name_of, is_id, last_word_of
from glassdesk.text.value_finder import ValueFinder

# Only this many values of one result, or of one call, are looked at.
MAX_VALUES = 2000
# A text with more words is not taken for a name, since it shares words with any message.
MAX_WORDS_IN_NAME = 4

_ISO_DATE = re.compile(r"\d{4}-\d\d")


@dataclass
class RecordedResult:
    """This is the text that a recorded call gave, with the arguments that it was given."""

    arguments: Arguments
    text: str

    @cached_property
    def value(self) -> Any:
        with suppress(ValueError, RecursionError):
            return json.loads(self.text, parse_float=Decimal)
        return self.text

    @cached_property
    def sent(self) -> ValueFinder:
        return ValueFinder("\n".join(map(str, self._sent_values)))

    @cached_property
    def _sent_values(self) -> list[Any]:
        return [value for _path, value in islice(find_leaves_with_paths(self.arguments), MAX_VALUES)]

    @cached_property
    def new_values(self) -> list[tuple[Path, Any]]:
        """Lists the values that came from this result, which leaves out what it only repeats of its arguments."""
        found = islice(find_leaves_with_paths(self.value), MAX_VALUES)
        return [(path, value) for path, value in found if value not in self._sent_values and path != ["row_count"]]

    def paths_of(self, value: Any) -> list[Path]:
        return [path for path, found in self.new_values if _is_same(found, value)]

    def texts_with(self, id: str) -> Iterator[tuple[Path, str]]:
        """Yields the path of each text that holds the id, with the words before it, if those lead to no other id."""
        if not TOKEN.fullmatch(id) or self.sent.holds(id):
            return
        for path, text in self.new_values:
            if not isinstance(text, str) or id not in text:
                continue
            for found in TOKEN.finditer(text):
                if found[0] != id:
                    continue
                words = _words_before(text, found.start())
                if _is_clearly_an_id(id, words) and set(_ids_behind(words, text)) == {id}:
                    yield path, words

    def find_list_of(self, values: Sequence[Any]) -> Path | None:
        """Returns the path of the first value, if the values are a whole list, or one field of all of its items."""
        for path in self.paths_of(values[0]):
            depths = list_depths_of(path)
            if not depths:
                continue
            depth = depths[-1]
            field = path[depth + 1 :]
            if field and len(values) == 1:  # One item's field is taken for a single choice, and not for a list.
                continue
            column = column_of(value_at(self.value, path[:depth]), field)
            if set(map(_as_comparable, column)) == set(map(_as_comparable, values)):
                return path
        return None


def list_depths_of(path: Path) -> list[int]:
    """Returns the depths at which a path goes into a list."""
    return [depth for depth, key in enumerate(path) if isinstance(key, int)]


def column_of(items: Sequence[Any], field: Path) -> list[Any]:
    """Returns this field of each item, with None for an item that lacks it."""
    return [_field_of(item, field) for item in items]


def typed_fields_of(items: Sequence[Any], index: int, typed: ValueFinder) -> list[tuple[Path, Any]]:
    """Returns those of an item's fields that the message spells out, if no other item has them all."""
    fields = [
        (path, value)
        for path, value in find_leaves_with_paths(items[index])
        if _is_name(path, value) and typed.holds(value)
    ]
    alike = [item for item in items if all(_has_value(item, path, value) for path, value in fields)]
    return fields if len(alike) == 1 else []


def hints_for(items: Sequence[Any], index: int, typed: ValueFinder) -> set[str]:
    """Returns the message's words that only this item has, such as the Bob of Bob Ray."""
    others = {word for other, item in enumerate(items) if other != index for word in _words_of(item)}
    return (_words_of(items[index]) & typed.vocabulary) - others


def values_for(binding: Binding, result: Any, inputs: Arguments) -> list[Any]:
    """Returns the values that fit a binding. There are none if one of the chosen items lacks its value."""
    if binding.rule:
        return _apply_rule(binding, result)
    found = [result]
    for depth, key in enumerate(binding.path or ()):
        if depth not in binding.picks:
            found = column_of(found, [key])
            continue
        found = [item for items in found if isinstance(items, list) for item in items]
        for match in binding.picks[depth]:
            wanted = _as_comparable(wanted_by(match, inputs))
            found = [item for item in found if _as_comparable(_field_of(item, match.field)) == wanted]
    if binding.behind is not None:
        found = [id for text in found if isinstance(text, str) for id in _ids_behind(binding.behind, text)]
    if None in found:
        return []
    return found


def _apply_rule(binding: Binding, result: Any) -> list[Any]:
    path = binding.path or []
    depth = list_depths_of(path)[0]
    items = _field_of(result, path[:depth])
    if not isinstance(items, list):
        return []
    if binding.rule == "count":
        return [len(items)]
    cells = column_of(items, path[depth + 1 :])
    if binding.rule == "sum":
        numbers = [as_number(str(cell)) for cell in cells]
        return [] if None in numbers else [sum(filter(None, numbers), Decimal())]
    if binding.rule == "last":
        chosen = cells[-1:]
    else:
        chosen = [cells[index] for index in _find_extremes(column_of(items, binding.by), binding.rule == "highest")]
    return [] if None in chosen else chosen


def _find_extremes(ranks: list[Any], is_highest: bool) -> list[int]:
    """Returns the places of the highest or the lowest of some numbers or ISO dates. Other values have no rank."""
    if not all(_ISO_DATE.match(str(rank)) for rank in ranks):
        ranks = [as_number(str(rank)) for rank in ranks]
    if not ranks or None in ranks:
        return []
    extreme = max(ranks) if is_highest else min(ranks)
    return [index for index, rank in enumerate(ranks) if rank == extreme]


def wanted_by(match: Match, inputs: Arguments) -> Any:
    return inputs[match.input] if match.input else match.value


def is_key(path: Path) -> bool:
    """Tells whether a field's name says that it identifies a record."""
    return last_word_of(field_name_of(path)) in ("id", "number", "no", "key", "code")


def _field_of(item: Any, path: Path) -> Any:
    with suppress(LookupError, TypeError):
        return value_at(item, path)
    return None


def _has_value(item: Any, path: Path, value: Any) -> bool:
    return _as_comparable(_field_of(item, path)) == _as_comparable(value)


def _as_comparable(value: Any) -> str:
    return as_words(str(value))


def _is_same(found: Any, value: Any) -> bool:
    if isinstance(found, str):
        return bool(found == value)
    return bool(as_number(value) == found)


def _is_name(path: Path, value: Any) -> bool:
    """Tells whether a field may name its item. An amount or a date that the message also holds is too often chance."""
    if _ISO_DATE.match(str(value)) or list_depths_of(path):
        return False
    if isinstance(value, str) and as_number(value) is None:
        return len(value) > 1
    return is_key(path) and not isinstance(value, Decimal)


def _words_of(item: Any) -> set[str]:
    texts = [ValueFinder(value).vocabulary for _path, value in find_leaves_with_paths(item) if isinstance(value, str)]
    return {word for words in texts if len(words) <= MAX_WORDS_IN_NAME for word in words if not word.isdigit()}


def _is_clearly_an_id(word: str, words_before: str) -> bool:
    """Tells whether a word in a text is an id, by its own shape or by the words that lead up to it."""
    if is_id(word):
        return True
    return bool(words_before) and (len(word) >= 3 or words_before.endswith("#"))


def _words_before(text: str, end: int) -> str:
    """Returns up to two words, and any "#", before a place on its line. None has a digit, since that may change."""
    line = re.split(r"\n|\d\S*", text[max(0, end - 40) : end])[-1]
    count = 3 if line.endswith("#") else 2
    return "".join(re.findall(r"\S+\s*", line)[-count:])


def _ids_behind(words: str, text: str) -> list[str]:
    """Returns the tokens that follow these words in a text. With no words, it returns all that look like ids."""
    tokens = [found[0] for found in TOKEN.finditer(text) if text.endswith(words, 0, found.start())]
    if words:
        return tokens
    return list(filter(is_id, tokens))
