"""Makes the plan that saving a run would give, and plays it against the recorded results. Call it in a thread."""

from collections.abc import Sequence

from glassdesk.core.doubts import digest_of_doubt
from glassdesk.core.errors import Conflict, Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import title
from glassdesk.features.routines.files.recorded import add_file_inputs
from glassdesk.features.routines.filling import recorded_value_of
from glassdesk.features.routines.plan import Basis, Binding, PlannedCall, RoutinePlan
from glassdesk.features.routines.recording.chat import RecordedCall, Tools
from glassdesk.features.routines.recording.pages import join_pages
from glassdesk.features.routines.recording.premises import find_premises
from glassdesk.features.routines.recording.prose import field_at
from glassdesk.features.routines.recording.recorder import RoutineRecorder, is_a_write, too_many_values_error
from glassdesk.features.routines.recording.sources import is_same_value
from glassdesk.features.routines.resolving import fill_step, resolve
from glassdesk.features.routines.review.changes import drop_unused_inputs
from glassdesk.features.routines.values import paging
from glassdesk.features.routines.values.results import list_depths_of
from glassdesk.store.records import RunRecord
from glassdesk.store.tables.files import UploadRow

MAX_CHOSEN_IN_STEP = 30
MAX_FIELDS = 30


def make_draft(
    thread: Sequence[RunRecord], calls: Sequence[RecordedCall], tools: Tools, uploads: list[UploadRow]
) -> RoutinePlan:
    calls = join_pages(calls, tools)
    recorder = RoutineRecorder(thread, {call.step.run_id for call in calls}, uploads)
    for call in calls:
        recorder.add(call, tools[call.server, call.tool])
    plan = recorder.plan
    add_file_inputs(plan, uploads)
    drop_unused_inputs(plan)
    chosen = set(plan.input_names_of("chosen"))
    for index, (step, call) in enumerate(zip(plan.steps, calls, strict=True)):
        if len(chosen & {binding.input for binding in step.wires}) > MAX_CHOSEN_IN_STEP:
            raise too_many_values_error(call)
        step.basis = find_basis(plan, index, calls)
        step.fields = list_fields(index, call)
        if is_a_write(tools[step.server, step.tool]):
            step.premises = find_premises(plan, index, calls)
    check_replay(plan, calls)
    return plan


def find_basis(plan: RoutinePlan, index: int, calls: Sequence[RecordedCall]) -> Basis:
    """Notes a result's columns, and the doubts and signs of more pages with which the user went on."""
    pages = [(calls[each].arguments, calls[each].output.value) for each in paging.pages_up_to(plan, index)]
    doubts = list(map(digest_of_doubt, calls[index].output.doubts))
    return Basis(more=sorted(paging.signs_of_more(pages)), doubts=doubts, columns=calls[index].output.columns)


def list_fields(index: int, call: RecordedCall) -> list[Binding]:
    """Lists the places in a result that a template can take: its plain fields, and those of its first row."""
    if not call.holds_values or isinstance(call.output.value, str):
        return []
    paths = [path for path, _value in call.result.new_values if path not in (["result"], ["note"], ["doubts"])]
    paths = [path for path in paths if not any(path[depth] for depth in list_depths_of(path))]
    if isinstance(call.output.value, dict) and "row_count" in call.output.value:
        paths.append(["row_count"])
    return [field_at(index, call, path) for path in paths[:MAX_FIELDS]]


def check_replay(plan: RoutinePlan, calls: Sequence[RecordedCall]) -> None:
    """Raises unless each reference, played against the recorded results, gives the value that was sent."""
    for step, call in zip(plan.steps, calls, strict=True):
        for binding in step.wires:
            if not _gives_recorded_value(plan, step, binding, calls, call):
                raise Conflict(
                    _(
                        'Played on the recorded results, %(call)s would not get "%(value)s" again, so this cannot be '
                        "saved as a routine.",
                        call=title(step.server, step.tool),
                        value=str(recorded_value_of(step, binding))[:100],
                    )
                )


def _gives_recorded_value(
    plan: RoutinePlan, step: PlannedCall, binding: Binding, calls: Sequence[RecordedCall], call: RecordedCall
) -> bool:
    is_given_anew = binding.input is not None and plan.input_named(binding.input).kind in ("secret", "file")
    if binding.replaces_a_text or is_given_anew:
        return True
    try:
        value = resolve(binding, plan, [each.output for each in calls], call.day)
        filled = step.model_copy(update={"arguments": fill_step(step, [(binding, value)])})
    except Invalid:
        return False
    recorded = recorded_value_of(step, binding)
    names_a_result = binding.step is not None and binding.path is None
    if names_a_result:  # Tools take a name in any case, and a step's whole id as well as its end.
        return str(recorded).casefold().endswith(str(value).casefold())
    return filled.arguments == step.arguments or is_same_value(value, recorded)
