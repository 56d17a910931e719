"""Stops a routine as soon as a result shows that one of its later steps would be wrong."""

from collections.abc import Sequence
from dataclasses import dataclass

from glassdesk.core.builtin_servers import CHARTS, DATA, REPORTS, UPLOADS, has_inner_steps
from glassdesk.core.changes import is_proposal
from glassdesk.core.doubts import digest_of_doubt
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.steps import Step
from glassdesk.core.tools import TABLE_PREFIX, Arguments, title
from glassdesk.features.routines.filling import value_at
from glassdesk.features.routines.plan import PlannedCall, RoutinePlan, TableMove
from glassdesk.features.routines.values import paging
from glassdesk.features.routines.values.outputs import StepOutput
from glassdesk.features.routines.values.references import find_references

_NOT_AS_PLANNED = ("denied", "stale", "failed", "unconfirmed", "unknown")


@dataclass(frozen=True)
class CompletedCall:
    step: Step
    output: StepOutput


def check_premises(plan: RoutinePlan, completed: Sequence[CompletedCall], digest: str) -> None:
    """Raises if the latest result, which has this digest, is not the one on which the model decided to write."""
    for planned in plan.steps[len(completed) :]:
        for premise in planned.premises:
            if premise.step != len(completed) - 1 or premise.digest == digest:
                continue
            if premise.is_condition or not _is_another_question(plan, completed):
                raise Invalid(
                    _(
                        "%(read)s gave something else than in the chat, where the model may have decided on "
                        "%(call)s by it, so the rest was not run. If that step is right whatever the result, "
                        "the routine's owner can confirm so under Routines.",
                        read=completed[-1].output.title,
                        call=title(planned.server, planned.tool),
                    )
                )


def check_earlier_version(plan: RoutinePlan, completed: Sequence[CompletedCall]) -> None:
    """Raises if a run that has waited through an upgrade has since read what a later step's old values rest on."""
    if plan.version or not any(call.step.approved_by for call in completed[:-1]):
        return
    ties = [tie for step in plan.steps[len(completed) :] if step.basis for tie in step.basis.ties]
    if any(tie["source"].get("step") == len(completed) - 1 for tie in ties):
        raise Invalid(_("This run began before an upgrade and cannot check its values, so the rest was not run."))


def check_charts(completed: Sequence[CompletedCall]) -> None:
    """Raises if a report has taken in a chart that was drawn in the same chat before this run."""
    report = completed[-1]
    if report.step.server != REPORTS or not isinstance(report.output.value, dict):
        return
    places_its_own = any(find_references(REPORTS, report.step.arguments))
    own_titles = [str(call.step.arguments.get("title")) for call in completed if call.step.server == CHARTS]
    if not places_its_own and len(report.output.value.get("charts", "")) > len(", ".join(own_titles)):
        raise Invalid(_("The report took in an earlier chart of this chat. Run the routine in a new chat."))


def check_doubts(plan: RoutinePlan, completed: Sequence[CompletedCall], moves: Sequence[TableMove]) -> None:
    """Raises if the latest result has a doubt that the owner did not see in the chat.

    Nobody reads a result between two steps. The last step's result is read, so it may have any doubt.
    """
    if len(completed) == len(plan.steps):
        return
    planned = plan.steps[len(completed) - 1]
    known = {digest for step in plan.steps if step.basis for digest in step.basis.doubts}
    recorded_names = {move.new: move.old for move in moves}
    new = []
    for doubt in completed[-1].output.doubts:
        table, colon, rest = doubt.partition(": ")  # A doubt on a file begins with the name of its table.
        if digest_of_doubt(recorded_names.get(table, table) + colon + rest) not in known:
            new.append(doubt)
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


def check_changes(plan: RoutinePlan, completed: Sequence[CompletedCall]) -> None:
    """Raises if a change set has left rows undone, since a later step may report it as made."""
    latest = completed[-1]
    if not is_proposal(latest.step.server) or latest.step.status != "ok" or len(completed) == len(plan.steps):
        return
    counts = latest.output.value["counts"]
    left = sum(counts.get(status, 0) for status in _NOT_AS_PLANNED)
    if left:
        raise Invalid(_("Rows of the change set that did not go as planned: %(n)d. The rest was not run.", n=left))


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
    is_glassdesks_own = call.output.rows_file_id is not None or planned.server in (UPLOADS, DATA)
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
    value_inputs = plan.input_names_of("value")
    paths = [binding.at for binding in recorded.wires if binding.input in value_inputs]
    return any(value_at(sent.arguments, path) != value_at(recorded.arguments, path) for path in paths)
