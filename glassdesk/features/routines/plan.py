"""A recipe: tool calls that can be made again with no model, and the wires that bring new values into them."""

import hashlib
import re
from collections.abc import Callable
from copy import deepcopy
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, Literal

from pydantic import BaseModel, JsonValue

from glassdesk.core.arguments import Path
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments
from glassdesk.text.periods import Earlier, months_in, moved, span_of

DayForm = Literal["day", "first", "last", "before", "after"]
MonthForm = Literal["month", "month_in_words", "month_name", "month_number", "month_digits", "year_of_month"]
PeriodForm = DayForm | MonthForm | Literal["quarter_number", "year_of_quarter", "year"]
# How a value is written where it goes.
Form = Literal["same", "list", "text", "id", "sql", "number", "grouped", "money"] | PeriodForm

PROSE = re.compile("(?i)body|subject|title|markdown|text|message|description|notes?|comment|summary")
# A mail address, or a word with a digit. It has no quote or space, so it is safe inside a query or a command.
TOKEN = re.compile(
    r"(?a)(?<![\w@+-])(?<!\w\.)(?:[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|(?=[\w-]{0,64}\d)\w++(?:-\w++)*+(?![.,:]\d))"
)


class Input(BaseModel):
    name: str
    default: JsonValue  # a period's may be relative, such as "last month"
    kind: Literal["value", "period", "secret"] = "value"


class Match(BaseModel):
    """A list's item is wanted if this field of it equals an input, or else the recorded value."""

    field: Path
    input: str | None = None
    value: str = ""


class Binding(BaseModel):
    at: Path  # in the arguments
    span: tuple[int, int] | None = None  # if it fills only part of a text
    form: Form = "same"
    input: str | None = None
    earlier: Earlier | None = None  # than the input's period
    step: int | None = None
    path: Path | None = None  # in that step's result. Without one, it brings the result's id.
    # By their depth in the path, the lists whose items are chosen by what they hold, and not by position.
    picks: dict[int, list[Match]] = {}
    behind: str | None = None  # if the value is an id inside a text: the words before it

    @property
    def matches(self) -> list[Match]:
        return [match for matches in self.picks.values() for match in matches]


class Tie(BaseModel):
    """Something that must be as it was when the step was recorded, since the model went by it."""

    # whole      all of a step's result
    # verdict    the same, unless an input has the step ask something else
    # value      an input, or a part of a result
    # standings  which items a list has, and how they rank by each of their numbers
    # named      which of a list's items have `words`, told by their field `fields[0]`
    # alike      that `fields` of a result are equal
    # order      the signs of the numbers that `quoted` bring into one text, and which of them are the greater
    # flags      a result's yes and no, which of its lists are empty, and its units, but for what `quoted` bring
    # states     its empty fields and its code words likewise, unless an input has the step ask something else
    # lengths    how many items each of its lists has
    # sum        that the cell which `source` takes from a list is also the sum of its column
    # uniform    the values that `fields` have in a list's items
    # condition  all of a result, by which the model judged an "if" in the message
    # day        the day of the run
    # open       that an input's period lasts until the day of the run
    # lost       a result that is no part of the routine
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
    what: str = ""  # the step's value that rests on it
    words: list[str] = []
    fields: list[Path] = []
    quoted: list[Binding] = []
    digest: str = ""  # of how it was, if that is known


class Basis(BaseModel):
    """What a step is right for."""

    ties: list[Tie] = []
    more: list[str] = []  # the signs of further pages that its recorded result had
    doubts: list[str] = []  # digests of those that it had


class PlannedCall(BaseModel):
    server: str
    tool: str
    version: str = ""
    arguments: Arguments
    wires: list[Binding] = []
    basis: Basis | None = None  # a routine that was saved without one gets it when it is first run


class RoutinePlan(BaseModel):
    steps: list[PlannedCall]
    inputs: list[Input] = []

    @property
    def digest(self) -> str:
        """A basis only ever stops a run, so a standing approval does not depend on it."""
        calls = self.model_dump_json(exclude_defaults=True, exclude={"steps": {"__all__": {"basis"}}})
        return hashlib.sha256(calls.encode()).hexdigest()

    @property
    def form(self) -> dict[str, Any]:
        """The inputs' JSON schema."""
        required = [each.name for each in self.inputs if each.kind == "secret"]
        properties = {each.name: _schema_of(each) for each in self.inputs}
        return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}

    @property
    def form_of_defaults(self) -> dict[str, Any]:
        """A secret has none."""
        return RoutinePlan(steps=[], inputs=[each for each in self.inputs if each.kind != "secret"]).form

    def with_defaults(self, values: Arguments) -> "RoutinePlan":
        inputs = [each.model_copy(update={"default": values.get(each.name, each.default)}) for each in self.inputs]
        return RoutinePlan(steps=self.steps, inputs=inputs)

    def value_for(self, wire: Binding, today: date) -> Any:
        """Of a wire from an input."""
        given = next(each for each in self.inputs if each.name == wire.input)
        if wire.form == "id" and not TOKEN.fullmatch(str(given.default)):
            raise Invalid(f"{given.name}: " + _("this must be %(wanted)s.", wanted=_("an id")))
        if given.kind != "period":
            return given.default
        if not (span := span_of(str(given.default), today)):
            raise Invalid(f"{given.name}: " + _('write a date as 2024-05-31 or 2024-05, or one such as "last month".'))
        if wire.form not in (spellings := spellings_of(*moved(span, wire.earlier))):
            units = {"day": _("a day"), "year": _("a year")}
            wanted = _("a quarter") if "quarter" in wire.form else units.get(wire.form, _("a month"))
            raise Invalid(f"{given.name}: " + _("this must be %(wanted)s.", wanted=wanted))
        return spellings[wire.form]


def spellings_of(first: date, last: date) -> dict[Form, str]:
    found: dict[Form, str] = {"first": str(first), "last": str(last)}
    found |= {"before": str(first - timedelta(1)), "after": str(last + timedelta(1))}
    months, year = months_in(first, last), str(first.year)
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


def wired(arguments: Arguments, values: list[tuple[Binding, Any]]) -> Arguments:
    """Raises ValueError or TypeError if a value cannot be written as its wire wants it."""
    filled = deepcopy(arguments)
    for wire, value in sorted(values, key=lambda pair: pair[0].span or (0, 0), reverse=True):
        holder, key = at(filled, wire.at[:-1]), wire.at[-1]
        if wire.span:
            holder[key] = holder[key][: wire.span[0]] + written(value, wire.form) + holder[key][wire.span[1] :]
        elif wire.form == "list":
            holder[key] = [float(each) if isinstance(each, Decimal) else each for each in value]
        elif wire.form == "same":
            holder[key] = float(value) if isinstance(value, Decimal) else value
        else:
            holder[key] = type(holder[key])(written(value, wire.form))
    return filled


def marked(step: PlannedCall, mark: Callable[[Binding], str]) -> Arguments:
    """Gives a step's arguments with a mark in the place of each wired value."""
    return wired(step.arguments, [(wire.model_copy(update={"form": "same"}), mark(wire)) for wire in step.wires])


def written(value: Any, form: Form) -> str:
    if value is None or isinstance(value, dict | list):
        raise TypeError(value)
    if form == "id" and not TOKEN.fullmatch(str(value)):
        raise ValueError(value)
    if form in ("number", "grouped", "money"):
        return format(value + 0, {"grouped": ",", "money": ",.2f"}.get(form, ""))
    return str(value).replace("'", "''") if form == "sql" else str(value)


def at(value: Any, path: Path) -> Any:
    for key in path:
        if not isinstance(value, dict | list):
            raise LookupError(key)
        value = value[key]  # type: ignore[index]
    return value


def last_name(path: Path) -> str:
    return next((key for key in reversed(path) if isinstance(key, str)), "value")


def is_prose(path: Path) -> bool:
    return bool(PROSE.fullmatch(last_name(path)))


def is_id(word: str) -> bool:
    """Such as ORD-123456, u-82 or a mail address, but not 2000, 10am or a date."""
    is_other = re.fullmatch(r"[\d-]+(?:T\d+)?|\d+-?[A-Za-z]+", word)
    return len(word) >= 4 and bool(TOKEN.fullmatch(word)) and not is_other


def _schema_of(given: Input) -> dict[str, Any]:
    kind = "string" if isinstance(given.default, str) or given.default is None else "number"
    if given.kind == "secret":
        return {"type": kind, "format": "password"}
    hint = {"description": _('Such as 2024-05, 2024-05-31, "last month" or "yesterday"')}
    return {"type": kind, "default": given.default, **(hint if given.kind == "period" else {})}
