"""Ties what words imply without a figure: a text's claims and dates, and an "if" in the user's message."""

from collections.abc import Iterator

from glassdesk.core.arguments import find_leaves_with_paths
from glassdesk.core.builtin_servers import OPEN_FILE, UPLOADS
from glassdesk.features.routines.plan import Tie, fixed_arguments_of, is_prose
from glassdesk.features.routines.recording.evidence import Evidence, whole_result_of
from glassdesk.features.routines.values.calendar import months_named_in, tie_to_the_calendar
from glassdesk.features.routines.values.prose import has_a_condition, is_in_a_known_language
from glassdesk.text.value_finder import ValueFinder


def tie_dates(evidence: Evidence, index: int) -> Iterator[Tie]:
    """Ties the dates and the names of months that stay fixed in a step."""
    if not evidence.chat:
        return
    step = evidence.draft.steps[index]
    kept_inputs = {each.name for each in evidence.plan.inputs}
    facts = ValueFinder("\n".join(evidence.results[earlier].text for earlier in evidence.facts_before(index)))
    for tie in tie_to_the_calendar(step, evidence.draft, evidence.typed, evidence.chat.thread[-1].day, facts):
        if tie.source.input is None or tie.source.input in kept_inputs:
            yield tie

    # A text that names a month is tied to the opened files, since another month's file may take the same name.
    prose = "\n".join(str(value) for path, value in find_leaves_with_paths(fixed_arguments_of(step)) if is_prose(path))
    months = months_named_in(prose)
    if not months:
        return
    for earlier in range(index):
        if evidence.draft.steps[earlier].tool == OPEN_FILE:
            yield Tie(view="whole", source=whole_result_of(earlier), what=months[0])


def tie_own_words(evidence: Evidence, index: int) -> Iterator[Tie]:
    """Ties the model's own words to what they can say of a result without quoting it."""
    step = evidence.draft.steps[index]
    words = "\n".join(str(value) for path, value in evidence.own_values_of(step) if is_prose(path))
    if not evidence.chat or not words or not evidence.has_an_effect(step):
        return
    bound_steps = {binding.step for binding in evidence.draft.bindings}
    bindings = evidence.plan.steps[index].wires
    for read in evidence.reads_before(index):
        quoted = [binding for binding in bindings if binding.step == read and binding.path is not None]
        was_only_looked_at = read not in bound_steps and not evidence.follows_a_file(index)
        if evidence.draft.steps[read].server == UPLOADS or not (quoted or was_only_looked_at):
            continue
        source = whole_result_of(read)
        yield Tie(view="flags", source=source, quoted=quoted)
        yield Tie(view="states", source=source, quoted=quoted)
        is_about_one_named_record = all(binding.matches for binding in quoted)
        # In a language whose numbers we cannot read, any word may be a count.
        if not is_about_one_named_record and not is_in_a_known_language(words):
            yield Tie(view="lengths", source=source)


def tie_condition(evidence: Evidence, index: int) -> Iterator[Tie]:
    """Ties a write that was asked for with an "if" to the reads by which the model found that to hold."""
    step = evidence.draft.steps[index]
    chat = evidence.chat
    if not chat or not evidence.is_write(step):
        return
    record = next(each for each in chat.thread if each.run.id == chat.steps[index].run_id)
    message = record.messages[0].text
    for _path, value in find_leaves_with_paths(step.arguments):
        if isinstance(value, str) and has_a_condition(value):  # Words that the user dictated are no condition.
            message = message.replace(value.rstrip("."), "")
    if has_a_condition(message):
        for read in evidence.reads_before(index):
            yield Tie(view="condition", source=whole_result_of(read))
