"""Stops a routine as soon as a result shows that one of its later steps would be wrong."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from glassdesk.core.builtin_servers import DATA, UPLOADS, has_inner_steps
from glassdesk.core.doubts import digest_of_doubt, doubts_in
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.steps import Step
from glassdesk.core.tools import TABLE_PREFIX, Arguments, label, title
from glassdesk.features.routines.plan import PlannedCall, RoutinePlan, Tie, field_name_of, value_at
from glassdesk.features.routines.values import paging
from glassdesk.features.routines.values.references import find_references
from glassdesk.features.routines.values.ties import StepOutput, digest_for


@dataclass(frozen=True)
class CompletedCall:
    step: Step
    output: StepOutput


def check_ties(plan: RoutinePlan, completed: Sequence[CompletedCall], today: date) -> None:
    """Checks the later steps' ties to the latest result. Before the first call, it checks the ties to no result."""
    latest = len(completed) - 1 if completed else None
    outputs = [call.output for call in completed]
    for planned in plan.steps[len(completed) :]:
        if not planned.basis:
            continue
        for tie in planned.basis.ties:
            if tie.source.step != latest:
                continue
            if tie.view in ("verdict", "states") and _is_another_question(plan, completed):
                continue
            if not tie.digest or digest_for(tie, outputs, plan.inputs, today) != tie.digest:
                raise Invalid(_explain_broken_tie(tie, planned, plan))


def check_doubts(plan: RoutinePlan, completed: Sequence[CompletedCall]) -> None:
    """Raises if the latest result has a doubt that the owner did not see in the chat.

    Nobody reads a result between two steps. The last step's result is read, so it may have any doubt.
    """
    if len(completed) == len(plan.steps):
        return
    planned = plan.steps[len(completed) - 1]
    known = {digest for step in plan.steps if step.basis for digest in step.basis.doubts}
    doubts = doubts_in(planned.server, completed[-1].output.value)
    new = [doubt for doubt in doubts if digest_of_doubt(doubt) not in known]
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


def check_tables(planned: PlannedCall, arguments: Arguments, completed: Sequence[CompletedCall]) -> None:
    """Raises if a call would read the table of a step that is no part of this run, and so holds old rows."""
    for reference in find_references(planned.server, arguments):
        if not any(_has_made(call.step, reference.removeprefix(TABLE_PREFIX)) for call in completed):
            raise Invalid(
                _(
                    "%(call)s names %(table)s, which holds the rows of an earlier run, so it was not run. "
                    "Do the whole job in one chat, and save that as the routine.",
                    call=title(planned.server, planned.tool),
                    table=reference,
                )
            )


def _has_made(step: Step, result_id: str) -> bool:
    """Tells whether a result is the step's own, or one that the step's workflow has handed on."""
    return step.id.endswith(result_id) or (has_inner_steps(step.server) and result_id in (step.result or ""))


def check_complete(plan: RoutinePlan, completed: Sequence[CompletedCall]) -> None:
    """Raises if a fetch or a query lacks rows, since nobody reads its result before the next step uses it."""
    step = completed[-1].step
    if step.server == DATA and not step.complete and len(completed) < len(plan.steps):
        raise Invalid(
            _(
                "%(call)s lacks rows, so the rest was not run. Try again, or do the job in a chat that fetches all "
                "pages, and save that as the routine.",
                call=title(step.server, step.tool),
            )
        )


def check_pages(plan: RoutinePlan, completed: Sequence[CompletedCall]) -> None:
    """Raises if the latest result shows a sign of further pages that the recorded one did not show."""
    index = len(completed) - 1
    planned = plan.steps[index]
    if not planned.basis or not _should_end_its_list(plan, index, completed[index]):
        return
    calls = [completed[each] for each in paging.pages_up_to(plan, index)]
    pages = [(call.step.arguments, call.output.value) for call in calls]
    if paging.signs_of_more(pages) - set(planned.basis.more):
        raise Invalid(
            _(
                "%(call)s has more to give than the pages that this routine reads, so the rest was not run. "
                "Do the job in a chat, and save that as the routine.",
                call=title(planned.server, planned.tool),
            )
        )


def _should_end_its_list(plan: RoutinePlan, index: int, call: CompletedCall) -> bool:
    """Tells whether a call read the last page that the routine takes of an outside list which it wants in full."""
    planned = plan.steps[index]
    is_glassdesks_own = call.output.table is not None or planned.server in (UPLOADS, DATA)
    if is_glassdesks_own or call.step.may_have_written:
        return False
    has_typed_size = any(binding.input and paging.is_size(binding.at) for binding in planned.wires)
    wants_only_the_first_few = has_typed_size and paging.pages_up_to(plan, index) == [index]
    has_later_page = any(index in paging.pages_up_to(plan, later) for later in range(index + 1, len(plan.steps)))
    return not wants_only_the_first_few and not has_later_page


def _is_another_question(plan: RoutinePlan, completed: Sequence[CompletedCall]) -> bool:
    """Tells whether an input had the latest read look at something else, such as another order."""
    recorded = plan.steps[len(completed) - 1]
    sent = completed[-1].step
    value_inputs = [each.name for each in plan.inputs if each.kind == "value"]
    paths = [binding.at for binding in recorded.wires if binding.input in value_inputs]
    return any(value_at(sent.arguments, path) != value_at(recorded.arguments, path) for path in paths)


def _explain_broken_tie(tie: Tie, planned: PlannedCall, plan: RoutinePlan) -> str:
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
    fault, advice = _fault_and_advice_for(tie, call)
    return " ".join([fault, _cause_of(tie, plan), advice])


def _fault_and_advice_for(tie: Tie, call: str) -> tuple[str, str]:
    if tie.view == "condition":
        fault = _('%(call)s was asked for with an "if", which only a model can judge.', call=call)
        return fault, _("Do the job in a chat, or schedule it as a message.")
    if tie.view == "verdict" and not tie.what:
        fault = _("%(call)s takes nothing from the reads before it, which may have been its condition.", call=call)
        return fault, _("Do the job in a chat. If it has no condition, save it from a chat that reads nothing first.")
    if tie.view == "uniform":
        fault = _(
            "%(call)s takes all items of a list, which the model may have chosen by: %(fields)s.",
            call=call,
            fields=", ".join(label(field_name_of(field)) for field in tie.fields),
        )
        return fault, _("Do the job in a chat. To save it again, have the read give only the wanted items.")
    if tie.view in ("flags", "states", "lengths"):
        fault = _("%(call)s holds words of the model, which may no longer be true.", call=call)
        advice = _("Do the job in a chat. To save it again, have a query or Python give only what the text quotes.")
        return fault, advice
    if tie.what:
        fault = _('%(call)s holds "%(what)s", which the model chose or worked out.', call=call, what=tie.what)
    else:
        fault = _("%(call)s holds a text in which the model may have drawn a conclusion.", call=call)
    advice = _(
        "Do the job in a chat. To save it again, type each constant in your message, name the record, "
        "or have a query give each figure."
    )
    return fault, advice


def _cause_of(tie: Tie, plan: RoutinePlan) -> str:
    if tie.source.input:
        return _("That was for another %(input)s, so nothing was run.", input=label(tie.source.input))
    if tie.source.step is None:
        return _("It comes from a result that is no part of this routine, so nothing was run.")
    source = plan.steps[tie.source.step]
    call = title(source.server, source.tool)
    if not tie.digest:
        return _("What %(call)s gave then was deleted with its chat, so the rest was not run.", call=call)
    return _("The result of %(call)s has changed since, so the rest was not run.", call=call)
