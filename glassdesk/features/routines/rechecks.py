"""Stops a routine as soon as a result shows that one of its later steps would be wrong."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from glassdesk.core.doubts import digest_of_doubt, doubts_in
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.steps import Step
from glassdesk.core.tools import label, title
from glassdesk.features.routines.plan import PlannedCall, RoutinePlan, Tie, at, last_name
from glassdesk.features.routines.values import paging
from glassdesk.features.routines.values.paging import pages_to
from glassdesk.features.routines.values.ties import Seen, digest_for


@dataclass(frozen=True)
class Made:
    step: Step
    seen: Seen


def check_ties(recipe: RoutinePlan, made: Sequence[Made], today: date) -> None:
    """Checks those that are about the last of these results, or before the first, those about no result."""
    latest = len(made) - 1 if made else None
    seen = [each.seen for each in made]
    for planned in recipe.steps[len(made) :]:
        for tie in planned.basis.ties if planned.basis else ():
            if tie.source.step != latest:
                continue
            if tie.view in ("verdict", "states") and _is_another_question(recipe, made):
                continue
            if not tie.digest or digest_for(tie, seen, recipe.inputs, today) != tie.digest:
                raise Invalid(_explain(tie, planned, recipe))


def check_doubts(recipe: RoutinePlan, made: Sequence[Made]) -> None:
    """Nobody reads a result between two steps, so only the doubts that the owner saw in the chat may pass."""
    planned = recipe.steps[len(made) - 1]
    if len(made) == len(recipe.steps):
        return
    known = {digest for step in recipe.steps if step.basis for digest in step.basis.doubts}
    new = [doubt for doubt in doubts_in(planned.server, made[-1].seen.value) if digest_of_doubt(doubt) not in known]
    if new:
        raise Invalid(
            _(
                "%(call)s has a doubt that the recorded run did not have, so the rest was not run. %(doubts)s "
                "Correct the file, and upload it again. If the doubt is harmless, do the job in a chat with this "
                "file, and save that as the routine: it then goes on with this doubt.",
                call=title(planned.server, planned.tool),
                doubts=" ".join(new),
            )
        )


def check_pages(recipe: RoutinePlan, made: Sequence[Made]) -> None:
    place = len(made) - 1
    planned = recipe.steps[place]
    is_last_page = not any(place in pages_to(recipe, later) for later in range(len(made), len(recipe.steps)))
    has_typed_size = any(wire.input and paging.is_size(wire.at) for wire in planned.wires)
    is_only_the_first_few = has_typed_size and pages_to(recipe, place) == [place]
    is_ours = made[place].seen.table is not None or planned.server == "uploads"
    if not planned.basis or not is_last_page or is_only_the_first_few or is_ours or made[place].step.may_have_written:
        return
    pages = [(made[each].step.arguments, made[each].seen.value) for each in pages_to(recipe, place)]
    if paging.signs_of_more(pages) - set(planned.basis.more):
        raise Invalid(
            _(
                "%(call)s has more to give than the pages that this routine reads, so the rest was not run. "
                "Do the job in a chat, and save that as the routine.",
                call=title(planned.server, planned.tool),
            )
        )


def _is_another_question(recipe: RoutinePlan, made: Sequence[Made]) -> bool:
    """Tells whether the runner had the last read look at something else, such as another order."""
    planned, step = recipe.steps[len(made) - 1], made[-1].step
    values = [each.name for each in recipe.inputs if each.kind == "value"]
    paths = [wire.at for wire in planned.wires if wire.input in values]
    return any(at(step.arguments, path) != at(planned.arguments, path) for path in paths)


def _explain(tie: Tie, planned: PlannedCall, recipe: RoutinePlan) -> str:
    call = title(planned.server, planned.tool)
    if tie.view == "open":
        return _(
            "%(call)s takes only the start of %(input)s, and would count all since, so nothing was run. "
            "Give a period that lasts until today.",
            call=call,
            input=label(tie.source.input or ""),
        )
    if tie.view == "day":
        return _(
            "%(call)s holds the date %(what)s, which the model counted from the day of the chat, so nothing was run. "
            'Do the job in a chat. To save it again, write the date out, or use words such as "last month".',
            call=call,
            what=tie.what,
        )
    if tie.view == "condition":
        fault = _('%(call)s was asked for with an "if", which only a model can judge.', call=call)
        return " ".join([fault, _cause_of(tie, recipe), _("Do the job in a chat, or schedule it as a message.")])
    if tie.view == "verdict" and not tie.what:
        fault = _("%(call)s takes nothing from the reads before it, which may have been its condition.", call=call)
        advice = _("Do the job in a chat. If it has no condition, save it from a chat that reads nothing first.")
        return " ".join([fault, _cause_of(tie, recipe), advice])
    if tie.view == "uniform":
        fault = _(
            "%(call)s takes all items of a list, which the model may have chosen by: %(fields)s.",
            call=call,
            fields=", ".join(label(last_name(field)) for field in tie.fields),
        )
        advice = _("Do the job in a chat. To save it again, have the read give only the wanted items.")
        return " ".join([fault, _cause_of(tie, recipe), advice])
    if tie.view in ("flags", "states", "lengths"):
        fault = _("%(call)s holds words of the model, which may no longer be true.", call=call)
        advice = _("Do the job in a chat. To save it again, have a query or Python give only what the text quotes.")
        return " ".join([fault, _cause_of(tie, recipe), advice])
    if tie.what:
        fault = _('%(call)s holds "%(what)s", which the model chose or worked out.', call=call, what=tie.what)
    else:
        fault = _("%(call)s holds a text in which the model may have drawn a conclusion.", call=call)
    advice = _(
        "Do the job in a chat. To save it again, type each constant in your message, name the record, "
        "or have a query give each figure."
    )
    return " ".join([fault, _cause_of(tie, recipe), advice])


def _cause_of(tie: Tie, recipe: RoutinePlan) -> str:
    if tie.source.input:
        return _("That was for another %(input)s, so nothing was run.", input=label(tie.source.input))
    if tie.source.step is None:
        return _("It comes from a result that is no part of this routine, so nothing was run.")
    source = recipe.steps[tie.source.step]
    call = title(source.server, source.tool)
    if not tie.digest:
        return _("What %(call)s gave then was deleted with its chat, so the rest was not run.", call=call)
    return _("The result of %(call)s has changed since, so the rest was not run.", call=call)
