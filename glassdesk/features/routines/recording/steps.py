"""Chooses the calls that a routine is made of: an answer's own, and the earlier reads that they build on."""

from collections.abc import Iterator, Sequence

from glassdesk.core.arguments import Path, find_leaves_with_paths
from glassdesk.core.builtin_servers import DESK, REPORTS, UPLOADS
from glassdesk.core.charts import CHART_TYPE
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.steps import SUCCEEDED
from glassdesk.core.tools import short_id
from glassdesk.features.routines.plan import TOKEN, is_id, is_prose
from glassdesk.features.routines.recording.chat import brings_facts
from glassdesk.features.routines.recording.prose import has_own_words
from glassdesk.features.routines.values.figures import untyped_figures_in
from glassdesk.features.routines.values.paging import question_of
from glassdesk.features.routines.values.results import RecordedResult, is_key
from glassdesk.store.records import RunRecord
from glassdesk.store.tables.runs import StepRow
from glassdesk.text.value_finder import ValueFinder


def choose_steps(thread: Sequence[RunRecord]) -> list[StepRow]:
    worked = steps_that_worked(thread)
    kept = [step for step in worked if step.run_id == thread[-1].run.id]
    if not kept:
        raise Invalid(_("This answer has no tool call that worked, so there is nothing to save."))
    typed = ValueFinder(messages_of(thread), is_typed=True)
    results = {step.id: RecordedResult(step.arguments, step.result or "") for step in worked}
    earlier = worked[: -len(kept)]
    for step in reversed(earlier):
        if not step.may_have_written and _is_needed(step, kept, results, typed):
            kept = [step, *kept]
    says_something = _stated_figures_in(kept, typed) or _has_own_words(kept, typed)
    if says_something and not any(map(_is_a_read, kept)):
        kept = _with_last_reads(kept, worked)
    return _with_other_pages(kept, worked)


def _with_other_pages(kept: list[StepRow], worked: Sequence[StepRow]) -> list[StepRow]:
    """Adds the other pages of each list that a kept step read in the same turn."""
    ids = {step.id for step in kept}
    lists = [(step.run_id, question_of(step)) for step in kept if _is_a_read(step)]
    return [step for step in worked if step.id in ids or (step.run_id, question_of(step)) in lists]


def steps_that_worked(thread: Sequence[RunRecord]) -> list[StepRow]:
    steps = [step for record in thread for step in record.tool_steps]
    return [step for step in steps if step.status in SUCCEEDED and step.server != DESK]


def messages_of(thread: Sequence[RunRecord]) -> str:
    """Returns all that the user typed in these runs, as one text."""
    return "\n".join(record.messages[0].text for record in thread)


def _is_a_read(step: StepRow) -> bool:
    return brings_facts(step.server, step.tool) and not step.may_have_written


def _is_needed(step: StepRow, kept: Sequence[StepRow], results: dict[str, RecordedResult], typed: ValueFinder) -> bool:
    """Tells whether the kept steps refer to an earlier step, or use an id or a figure that it gave."""
    if _is_referred_to(step, kept) or _is_chart_in_report(step, kept):
        return True
    ids = [id for id in _unexplained_ids_in(kept, results) if not typed.holds(id)]
    return any(_gives_id(results[step.id], id) for id in ids) or _gave_a_figure(step, kept, typed)


def _stated_figures_in(steps: Sequence[StepRow], typed: ValueFinder) -> list[str]:
    """Returns the figures that nobody typed, in these steps' texts and in their writes."""
    figures = []
    for step in steps:
        for path, value in find_leaves_with_paths(step.arguments):
            if is_prose(path) or step.may_have_written:
                figures += untyped_figures_in(str(value), typed)
    return [figure for figure in figures if not is_id(figure)]


def _has_own_words(steps: Sequence[StepRow], typed: ValueFinder) -> bool:
    """Tells whether these steps have a text in which the model may have said something of an earlier result."""
    texts = [value for step in steps for path, value in find_leaves_with_paths(step.arguments) if is_prose(path)]
    return any(has_own_words(str(text), [], typed) for text in texts)


def _gave_a_figure(step: StepRow, kept: Sequence[StepRow], typed: ValueFinder) -> bool:
    """Tells whether a read gave a figure that the kept steps state, and that no kept read gives.

    A figure of one or two digits does not count, since it stands in any result by chance.
    """
    if not _is_a_read(step):
        return False
    result = ValueFinder(step.result or "")
    kept_results = ValueFinder("\n".join(each.result or "" for each in kept if _is_a_read(each)))
    wanted = [figure for figure in _stated_figures_in(kept, typed) if len(figure) >= 3]
    return any(result.holds(figure) and not kept_results.holds(figure) for figure in wanted)


def _with_last_reads(kept: list[StepRow], worked: Sequence[StepRow]) -> list[StepRow]:
    """Adds the reads of the last turn that had any, from which the model may have worked a figure out."""
    reads = list(filter(_is_a_read, worked))
    ids = {step.id for step in kept} | {step.id for step in reads if step.run_id == reads[-1].run_id}
    return [step for step in worked if step.id in ids]


def _is_referred_to(step: StepRow, kept: Sequence[StepRow]) -> bool:
    """Tells whether a kept step names this one's id, or a file that this one made and no kept step did."""
    if any(short_id(step.id) in f"{each.arguments}{each.result}" for each in kept):
        return True
    if step.server == UPLOADS:
        return False
    values = {str(value).casefold() for each in kept for _path, value in find_leaves_with_paths(each.arguments)}
    wanted_files = values.difference(*map(_file_names_of, kept))
    return bool(_file_names_of(step) & wanted_files)


def _is_chart_in_report(step: StepRow, kept: Sequence[StepRow]) -> bool:
    """Tells whether a step drew a chart that a kept report took in unasked, and that no kept step drew again."""
    if not any(file["media_type"] == CHART_TYPE for file in step.files):
        return False
    title = step.arguments.get("title")
    if any(each.tool == step.tool and each.arguments.get("title") == title for each in kept):
        return False
    chart_lists = [(each.result or "").partition('"charts": ')[2] for each in kept if each.server == REPORTS]
    return any(str(title) in charts for charts in chart_lists)


def _file_names_of(step: StepRow) -> set[str]:
    return {file["name"].casefold() for file in step.files}


def _unexplained_ids_in(kept: Sequence[StepRow], results: dict[str, RecordedResult]) -> Iterator[str]:
    """Yields the ids in the kept steps' arguments that no kept step before theirs gave."""
    for index, step in enumerate(kept):
        for path, value in find_leaves_with_paths(step.arguments):
            for id in _ids_in(path, str(value)):
                if not any(_gives_id(results[earlier.id], id) for earlier in kept[:index]):
                    yield id


def _ids_in(path: Path, text: str) -> list[str]:
    if is_key(path):
        return [text]
    if is_prose(path):
        return []
    return [word for word in TOKEN.findall(text) if is_id(word)]


def _gives_id(result: RecordedResult, id: str) -> bool:
    return id in result.text and bool(result.paths_of(id) or next(result.texts_with(id), None))
