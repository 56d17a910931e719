"""Fills the arguments of the inverse that an admin has named for a write."""

from typing import Any

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments, Tool, label
from glassdesk.features.changes.readers.definitions import Inverse, InverseArgument
from glassdesk.features.changes.readers.fields import Fields, Record
from glassdesk.features.changes.readers.places import follow_path, open_json_texts, put_at_path, value_at
from glassdesk.features.changes.readers.prose import find_prose_records
from glassdesk.features.changes.readers.reading import as_type
from glassdesk.features.changes.readers.replies import find_values
from glassdesk.features.changes.readers.slots import find_slot, type_of
from glassdesk.features.changes.readers.values import as_decimal


def fill_inverse(inverse: Inverse, tool: Tool, arguments: Arguments, before: Record | None, result: str) -> Arguments:
    """Returns the inverse's arguments for one call. Raises `Invalid` if a value that it needs is not known."""
    filled: Arguments = {}
    for each in inverse.arguments:
        values = _find_values(each, arguments, before, result)
        slot = find_slot(tool, each.argument)
        is_optional = slot is not None and not slot.is_required
        if not values and is_optional and each.source == "argument":
            continue
        takes_a_list = each.argument.endswith("[]")
        if not values or None in values or (len(values) > 1 and not takes_a_list):
            raise Invalid(_("It cannot be undone, since its %(name)s is not known.", name=label(each.value)))
        typed = [_as_slots_type(value, type_of(slot.schema) if slot else "") for value in values]
        put_at_path(filled, each.argument, typed if len(typed) > 1 else typed[0])
    return filled


def _find_values(each: InverseArgument, arguments: Arguments, before: Record | None, result: str) -> list[Any]:
    if each.source == "fixed":
        return [each.value]
    if each.source == "field before":
        return _find_field([before], each.value)
    if each.source == "field of the result":
        return _find_field(find_values(result) or find_prose_records(result), each.value)
    opened, _names = open_json_texts(arguments)
    values = [value_at(opened, place) for place in follow_path(opened, each.value)]
    if each.source == "negated argument":
        return [_negate(value) for value in values]
    return values


def _find_field(records: list[Any], path: str) -> list[Any]:
    for record in records:
        if isinstance(record, dict):
            wrapped = Fields(record).find_exactly(path)
            places = follow_path(record, path) or ([wrapped] if wrapped else [])
            if places:
                return [value_at(record, place) for place in places]
    return []


def _negate(value: Any) -> Any:
    amount = as_decimal(value)
    if amount is None:
        return None
    return str(-amount) if isinstance(value, str) else -value


def _as_slots_type(value: Any, kind: str) -> Any:
    typed = as_type(value, kind)
    amount = as_decimal(typed)
    if kind == "number" and isinstance(typed, str) and amount is not None:
        return float(amount)
    return typed
