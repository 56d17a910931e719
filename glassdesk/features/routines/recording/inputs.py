"""Collects a routine's inputs while it is recorded, and decides when two typed values are the same input."""

import re
from collections.abc import Iterable
from typing import Any

from glassdesk.core.arguments import Path, as_number, as_words
from glassdesk.core.uploads import find_unused_name
from glassdesk.features.routines.inputs import Input, InputKind
from glassdesk.features.routines.plan import field_name_of
from glassdesk.text.value_finder import ValueFinder


class InputCollector:
    """Each method that finds or adds an input returns its name. A new input is named after the field at `path`."""

    def __init__(self, typed: ValueFinder, existing: Iterable[Input] = ()) -> None:
        self.all = list(existing)
        self._typed = typed
        # For each input, this holds what tells it from another with the same default.
        self._meanings: dict[str, object] = {}

    def of_kind(self, kind: InputKind) -> list[Input]:
        return [each for each in self.all if each.kind == kind]

    def add_secret(self, path: Path, real_value: Any) -> str:
        """Adds an input that is asked for each time, and never stored. Its default only shows its type."""
        default = 0 if isinstance(real_value, int | float) else ""
        return self._add(path, default, "secret")

    def get_or_add(self, default: Any, path: Path, kind: InputKind = "value", context: object = None) -> str:
        """Finds or adds the input for a typed value.

        The same words are one input wherever they go. The same number may be chance, so it is one input only in
        fields of one name. If it was not typed exactly once, its `context` must be the same too.
        """
        field = None if isinstance(default, str) else field_name_of(path)
        is_ambiguous = kind == "value" and as_number(default) is not None and self._count_typed(default) != 1
        meaning = (field, context if is_ambiguous else None)
        for each in self.of_kind(kind):
            is_same_value = each.default == default and type(each.default) is type(default)
            if is_same_value and self._meanings.get(each.name) == meaning:
                return each.name
        name = self._add(path, default, kind)
        self._meanings[name] = meaning
        return name

    def get_or_add_alike(self, value: Any, path: Path) -> str:
        """Finds or adds the input for a result's value, which the user may have typed in another case or width."""
        alike = (each.name for each in self.of_kind("value") if as_words(str(each.default)) == as_words(str(value)))
        return next(alike, None) or self.get_or_add(value, path)

    def get_or_add_chosen(self, value: Any, path: Path) -> str:
        """Finds or adds the input for a value that the model chose, which each run must then give."""
        return self.get_or_add(value, path, "chosen")

    def _add(self, path: Path, default: Any, kind: InputKind) -> str:
        name = find_unused_name(field_name_of(path), [each.name for each in self.all])
        self.all.append(Input(name=name, default=default, kind=kind))
        return name

    def _count_typed(self, number: Any) -> int:
        text = re.sub(r"(?<=\d),(?=\d{3})", "", self._typed.raw)
        return sum(as_number(word) == as_number(number) for word in re.findall(r"(?a)\w+(?:[.-]\w+)*", text))
