"""Works out the digest of what a tie is about, in the same way for the recorded run and for a later one."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from glassdesk.core.arguments import leaves_in
from glassdesk.core.tools import Arguments
from glassdesk.features.routines.plan import Input, Tie
from glassdesk.features.routines.values.calendar import is_current
from glassdesk.features.routines.values.results import column_of, items_with, values_for
from glassdesk.features.routines.values.states import flags_in, is_sum_of_its_column, lengths_in, states_in
from glassdesk.text.periods import span_of


@dataclass(frozen=True)
class Seen:
    """What a step gave."""

    value: Any
    id: str = ""  # by which its result names itself
    table: bytes | None = None  # all of its rows, a line each, where the value has only the first


def digest_for(tie: Tie, seen: Sequence[Seen], inputs: Sequence[Input], today: date) -> str:
    if tie.view == "day":
        view = str(today)
    elif tie.source.input:
        view = _view_of_input(tie, next(each for each in inputs if each.name == tie.source.input), today)
    else:
        view = _view_of_result(tie, seen, {each.name: each.default for each in inputs})
    return hashlib.sha256(view.encode()).hexdigest()


def _view_of_input(tie: Tie, given: Input, today: date) -> str:
    span = span_of(str(given.default), today) if given.kind == "period" else None
    if span is None:
        return _in_any_order(given.default)
    return str(is_current(span[1], today)) if tie.view == "open" else f"{span[0]:%Y-%m}"


def _view_of_result(tie: Tie, seen: Sequence[Seen], inputs: Arguments) -> str:
    if tie.view == "order":
        found = [values_for(wire, seen[wire.step or 0].value, inputs) for wire in tie.quoted]
        numbers = [value for values in found for value in values if type(value) in (int, Decimal)]
        ranks = {number: rank for rank, number in enumerate(sorted(set(numbers)))}
        return str([(ranks[number], number < 0) for number in numbers])
    given = seen[tie.source.step or 0]
    if tie.view in ("whole", "verdict", "condition"):
        if given.table is not None:
            return str(sorted(given.table.splitlines()))
        return _in_any_order(given.value).replace(given.id, "")
    if tie.view in ("flags", "states", "lengths"):
        return str(_view_of_unquoted(tie, given, inputs))
    if tie.view == "sum":
        return str(is_sum_of_its_column(tie.source, given.value, inputs))
    if tie.view == "alike":
        return str(len({_in_any_order(column_of([given.value], path)) for path in tie.fields}))
    return _view_of_part(tie, values_for(tie.source, given.value, inputs))


def _view_of_part(tie: Tie, found: list[Any]) -> str:
    lists = [each for each in found if isinstance(each, list)]
    if tie.view == "standings":
        return str([_standings_in(items) for items in lists])
    if tie.view == "uniform":
        return str([sorted(set(map(str, column_of(items, field)))) for items in lists for field in tie.fields])
    if tie.view == "named":
        return _in_any_order([column_of(items_with(tie.words, items), tie.fields[0]) for items in lists])
    return _in_any_order(found)


def _view_of_unquoted(tie: Tie, given: Seen, inputs: Arguments) -> list[str]:
    if tie.view == "flags":
        return flags_in(given.value, tie.quoted, inputs)
    if tie.view == "states":
        return [state for state in states_in(given.value, tie.quoted, inputs) if not state.endswith(given.id)]
    return lengths_in(given.value)


def _standings_in(items: list[Any]) -> list[list[str]]:
    """Describes a list with each number as its sign and its rank in its field. An only item may be any."""
    if len(items) == 1:
        return [[]]
    fields = [{str(path): value for path, value in leaves_in(item)} for item in items]
    numbers: dict[str, set[Any]] = {}
    for item in fields:
        for name, value in item.items():
            if not isinstance(value, str):
                numbers.setdefault(name, set()).add(value)
    ranks = {name: {value: rank for rank, value in enumerate(sorted(values))} for name, values in numbers.items()}

    def describe(name: str, value: Any) -> str:
        return f"{name} {value!r}" if isinstance(value, str) else f"{name} #{ranks[name][value]} {value < 0}"

    return [sorted(describe(name, value) for name, value in item.items()) for item in fields]


def _in_any_order(value: Any) -> str:
    """Writes a value so that the order of its lists does not count, since a query need not keep one."""
    if isinstance(value, dict):
        return (
            "{" + ",".join(sorted(f"{json.dumps(name)}:{_in_any_order(inner)}" for name, inner in value.items())) + "}"
        )
    if isinstance(value, list):
        return "[" + ",".join(sorted(map(_in_any_order, value))) + "]"
    if type(value) in (int, float, Decimal):
        return str(Decimal(str(value)).normalize())
    return json.dumps(value, default=str)
