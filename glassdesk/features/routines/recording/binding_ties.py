"""Ties what a step's bindings take for granted: which item was meant, and what a number stood for."""

from collections.abc import Iterator

from glassdesk.core.arguments import Path, as_number
from glassdesk.features.routines.plan import (
    NUMBER_FORMATS,
    Binding,
    Match,
    PlannedCall,
    Tie,
    is_prose,
    recorded_value_of,
    value_at,
    values_of,
)
from glassdesk.features.routines.recording.evidence import Evidence, shorten, whole_result_of
from glassdesk.features.routines.values.figures import without_commas
from glassdesk.features.routines.values.prose import only_lists_figures
from glassdesk.features.routines.values.results import RecordedResult, is_key, list_depths_of, names_for
from glassdesk.features.routines.values.states import binding_up_to, fields_in_common, is_sum_of_its_column


def tie_chosen_items(evidence: Evidence, index: int) -> Iterator[Tie]:
    """Ties the choice of a list's item, where the model made it and no input does."""
    for binding in evidence.plan.steps[index].wires:
        if binding.step is None or binding.path is None:
            continue
        is_quote = binding.span is not None and is_prose(binding.at)
        for depth in list_depths_of(binding.path):
            fixed_matches = [match for match in binding.picks.get(depth, ()) if not match.input]
            if fixed_matches:
                yield _tie_choice(evidence, binding, depth, fixed_matches[0])
            elif is_quote and depth not in binding.picks:
                yield Tie(view="standings", source=binding_up_to(binding, depth))
        if is_quote and evidence.chat and not binding.picks:
            yield from _tie_equal_numbers(evidence.results[binding.step], binding.step, binding.path)


def tie_comparisons(evidence: Evidence, index: int) -> Iterator[Tie]:
    """Ties the order of a text's bound numbers, since its words may say which is the greater, or that one is a gain."""
    if not evidence.chat:
        return
    step = evidence.plan.steps[index]
    numbers_by_text: dict[str, list[Binding]] = {}
    for binding in step.wires:
        if binding.step is not None and is_prose(binding.at) and binding.form in NUMBER_FORMATS:
            numbers_by_text.setdefault(str(binding.at), []).append(binding)
    for bindings in numbers_by_text.values():
        if not only_lists_figures(value_at(step.arguments, bindings[0].at), bindings):
            last_source = max(binding.step or 0 for binding in bindings)
            yield Tie(view="order", source=whole_result_of(last_source), quoted=bindings)


def tie_cells(evidence: Evidence, index: int) -> Iterator[Tie]:
    """Ties a cell that was also the sum of its column, since it may have been meant as that."""
    step = evidence.plan.steps[index]
    inputs = values_of(evidence.draft.inputs)
    for binding in step.wires:
        if binding.step is None or not binding.path or binding.form == "list":
            continue
        depths = list_depths_of(binding.path)
        if not depths:
            continue
        is_chosen_by_input = any(match.input for match in binding.picks.get(depths[-1], ()))
        figure = without_commas(str(recorded_value_of(step, binding)))
        if is_chosen_by_input or is_key(binding.path) or as_number(figure) is None:
            continue
        if not evidence.chat or is_sum_of_its_column(binding, evidence.chat.outputs[binding.step].value, inputs):
            yield Tie(view="sum", source=binding, what=shorten(figure))


def tie_whole_lists(evidence: Evidence, index: int) -> Iterator[Tie]:
    """Ties a write that took all items of a list, since it may have been meant for those in a state that all shared."""
    step = evidence.plan.steps[index]
    if not evidence.chat or not evidence.is_write(step):
        return
    for binding in step.wires:
        for depth, matches in binding.picks.items():
            if matches:
                continue
            fields = _possible_filters_of(evidence, step, binding, depth)
            if fields:
                yield Tie(view="uniform", source=binding_up_to(binding, depth), fields=fields)


def _tie_choice(evidence: Evidence, binding: Binding, depth: int, match: Match) -> Tie:
    """Ties an item to the names by which the message points at it, or else to all of its list."""
    source = binding_up_to(binding, depth)
    if evidence.chat:
        path = binding.path or []
        items = value_at(evidence.results[binding.step or 0].value, path[:depth])
        names = names_for(items, int(path[depth]), evidence.typed)
        if names:
            return Tie(view="named", source=source, what=shorten(match.value), words=names, fields=[match.field])
    return Tie(view="value", source=source, what=shorten(match.value))


def _tie_equal_numbers(result: RecordedResult, step: int, path: Path) -> Iterator[Tie]:
    """Ties a number that stood in several places of a result, since it may have been meant as any of them."""
    value = value_at(result.value, path)
    if isinstance(value, str):
        return
    paths = [other_path for other_path, other in result.new_values if other == value]
    if len(paths) > 1:
        yield Tie(view="alike", source=whole_result_of(step), fields=paths)


def _possible_filters_of(evidence: Evidence, step: PlannedCall, binding: Binding, depth: int) -> list[Path]:
    """Lists the fields that all items of a list shared, but for those that the step takes or the read asked for."""
    path = binding.path or []
    result = evidence.results[binding.step or 0]
    taken_paths = [other.path for other in step.wires if other.step == binding.step]
    fields = []
    for field, value in fields_in_common(value_at(result.value, path[:depth]), evidence.typed):
        is_taken = [*path[: depth + 1], *field] in taken_paths
        was_asked_for = isinstance(value, str) and result.sent.holds(value)
        if not is_taken and not was_asked_for:
            fields.append(field)
    return fields
