"""Chooses the calls that a routine is made of: an answer's own, and the earlier reads that they build on."""

from collections.abc import Iterator, Sequence

from glassdesk.core.charts import CHART_TYPE
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.recipe_results import Given, is_key
from glassdesk.core.recipes import PROSE, TOKEN, is_id, last_name, leaves_in
from glassdesk.core.steps import SUCCEEDED
from glassdesk.core.tools import UPLOADS, short_id
from glassdesk.core.wording import Wording
from glassdesk.store.records import Record
from glassdesk.store.tables import StepRow


def steps_to_record(thread: Sequence[Record]) -> list[StepRow]:
    worked = [step for each in thread for step in each.tool_steps if step.status in SUCCEEDED and step.server != "desk"]
    kept = [step for step in worked if step.run_id == thread[-1].run.id]
    if not kept:
        raise Invalid(_("This answer has no tool call that worked, so there is nothing to save."))
    typed = Wording("\n".join(each.messages[0].text for each in thread))
    given = {step.id: Given(step.arguments, step.result or "") for step in worked}
    for step in reversed(worked[: -len(kept)]):
        ids = [id for id in _ids_wanted(kept, given) if not typed.holds(id)]
        is_needed = _is_named(step, kept) or any(_gives(given[step.id], id) for id in ids)
        kept = [step, *kept] if is_needed and not step.may_have_written else kept
    return kept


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
            words = [] if PROSE.fullmatch(last_name(path)) else TOKEN.findall(str(value))
            for id in [str(value)] if is_key(path) else filter(is_id, words):
                if not any(_gives(given[each.id], id) for each in kept[:place]):
                    yield id


def _gives(given: Given, id: str) -> bool:
    return id in given.text and bool(given.places_of(id) or next(given.texts_with(id), None))
