"""Describes the parts of a result that words can speak of without quoting them, such as "Nothing is overdue".

The descriptions of flags, states and lengths are hashed into stored ties, so their text must stay as it is.
"""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from glassdesk.core.arguments import Path, as_number
from glassdesk.core.tools import Arguments
from glassdesk.features.routines.plan import Binding, field_name_of
from glassdesk.features.routines.values.results import column_of, list_depths_of, values_for
from glassdesk.text.value_finder import ValueFinder

_UNIT = re.compile(r"[A-Z]{3}|[^\w\s]{1,3}")  # This matches USD or €, for example.


def flags_in(result: Any, quoted: Sequence[Binding], inputs: Arguments) -> list[str]:
    """Describes what is yes or no in a result, which of its lists are empty, and its units."""
    quotes_an_item = any(list_depths_of(binding.path or []) for binding in quoted)
    flags = []
    for path, value in _unquoted_fields_of(result, quoted, inputs):
        if isinstance(value, list):
            item_flags = [] if quotes_an_item else _item_flags_in(value)
            flags.append(f"{path} {bool(value)} {item_flags}")
        elif isinstance(value, bool) or (isinstance(value, str) and _UNIT.fullmatch(value)):
            flags.append(f"{path} {value}")
    return sorted(flags)


def states_in(result: Any, quoted: Sequence[Binding], inputs: Arguments) -> list[str]:
    """Describes the fields that are empty, and those that hold a code word such as "open" or "IN_TRANSIT"."""
    fields = _unquoted_fields_of(result, quoted, inputs)
    return sorted(f"{path} {value}" for path, value in fields if value is None or _is_code(value))


def lengths_in(result: Any) -> list[str]:
    return sorted(f"{path} {len(value)}" for path, value in _fields_of(result, []) if isinstance(value, list))


def may_be_worked_out(number: Decimal, result: Any) -> bool:
    """Tells whether a number could count some of a list's items, or is the sum of one of its columns."""
    for _path, items in _fields_of(result, []):
        if not isinstance(items, list):
            continue
        columns = {tuple(path) for item in items[:1] for path, _value in _fields_of(item, [])}
        sums = [_sum_of(column_of(items, list(column))) for column in columns]
        may_be_a_count = number == int(number) and 0 <= number <= len(items)
        if number in sums or may_be_a_count:
            return True
    return False


def fields_in_common(items: list[Any], typed: ValueFinder) -> list[tuple[Path, Any]]:
    """Returns the states that all items share. An only item shares all of its fields, so fewer of those count."""
    common = []
    for path, value in _fields_of(items[0], []):
        is_state = value is None or isinstance(value, bool) or _is_code(value)
        is_word = isinstance(value, str) and not any(character.isdigit() for character in value)
        may_be_a_filter = is_state or (is_word and (len(items) > 1 or typed.holds(value)))
        if may_be_a_filter and all(other == value for other in column_of(items, path)):
            common.append((path, value))
    return common


def could_give_one(result: Any) -> bool:
    """Tells whether "one" may be a figure of this result, other than the length of a list of one item."""
    if isinstance(result, list):
        return len(result) > 1 or any(map(could_give_one, result))
    if isinstance(result, dict):
        return any(could_give_one(inner) for name, inner in result.items() if name != "row_count")
    return _as_figure(result) == 1


def is_sum_of_its_column(binding: Binding, result: Any, inputs: Arguments) -> bool:
    """Tells whether the cell that a binding takes from a list is also the sum of that list's column."""
    path = binding.path or []
    depth = max(list_depths_of(path))
    cells = [_as_figure(value) for value in values_for(binding, result, inputs)]
    lists = values_for(binding_up_to(binding, depth), result, inputs)
    sums = [_sum_of(column_of(items, path[depth + 1 :])) for items in lists if isinstance(items, list)]
    return cells == sums


def binding_up_to(binding: Binding, depth: int) -> Binding:
    """Returns a binding to the list or object at this depth of another binding's path."""
    picks = {outer: matches for outer, matches in binding.picks.items() if outer < depth}
    return Binding(at=[], step=binding.step, path=(binding.path or [])[:depth], picks=picks)


def _unquoted_fields_of(result: Any, quoted: Sequence[Binding], inputs: Arguments) -> Iterator[tuple[Path, Any]]:
    """Yields the fields of the result itself and of each quoted item, but no text that a binding or an input brings."""
    records = [result]
    for binding in quoted:
        depths = list_depths_of(binding.path or [])
        if depths:
            records += values_for(binding_up_to(binding, depths[-1] + 1), result, inputs)
    quoted_names = {field_name_of(binding.path or []) for binding in quoted}
    for index, record in enumerate(records):
        for path, value in _fields_of(record, [index]):
            is_brought = isinstance(value, str) and (field_name_of(path) in quoted_names or value in inputs.values())
            if not is_brought:
                yield path, value


def _fields_of(value: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    """Yields each field with its path. It goes into objects, but not into lists."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _fields_of(inner, [*path, name])
    else:
        yield path, value


def _item_flags_in(items: list[Any]) -> list[str]:
    fields = (field for item in items for field in _fields_of(item, []))
    return sorted({f"{path} {value}" for path, value in fields if isinstance(value, bool)})


def _is_code(value: Any) -> bool:
    """Tells whether a value is one word with no digit, all in lower case or all in capitals."""
    if not isinstance(value, str):
        return False
    return bool(re.fullmatch(r"[^\W\d]{1,30}", value)) and value in (value.lower(), value.upper())


def _as_figure(value: Any) -> Decimal | None:
    return value if isinstance(value, Decimal) else as_number(value)


def _sum_of(column: list[Any]) -> Decimal:
    return sum(filter(None, map(_as_figure, column)), Decimal())
