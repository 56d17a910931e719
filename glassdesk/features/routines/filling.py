"""Writes values into a call's arguments, at the places of their bindings."""

import json
from collections.abc import Callable
from copy import deepcopy
from decimal import Decimal
from typing import Any

from glassdesk.core.arguments import Path
from glassdesk.core.tools import Arguments
from glassdesk.features.routines.plan import TOKEN, Binding, Form, PlannedCall

NUMBER_FORMATS = {"number": "", "grouped": ",", "money": ",.2f"}


def fill_arguments(arguments: Arguments, values: list[tuple[Binding, Any]]) -> Arguments:
    """Returns a copy of the arguments with each value in the place of its binding.

    Raises ValueError or TypeError if a value cannot be written in its binding's form.
    """
    filled = deepcopy(arguments)
    # A text is filled from its end, so that the spans which are still to come stay where they are. A binding of the
    # whole text comes last, and so overrules those of its parts.
    for binding, value in sorted(values, key=lambda pair: pair[0].span or (0, 0), reverse=True):
        parent = value_at(filled, binding.at[:-1])
        key = binding.at[-1]
        if binding.span:
            start, end = binding.span
            parent[key] = parent[key][:start] + format_value(value, binding.form) + parent[key][end:]
        elif binding.form == "list":
            parent[key] = [_as_json_value(each) for each in value]
        elif binding.form == "same":
            parent[key] = _as_json_value(value)
        else:
            recorded_type = type(parent[key])
            parent[key] = recorded_type(format_value(value, binding.form))
    return filled


def mark_bindings(step: PlannedCall, mark_for: Callable[[Binding], str]) -> Arguments:
    """Returns a step's arguments with a mark in the place of each bound value."""
    marks = [(binding.model_copy(update={"form": "same"}), mark_for(binding)) for binding in step.wires]
    return fill_arguments(step.arguments, marks)


def fixed_arguments_of(step: PlannedCall) -> Arguments:
    """Returns what stays the same in every run: the arguments, with empty brackets for each bound value."""
    return mark_bindings(step, lambda _binding: "‹›")


def recorded_value_of(step: PlannedCall, binding: Binding) -> Any:
    """Returns the value, or the part of a text, that a binding replaces."""
    value = value_at(step.arguments, binding.at)
    if binding.span:
        return value[slice(*binding.span)]
    return value


def format_value(value: Any, form: Form) -> str:
    if value is None or isinstance(value, dict | list):
        raise TypeError(value)
    if form == "id" and not TOKEN.fullmatch(str(value)):
        raise ValueError(value)
    if form in NUMBER_FORMATS:
        return format(value + 0, NUMBER_FORMATS[form])  # Adding 0 raises TypeError for a text.
    if form == "python":
        return json.dumps(str(value), ensure_ascii=False)[1:-1].replace("'", "\\'")
    if form == "sql":
        return str(value).replace("'", "''")
    return str(value)


def spell_number(number: Any) -> list[tuple[str, Form]]:
    """Returns each way in which a text may write a number, with its form. The longest comes first."""
    forms: tuple[Form, ...] = ("money", "grouped", "number")
    return [(format_value(number, form), form) for form in forms]


def value_at(value: Any, path: Path) -> Any:
    for key in path:
        if not isinstance(value, dict | list):
            raise LookupError(key)
        value = value[key]  # type: ignore[index]
    return value


def _as_json_value(value: Any) -> Any:
    return float(value) if isinstance(value, Decimal) else value
