"""Mends arguments that miss their schema only in form, such as "5" for an integer, where that loses nothing."""

import re
from collections import defaultdict
from collections.abc import Iterable
from copy import deepcopy
from decimal import Decimal
from itertools import pairwise
from typing import Any

from jsonschema import ValidationError

from glassdesk.core.tools import Arguments
from glassdesk.core.validation import errors_in, fingerprint

# A server that reads JSON as JavaScript does would round a larger whole number.
LARGEST_EXACT = 2**53 - 1

_LEFT_OUT = object()
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,15}")
_FRACTION = re.compile(r"-?(0|[1-9][0-9]{0,14})\.[0-9]{1,17}")

# Repairs give the new value for each place in the arguments.
Repairs = dict[tuple[str | int, ...], Any]


def convert_arguments(arguments: Arguments, schema: dict[str, Any]) -> Arguments:
    """Returns a mended copy, or the same object if there is nothing to mend. An accepted value is never touched."""
    repairs: Repairs = {}
    for error in errors_in(arguments, schema):
        repairs |= _repairs_for(error)
    if not repairs:
        return arguments
    mended = deepcopy(arguments)
    for (*path, last), value in repairs.items():
        holder: Any = mended
        for key in path:
            holder = holder[key]
        if value is _LEFT_OUT:
            del holder[last]
        else:
            holder[last] = value
    return mended


def _repairs_for(error: ValidationError) -> Repairs:
    place = tuple(error.absolute_path)
    if "propertyNames" in error.absolute_schema_path:  # such an error is about a name, and not the value at its place
        return {}
    if error.instance is None:
        is_declared_property = bool(place) and ("properties", place[-1]) in pairwise(error.absolute_schema_path)
        if is_declared_property:  # a null is taken to mean that it is left out
            return {place: _LEFT_OUT}
        return {}
    if error.validator in ("anyOf", "oneOf"):
        return _repairs_among(error.context or ())
    for kind, value in _other_types_of(error.instance).items():
        if place and _is_wanted(kind, value, error):
            return {place: value}
    return {}


def _repairs_among(errors: Iterable[ValidationError]) -> Repairs:
    """Mends a value for the alternatives that it can be made to fit, unless they would mend it differently."""
    by_alternative: defaultdict[str | int, list[Repairs]] = defaultdict(list)
    for error in errors:
        if error.relative_schema_path:
            by_alternative[error.relative_schema_path[0]].append(_repairs_for(error))
    choices = []
    for needed in by_alternative.values():
        if all(needed):  # each error of this alternative can be mended
            choices.append({place: value for repairs in needed for place, value in repairs.items()})
    if choices and all(choice == choices[0] for choice in choices):
        return choices[0]
    return {}


def _is_wanted(kind: str, value: Any, error: ValidationError) -> bool:
    """Tells whether a value in another type is what the failed part of the schema asks for."""
    wanted: Any = error.validator_value
    if error.validator == "type":
        return kind == wanted or (isinstance(wanted, list) and kind in wanted)
    if error.validator == "enum":
        return fingerprint(value) in map(fingerprint, wanted)
    return error.validator == "const" and fingerprint(value) == fingerprint(wanted)


def _other_types_of(value: Any) -> dict[str, Any]:
    """Gives the value in each other type that holds it exactly, by that type's name in a schema."""
    if type(value) is int and abs(value) <= LARGEST_EXACT:
        return {"string": str(value)}
    if not isinstance(value, str):
        return {}
    if value in ("true", "false"):
        return {"boolean": value == "true"}
    if _INTEGER.fullmatch(value) and abs(int(value)) <= LARGEST_EXACT:
        return {"integer": int(value), "number": int(value)}
    if _FRACTION.fullmatch(value):
        number = float(value)
        # "19.90" is a price. "1.500" may be fifteen hundred, and as 1.5 it would not show that.
        if value in (repr(number), f"{number:.2f}") and Decimal(repr(number)) == Decimal(value):
            return {"number": number}
    return {}
