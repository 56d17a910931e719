"""Reads values out of a call's arguments."""

import json
import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from glassdesk.core.tools import Arguments

_NUMBER = re.compile(r"[-+]?(\d{1,40}(\.\d{0,40})?|\.\d{1,40})([eE][-+]?\d{1,2})?", re.ASCII)

# The keys and indexes that lead to a value.
Path = list[str | int]


def values_at(path: str, arguments: Arguments, schema: dict[str, Any]) -> list[Any]:
    """`lines.quantity` gives the quantity of each line.

    An argument that was left out gives its default, or None. One that the tool does not have gives nothing.
    """
    known = properties_of(schema)
    first, *rest = [path] if path in known or path in arguments else path.split(".")
    if first not in arguments and first not in known:
        return []
    default = known[first].get("default") if isinstance(known.get(first), dict) else None
    values = _spread(arguments.get(first, default))
    for name in rest:
        values = _spread([value.get(name) if isinstance(value, dict) else None for value in values])
    return values


def properties_of(schema: dict[str, Any]) -> dict[str, Any]:
    return schema["properties"] if isinstance(schema.get("properties"), dict) else {}


def _spread(value: Any) -> list[Any]:
    return [each for inner in value for each in _spread(inner)] if isinstance(value, list) else [value]


def as_number(value: Any) -> Decimal | None:
    """Also from text, since many tools take amounts so. Not "1,500", which has two readings."""
    text = str(value).strip() if type(value) in (int, float, str) else ""
    return Decimal(text) if _NUMBER.fullmatch(text) else None


def as_words(value: Any) -> str:
    """For comparing: without regard to case, width or the space around it."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return unicodedata.normalize("NFKC", text).casefold().strip()


def leaves(value: Any) -> Iterator[str | float]:
    """The texts and numbers at any depth. Yes, no and empty values stand in no text as such."""
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from leaves(inner)
    elif type(value) in (str, int, float) and value != "":
        yield value


def leaves_in(value: Any, path: Path | None = None) -> Iterator[tuple[Path, Any]]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves_in(inner, [*(path or []), key])
    elif type(value) in (str, int, float, Decimal) and value != "":
        yield path or [], value
