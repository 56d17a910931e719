"""Makes a form from a JSON schema, and reads what was entered in it.

Such forms serve for a server's question, for a prompt's arguments, and for trying a tool.
"""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _, as_name
from glassdesk.core.tools import in_words
from glassdesk.text.addresses import split_addresses
from glassdesk.web.views.wording import as_plain_text

_INPUT_TYPES = {"password": "password", "email": "email", "uri": "url", "date": "date"}


@dataclass(frozen=True)
class FormField:
    key: str  # its name in the form, since the schema's own name might clash with one of ours
    name: str
    label: str
    hint: str
    kind: str  # the type of an <input>, or "choice", "choices", "long", "lines", "numbers", "any" or "json"
    required: bool
    default: Any
    options: list[tuple[Any, str]]
    suggestions: list[tuple[str, str]]  # Each has a text and its label. Any other text can be typed too.

    @property
    def text(self) -> str:
        if self.default is None:
            return ""
        if self.kind in ("lines", "numbers") and isinstance(self.default, list):
            return "\n".join(map(as_plain_text, self.default))
        would_be_misread = self.kind == "any" and _parse_any(as_plain_text(self.default)) != self.default
        if self.kind == "json" or would_be_misread:
            return json.dumps(self.default, ensure_ascii=False)
        return as_plain_text(self.default)

    @property
    def list_id(self) -> str:
        """Names the suggestions by their contents, since a page may hold many forms with the same keys."""
        return "list-" + hashlib.sha256(json.dumps(self.suggestions).encode()).hexdigest()[:12]

    def is_chosen(self, option: Any) -> bool:
        if isinstance(self.default, list):
            return option in self.default
        return bool(option == self.default)


def fields_of(schema: dict[str, Any]) -> list[FormField]:
    required = schema["required"] if isinstance(schema.get("required"), list) else []
    fields = []
    for number, (name, field_schema) in enumerate(schema.get("properties", {}).items()):
        fields.append(_field_for(f"field{number}", name, field_schema, name in required))
    return fields


def values_from(schema: dict[str, Any], entries: Iterable[tuple[str, object]]) -> dict[str, Any]:
    """Returns the values that were entered in a schema's form, without the fields that were left empty."""
    entered = [(key, str(text).replace("\r\n", "\n")) for key, text in entries if text != ""]
    values = {}
    for field in fields_of(schema):
        texts = [text for key, text in entered if key == field.key]
        if texts or _is_sent_when_empty(field):
            values[field.name] = _read_value(field, texts)
    return values


def _is_sent_when_empty(field: FormField) -> bool:
    """Tells whether the field is a group of boxes in which ticking none means an empty list."""
    return field.kind == "choices" and (field.required or bool(field.default))


def _field_for(key: str, name: str, schema: dict[str, Any], required: bool) -> FormField:
    alternatives = [part for part in _subschemas_in(schema.get("anyOf")) if part.get("type") != "null"]
    lists = [part for part in alternatives if part.get("type") == "array"]
    if len(alternatives) == 1:  # an optional value
        schema = schema | alternatives[0]
    elif len(alternatives) == 2 and len(lists) == 1 and _is_list_of(lists[0], alternatives):  # one, or several
        schema = schema | lists[0]
    kind, options = _kind_and_options_of(schema)
    title = as_name(str(schema.get("title") or in_words(name)))
    hint = as_name(str(schema.get("description") or ""))
    suggestions = _suggestions_of(schema)
    if suggestions and kind == "long":
        kind = "text"
    return FormField(key, name, title, hint, kind, required, schema.get("default"), options, suggestions)


def _is_list_of(list_schema: dict[str, Any], alternatives: list[dict[str, Any]]) -> bool:
    items = list_schema.get("items")
    return isinstance(items, dict) and any(part.get("type") == items.get("type") for part in alternatives)


def _takes_text(schema: dict[str, Any]) -> bool:
    alternatives = _subschemas_in(schema.get("anyOf") or schema.get("oneOf"))
    if alternatives:
        return any(part.get("type") == "string" for part in alternatives)
    return not schema.keys() & {"type", "$ref", "allOf", "properties", "items"}


def _suggestions_of(schema: dict[str, Any]) -> list[tuple[str, str]]:
    given = schema.get("suggestions")
    if given is None and schema.get("format") == "period":
        return _list_periods()
    if not isinstance(given, list):
        return []
    return [(str(pair[0]), str(pair[1])) for pair in given if isinstance(pair, list | tuple) and len(pair) == 2]


def _list_periods() -> list[tuple[str, str]]:
    return [
        ("last month", _("Last month")),
        ("this month", _("This month")),
        ("last week", _("Last week")),
        ("last quarter", _("Last quarter")),
        ("year to date", _("This year so far")),
        ("yesterday", _("Yesterday")),
        ("today", _("Today")),
    ]


def _kind_and_options_of(schema: dict[str, Any]) -> tuple[str, list[tuple[Any, str]]]:
    types = schema["type"] if isinstance(schema.get("type"), list) else [schema.get("type")]
    items = schema["items"] if isinstance(schema.get("items"), dict) else {}
    if options := _options_of(schema):
        return "choice", options
    if options := _options_of(items):
        return "choices", options
    if "array" in types and items.get("type") == "string":
        return "lines", []
    if "string" in types:
        return _INPUT_TYPES.get(str(schema.get("format")), "long"), []
    if "number" in types or "integer" in types:
        return "number", []
    if "array" in types and items.get("type") in ("number", "integer"):
        return "numbers", []
    if _takes_text(schema):
        return "any", []
    return "json", []


def _options_of(schema: dict[str, Any]) -> list[tuple[Any, str]]:
    """Returns each value that can be chosen, with its label."""
    values = schema.get("enum")
    if isinstance(values, list):
        names = schema.get("enumNames")
        if not isinstance(names, list) or len(names) != len(values):
            names = values
        return list(zip(values, map(as_plain_text, names), strict=True))
    parts = _subschemas_in(schema.get("oneOf") or schema.get("anyOf"))
    if parts and all("const" in part for part in parts):
        return [(part["const"], as_plain_text(part.get("title", part["const"]))) for part in parts]
    if schema.get("type") == "boolean":
        return [(True, _("Yes")), (False, _("No"))]
    return []


def _subschemas_in(value: object) -> list[dict[str, Any]]:
    if not isinstance(value, list):
        return []
    return [part for part in value if isinstance(part, dict)]


def _read_value(field: FormField, texts: list[str]) -> Any:
    try:
        return _parse_value(field, texts)
    except (ValueError, IndexError):
        raise Invalid(f"{field.label}: {_advice_for(field)}.") from None


def _advice_for(field: FormField) -> str:
    if field.options:
        return _("choose from the list")
    if field.kind == "number":
        return _("enter a number, such as 1500.50")
    if field.kind == "numbers":
        return _("enter one number on each line")
    return _('this could not be read, so check its brackets and quotes, as in [{"name": "Ann", "age": 30}]')


def _parse_value(field: FormField, texts: list[str]) -> Any:
    if field.options:
        chosen = [field.options[int(text)][0] for text in texts]
        return chosen if field.kind == "choices" else chosen[0]
    text = texts[0]
    if field.kind == "lines" and not text.startswith(('["', "[]")):
        return [item for line in text.split("\n") if line.strip() for item in split_addresses(line.strip())]
    if field.kind == "number":
        return _require_finite(_parse_number(text))
    if field.kind == "numbers" and not text.startswith("["):
        return _require_finite([_parse_number(line.strip()) for line in text.split("\n") if line.strip()])
    if field.kind == "any":
        return _parse_any(text)
    if field.kind in ("lines", "numbers", "json"):
        return _require_finite(from_json(text))
    return text


def _parse_any(text: str) -> Any:
    """Reads the value of a field that takes text among other things. What is not JSON is such text."""
    try:
        return _require_finite(from_json(text))
    except ValueError:
        return text


def _parse_number(text: str) -> int | float:
    """Reads a number as a browser sends it. That may be `.5`, which is not valid JSON."""
    if text.lstrip("-").isdecimal():
        return int(text)
    return float(text)


def _require_finite(value: Any) -> Any:
    """Returns the value, or raises `ValueError` if it holds NaN or an infinity."""
    json.dumps(value, allow_nan=False)
    return value
