"""Checks a value against a JSON schema that a server gave, in words that let the sender mend it."""

from collections.abc import Callable, Iterator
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

Keyword = Callable[[Any, Any, Any, Any], Iterator[ValidationError]]


def problems_of(value: Any, schema: dict[str, Any]) -> str:
    """Empty if there are none."""
    draft = (
        validator_for(schema, Draft202012Validator) if isinstance(schema.get("$schema"), str) else Draft202012Validator
    )
    # With an empty registry, a $ref cannot make us fetch an address.
    validator = _lenient(draft)({k: v for k, v in schema.items() if k != "$schema"}, registry=Registry())
    try:
        return "; ".join(_described(error) for error in islice(validator.iter_errors(value), 5))
    except RecursionError:
        return _("they are nested too deeply, or the tool's own schema refers to itself without end")


def faults_in(error: pydantic.ValidationError) -> str:
    faults = ((".".join(map(str, each["loc"])), each["msg"].removeprefix("Value error, ")) for each in error.errors())
    return "; ".join(f"{where[:100]}: {what}" if where else what for where, what in islice(faults, 5))


@cache
def _lenient(draft: Any) -> Any:
    """A keyword that is faulty, or in another dialect, is left to the server to check. The rest still holds."""

    def lenient(keyword: Keyword) -> Keyword:
        def check(*arguments: Any) -> Iterator[ValidationError]:
            try:
                yield from keyword(*arguments) or ()
            except RecursionError:
                raise
            except Exception:  # noqa: BLE001  (a faulty schema can raise anything)
                return

        return check

    return extend(draft, {name: lenient(check) for name, check in (draft.VALIDATORS | {"pattern": _pattern}).items()})  # type: ignore[no-untyped-call]


def _pattern(_validator: Any, pattern: str, value: Any, _schema: Any) -> Iterator[ValidationError]:
    """Unlike `re`, `regex` knows JavaScript's Unicode classes and named groups, and has a time limit."""
    if isinstance(value, str) and not regex.search(pattern, value, timeout=PATTERN_SECONDS):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _described(error: ValidationError) -> str:
    where = ".".join(map(str, error.absolute_path))
    message = error.message if len(error.message) < 300 else f"{error.message[:100]}…{error.message[-100:]}"
    return f"{where}: {message}" if where else message
