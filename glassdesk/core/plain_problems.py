"""Says in plain words, and in the reader's language, what is wrong with the values that a person has entered.

Models and programs are given the validators' own words instead, which name the schema's terms: see `validation.py`.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from jsonschema import ValidationError

from glassdesk.core.i18n import _, as_name
from glassdesk.core.tools import label
from glassdesk.core.validation import errors_in, own_fault_of

MAX_PROBLEMS = 5
MAX_CHOICES = 12
MAX_NAME_LENGTH = 100

# For each kind of pydantic's errors, this has the keyword of JSON Schema that means the same, and its limit's name.
_LIMITS = {
    "greater_than": ("exclusiveMinimum", "gt"),
    "greater_than_equal": ("minimum", "ge"),
    "less_than": ("exclusiveMaximum", "lt"),
    "less_than_equal": ("maximum", "le"),
    "multiple_of": ("multipleOf", "multiple_of"),
    "string_too_short": ("minLength", "min_length"),
    "string_too_long": ("maxLength", "max_length"),
    "too_short": ("minItems", "min_length"),
    "too_long": ("maxItems", "max_length"),
}
_KEYWORDS = {"missing": "required", "extra_forbidden": "additionalProperties", "string_pattern_mismatch": "pattern"}
# Pydantic's other errors begin with the type that was wanted, as `int_parsing` does.
_TYPES = {
    "int": "integer",
    "float": "number",
    "decimal": "number",
    "finite": "number",
    "bool": "boolean",
    "string": "string",
    "list": "array",
    "tuple": "array",
    "set": "array",
    "dict": "object",
    "model": "object",
    "date": "date",
    "datetime": "datetime",
    "time": "time",
    "url": "url",
}


def explain_faults(faults: Sequence[Mapping[str, Any]]) -> str:
    """Words the first problems that pydantic has found."""
    return _join(_locate(advice_for_fault(fault), fault["loc"]) for fault in faults)


def explain_problems(value: Any, schema: dict[str, Any]) -> str:
    """Words the first problems of a value under a JSON schema, or returns empty text if it has none."""
    return _join(words for error in errors_in(value, schema) for words in _explain_error(own_fault_of(error), schema))


def advice_for_fault(fault: Mapping[str, Any]) -> str:
    """Says what to do about one of pydantic's errors, without naming its field."""
    kind = fault["type"]
    context = fault.get("ctx", {})
    if kind in ("value_error", "assertion_error"):  # a check of our own, or of a workflow's author, has worded it
        return str(context.get("error", fault["msg"]))
    if kind in _LIMITS:
        keyword, limit = _LIMITS[kind]
        return _advice_for(keyword, context[limit])
    if kind in ("literal_error", "enum"):
        return _advice_for("enum", context["expected"].replace(" or ", ", ").replace("'", "").split(", "))
    if kind in _KEYWORDS:
        return _advice_for(_KEYWORDS[kind], None)
    if fault["input"] is None or fault["input"] == "":
        return _advice_for("required", None)
    return _advice_for("type", _TYPES.get(kind.partition("_")[0]))


def _explain_error(error: ValidationError, root: dict[str, Any]) -> Iterator[str]:
    path = list(error.absolute_path)
    is_about_missing_fields = error.validator == "required" and isinstance(error.validator_value, list)
    if is_about_missing_fields:
        required: Any = error.validator_value
        given: Any = error.instance
        for name in required:
            if name not in given:
                yield _locate(_advice_for("required", None), _with_title([*path, name], root))
    elif unknown := _find_unknown_fields(error):
        for name in unknown:
            yield _locate(_advice_for("additionalProperties", None), [*path, name])
    else:
        yield _locate(_advice_for(str(error.validator), error.validator_value), _with_title(path, root))


def _find_unknown_fields(error: ValidationError) -> list[str]:
    """Returns the fields that the schema does not list, if the error is about those."""
    schema: Any = error.schema
    given: Any = error.instance
    if error.validator != "additionalProperties" or "patternProperties" in schema:
        return []
    return [name for name in given if name not in schema.get("properties", {})]


def _with_title(path: list[Any], schema: dict[str, Any]) -> list[Any]:
    """Names the field as its form does, which is by its title if it has one."""
    fields = schema.get("properties")
    if not path or not isinstance(fields, dict):
        return path
    field = fields.get(path[0])
    if isinstance(field, dict) and field.get("title"):
        return [as_name(str(field["title"])), *path[1:]]
    return path


def _advice_for(keyword: str, limit: Any) -> str:
    """Says what to do about a value that fails this keyword of JSON Schema."""
    if keyword == "required" or (keyword in ("minLength", "minItems") and limit == 1):
        return _("fill this in")
    if keyword == "type":
        return _advice_for_type(limit)
    if keyword == "const":
        return _advice_for("enum", [limit])
    if keyword == "enum":
        choices = [str(each)[:MAX_NAME_LENGTH] for each in islice(limit, MAX_CHOICES)]
        if len(limit) > MAX_CHOICES:
            choices.append("…")
        return _("choose one of %(choices)s", choices=", ".join(choices))
    shown = f"{limit:,}".removesuffix(".0") if isinstance(limit, int | float) else str(limit)
    advice = {
        "minimum": _("enter %(n)s or more", n=shown),
        "maximum": _("enter %(n)s or less", n=shown),
        "exclusiveMinimum": _("enter more than %(n)s", n=shown),
        "exclusiveMaximum": _("enter less than %(n)s", n=shown),
        "multipleOf": _("enter a multiple of %(n)s", n=shown),
        "minLength": _("enter at least %(n)s characters", n=shown),
        "maxLength": _("shorten this to %(n)s characters", n=shown),
        "minItems": _("give at least %(n)s entries", n=shown),
        "maxItems": _("give no more than %(n)s entries", n=shown),
        "uniqueItems": _("give each entry only once"),
        "pattern": _("this is not written in the expected form"),
        "additionalProperties": _("remove what is not asked for"),
    }
    return advice.get(keyword, _("this value cannot be used"))


def _advice_for_type(wanted: Any) -> str:
    if isinstance(wanted, list):
        wanted = next((each for each in wanted if each != "null"), None)
    advice = {
        "integer": _("enter a whole number"),
        "number": _("enter a number, such as 1500.50"),
        "boolean": _("choose yes or no"),
        "string": _("enter text"),
        "array": _("give a list"),
        "object": _("give names with their values"),
        "date": _("enter a date, such as 2026-05-31"),
        "datetime": _("enter a date and a time, such as 2026-05-31 09:00"),
        "time": _("enter a time, such as 09:00"),
        "url": _("enter a web address, such as https://example.com"),
    }
    return advice.get(str(wanted), _("this value cannot be used"))


def _locate(advice: str, path: Iterable[Any]) -> str:
    """Puts the field's name before the advice. The entries of a list are counted from 1."""
    names = [str(part + 1) if isinstance(part, int) else label(str(part)[:MAX_NAME_LENGTH]) for part in path]
    if not names:
        return advice
    return f"{' · '.join(names)}: {advice}"


def _join(problems: Iterable[str]) -> str:
    distinct: dict[str, None] = {}
    for problem in problems:
        distinct[problem] = None
        if len(distinct) == MAX_PROBLEMS:
            break
    return "; ".join(distinct)
