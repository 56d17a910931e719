"""Defines a routine's plan: tool calls that can be made again with no model, and what brings new values into them.

Plans are stored and hashed, so the names, the order and the defaults of these models' fields must stay as they are.
"""

import hashlib
import re
from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, Literal

from pydantic import BaseModel, JsonValue

from glassdesk.core.arguments import Path
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments
from glassdesk.text.periods import Earlier, months_in, move_back, span_of

DayForm = Literal["day", "first", "last", "before", "after"]
MonthForm = Literal["month", "month_in_words", "month_name", "month_number", "month_digits", "year_of_month"]
PeriodForm = DayForm | MonthForm | Literal["quarter_number", "year_of_quarter", "year"]
# A form says how a value is written in the place that it goes to.
Form = Literal["same", "list", "text", "id", "sql", "number", "grouped", "money"] | PeriodForm

InputKind = Literal["value", "period", "secret", "file", "chosen"]

NUMBER_FORMATS = {"number": "", "grouped": ",", "money": ",.2f"}

# This matches a mail address, or a word with a digit. Neither has a quote or a space, so it is safe inside a query or
# a command.
TOKEN = re.compile(
    r"(?a)(?<![\w@+-])(?<!\w\.)(?:[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|(?=[\w-]{0,64}\d)\w++(?:-\w++)*+(?![.,:]\d))"
)
_PROSE_FIELD = re.compile("(?i)body|subject|title|markdown|text|message|description|notes?|comment|summary")


class Input(BaseModel):
    name: str
    default: JsonValue  # A period's default may be relative, such as "last month".
    kind: InputKind = "value"


class Match(BaseModel):
    """A match chooses the items of a list whose `field` equals an input, or else equals the recorded `value`."""

    field: Path
    input: str | None = None
    value: str = ""


class Binding(BaseModel):
    """A binding fills one place in a call's arguments, either from an input or from an earlier step's result."""

    at: Path  # This is the place in the arguments.
    span: tuple[int, int] | None = None  # This is set if the value fills only part of a text.
    form: Form = "same"
    input: str | None = None
    earlier: Earlier | None = None  # This moves the input's period back.
    step: int | None = None
    path: Path | None = None  # This is the place in that step's result. Without it, the value is the result's id.
    # These lists on the path, each under its depth, have their item chosen by what it holds, and not by position.
    picks: dict[int, list[Match]] = {}
    behind: str | None = None  # If the value is an id inside a text, these are the words before it.

    @property
    def matches(self) -> list[Match]:
        return [match for matches in self.picks.values() for match in matches]


class Tie(BaseModel):
    """A tie names something that must still be as it was when the step was recorded, since the model went by it."""

    # The view says what is compared:
    #   whole      all of a step's result
    #   verdict    the same, unless an input has the step ask something else
    #   value      an input, or a part of a result
    #   standings  which items a list has, and how they rank by each of their numbers
    #   named      which of a list's items have `words`, told by their field `fields[0]`
    #   alike      that `fields` of a result are equal
    #   order      the signs of the numbers that `quoted` bring into one text, and which of them are the greater
    #   flags      a result's yes and no, which of its lists are empty, and its units, but for what `quoted` bring
    #   states     its empty fields and its code words likewise, unless an input has the step ask something else
    #   lengths    how many items each of its lists has
    #   sum        that the cell which `source` takes from a list is also the sum of its column
    #   uniform    the values that `fields` have in a list's items
    #   condition  all of a result, by which the model judged an "if" in the message
    #   day        the day of the run
    #   open       that an input's period lasts until the day of the run
    #   lost       a result that is no part of the routine
    view: Literal[
        "whole",
        "verdict",
        "value",
        "standings",
        "named",
        "alike",
        "order",
        "flags",
        "states",
        "lengths",
        "sum",
        "uniform",
        "condition",
        "day",
        "open",
        "lost",
    ]
    source: Binding
    what: str = ""  # This is the step's value that rests on the tie, as people are shown it.
    words: list[str] = []
    fields: list[Path] = []
    quoted: list[Binding] = []
    digest: str = ""  # This is the digest of the recorded view. It is empty if that is not known.


class Basis(BaseModel):
    """A basis holds the circumstances in which a step is known to be right."""

    ties: list[Tie] = []
    more: list[str] = []  # These are the signs of further pages that the recorded result had.
    doubts: list[str] = []  # These are the digests of the doubts that the recorded result had.


class PlannedCall(BaseModel):
    server: str
    tool: str
    version: str = ""
    arguments: Arguments
    wires: list[Binding] = []  # These are the call's bindings.
    basis: Basis | None = None  # A routine that was saved without one gets it when it is first run.


class RoutinePlan(BaseModel):
    steps: list[PlannedCall]
    inputs: list[Input] = []
    today: str = ""  # In a plan that is being run, periods are counted from this day.

    @property
    def digest(self) -> str:
        """Hashes the plan without its bases. A basis only ever stops a run, so no standing approval depends on it."""
        calls = self.model_dump_json(exclude_defaults=True, exclude={"steps": {"__all__": {"basis"}}})
        return hashlib.sha256(calls.encode()).hexdigest()

    @property
    def bindings(self) -> list[Binding]:
        return [binding for step in self.steps for binding in step.wires]

    @property
    def input_schema(self) -> dict[str, Any]:
        return _schema_of_inputs(self.inputs)

    @property
    def defaults_schema(self) -> dict[str, Any]:
        """Returns the JSON schema of the inputs that can have a default, which are all but the secrets."""
        return _schema_of_inputs([each for each in self.inputs if each.kind != "secret"])

    def with_defaults(self, values: Arguments) -> "RoutinePlan":
        inputs = [each.model_copy(update={"default": values.get(each.name, each.default)}) for each in self.inputs]
        return RoutinePlan(steps=self.steps, inputs=inputs)

    def input_value_for(self, binding: Binding, today: date) -> Any:
        """Returns the value that a binding takes from its input. Raises `Invalid` if the input does not fit it."""
        source = next(each for each in self.inputs if each.name == binding.input)
        if binding.form == "id" and not TOKEN.fullmatch(str(source.default)):
            raise Invalid(f"{source.name}: " + _("this must be %(wanted)s.", wanted=_("an id")))
        if source.kind != "period":
            return source.default
        span = span_of(str(source.default), today)
        if not span:
            raise Invalid(f"{source.name}: " + _('write a date as 2024-05-31 or 2024-05, or one such as "last month".'))
        spellings = spellings_of(*move_back(span, binding.earlier))
        if binding.form not in spellings:
            raise Invalid(f"{source.name}: " + _("this must be %(wanted)s.", wanted=_describe_period(binding.form)))
        return spellings[binding.form]


@dataclass(frozen=True)
class Routine:
    """A routine is a plan that a user has saved under a name."""

    id: str
    name: str
    owner: str
    group: str | None
    plan: RoutinePlan


def values_of(inputs: Iterable[Input]) -> Arguments:
    """Returns each input's value under its name. In a plan that is being run, the defaults are the given values."""
    return {each.name: each.default for each in inputs}


def spellings_of(first: date, last: date) -> dict[Form, str]:
    """Returns each form in which the period from `first` to `last` can be written."""
    found: dict[Form, str] = {"first": str(first), "last": str(last)}
    found |= {"before": str(first - timedelta(1)), "after": str(last + timedelta(1))}
    months = months_in(first, last)
    year = str(first.year)
    if first == last:
        found["day"] = str(first)
    elif months == 1:
        found |= {"month": f"{first:%Y-%m}", "month_in_words": f"{first:%B %Y}", "month_name": f"{first:%B}"}
        found |= {"month_number": str(first.month), "month_digits": f"{first:%m}", "year_of_month": year}
    elif months == 3 and first.month % 3 == 1:
        found |= {"quarter_number": str(last.month // 3), "year_of_quarter": year}
    elif months == 12 and first.month == 1:
        found["year"] = year
    return found


def fill_arguments(arguments: Arguments, values: list[tuple[Binding, Any]]) -> Arguments:
    """Returns a copy of the arguments with each value in the place of its binding.

    Raises ValueError or TypeError if a value cannot be written in its binding's form.
    """
    filled = deepcopy(arguments)
    # A text is filled from its end, so that the spans which are still to come stay where they are.
    for binding, value in sorted(values, key=lambda pair: pair[0].span or (0, 0), reverse=True):
        parent = value_at(filled, binding.at[:-1])
        key = binding.at[-1]
        if binding.span:
            start, end = binding.span
            parent[key] = parent[key][:start] + format_value(value, binding.form) + parent[key][end:]
        elif binding.form == "list":
            parent[key] = [_as_json_value(each) for each in value]
        elif binding.form == "same":
            parent[key] = _as_json_value(value)
        else:
            recorded_type = type(parent[key])
            parent[key] = recorded_type(format_value(value, binding.form))
    return filled


def mark_bindings(step: PlannedCall, mark_for: Callable[[Binding], str]) -> Arguments:
    """Returns a step's arguments with a mark in the place of each bound value."""
    marks = [(binding.model_copy(update={"form": "same"}), mark_for(binding)) for binding in step.wires]
    return fill_arguments(step.arguments, marks)


def fixed_arguments_of(step: PlannedCall) -> Arguments:
    """Returns what stays the same in every run: the arguments, with empty brackets for each bound value."""
    return mark_bindings(step, lambda _binding: "‹›")


def recorded_value_of(step: PlannedCall, binding: Binding) -> Any:
    """Returns the value, or the part of a text, that a binding replaces."""
    value = value_at(step.arguments, binding.at)
    if binding.span:
        return value[slice(*binding.span)]
    return value


def format_value(value: Any, form: Form) -> str:
    if value is None or isinstance(value, dict | list):
        raise TypeError(value)
    if form == "id" and not TOKEN.fullmatch(str(value)):
        raise ValueError(value)
    if form in NUMBER_FORMATS:
        return format(value + 0, NUMBER_FORMATS[form])  # Adding 0 raises TypeError for a text.
    if form == "sql":
        return str(value).replace("'", "''")
    return str(value)


def value_at(value: Any, path: Path) -> Any:
    for key in path:
        if not isinstance(value, dict | list):
            raise LookupError(key)
        value = value[key]  # type: ignore[index]
    return value


def field_name_of(path: Path) -> str:
    """Returns the last key of a path that is not a list's index."""
    return next((key for key in reversed(path) if isinstance(key, str)), "value")


def is_prose(path: Path) -> bool:
    """Tells whether an argument's name says that people will read it."""
    return bool(_PROSE_FIELD.fullmatch(field_name_of(path)))


def is_id(word: str) -> bool:
    """Tells whether a word is an id, such as ORD-123456, u-82 or a mail address, and not 2000, 10am or a date."""
    is_number_or_time = re.fullmatch(r"[\d-]+(?:T\d+)?|\d+-?[A-Za-z]+", word)
    return len(word) >= 4 and bool(TOKEN.fullmatch(word)) and not is_number_or_time


def _as_json_value(value: Any) -> Any:
    return float(value) if isinstance(value, Decimal) else value


def _describe_period(form: Form) -> str:
    """Names the kind of period that can be written in this form."""
    if form == "day":
        return _("a day")
    if form == "year":
        return _("a year")
    if "quarter" in form:
        return _("a quarter")
    return _("a month")


def _schema_of_inputs(inputs: list[Input]) -> dict[str, Any]:
    required = [each.name for each in inputs if each.kind == "secret"]
    properties = {each.name: _schema_of_input(each) for each in inputs}
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _schema_of_input(plan_input: Input) -> dict[str, Any]:
    is_text = isinstance(plan_input.default, str) or plan_input.default is None
    json_type = "string" if is_text else "number"
    if plan_input.kind == "secret":
        return {"type": json_type, "format": "password"}
    schema = {"type": json_type, "default": plan_input.default}
    if plan_input.kind == "period":
        schema["format"] = "period"
        schema["description"] = _('Such as 2024-05, 2024-05-31, "last month" or "yesterday"')
    return schema
