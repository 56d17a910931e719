"""Ties the figures and names that the model put into a step itself to the results that they may have come from."""

from collections.abc import Iterator
from typing import Any

from glassdesk.core.arguments import Path, as_number
from glassdesk.core.builtin_servers import DATA, OPEN_FILE, SANDBOX, UPLOADS
from glassdesk.features.routines.plan import Binding, PlannedCall, Tie, is_id, is_prose
from glassdesk.features.routines.recording.evidence import Evidence, shorten, whole_result_of
from glassdesk.features.routines.values import paging
from glassdesk.features.routines.values.figures import (
    figures_in,
    figures_in_prose,
    is_precise,
    spelt_numbers_in,
    without_commas,
)
from glassdesk.features.routines.values.prose import is_a_length_of_ranking, is_used_as_typed
from glassdesk.features.routines.values.results import list_depths_of
from glassdesk.features.routines.values.states import binding_up_to, could_give_one, may_be_worked_out
from glassdesk.text.value_finder import ValueFinder


def tie_own_values(evidence: Evidence, index: int) -> Iterator[Tie]:
    step = evidence.draft.steps[index]
    own = evidence.own_values_of(step)
    # Code that is given no result can only have had its data typed into it by the model.
    holds_retyped_data = step.server == SANDBOX and not _takes_from_a_result(step)
    texts = []
    for path, value in own:
        if is_prose(path) or holds_retyped_data or evidence.is_write(step):
            yield from _tie_statement(evidence, index, path, value)
            if isinstance(value, str) and as_number(value) is None:
                texts.append(value)
        elif not (paging.is_position(path) or paging.is_size(path)):
            yield from _tie_question(evidence, index, value)
    if texts and evidence.chat:
        yield from _tie_names(evidence, index, texts)
    if evidence.chat and _is_a_conclusion(evidence, index):
        yield from _tie_conclusion(evidence, index, own)


def _tie_statement(evidence: Evidence, index: int, path: Path, value: Any) -> Iterator[Tie]:
    """Ties a value that is written somewhere, or that people will read."""
    text = str(value)
    if is_prose(path):
        for figure in _figures_typed_by_chance(evidence, index, text):
            yield from _tie_calculation(evidence, index, figure)
        figures = figures_in_prose(text, evidence.typed)
    else:
        figures = figures_in(text, evidence.typed)

    for figure in figures:
        if is_prose(path) and _is_at_most_a_length(evidence, index, figure, text):
            for read in evidence.reads_before(index):
                yield Tie(view="lengths", source=whole_result_of(read))
            continue
        copies = list(_tie_copy(evidence, index, figure))
        yield from copies
        if is_prose(path) or not is_id(figure):
            yield from _tie_calculation(evidence, index, figure)
        if not copies and len(figure) >= 3 and evidence.omitted_results.holds(without_commas(figure)):
            yield Tie(view="lost", source=Binding(at=[]), what=shorten(figure))


def _is_at_most_a_length(evidence: Evidence, index: int, figure: str, text: str) -> bool:
    """Tells whether a figure can say no more than how long a list is.

    That is so for the 5 of "Top 5" after a read that asked for 5, and for a "one" that no result can have given.
    """
    reads = evidence.read_results_before(index)
    if not reads or any(isinstance(read.value, str) for read in reads):
        return False
    is_the_word_one = figure == "1" and figure not in figures_in(text, ValueFinder(""))
    if is_the_word_one:
        return not any(could_give_one(read.value) for read in reads)
    return is_a_length_of_ranking(figure, text) and any(read.sent.holds(figure) for read in reads)


def _figures_typed_by_chance(evidence: Evidence, index: int, text: str) -> Iterator[str]:
    """Yields the figures that the message has in another sense, and that may be a count or a sum of a result."""
    typed = evidence.typed
    reads = evidence.read_results_before(index)
    newly_spelt = spelt_numbers_in(text) - spelt_numbers_in(typed.raw)
    for figure in figures_in(text, ValueFinder("")) + sorted(newly_spelt):
        number = as_number(without_commas(figure))
        if number is None or not typed.holds(str(number)) or is_used_as_typed(figure, text, typed.raw):
            continue
        if any(may_be_worked_out(number, read.value) for read in reads):
            yield figure


def _tie_question(evidence: Evidence, index: int, value: Any) -> Iterator[Tie]:
    """Ties an argument of a read, such as a query, whose small and round numbers say nothing of any result."""
    is_sql = evidence.draft.steps[index].server == DATA
    for figure in figures_in(value, evidence.typed):
        may_be_a_column = is_sql and figure.isidentifier() and f"'{figure}'" not in str(value)
        if len(figure) >= 3 and not may_be_a_column:
            yield from _tie_copy(evidence, index, figure)
        if is_precise(figure) and evidence.reads_before(index):
            yield from _tie_calculation(evidence, index, figure)


def _tie_copy(evidence: Evidence, index: int, figure: str) -> Iterator[Tie]:
    """Ties a figure to each result in which it stood."""
    if not evidence.chat:
        return
    for earlier in evidence.facts_before(index):
        if evidence.result_texts[earlier].holds(without_commas(figure)):
            yield Tie(view="whole", source=whole_result_of(earlier), what=shorten(figure))


def _tie_calculation(evidence: Evidence, index: int, figure: str) -> Iterator[Tie]:
    """Ties a figure to every result and input from which the model may have worked it out."""
    reads = evidence.reads_before(index)
    for read in reads:
        yield Tie(view="whole", source=whole_result_of(read), what=shorten(figure))
    for each in evidence.plan.inputs:
        if each.kind == "value" and as_number(each.default) is not None:
            yield Tie(view="value", source=Binding(at=[], input=each.name), what=shorten(figure))
    if not reads and any(not step.may_have_written for step in evidence.omitted_steps):
        yield Tie(view="lost", source=Binding(at=[]), what=shorten(figure))


def _tie_names(evidence: Evidence, index: int, texts: list[str]) -> Iterator[Tie]:
    """Ties the names of records that stand in these texts, where no binding brings them."""
    wording = ValueFinder("\n".join(texts))
    for earlier in evidence.facts_before(index):
        result = evidence.results[earlier]
        if isinstance(result.value, str):
            for text in filter(evidence.result_texts[earlier].holds, texts):
                yield Tie(view="whole", source=whole_result_of(earlier), what=shorten(text))
        if evidence.plan.steps[earlier].tool == OPEN_FILE:
            continue
        for path, name in result.new_values:
            may_be_a_name = isinstance(name, str) and len(name) >= 3
            if may_be_a_name and wording.holds(name) and not evidence.typed.holds(name):
                source = Binding(at=[], step=earlier, path=path)
                yield Tie(view="value", source=source, what=shorten(name))
                for depth in list_depths_of(path):
                    yield Tie(view="standings", source=binding_up_to(source, depth), what=shorten(name))


def _is_a_conclusion(evidence: Evidence, index: int) -> bool:
    """Tells whether a step takes nothing from the reads before it, which then served only the model's judgement."""
    step = evidence.draft.steps[index]
    return evidence.has_an_effect(step) and not evidence.follows_a_file(index) and not _takes_from_a_result(step)


def _tie_conclusion(evidence: Evidence, index: int, own: list[tuple[Path, Any]]) -> Iterator[Tie]:
    """Ties a conclusion to the reads before it. A write of only typed values is not tied to the reading of uploads."""
    if own:
        _path, last_value = own[-1]
        for read in evidence.reads_before(index):
            yield Tie(view="verdict", source=whole_result_of(read), what=shorten(last_value))
    elif evidence.is_write(evidence.draft.steps[index]):
        for read in evidence.reads_before(index):
            if evidence.draft.steps[read].server != UPLOADS:
                yield Tie(view="verdict", source=whole_result_of(read))


def _takes_from_a_result(step: PlannedCall) -> bool:
    return any(binding.step is not None for binding in step.wires)
