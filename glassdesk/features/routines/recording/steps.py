"""Chooses the calls that a routine is made of: an answer's own, and the earlier reads that they build on."""

from collections.abc import Iterator, Sequence

from glassdesk.core.arguments import leaves_in
from glassdesk.core.charts import CHART_TYPE
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.steps import SUCCEEDED
from glassdesk.core.tools import UPLOADS, short_id
from glassdesk.features.routines.plan import TOKEN, PlannedCall, is_id, is_prose
from glassdesk.features.routines.values.figures import figures_in, figures_in_prose, without_commas
from glassdesk.features.routines.values.results import Given, is_key
from glassdesk.store.records import RunRecord
from glassdesk.store.tables.runs import StepRow
from glassdesk.text.value_finder import ValueFinder


def steps_to_record(thread: Sequence[RunRecord]) -> list[StepRow]:
    worked = steps_that_worked(thread)
    kept = [step for step in worked if step.run_id == thread[-1].run.id]
    if not kept:
        raise Invalid(_("This answer has no tool call that worked, so there is nothing to save."))
    typed = ValueFinder("\n".join(each.messages[0].text for each in thread), is_typed=True)
    given = {step.id: Given(step.arguments, step.result or "") for step in worked}
    for step in reversed(worked[: -len(kept)]):
        ids = [id for id in _ids_wanted(kept, given) if not typed.holds(id)]
        is_needed = _is_named(step, kept) or any(_gives(given[step.id], id) for id in ids)
        is_needed = is_needed or _gave_a_figure(step, kept, typed)
        kept = [step, *kept] if is_needed and not step.may_have_written else kept
    if _figures_stated(kept, typed) and not any(map(_is_a_read, kept)):
        kept = _with_last_reads(kept, worked)
    return kept


def steps_that_worked(thread: Sequence[RunRecord]) -> list[StepRow]:
    return [step for each in thread for step in each.tool_steps if step.status in SUCCEEDED and step.server != "desk"]


def brings_facts(step: StepRow | PlannedCall) -> bool:
    """Tells a call that gives data from one that only lays it out, or lists what there is."""
    return step.server not in ("charts", "reports") and (step.server, step.tool) != ("data", "list_tables")


def _is_a_read(step: StepRow) -> bool:
    return brings_facts(step) and not step.may_have_written


def _figures_stated(steps: Sequence[StepRow], typed: ValueFinder) -> list[str]:
    """Gives the figures that nobody typed, in texts and in writes."""
    figures = []
    for step in steps:
        for path, value in leaves_in(step.arguments):
            if is_prose(path):
                figures += figures_in_prose(str(value), typed)
            elif step.may_have_written:
                figures += figures_in(value, typed)
    return [without_commas(figure) for figure in figures if not is_id(figure)]


def _gave_a_figure(step: StepRow, kept: Sequence[StepRow], typed: ValueFinder) -> bool:
    """Tells whether it gave one that no kept read gives. One of two digits stands in any result by chance."""
    given, known = (
        ValueFinder(step.result or ""),
        ValueFinder("\n".join(each.result or "" for each in kept if _is_a_read(each))),
    )
    wanted = [figure for figure in _figures_stated(kept, typed) if len(figure) >= 3 and not known.holds(figure)]
    return _is_a_read(step) and any(map(given.holds, wanted))


def _with_last_reads(kept: list[StepRow], worked: Sequence[StepRow]) -> list[StepRow]:
    """Adds the reads of the last turn that had any, from which the model may have worked a figure out."""
    reads = list(filter(_is_a_read, worked))
    ids = {step.id for step in kept} | {step.id for step in reads if step.run_id == reads[-1].run_id}
    return [step for step in worked if step.id in ids]


def _is_named(step: StepRow, kept: Sequence[StepRow]) -> bool:
    """By its id or its file's name, or as a chart that a report took in unasked."""
    if any(short_id(step.id) in f"{each.arguments}{each.result}" for each in kept):
        return True
    wanted = {str(value).casefold() for each in kept for _path, value in leaves_in(each.arguments)}
    if step.server != UPLOADS and _file_names(step) & wanted.difference(*map(_file_names, kept)):
        return True
    is_chart, title = any(file["media_type"] == CHART_TYPE for file in step.files), step.arguments.get("title")
    charts = [(each.result or "").partition('"charts": ')[2] for each in kept if each.server == "reports"]
    is_new = all(each.arguments.get("title") != title for each in kept if each.tool == step.tool)
    return is_chart and is_new and any(str(title) in each for each in charts)


def _file_names(step: StepRow) -> set[str]:
    return {file["name"].casefold() for file in step.files}


def _ids_wanted(kept: Sequence[StepRow], given: dict[str, Given]) -> Iterator[str]:
    """Those that no kept step before theirs gave."""
    for place, step in enumerate(kept):
        for path, value in leaves_in(step.arguments):
            words = [] if is_prose(path) else TOKEN.findall(str(value))
            for id in [str(value)] if is_key(path) else filter(is_id, words):
                if not any(_gives(given[each.id], id) for each in kept[:place]):
                    yield id


def _gives(given: Given, id: str) -> bool:
    return id in given.text and bool(given.places_of(id) or next(given.texts_with(id), None))
