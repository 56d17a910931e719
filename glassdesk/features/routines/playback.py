"""Plays a plan: each of its calls goes through the gate, with no model. Playing it again repeats none of them."""

import asyncio
from datetime import date
from typing import Any

from glassdesk.core.builtin_servers import WORKFLOWS
from glassdesk.core.context import RunContext
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.steps import SUCCEEDED, Origin, id_at
from glassdesk.core.tools import Arguments, short_id, title
from glassdesk.features.routines.plan import (
    Binding,
    PlannedCall,
    RoutinePlan,
    fill_arguments,
    fixed_arguments_of,
    value_at,
    values_of,
)
from glassdesk.features.routines.rechecks import (
    CompletedCall,
    check_complete,
    check_doubts,
    check_pages,
    check_tables,
    check_ties,
)
from glassdesk.features.routines.recording.chat import load_output
from glassdesk.features.routines.values.prose import is_in_a_known_language
from glassdesk.features.routines.values.results import values_for, wanted_by
from glassdesk.gate.gate import Gate
from glassdesk.gate.origins import USER
from glassdesk.gate.request import Call
from glassdesk.runtime.feature import RunKind
from glassdesk.store.db.database import Database
from glassdesk.store.publishing import say
from glassdesk.store.records import RunRecord


def playback_kind(gate: Gate, db: Database) -> RunKind:
    """Makes the kind of run that plays the plan of a routine or a workflow.

    The plan is always read from the run's stored JSON, so a run does the same before and after a restart.
    """

    async def play_stored_plan(record: RunRecord, ctx: RunContext) -> None:
        if record.run.sealed_recipe and not record.answer:
            plan = RoutinePlan(**db.vault.open(record.run.sealed_recipe))
            await _play(plan, gate, db, ctx)

    return RunKind(matches=lambda run: run.sealed_recipe is not None, work=play_stored_plan)


async def _play(plan: RoutinePlan, gate: Gate, db: Database, ctx: RunContext) -> None:
    today = date.fromisoformat(plan.today) if plan.today else ctx.today
    completed: list[CompletedCall] = []
    check_ties(plan, completed, today)
    for planned in plan.steps:
        check_tables(planned, fixed_arguments_of(planned), completed)
    for index, planned in enumerate(plan.steps):
        arguments = _arguments_for(planned, plan, completed, today)
        check_tables(planned, arguments, completed)
        origins = _origins_of(planned, completed)
        call = Call(planned.server, planned.tool, arguments, id=id_at(ctx.run_id, index), origins=origins)
        step = await gate.call_once(call, ctx)
        if step.status not in SUCCEEDED:
            if len(plan.steps) == 1:
                raise Invalid(step.result)
            raise Invalid(f"{title(planned.server, planned.tool)}: {step.result}")
        completed.append(CompletedCall(step, await load_output(db, ctx.user.id, step)))
        await asyncio.to_thread(_check_later_steps, plan, completed, today)
    await say(db, ctx, id_at(ctx.run_id, -1), _answer_for(completed[-1]))


def _arguments_for(planned: PlannedCall, plan: RoutinePlan, completed: list[CompletedCall], today: date) -> Arguments:
    values = []
    for binding in planned.wires:
        readable = _without_ambiguous_commas(binding, planned)
        if binding.input:
            values.append((readable, plan.input_value_for(binding, today)))
        else:
            values.append((readable, _take_from_result(binding, completed, plan)))
    try:
        return fill_arguments(planned.arguments, values)
    except (ValueError, TypeError):
        call = title(planned.server, planned.tool)
        raise Invalid(_("%(call)s needs a value that an earlier step did not give.", call=call)) from None


def _without_ambiguous_commas(binding: Binding, planned: PlannedCall) -> Binding:
    """Returns a binding that adds no commas to a number which had none, if its readers may take 5,195 for 5.195."""
    if binding.form != "grouped" or not binding.span:
        return binding
    text = value_at(planned.arguments, binding.at)
    if "," in text[slice(*binding.span)] or is_in_a_known_language(text):
        return binding
    return binding.model_copy(update={"form": "number"})


def _check_later_steps(plan: RoutinePlan, completed: list[CompletedCall], today: date) -> None:
    """Raises if the last result rules out any later step, so that no write before that step is sent in vain."""
    check_doubts(plan, completed)
    check_pages(plan, completed)
    check_complete(plan, completed)
    for planned in plan.steps[len(completed) :]:
        for binding in planned.wires:
            if binding.step == len(completed) - 1:
                _take_from_result(binding, completed, plan)
    check_ties(plan, completed, today)


def _take_from_result(binding: Binding, completed: list[CompletedCall], plan: RoutinePlan) -> Any:
    """Returns the value that a binding takes from an earlier result. Raises if it is missing or ambiguous."""
    source = completed[binding.step or 0]
    if binding.path is None:
        return short_id(source.step.id)
    inputs = values_of(plan.inputs)
    found = values_for(binding, source.output.value, inputs)
    call = title(source.step.server, source.step.tool)
    what = _describe_wanted(binding, inputs)
    if binding.picks and _is_cut_short(source.output.value):
        raise Invalid(_("%(call)s gave too many rows to choose from, so the rest was not run.", call=call))
    if not found:
        raise Invalid(_("%(call)s gave no %(what)s this time, so the rest was not run.", call=call, what=what))
    if binding.form == "list":
        return found
    if len(found) > 1:
        raise Invalid(
            _("%(call)s gave more than one %(what)s this time, so the rest was not run.", call=call, what=what)
        )
    return found[0]


def _describe_wanted(binding: Binding, inputs: Arguments) -> str:
    place = ".".join(str(key) for depth, key in enumerate(binding.path or ()) if depth not in binding.picks)
    chosen = ", ".join(str(wanted_by(match, inputs)) for match in binding.matches)
    words = []
    if place:
        words.append(place)
    if chosen:
        words.append(f"({chosen})")
    if binding.behind:
        words.append(f'"{binding.behind}…"')
    return " ".join(words) or _("value")


def _is_cut_short(result: Any) -> bool:
    if not isinstance(result, dict):
        return False
    rows = result.get("rows")
    count = result.get("row_count")
    return isinstance(rows, list) and isinstance(count, int) and len(rows) < count


def _origins_of(planned: PlannedCall, completed: list[CompletedCall]) -> dict[str, Origin]:
    """Says where each argument came from: the routine itself, the user, or an earlier step."""
    if not planned.wires and planned.server == WORKFLOWS:
        return {}
    origins = dict.fromkeys(planned.arguments, Origin(source="routine"))
    sources = []
    for binding in planned.wires:
        name = str(binding.at[0])
        fills_whole_argument = not binding.span and len(binding.at) == 1
        if binding.input and fills_whole_argument:
            origins[name] = USER
        if binding.step is not None:
            sources.append((name, completed[binding.step].step))
    # Untrusted steps come last, so that one of them is named if an argument has several sources.
    for name, step in sorted(sources, key=lambda pair: pair[1].untrusted):
        origins[name] = Origin(source=step.id, title=title(step.server, step.tool), untrusted=step.untrusted)
    return origins


def _answer_for(last: CompletedCall) -> str:
    if last.step.server != WORKFLOWS:
        return _("The routine has run. Its results are in the steps.")
    result = last.output.value
    if isinstance(result, dict):
        return str(result.get("answer") or _("Done."))
    return str(result)
