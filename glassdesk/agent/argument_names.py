"""Gives arguments names that every provider accepts, at any depth, and turns a model's arguments back."""

import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any

Schema = dict[str, Any]

_ALTERNATIVES = ("anyOf", "oneOf", "allOf")
_KEYS_WITH_A_SCHEMA = ("items", "additionalProperties", "not")


def alias_names_in(schema: Schema) -> Schema:
    """Returns a copy of a schema that has no references, with each field under its alias."""
    copy = dict(schema)
    for key in _KEYS_WITH_A_SCHEMA:
        if isinstance(schema.get(key), dict):
            copy[key] = alias_names_in(schema[key])
    for key in (*_ALTERNATIVES, "prefixItems"):
        if key in schema:
            copy[key] = list(map(alias_names_in, schema[key]))
    if "properties" in schema:
        copy["properties"] = {_alias_for(name): _copy_field(name, each) for name, each in schema["properties"].items()}
    if "required" in schema:
        copy["required"] = [_alias_for(str(name)) for name in schema["required"]]
    return copy


def restore_names_in(value: Any, schemas: list[Schema]) -> Any:
    """Returns the value with the original names of its fields. It may follow any of the schemas."""
    options = [option for schema in schemas for option in _options_in(schema)]
    if not options:
        return value
    if isinstance(value, list):
        return [restore_names_in(item, _schemas_of_item(place, options)) for place, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    originals = {_alias_for(name): name for option in options for name in option.get("properties", ())}
    named: dict[Any, Any] = {originals.get(name, name): inner for name, inner in value.items()}
    return {name: restore_names_in(inner, _schemas_of_field(name, options)) for name, inner in named.items()}


def _copy_field(name: str, schema: Schema) -> Schema:
    copy = alias_names_in(schema)
    if _alias_for(name) != name:  # An alias keeps no letter of a Chinese name, for example.
        own_name = json.dumps(name[:200], ensure_ascii=False)
        copy["description"] = f"{copy.get('description', '')} (stands for {own_name})".strip()
    return copy


def _options_in(schema: Schema) -> Iterator[Schema]:
    yield schema
    for key in _ALTERNATIVES:
        for alternative in schema.get(key, ()):
            yield from _options_in(alternative)


def _schemas_of_item(place: int, options: list[Schema]) -> list[Schema]:
    by_place = [option["prefixItems"][place] for option in options if place < len(option.get("prefixItems", ()))]
    return by_place + [option["items"] for option in options if "items" in option]


def _schemas_of_field(name: str, options: list[Schema]) -> list[Schema]:
    found = [option.get("properties", {}).get(name, option.get("additionalProperties")) for option in options]
    return [schema for schema in found if isinstance(schema, dict)]


def _alias_for(name: str) -> str:
    """Returns a name that fits the strictest rule, which is Gemini's: an identifier of at most 64 characters."""
    if name.isascii() and name.isidentifier() and len(name) <= 64:
        return name
    words = "_".join(re.findall(r"[A-Za-z0-9]+", name))[:50]
    if words[:1].isdigit():
        words = f"_{words}"
    digest = hashlib.sha256(ascii(name).encode()).hexdigest()[:8]
    return f"{words}_{digest}"
