"""A form made from a JSON schema: for a server's question, a prompt's arguments, or trying a tool."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _, as_name
from glassdesk.core.tools import in_words
from glassdesk.web.views.wording import plain

_INPUT_TYPES = {"password": "password", "email": "email", "uri": "url", "date": "date"}


@dataclass(frozen=True)
class FormField:
    key: str  # in the form, where the schema's own name might clash with one of ours
    name: str
    label: str
    hint: str
    kind: str  # the type of an <input>, or "choice", "choices", "long", "lines" or "json"
    required: bool
    default: Any
    options: list[tuple[Any, str]]

    @property
    def text(self) -> str:
        if self.default is None:
            return ""
        if self.kind == "lines" and isinstance(self.default, list):
            return "\n".join(map(plain, self.default))
        return json.dumps(self.default, ensure_ascii=False) if self.kind == "json" else plain(self.default)

    def is_chosen(self, option: Any) -> bool:
        return option in self.default if isinstance(self.default, list) else option == self.default


def fields_of(schema: dict[str, Any]) -> list[FormField]:
    required = schema["required"] if isinstance(schema.get("required"), list) else []
    properties = schema.get("properties", {}).items()
    return [_field(f"field{n}", name, part, name in required) for n, (name, part) in enumerate(properties)]


def values_from(schema: dict[str, Any], entries: Iterable[tuple[str, object]]) -> dict[str, Any]:
    """What was left empty is left out."""
    typed = [(key, str(text).replace("\r\n", "\n")) for key, text in entries if text != ""]
    given = [(field, [text for key, text in typed if key == field.key]) for field in fields_of(schema)]
    return {field.name: _value(field, texts) for field, texts in given if texts or _is_emptied(field)}


def _is_emptied(field: FormField) -> bool:
    return field.kind == "choices" and (field.required or bool(field.default))


def _field(key: str, name: str, schema: dict[str, Any], required: bool) -> FormField:
    others = [part for part in _parts(schema.get("anyOf")) if part.get("type") != "null"]
    schema = schema | others[0] if len(others) == 1 else schema  # an optional value
    kinds = schema["type"] if isinstance(schema.get("type"), list) else [schema.get("type")]
    items = schema["items"] if isinstance(schema.get("items"), dict) else {}
    if options := _options(schema):
        kind = "choice"
    elif options := _options(items):
        kind = "choices"
    elif "array" in kinds and items.get("type") == "string":
        kind = "lines"
    elif "string" in kinds:
        kind = _INPUT_TYPES.get(str(schema.get("format")), "long")
    else:
        kind = "number" if "number" in kinds or "integer" in kinds else "json"
    title, hint = (
        as_name(str(each)) for each in (schema.get("title") or in_words(name), schema.get("description") or "")
    )
    return FormField(key, name, title, hint, kind, required, schema.get("default"), options)


def _options(schema: dict[str, Any]) -> list[tuple[Any, str]]:
    if isinstance(values := schema.get("enum"), list):
        names = schema.get("enumNames")
        is_named = isinstance(names, list) and len(names) == len(values)
        return list(zip(values, map(plain, schema["enumNames"] if is_named else values), strict=True))
    if (parts := _parts(schema.get("oneOf") or schema.get("anyOf"))) and all("const" in part for part in parts):
        return [(part["const"], plain(part.get("title", part["const"]))) for part in parts]
    return [(True, _("Yes")), (False, _("No"))] if schema.get("type") == "boolean" else []


def _parts(value: object) -> list[dict[str, Any]]:
    return [part for part in value if isinstance(part, dict)] if isinstance(value, list) else []


def _value(field: FormField, texts: list[str]) -> Any:
    try:
        if field.options:
            chosen = [field.options[int(text)][0] for text in texts]
            return chosen if field.kind == "choices" else chosen[0]
        if field.kind == "lines" and not texts[0].startswith(('["', "[]")):
            return [line.strip() for line in texts[0].split("\n") if line.strip()]
        if field.kind in ("number", "lines", "json"):
            is_loose = field.kind == "number" and not texts[0].lstrip("-").isdecimal()  # such as .5
            value = float(texts[0]) if is_loose else int(texts[0]) if field.kind == "number" else from_json(texts[0])
            json.dumps(value, allow_nan=False)
            return value
    except (ValueError, IndexError):
        wanted = _('JSON, such as [1, 2] or "text"') if field.kind != "number" else _("a number")
        raise Invalid(_("%(field)s must be %(wanted)s.", field=field.label, wanted=wanted)) from None
    return texts[0]
