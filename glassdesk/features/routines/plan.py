"""Defines a routine's plan: tool calls, and the references that bring new values into them.

Plans are stored and hashed, so the names, the order and the defaults of these models' fields must stay as they are.
"""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

from pydantic import BaseModel

from glassdesk.core.arguments import Path
from glassdesk.core.builtin_servers import UPLOADS, WORKFLOWS
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments, in_words
from glassdesk.features.routines.inputs import FileTable, Input, InputKind, schema_of
from glassdesk.features.routines.values.periods import PeriodForm, describe_period, read_period, spellings_of
from glassdesk.text.periods import Earlier, move_back

# A form says how a value is written in the place that it goes to.
Form = Literal["same", "list", "text", "id", "sql", "python", "number", "grouped", "money"] | PeriodForm
# A rule takes one value from a list: that of an item which it chooses, or one that it works out.
Rule = Literal["last", "highest", "lowest", "sum", "count"]
TextSpan = tuple[int, int]

# A stored plan of an earlier version is migrated when it is first read.
PLAN_VERSION = 1

# This matches a mail address, or a word with a digit. Neither has a quote or a space, so it is safe inside a query or
# a command.
TOKEN = re.compile(
    r"(?a)(?<![\w@+-])(?<!\w\.)(?:[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|(?=[\w-]{0,64}\d)\w++(?:-\w++)*+(?![.,:]\d))"
)
_PROSE_FIELD = re.compile(
    "(?i)body|subject|title|markdown|text|message|description|notes?|comment|summary|content|reason"
)


class Match(BaseModel):
    """A match chooses the items of a list whose `field` equals an input, or else equals the recorded `value`."""

    field: Path
    input: str | None = None
    value: str = ""


class Rewrite(BaseModel):
    """A rewrite has the model write a text afresh, in the manner of the recorded one."""

    sources: list[int]  # The model reads the results of these steps.
    blanks: list[TextSpan] = []  # The model is not shown these parts of the recorded text.


class Binding(BaseModel):
    """A binding fills one place in a call's arguments: from an input, from an earlier step, or by the model."""

    at: Path  # This is the place in the arguments.
    span: TextSpan | None = None  # This is set if the value fills only part of a text.
    form: Form = "same"
    input: str | None = None
    earlier: Earlier | None = None  # This moves the input's period back.
    step: int | None = None
    path: Path | None = None  # This is the place in that step's result. Without it, the value is the result's id.
    # These lists on the path, each under its depth, have their item chosen by what it holds, and not by position.
    picks: dict[int, list[Match]] = {}
    behind: str | None = None  # If the value is an id inside a text, these are the words before it.
    rule: Rule | None = None  # It applies to the first list on the path.
    by: Path = []  # This is the field by which the rule ranks the items.
    file: int | None = None  # The value is the name of that step's file of this number.
    rewrite: Rewrite | None = None
    is_heading: bool = False  # The value is the routine's name, with its files and periods.
    offers: list["Binding"] = []  # These guesses would have given the recorded value. Only the owner can adopt them.
    is_unreviewed: bool = False  # A migration has added it, and the routine waits until its owner has seen it.
    is_added: bool = False  # The owner has written it into a text, so it has no recorded value.

    @property
    def matches(self) -> list[Match]:
        return [match for matches in self.picks.values() for match in matches]

    @property
    def replaces_a_text(self) -> bool:
        """Tells whether it stands for a whole text, whose parts may have bindings of their own."""
        return self.rewrite is not None or self.is_heading

    def covers(self, path: Path) -> bool:
        """Tells whether it goes to the value at this path, or to a list that holds that value."""
        return self.at == path[: len(self.at)]


class Premise(BaseModel):
    """A premise is a result by which the model may have decided to make a write. It must still be the same."""

    step: int
    digest: str  # It is empty if the recorded result is not known.
    is_condition: bool = False  # The write was asked for with an "if".
    is_unreviewed: bool = False


class Basis(BaseModel):
    """A basis holds the shape of a recorded result, and what was wrong with it when the user went on."""

    ties: list[dict[str, Any]] = []  # Only a plan of an earlier version has these. The migration reads them.
    more: list[str] = []  # These are the signs of further pages that the recorded result had.
    doubts: list[str] = []  # These are the digests of the doubts that the recorded result had.
    columns: dict[str, str] = {}  # The recorded result's table had these, each with its type.


class PlannedCall(BaseModel):
    server: str
    tool: str
    version: str = ""
    arguments: Arguments
    wires: list[Binding] = []  # These are the call's bindings.
    basis: Basis | None = None
    premises: list[Premise] = []
    tables: list[FileTable] = []  # If it opens a file that an earlier step made, these are that file's tables.
    fields: list[Binding] = []  # These lead to the values of its result, which a template can take.

    @property
    def uses_model(self) -> bool:
        is_models_work = self.server == WORKFLOWS or (self.server, self.tool) == (UPLOADS, "summarise_document")
        return is_models_work or any(binding.rewrite for binding in self.wires)

    def bindings_at(self, path: Path) -> list[Binding]:
        return [binding for binding in self.wires if binding.at == path]


class TableMove(BaseModel):
    """A move says which table of a run's file takes the place of a recorded one."""

    old: str
    new: str
    columns: dict[str, str]  # Each recorded column that the new table has, in the recorded order, with its new name.
    new_columns: list[str]


class RoutinePlan(BaseModel):
    steps: list[PlannedCall]
    inputs: list[Input] = []
    # Only a plan that is being run has the next four.
    today: str = ""  # Periods are counted from this day.
    moves: list[TableMove] = []
    heading: str = ""
    stops_if_empty: bool = False  # It is a check, which ends silently if its reads find nothing.
    version: int = 0
    kept_digest: str = ""  # A migrated plan keeps its digest, and so its standing approvals, until it is changed.
    revision: int = 0  # Each review raises it, since that may renumber the wires and yet keep the digest.

    @property
    def digest(self) -> str:
        """Hashes the plan without its bases. A basis only ever stops a run, so no standing approval depends on it."""
        if self.kept_digest:
            return self.kept_digest
        calls = self.model_dump_json(exclude_defaults=True, exclude={"steps": {"__all__": {"basis"}}, "revision": True})
        return hashlib.sha256(calls.encode()).hexdigest()

    @property
    def bindings(self) -> list[Binding]:
        return [binding for step in self.steps for binding in step.wires]

    @property
    def premises(self) -> list[Premise]:
        return [premise for step in self.steps for premise in step.premises]

    @property
    def file_inputs(self) -> list[Input]:
        return [each for each in self.inputs if each.kind == "file"]

    @property
    def tables(self) -> list[FileTable]:
        """Lists the tables of all files that it was recorded on."""
        of_inputs = [table for each in self.inputs for table in each.tables]
        return of_inputs + [table for step in self.steps for table in step.tables]

    @property
    def waits_for_review(self) -> bool:
        has_unreviewed_premise = any(premise.is_unreviewed for premise in self.premises)
        return has_unreviewed_premise or any(binding.is_unreviewed for binding in self.bindings)

    @property
    def uses_model(self) -> bool:
        return any(step.uses_model for step in self.steps)

    @property
    def input_schema(self) -> dict[str, Any]:
        return schema_of(self.inputs)

    @property
    def defaults_schema(self) -> dict[str, Any]:
        """Returns the JSON schema of the inputs that can have a default, which are all but the secrets."""
        return schema_of([each for each in self.inputs if each.kind != "secret"], is_for_a_run=False)

    def with_defaults(self, values: Arguments) -> "RoutinePlan":
        inputs = [each.model_copy(update={"default": values.get(each.name, each.default)}) for each in self.inputs]
        return self.model_copy(update={"inputs": inputs})

    def input_names_of(self, *kinds: InputKind) -> list[str]:
        return [each.name for each in self.inputs if each.kind in kinds]

    def input_named(self, name: str | None) -> Input:
        return next(each for each in self.inputs if each.name == name)

    def input_value_for(self, binding: Binding, today: date) -> Any:
        """Returns the value that a binding takes from its input. Raises `Invalid` if the input does not fit it."""
        source = self.input_named(binding.input)
        if binding.form == "id" and not TOKEN.fullmatch(str(source.default)):
            raise Invalid(f"{source.name}: " + _("this must be %(wanted)s.", wanted=_("an id")))
        if source.kind != "period":
            return source.default
        span = read_period(str(source.default), today)
        if not span:
            raise Invalid(f"{source.name}: " + _('write a date as 2024-05-31 or 2024-05, or one such as "last month".'))
        spellings = spellings_of(*move_back(span, binding.earlier))
        if binding.form not in spellings:
            raise Invalid(f"{source.name}: " + _("this must be %(wanted)s.", wanted=describe_period(binding.form)))
        return spellings[binding.form]


@dataclass(frozen=True)
class Routine:
    """A routine is a plan that a user has saved under a name."""

    id: str
    name: str
    owner: str
    group: str | None
    plan: RoutinePlan


def spans_of(bindings: Iterable[Binding]) -> list[TextSpan]:
    """Returns the spans of those bindings that fill only a part of their text."""
    return [binding.span for binding in bindings if binding.span]


def last_word_of(name: str) -> str:
    """Returns the last word of a field's or a column's name in lower case, such as "id" for `orderId`."""
    return in_words(name).lower().rpartition(" ")[2]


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
