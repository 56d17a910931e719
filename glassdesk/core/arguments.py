"""Reads values out of a call's arguments."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from glassdesk.core.tools import Arguments

_NUMBER = re.compile(r"[-+]?(\d{1,40}(\.\d{0,40})?|\.\d{1,40})([eE][-+]?\d{1,2})?", re.ASCII)

# A path lists the keys and indexes that lead to a value.
Path = list[str | int]


def values_at(path: str, arguments: Arguments, schema: dict[str, Any]) -> list[Any]:
    """Returns the values at a dotted path: `lines.quantity` gives the quantity of each line.

    An argument that was left out gives its default, or None. One that the tool does not have gives nothing.
    """
    known = properties_of(schema)
    is_whole_name = path in known or path in arguments  # an argument's own name may hold a dot
    first, *rest = [path] if is_whole_name else path.split(".")
    if first not in arguments and first not in known:
        return []
    values = _flatten(arguments.get(first, _field_of(known.get(first), "default")))
    for name in rest:
        values = _flatten([_field_of(value, name) for value in values])
    return values


def properties_of(schema: dict[str, Any]) -> dict[str, Any]:
    return schema["properties"] if isinstance(schema.get("properties"), dict) else {}


def _field_of(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else None


def _flatten(value: Any) -> list[Any]:
    if not isinstance(value, list):
        return [value]
    return [each for inner in value for each in _flatten(inner)]


def as_number(value: Any) -> Decimal | None:
    """Returns the value as a number, or None if it is not one.

    Text counts too, since many tools take amounts as text. "1,500" does not, since it can be read in two ways.
    """
    if type(value) not in (int, float, str):
        return None
    text = str(value).strip()
    return Decimal(text) if _NUMBER.fullmatch(text) else None


def as_words(value: Any) -> str:
    """Returns the value as text that compares without regard to case, width or the space around it."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return unicodedata.normalize("NFKC", text).casefold().strip()


def find_leaves(value: Any) -> Iterator[str | float]:
    """Yields the texts and numbers at any depth. It skips booleans and empty values, which no text quotes."""
    if isinstance(value, dict):
        for inner in value.values():
            yield from find_leaves(inner)
    elif isinstance(value, list):
        for inner in value:
            yield from find_leaves(inner)
    elif type(value) in (str, int, float) and value != "":
        yield value


def find_leaves_with_paths(value: Any, path: Path | None = None) -> Iterator[tuple[Path, Any]]:
    """Yields the texts and numbers at any depth, decimals included, each with its path."""
    path = path or []
    if isinstance(value, dict | list):
        children = value.items() if isinstance(value, dict) else enumerate(value)
        for key, inner in children:
            yield from find_leaves_with_paths(inner, [*path, key])
    elif type(value) in (str, int, float, Decimal) and value != "":
        yield path, value


def with_value_at(arguments: Arguments, names: Sequence[str], value: Any) -> Arguments:
    """Returns a copy of the arguments that has the value at a path of names. Missing objects on the way are made."""
    name, *inner_names = names
    if inner_names:
        inner = arguments.get(name)
        value = with_value_at(inner if isinstance(inner, dict) else {}, inner_names, value)
    return arguments | {name: value}
