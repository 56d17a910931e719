"""Plays a recipe: each of its calls through the gate, with no model. Playing it again repeats none of them."""

import asyncio
from datetime import date
from typing import Any

from glassdesk.core.context import RunContext
from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.steps import SUCCEEDED, Origin, Step, id_at
from glassdesk.core.tools import WORKFLOWS, Arguments, short_id, title
from glassdesk.features.routines.plan import Binding, PlannedCall, RoutinePlan, at, wired
from glassdesk.features.routines.rechecks import Made, check_doubts, check_pages, check_ties
from glassdesk.features.routines.recording.chat import look_at
from glassdesk.features.routines.values.prose import is_in_a_known_language
from glassdesk.features.routines.values.results import values_for
from glassdesk.gate.gate import Gate
from glassdesk.gate.origins import USER
from glassdesk.gate.request import Call
from glassdesk.runtime.feature import RunKind
from glassdesk.store.db.database import Database
from glassdesk.store.publishing import say
from glassdesk.store.records import RunRecord


def playback_kind(gate: Gate, db: Database) -> RunKind:
    """Makes the kind of run that plays the plan of a routine or a workflow."""

    async def play_stored_plan(record: RunRecord, ctx: RunContext) -> None:
        if record.run.sealed_recipe and not record.answer:
            await play(RoutinePlan(**db.vault.open(record.run.sealed_recipe)), gate, db, ctx)

    return RunKind(matches=lambda run: run.sealed_recipe is not None, work=play_stored_plan)


async def play(recipe: RoutinePlan, gate: Gate, db: Database, ctx: RunContext) -> None:
    made: list[Made] = []
    check_ties(recipe, made, ctx.today)
    for place, planned in enumerate(recipe.steps):
        values = [
            (
                _as_readable(wire, planned),
                recipe.value_for(wire, ctx.today) if wire.input else _taken(wire, made, recipe),
            )
            for wire in planned.wires
        ]
        try:
            arguments = wired(planned.arguments, values)
        except (ValueError, TypeError):
            raise Invalid(
                _("%(call)s needs a value that an earlier step did not give.", call=_title(planned))
            ) from None
        call = Call(
            planned.server, planned.tool, arguments, id=id_at(ctx.run_id, place), origins=_origins(planned, made)
        )
        if (step := await gate.call_once(call, ctx)).status not in SUCCEEDED:
            raise Invalid(step.result if len(recipe.steps) == 1 else f"{_title(planned)}: {step.result}")
        made.append(Made(step, await look_at(db, ctx.user.id, step)))
        await asyncio.to_thread(_look_ahead, recipe, made, ctx.today)
    await say(db, ctx, id_at(ctx.run_id, -1), _answer_of(made[-1].step, made[-1].seen.value))


def _as_readable(wire: Binding, planned: PlannedCall) -> Binding:
    """Adds no commas to a number that had none, where its readers may take 5,195 for five and a bit."""
    if wire.form != "grouped" or not wire.span:
        return wire
    text = at(planned.arguments, wire.at)
    if "," in text[slice(*wire.span)] or is_in_a_known_language(text):
        return wire
    return wire.model_copy(update={"form": "number"})


def _look_ahead(recipe: RoutinePlan, made: list[Made], today: date) -> None:
    """Raises if the last result rules out any later step, so that no write before that one is sent in vain."""
    check_doubts(recipe, made)
    check_pages(recipe, made)
    for planned in recipe.steps[len(made) :]:
        for wire in planned.wires:
            if wire.step == len(made) - 1:
                _taken(wire, made, recipe)
    check_ties(recipe, made, today)


def _taken(wire: Binding, made: list[Made], recipe: RoutinePlan) -> Any:
    source = made[wire.step or 0]
    step, result = source.step, source.seen.value
    if wire.path is None:
        return short_id(step.id)
    inputs = {each.name: each.default for each in recipe.inputs}
    found = values_for(wire, result, inputs)
    names = {"call": title(step.server, step.tool), "what": _wanted(wire, inputs)}
    if wire.picks and _is_cut_short(result):
        raise Invalid(_("%(call)s gave too many rows to choose from, so the rest was not run.", call=names["call"]))
    if not found:
        raise Invalid(_("%(call)s gave no %(what)s this time, so the rest was not run.", **names))
    if found[1:] and wire.form != "list":
        raise Invalid(_("%(call)s gave more than one %(what)s this time, so the rest was not run.", **names))
    return found if wire.form == "list" else found[0]


def _wanted(wire: Binding, inputs: Arguments) -> str:
    place = ".".join(str(key) for depth, key in enumerate(wire.path or ()) if depth not in wire.picks)
    chosen = ", ".join(str(inputs[match.input]) if match.input else match.value for match in wire.matches)
    words = [place, chosen and f"({chosen})", wire.behind and f'"{wire.behind}…"']
    return " ".join(filter(None, words)) or _("value")


def _is_cut_short(result: Any) -> bool:
    rows, count = (result.get("rows"), result.get("row_count")) if isinstance(result, dict) else (None, None)
    return isinstance(rows, list) and isinstance(count, int) and len(rows) < count


def _origins(planned: PlannedCall, made: list[Made]) -> dict[str, Origin]:
    if not planned.wires and planned.server == WORKFLOWS:
        return {}
    origins = dict.fromkeys(planned.arguments, Origin(source="routine"))
    origins |= {str(wire.at[0]): USER for wire in planned.wires if wire.input and not wire.span and not wire.at[1:]}
    sources = [(str(wire.at[0]), made[wire.step].step) for wire in planned.wires if wire.step is not None]
    for name, step in sorted(sources, key=lambda pair: pair[1].untrusted):
        origins[name] = Origin(source=step.id, title=title(step.server, step.tool), untrusted=step.untrusted)
    return origins


def _answer_of(step: Step, result: Any) -> str:
    if step.server == WORKFLOWS:
        return str(result.get("answer") or _("Done.") if isinstance(result, dict) else result)
    return _("The routine has run. Its results are in the steps.")


def _title(planned: PlannedCall) -> str:
    return title(planned.server, planned.tool)
