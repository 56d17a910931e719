"""Makes the copy of a tool's schema that a model is sent: self-contained, and within what every provider accepts.

It may be looser than the original. The gate validates against the original.
"""

from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from glassdesk.agent.argument_names import alias_names_in, restore_names_in
from glassdesk.core.tools import Arguments

Schema = dict[str, Any]

# A reference that would go past either bound, as one to itself does, accepts anything instead.
MAX_DEPTH = 12
MAX_PARTS = 2000

_KEYS_WITH_A_SCHEMA = ("items", "additionalProperties", "not")
_KEYS_WITH_SCHEMAS = ("anyOf", "oneOf", "allOf", "prefixItems")
# Each is kept only if its value is of the right kind.
_PLAIN_KEYS: dict[str, Any] = {
    **dict.fromkeys(("description", "format"), str),
    **dict.fromkeys(("enum", "required"), list),
    **dict.fromkeys(("minimum", "maximum"), int | float),
    **dict.fromkeys(("const", "default"), object),
}
_TYPES = {name: name for name in ("string", "number", "integer", "boolean", "array", "object", "null")}
_TYPES |= {"str": "string", "float": "number", "int": "integer", "bool": "boolean", "list": "array", "dict": "object"}
# llama.cpp cannot make a grammar of many patterns, nor of large bounds, and then refuses the whole request.
_KEYS_PUT_IN_WORDS = ("pattern", "minLength", "maxLength", "minItems", "maxItems")
# Providers differ in which of these they take, and Ollama drops them all. Words reach every model.
_MORE_KEYS_PUT_IN_WORDS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("uniqueItems", "minProperties", "maxProperties"),
)
_BRIEF_LIMIT_LENGTH = 200
_MAX_LIMIT_LENGTH = 1000


def simplify_for_model(schema: Schema, states_all_limits: bool = False) -> Schema:
    return alias_names_in(as_one_object(schema, states_all_limits))


def shorten(parameters: Schema) -> Schema:
    """Leaves out of a built-in tool's simplified schema what each request would pay for, and no model needs.

    That is the ban on further arguments, bounds that the description has in words, an empty default, and null as
    another way to leave an argument out. For another maker's tool, null may clear a field.
    """
    shorter = {}
    for key, value in _without_null(parameters).items():
        is_needless = (key, value) in (("additionalProperties", False), ("default", ""), ("default", []))
        if not is_needless and key not in _MORE_KEYS_PUT_IN_WORDS:
            shorter[key] = value
    if "properties" in shorter:
        shorter["properties"] = {name: shorten(field) for name, field in shorter["properties"].items()}
    if "items" in shorter:
        shorter["items"] = shorten(shorter["items"])
    return shorter


def without_guards(schema: Any) -> Any:
    """Returns a built-in tool's schema without the bounds on a text's length, which no proper call comes near."""
    if isinstance(schema, list):
        return list(map(without_guards, schema))
    if not isinstance(schema, dict):
        return schema
    return {key: without_guards(value) for key, value in schema.items() if key not in ("minLength", "maxLength")}


def _without_null(field: Schema) -> Schema:
    match field:
        case {"default": None, "anyOf": [dict(value), {"type": "null"}], **rest}:
            return value | rest
    return field


def restore_argument_names(arguments: Arguments, schema: Schema) -> Arguments:
    """Gives a model's arguments the names that they have in the original schema."""
    restored: Arguments = restore_names_in(arguments, [as_one_object(schema)])
    return restored


def as_one_object(schema: Schema, states_all_limits: bool = False) -> Schema:
    """Returns a copy whose root is a plain object, as providers demand, with all its alternatives' fields."""
    return _merge_alternatives(_Copier(schema, states_all_limits).copy(schema))


def as_form(schema: Schema) -> Schema:
    """Returns it as one object whose descriptions are for people, and so have no limits in the schema's terms."""
    return _merge_alternatives(_Copier(schema, states_all_limits=False, states_limits=False).copy(schema))


def _merge_alternatives(root: Schema) -> Schema:
    properties = dict(root.get("properties", {}))
    for key in _KEYS_WITH_SCHEMAS:
        for part in root.get(key, ()):
            properties |= part.get("properties", {})
    required = list(root.get("required", ()))
    for part in root.get("allOf", ()):
        required += part.get("required", ())

    merged = {"type": "object", "properties": properties, "required": [name for name in properties if name in required]}
    if "additionalProperties" in root:
        merged["additionalProperties"] = root["additionalProperties"]
    return merged


@dataclass
class _Copier:
    root: Schema
    states_all_limits: bool
    states_limits: bool = True
    parts: int = 0

    def copy(self, schema: Any, depth: int = 0, followed: tuple[str, ...] = ()) -> Schema:
        """Copies a part of the schema, with its references put in place. `followed` holds those that led here."""
        self.parts += 1
        if not isinstance(schema, dict) or depth > MAX_DEPTH:
            return {}
        reference = schema.get("$ref")
        if not isinstance(reference, str):
            copy = _copy_plain_keys(schema)
            if self.states_limits:
                limits = _all_limits_of(schema) if self.states_all_limits else _brief_limits_of(schema)
                _add_to_description(copy, limits)
            copy |= self._copy_subschemas(schema, depth + 1, followed)
            if self.states_all_limits:
                _lift_description(copy)
            return _complete(copy)

        target: Schema = {}
        if reference not in followed and self.parts <= MAX_PARTS:
            target = self._resolve(reference)
        siblings = {key: value for key, value in schema.items() if key != "$ref"}
        return self.copy(target | siblings, depth + 1, (*followed, reference))

    def _copy_subschemas(self, schema: Schema, depth: int, followed: tuple[str, ...]) -> Schema:
        copy: Schema = {}
        for key in _KEYS_WITH_A_SCHEMA:
            if key == "additionalProperties" and isinstance(schema.get(key), bool):
                copy[key] = schema[key]
            elif key in schema:
                copy[key] = self.copy(schema[key], depth, followed)
        for key in _KEYS_WITH_SCHEMAS:
            if isinstance(schema.get(key), list):
                copy[key] = [self.copy(part, depth, followed) for part in schema[key]]
        fields = schema.get("properties")
        if isinstance(fields, dict):
            copy["properties"] = {name: self.copy(field, depth, followed) for name, field in fields.items()}
        return copy

    def _resolve(self, reference: str) -> Schema:
        """Looks a reference up within this schema only. An address is never fetched."""
        if reference != "#" and not reference.startswith("#/"):
            return {}
        target: Any = self.root
        try:
            for step in unquote(reference).split("/")[1:]:
                if isinstance(target, list):
                    target = target[int(step)]
                else:
                    target = target[step.replace("~1", "/").replace("~0", "~")]
        except (LookupError, ValueError, TypeError):
            return {}
        return target if isinstance(target, dict) else {}


def _copy_plain_keys(schema: Schema) -> Schema:
    copy = {key: schema[key] for key, kind in _PLAIN_KEYS.items() if key in schema and isinstance(schema[key], kind)}
    if copy.get("enum") == []:
        del copy["enum"]
    given = [str(kind).lower() for kind in _types_of(schema) if kind]
    kinds = list(dict.fromkeys(_TYPES[kind] for kind in given if kind in _TYPES))
    if len(kinds) == 1:
        copy["type"] = kinds[0]
    elif kinds:
        copy["type"] = kinds
    return copy


def _brief_limits_of(schema: Schema) -> list[str]:
    """Words the schema's pattern and its limits of size."""
    return [f"{key} {str(schema[key])[:_BRIEF_LIMIT_LENGTH]}" for key in _KEYS_PUT_IN_WORDS if key in schema]


def _all_limits_of(schema: Schema) -> list[str]:
    """Words every limit of the schema. One that is too long is left out, since half a pattern would mislead."""
    keys = (*_KEYS_PUT_IN_WORDS, *_MORE_KEYS_PUT_IN_WORDS)
    limits = [f"{key} {schema[key]}" for key in keys if schema.get(key) is not None and schema[key] is not False]
    return [limit for limit in limits if len(limit) <= _MAX_LIMIT_LENGTH]


def _add_to_description(copy: Schema, limits: list[str]) -> None:
    if limits:
        copy["description"] = f"{copy.get('description', '')} ({', '.join(limits)})".strip()


def _lift_description(copy: Schema) -> None:
    """Moves the description of an optional value out of its `anyOf`, where some servers do not read it."""
    alternatives = [part for part in copy.get("anyOf", ()) if part.get("type") != "null"]
    if len(alternatives) == 1 and "description" in alternatives[0]:
        copy["description"] = f"{copy.get('description', '')} {alternatives[0].pop('description')}".strip()


def _types_of(schema: Schema) -> list[Any]:
    given = schema.get("type")
    return given if isinstance(given, list) else [given]


def _complete(schema: Schema) -> Schema:
    """Gives an array its items and an object its properties, and requires only properties that exist."""
    if "required" in schema and "properties" in schema:
        schema["required"] = [name for name in schema["properties"] if name in schema["required"]]
    kinds = _types_of(schema)
    if "array" in kinds:
        schema.setdefault("items", {})
    if "object" in kinds and "properties" not in schema:
        return {"properties": {}, "additionalProperties": True, **schema}
    return schema
