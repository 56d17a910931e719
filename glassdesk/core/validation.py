"""Checks a value against a JSON schema that a server gave, in words that let the sender mend it."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction
from functools import cache
from itertools import islice
from typing import Any

import pydantic
import regex
from jsonschema import Draft202012Validator, ValidationError
from jsonschema.validators import extend, validator_for
from referencing import Registry

from glassdesk.core.i18n import _

PATTERN_SECONDS = 0.2

# A value fits plainly only if the schema names each of its fields, so `additionalProperties` has nothing to judge.
_PLAIN_KEYWORDS = {"type", "properties", "required", "additionalProperties", "title", "description", "default"}
_JSON_TYPES: dict[type, tuple[str, ...]] = {
    dict: ("object",),
    str: ("string",),
    int: ("integer", "number"),
    float: ("number",),
    bool: ("boolean",),
}

Keyword = Callable[[Any, Any, Any, Any], Iterator[ValidationError]]


_deadline: ContextVar[float] = ContextVar("deadline", default=math.inf)


class OutOfTime(Exception):
    """A check has taken longer than `time_limit` allows."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    token = _deadline.set(time.monotonic() + seconds)
    try:
        yield
    finally:
        _deadline.reset(token)


def problems_of(value: Any, schema: dict[str, Any]) -> str:
    """Names the value's first five problems, or returns empty text if it has none."""
    return "; ".join(_describe(own_fault_of(error)) for error in islice(errors_in(value, schema), 5))


def errors_in(value: Any, schema: dict[str, Any]) -> Iterator[ValidationError]:
    if _plainly_fits(value, schema):
        return
    draft: Any = Draft202012Validator
    if isinstance(schema.get("$schema"), str):
        draft = validator_for(schema, Draft202012Validator)
    keywords = {name: content for name, content in schema.items() if name != "$schema"}
    # With an empty registry, a $ref cannot make us fetch an address.
    validator = _make_lenient(draft)(keywords, registry=Registry())
    try:
        yield from validator.iter_errors(value)
    except RecursionError:
        yield ValidationError(_("they are nested too deeply, or the tool's own schema refers to itself without end"))


def own_fault_of(error: ValidationError) -> ValidationError:
    """Returns the fault of an optional value itself, which says more than that it is neither "this" nor null."""
    causes = [cause for cause in error.context if (cause.validator, cause.validator_value) != ("type", "null")]
    if len(causes) == 1:
        return own_fault_of(causes[0])
    return error


def fingerprint(value: Any) -> str:
    """Gives the same text for values that are equal as JSON: 1 and 1.0 are, and 1 and true are not."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{name!r}:{fingerprint(value[name])}" for name in sorted(value)) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(fingerprint, value)) + "]"
    if isinstance(value, float) and value.is_integer():
        return repr(int(value))
    return repr(value)


def faults_in(error: pydantic.ValidationError) -> str:
    """Names the first five problems that pydantic found."""
    faults = []
    for fault in error.errors()[:5]:
        where = ".".join(map(str, fault["loc"]))
        faults.append(_locate(fault["msg"].removeprefix("Value error, "), where[:100]))
    return "; ".join(faults)


def _plainly_fits(value: Any, schema: Any) -> bool:
    """Tells whether the value fits a schema that only names types and required fields, as most schemas do.

    That takes a twentieth of jsonschema's time. For any other schema, and for any fault, jsonschema has the word.
    """
    if not isinstance(schema, dict) or not schema.keys() <= _PLAIN_KEYWORDS:
        return False
    if not schema:
        return True
    if schema.get("type") not in _JSON_TYPES.get(type(value), ()):
        return False
    if not isinstance(value, dict):
        return True
    properties = schema.get("properties")
    required = schema.get("required", [])
    if not isinstance(properties, dict) or not isinstance(required, list):
        return False
    has_required = all(isinstance(name, str) and name in value for name in required)
    return has_required and all(_plainly_fits(inner, properties.get(name)) for name, inner in value.items())


@cache
def _make_lenient(draft: Any) -> Any:
    """Returns a validator class that skips any keyword which is faulty, or in another dialect.

    The server is left to check such a keyword. The rest of the schema still holds.
    """

    def ignoring_faults(keyword: Keyword) -> Keyword:
        def check(*arguments: Any) -> Iterator[ValidationError]:
            if time.monotonic() > _deadline.get():
                raise OutOfTime
            try:
                yield from keyword(*arguments) or ()
            except (RecursionError, OutOfTime):
                raise
            except Exception:  # noqa: BLE001  (a faulty schema can raise anything)
                return

        return check

    keywords = draft.VALIDATORS | {
        "pattern": _check_pattern,
        "multipleOf": _check_multiple_of,
        "uniqueItems": _check_unique_items,
    }
    return extend(draft, {name: ignoring_faults(check) for name, check in keywords.items()})  # type: ignore[no-untyped-call]


def _check_pattern(_validator: Any, pattern: str, value: Any, _schema: Any) -> Iterator[ValidationError]:
    """Checks a pattern with `regex`.

    Unlike `re`, that knows JavaScript's Unicode classes and named groups, and has a time limit.
    """
    if not isinstance(value, str):
        return
    seconds = max(min(PATTERN_SECONDS, _deadline.get() - time.monotonic()), 0.001)
    try:
        found = regex.search(pattern, value, timeout=seconds)
    except TimeoutError:
        if seconds < PATTERN_SECONDS:
            raise OutOfTime from None
        return
    if not found:
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _check_multiple_of(validator: Any, step: float, value: Any, _schema: Any) -> Iterator[ValidationError]:
    """Divides the numbers as they are written. As floats, 19.99 is no multiple of 0.01."""
    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError(f"{value!r} is not a multiple of {step}")


def _check_unique_items(_validator: Any, is_asked: bool, value: Any, _schema: Any) -> Iterator[ValidationError]:
    """Looks at each item once, where jsonschema compares each object with every other."""
    if not (is_asked and isinstance(value, list)):
        return
    first_places: dict[str, int] = {}
    for place, item in enumerate(value):
        first = first_places.setdefault(fingerprint(item), place)
        if first != place:
            yield ValidationError(f"has non-unique elements: items {first} and {place} are the same")
            return


def _describe(error: ValidationError) -> str:
    message = error.message
    if len(message) >= 300:
        message = f"{message[:100]}…{message[-100:]}"
    return _locate(message, ".".join(map(str, error.absolute_path)))


def _locate(message: str, where: str) -> str:
    return f"{where}: {message}" if where else message
