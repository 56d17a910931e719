"""Makes the form on which a user matches columns to a tool's arguments, and reads it as the arguments of a row."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from glassdesk.core.arguments import properties_of
from glassdesk.core.call_facts import Place
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _, as_name
from glassdesk.core.tools import Arguments, Tool, label
from glassdesk.features.changes.readers.names import squash
from glassdesk.features.changes.readers.slots import is_required_at, resolve, type_of
from glassdesk.features.changes.row_templates import REFERENCE
from glassdesk.web.views.wording import as_plain_text

MAX_DEPTH = 5
MAX_INPUTS = 150
# An object whose fields the schema leaves open gets this many lines, on which the user names the fields.
OPEN_LINES = 4

FIXED = "fixed"
COLUMN = "column:"

# A place is the path to an argument. A list stands for its only item, as 0.


@dataclass(frozen=True)
class ArgumentInput:
    key: str
    place: Place
    kind: str  # its type in the schema
    hint: str
    is_required: bool
    is_open: bool  # the user also gives the name of a field inside it
    options: list[Any]

    @property
    def label(self) -> str:
        return " › ".join(label(step) for step in self.place if isinstance(step, str))

    def guess_source(self, columns: Sequence[str]) -> str:
        """Offers the column of the same name, but only for an argument that must be given anyway."""
        if not self.is_required or self.is_open:
            return ""
        name = next(step for step in reversed(self.place) if isinstance(step, str))
        return next((COLUMN + column for column in columns if squash(column) == squash(name)), "")


def list_inputs(tool: Tool) -> list[ArgumentInput]:
    """Lists the lines of the form, in the order of the schema."""
    inputs: list[ArgumentInput] = []
    for place, schema, hint in islice(_walk(tool.schema, tool.schema, (), ""), MAX_INPUTS):
        is_open = type_of(schema) == "object"
        is_required = not is_open and _is_required(tool.schema, place)
        options = schema["enum"] if isinstance(schema.get("enum"), list) else []
        if type_of(schema) == "boolean":
            options = [True, False]
        kind = "" if is_open else type_of(schema)
        for line in range(OPEN_LINES if is_open else 1):
            shown_hint = as_name(hint) if line == 0 else ""
            inputs.append(
                ArgumentInput(f"argument{len(inputs)}", place, kind, shown_hint, is_required, is_open, options)
            )
    return inputs


def read_arguments(tool: Tool, fields: Mapping[str, str]) -> Arguments:
    """Returns the arguments for `changes.propose`. It raises `Invalid` for a form that could not make a call."""
    arguments: Arguments = {}
    places: Counter[Place] = Counter()
    has_column = False
    for each in list_inputs(tool):
        source = fields.get(each.key, "")
        if not source and each.is_required:
            raise Invalid(_("Choose a column or a fixed value for %(field)s.", field=each.label))
        if not source:
            continue
        place = each.place
        if each.is_open:
            place = (*place, fields.get(f"{each.key}-name", "").strip())
        places[place] += 1
        if place[-1] == "" or places[place] > 1:
            raise Invalid(_("Give each field of %(field)s a name of its own.", field=each.label))
        if source == FIXED:
            value = _read_fixed(each, fields.get(f"{each.key}-fixed", ""))
        else:
            value = "{{" + source.removeprefix(COLUMN) + "}}"
        _put(arguments, place, value)
        has_column |= isinstance(value, str) and REFERENCE.search(value) is not None
    if not has_column:
        raise Invalid(_("Match at least one column, or all rows would be the same."))
    return arguments


def _walk(given: Any, root: dict[str, Any], place: Place, hint: str) -> Iterator[tuple[Place, dict[str, Any], str]]:
    schema = resolve(given, root)
    if isinstance(given, dict) and place:
        hint = str(given.get("description") or hint)
    can_go_deeper = len(place) < MAX_DEPTH
    if properties_of(schema) and can_go_deeper:
        for name, inner in properties_of(schema).items():
            yield from _walk(inner, root, (*place, name), "")
        if place and schema.get("additionalProperties"):
            yield place, {"type": "object"}, ""
    elif place and type_of(schema) == "array" and can_go_deeper:
        yield from _walk(schema.get("items"), root, (*place, 0), hint)
    elif place:
        yield place, schema, hint


def _is_required(root: dict[str, Any], place: Place) -> bool:
    named_ends = [end for end, step in enumerate(place, 1) if isinstance(step, str)]
    return all(is_required_at(root, place[:end]) for end in named_ends)


def _read_fixed(argument: ArgumentInput, typed: str) -> Any:
    """Returns what was typed, in the argument's type. Text may name columns, and then stays text."""
    text = typed.replace("\r\n", "\n")
    if not text.strip():
        raise Invalid(_("Type the fixed value for %(field)s.", field=argument.label))
    for option in argument.options:
        if as_plain_text(option) == text:
            return option
    if argument.kind == "string" or REFERENCE.search(text):
        return text
    with suppress(ValueError, RecursionError):
        value = json.loads(text)
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
        if type(value) in (int, float) or argument.kind not in ("number", "integer"):
            return value
    if argument.kind in ("number", "integer"):
        raise Invalid(_("%(field)s must be %(wanted)s.", field=argument.label, wanted=_("a number")))
    return text


def _put(holder: Any, place: Place, value: Any) -> None:
    step, *rest = place
    inner = value
    if rest:
        inner = [] if rest[0] == 0 else {}
    if isinstance(holder, dict):
        inner = holder.setdefault(step, inner)
    elif holder:
        inner = holder[0]
    else:
        holder.append(inner)
    if rest:
        _put(inner, tuple(rest), value)
