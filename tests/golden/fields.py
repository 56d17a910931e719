"""Describes the fields of models without naming a class of Glassdesk's, so that a class can be renamed."""

import dataclasses
from types import UnionType
from typing import Annotated, Literal, Union, get_args, get_origin, get_type_hints

from pydantic import AliasChoices, BaseModel
from pydantic_core import to_jsonable_python


def describe_fields(models):
    """Gives an entry for each field, in order. A nested model is called after the first field that holds it."""
    labels = {model: label for label, model in models.items()}
    described = {}
    while len(described) < len(labels):
        model = next(model for model in labels if model not in described)
        described[model] = {}
        for name, annotation, facts in _fields_of(model):
            place = f"{labels[model]}.{name}"
            described[model][place] = {"type": _describe_type(annotation, place, labels), **facts}
    return {place: facts for fields in described.values() for place, facts in fields.items()}


def _fields_of(model):
    if issubclass(model, BaseModel):
        return [(name, field.annotation, _pydantic_facts(field)) for name, field in model.model_fields.items()]
    hints = get_type_hints(model)
    if dataclasses.is_dataclass(model):
        return [(field.name, hints[field.name], _dataclass_facts(field)) for field in dataclasses.fields(model)]
    defaults = {name: {"default": value} for name, value in model._field_defaults.items()}
    return [(name, hints[name], defaults.get(name, {})) for name in model._fields]


def _pydantic_facts(field):
    facts = {}
    if not field.is_required():
        first, second = (field.get_default(call_default_factory=True) for _ in range(2))
        facts["default"] = to_jsonable_python(first) if first == second else "(a new value each time)"
    if isinstance(field.validation_alias, AliasChoices):
        facts["read_as"] = field.validation_alias.choices
    elif field.validation_alias:
        facts["read_as"] = [field.validation_alias]
    if field.serialization_alias:
        facts["alias"] = field.serialization_alias
    if field.exclude:
        facts["is_dumped"] = False
    return facts


def _dataclass_facts(field):
    if field.default_factory is not dataclasses.MISSING:
        return {"default": to_jsonable_python(field.default_factory())}
    if field.default is not dataclasses.MISSING:
        return {"default": to_jsonable_python(field.default)}
    return {}


def _describe_type(annotation, place, labels):
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _describe_type(arguments[0], place, labels)
    if origin is Literal:
        return " | ".join(map(repr, arguments))
    parts = [_describe_type(argument, place, labels) for argument in arguments]
    if origin in (Union, UnionType):
        return " | ".join(parts)
    if origin:
        return f"{origin.__name__}[{', '.join(parts)}]"
    if annotation is Ellipsis:
        return "..."
    if annotation is type(None):
        return "None"
    if annotation.__module__.startswith("glassdesk."):
        return f"<{labels.setdefault(annotation, place)}>"
    return annotation.__name__
