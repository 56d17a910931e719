"""Works out the digest of what a tie is about, in the same way for the recorded run and for a later one.

Plans store these digests. If the text of any view changes by a character, the routines that hold it stop.
"""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from glassdesk.core.arguments import find_leaves_with_paths
from glassdesk.core.tools import Arguments
from glassdesk.features.routines.plan import Input, Tie, values_of
from glassdesk.features.routines.values.calendar import is_current
from glassdesk.features.routines.values.results import column_of, items_with, values_for
from glassdesk.features.routines.values.states import flags_in, is_sum_of_its_column, lengths_in, states_in
from glassdesk.text.periods import span_of


@dataclass(frozen=True)
class StepOutput:
    value: Any
    id: str = ""  # The result names itself by this id, which differs in every run.
    table: bytes | None = None  # This has all rows, a line each, where the value has only the first ones.


def digest_for(tie: Tie, outputs: Sequence[StepOutput], inputs: Sequence[Input], today: date) -> str:
    if tie.view == "day":
        view = str(today)
    elif tie.source.input:
        source = next(each for each in inputs if each.name == tie.source.input)
        view = _view_of_input(tie, source, today)
    elif tie.view == "order":
        view = _view_of_order(tie, outputs, values_of(inputs))
    else:
        view = _view_of_result(tie, outputs[tie.source.step or 0], values_of(inputs))
    return hashlib.sha256(view.encode()).hexdigest()


def _view_of_input(tie: Tie, source: Input, today: date) -> str:
    span = span_of(str(source.default), today) if source.kind == "period" else None
    if span is None:
        return _write_unordered(source.default)
    first, last = span
    if tie.view == "open":
        return str(is_current(last, today))
    return f"{first:%Y-%m}"


def _view_of_order(tie: Tie, outputs: Sequence[StepOutput], inputs: Arguments) -> str:
    found = [values_for(binding, outputs[binding.step or 0].value, inputs) for binding in tie.quoted]
    numbers = [value for values in found for value in values if type(value) in (int, Decimal)]
    ranks = _ranks_of(set(numbers))
    return str([(ranks[number], number < 0) for number in numbers])


def _view_of_result(tie: Tie, output: StepOutput, inputs: Arguments) -> str:
    match tie.view:
        case "whole" | "verdict" | "condition":
            if output.table is not None:
                return str(sorted(output.table.splitlines()))
            return _write_unordered(output.value).replace(output.id, "")
        case "flags":
            return str(flags_in(output.value, tie.quoted, inputs))
        case "states":
            states = states_in(output.value, tie.quoted, inputs)
            return str([state for state in states if not state.endswith(output.id)])
        case "lengths":
            return str(lengths_in(output.value))
        case "sum":
            return str(is_sum_of_its_column(tie.source, output.value, inputs))
        case "alike":
            distinct = {_write_unordered(column_of([output.value], path)) for path in tie.fields}
            return str(len(distinct))
    return _view_of_part(tie, values_for(tie.source, output.value, inputs))


def _view_of_part(tie: Tie, found: list[Any]) -> str:
    lists = [each for each in found if isinstance(each, list)]
    if tie.view == "standings":
        return str([_standings_in(items) for items in lists])
    if tie.view == "uniform":
        columns = [column_of(items, field) for items in lists for field in tie.fields]
        return str([sorted(set(map(str, column))) for column in columns])
    if tie.view == "named":
        return _write_unordered([column_of(items_with(tie.words, items), tie.fields[0]) for items in lists])
    return _write_unordered(found)


def _standings_in(items: list[Any]) -> list[list[str]]:
    """Describes a list, with each number as its sign and its rank in its field. All lists of one item are alike."""
    if len(items) == 1:
        return [[]]
    rows = [{str(path): value for path, value in find_leaves_with_paths(item)} for item in items]
    numbers: dict[str, set[Any]] = {}
    for row in rows:
        for name, value in row.items():
            if not isinstance(value, str):
                numbers.setdefault(name, set()).add(value)
    ranks = {name: _ranks_of(values) for name, values in numbers.items()}

    def describe(name: str, value: Any) -> str:
        if isinstance(value, str):
            return f"{name} {value!r}"
        return f"{name} #{ranks[name][value]} {value < 0}"

    return [sorted(describe(name, value) for name, value in row.items()) for row in rows]


def _ranks_of(numbers: set[Any]) -> dict[Any, int]:
    return {number: rank for rank, number in enumerate(sorted(numbers))}


def _write_unordered(value: Any) -> str:
    """Writes a value so that the order of its lists does not count, since a query need not keep one."""
    if isinstance(value, dict):
        fields = [f"{json.dumps(name)}:{_write_unordered(inner)}" for name, inner in value.items()]
        return "{" + ",".join(sorted(fields)) + "}"
    if isinstance(value, list):
        return "[" + ",".join(sorted(map(_write_unordered, value))) + "]"
    if type(value) in (int, float, Decimal):
        return str(Decimal(str(value)).normalize())
    return json.dumps(value, default=str)
