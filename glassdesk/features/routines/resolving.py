"""Works out the value of each binding, for a run and for the check of a recording alike."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.rows import is_number
from glassdesk.core.tools import Arguments, title
from glassdesk.features.routines.filling import fill_arguments, value_at
from glassdesk.features.routines.inputs import values_of
from glassdesk.features.routines.plan import Binding, PlannedCall, RoutinePlan
from glassdesk.features.routines.values.outputs import StepOutput
from glassdesk.features.routines.values.results import values_for, wanted_by
from glassdesk.text.addresses import split_addresses

BoundValues = list[tuple[Binding, Any]]


def resolve_references(step: PlannedCall, plan: RoutinePlan, outputs: Sequence[StepOutput], today: date) -> BoundValues:
    """Returns what a step takes from inputs and results. A text that is written afresh takes no field of a result."""
    return [
        (binding, resolve(binding, plan, outputs, today))
        for binding in step.wires
        if not binding.replaces_a_text and not is_overruled(binding, step)
    ]


def is_overruled(binding: Binding, step: PlannedCall) -> bool:
    return binding.path is not None and any(other.replaces_a_text for other in step.bindings_at(binding.at))


def resolve(binding: Binding, plan: RoutinePlan, outputs: Sequence[StepOutput], today: date) -> Any:
    if binding.input:
        return plan.input_value_for(binding, today)
    return take_from_result(binding, outputs[binding.step or 0], values_of(plan.inputs))


def fill_step(step: PlannedCall, values: BoundValues) -> Arguments:
    try:
        return _spread_addresses(fill_arguments(step.arguments, values), values)
    except (ValueError, TypeError):
        call = title(step.server, step.tool)
        raise Invalid(_("%(call)s needs a value that an earlier step did not give.", call=call)) from None


def _spread_addresses(arguments: Arguments, values: BoundValues) -> Arguments:
    """Makes several items of an input that fills one item of a list, and was given as "a@x.com, b@y.com"."""
    items = [(binding.at, value) for binding, value in values if binding.input and not binding.span]
    for at, value in reversed(items):
        place = at[-1]
        if isinstance(place, int) and isinstance(value, str) and "@" in value:
            value_at(arguments, at[:-1])[place : place + 1] = split_addresses(value)
    return arguments


def take_from_result(binding: Binding, output: StepOutput, inputs: Arguments) -> Any:
    """Returns the value that a binding takes from an earlier result. Raises if it is missing or ambiguous."""
    call = output.title
    if binding.path is None and binding.file is None:
        return output.id
    if binding.file is None:
        found = values_for(binding, output.value, inputs)
    else:
        found = output.file_names[binding.file : binding.file + 1]
    what = _describe_wanted(binding, inputs)
    needs_all_items = binding.rule is not None or binding.form == "list"
    if (binding.picks or needs_all_items) and output.is_cut_short:
        raise Invalid(_("%(call)s gave too many rows to choose from, so the rest was not run.", call=call))
    if needs_all_items and not output.is_complete:
        raise Invalid(_("%(call)s gave only a part of its list, so the rest was not run.", call=call))
    if not found:
        raise Invalid(_("%(call)s gave no %(what)s this time, so the rest was not run.", call=call, what=what))
    distinct = list({str(value): value for value in found}.values())
    if binding.form == "list":
        return distinct
    # Two rows with the same id are one record, but two with the same amount are not.
    if len(distinct) > 1 or (len(found) > 1 and is_number(found[0]) and not binding.matches):
        raise Invalid(
            _("%(call)s gave more than one %(what)s this time, so the rest was not run.", call=call, what=what)
        )
    return found[0]


def _describe_wanted(binding: Binding, inputs: Arguments) -> str:
    if binding.file is not None:
        return _("file")
    place = ".".join(key for key in binding.path or () if isinstance(key, str))
    chosen = ", ".join(str(wanted_by(match, inputs)) for match in binding.matches)
    words = []
    if place:
        words.append(place)
    if chosen:
        words.append(f"({chosen})")
    if binding.behind:
        words.append(f'"{binding.behind}…"')
    return " ".join(words) or _("value")
