"""Saving a run as a routine, and changing or sharing one."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import count

from glassdesk.core.concurrency import Signal
from glassdesk.core.errors import Conflict, Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments, Tool, title
from glassdesk.core.users import User, is_in
from glassdesk.features.routines import queries
from glassdesk.features.routines.launcher import check_inputs, today_of
from glassdesk.features.routines.plan import RoutinePlan
from glassdesk.features.routines.queries import Routine
from glassdesk.features.routines.recording.chat import RecordedChat
from glassdesk.features.routines.recording.steps import steps_to_record
from glassdesk.features.routines.recording.unexplained_values import account_for
from glassdesk.gate.gate import Gate
from glassdesk.store import pins, records
from glassdesk.store.db.database import Database
from glassdesk.store.tables.base import new_id
from glassdesk.toolbox.toolbox import Toolbox

NAME_LENGTH = 80


@dataclass(frozen=True)
class Routines:
    db: Database
    gate: Gate
    toolbox: Toolbox
    changes: Signal

    async def draft(self, user: User, run_id: str, fixed: Collection[int] = ()) -> RoutinePlan:
        """`fixed` numbers the wires that are cut, so that their recorded values stay."""
        thread, tools = await self.db.run(records.up_to, user.id, run_id), await self._tools(user)
        if not thread[-1].run.ending:
            raise Conflict(_("This is still running: save it once it has ended."))
        steps = await asyncio.to_thread(steps_to_record, thread)
        if gone := next((step for step in steps if (step.server, step.tool) not in tools), None):
            raise Conflict(_("%(call)s is gone, or switched off.", call=title(gone.server, gone.tool)))
        chat = await RecordedChat.load(self.db, thread, steps)
        draft = await asyncio.to_thread(chat.draft, self.db, tools)
        return await asyncio.to_thread(account_for, _without(fixed, draft.model_copy(deep=True)), tools, chat, draft)

    async def save(
        self, user: User, name: str, run_id: str, group: str | None, defaults: Arguments, fixed: Collection[int]
    ) -> Routine:
        recipe = await self.draft(user, run_id, fixed)
        whole = await self.draft(user, run_id) if fixed else recipe
        check_inputs(defaults, whole.form_of_defaults)
        return await self.put(user, Routine(new_id(), name, user.name, group, recipe.with_defaults(defaults)), {})

    async def put(self, user: User, routine: Routine, defaults: Arguments) -> Routine:
        name, group = " ".join(routine.name.split()), " ".join((routine.group or "").split()).casefold() or None
        if not 0 < len(name) <= NAME_LENGTH or not name.isprintable():
            raise Invalid(_("name: give it up to %(n)d characters.", n=NAME_LENGTH))
        if group and not (user.is_admin or is_in(group, user.groups)):
            raise Invalid(_("group: you can share only with a group that you are in."))
        check_inputs(defaults, routine.recipe.form_of_defaults)
        recipe = routine.recipe.with_defaults(defaults)
        for wire in (wire for step in recipe.steps for wire in step.wires if wire.input):
            recipe.value_for(wire, today_of(user))
        saved = await self.db.run(queries.put, user, replace(routine, name=name, group=group, recipe=recipe))
        self.changes.notify()
        return saved

    async def with_todays_tools(self, user: User, routine: Routine) -> Routine:
        """The same, unless a tool has changed since it was saved."""
        tools, recipe = await self._tools(user), routine.recipe.model_copy(deep=True)
        for step in recipe.steps:
            step.version = pins.version_of(tool) if (tool := tools.get((step.server, step.tool))) else step.version
        return replace(routine, recipe=recipe)

    async def remove(self, user: User, name: str) -> None:
        await self.db.run(queries.remove, user, name)
        self.changes.notify()

    async def _tools(self, user: User) -> dict[tuple[str, str], Tool]:
        await self.toolbox.settled(user)
        return {(offer.tool.server, offer.tool.name): offer.tool for offer in await self.gate.list(user)}


def _without(fixed: Collection[int], recipe: RoutinePlan) -> RoutinePlan:
    numbers, secrets = count(), [each.name for each in recipe.inputs if each.kind == "secret"]
    for step in recipe.steps:
        step.wires = [wire for wire in step.wires if next(numbers) not in fixed or wire.input in secrets]
    wires = [wire for step in recipe.steps for wire in step.wires]
    used = {wire.input for wire in wires} | {match.input for wire in wires for match in wire.matches}
    return RoutinePlan(steps=recipe.steps, inputs=[each for each in recipe.inputs if each.name in used])
