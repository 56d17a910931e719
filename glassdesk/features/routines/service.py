"""Saves a run as a routine, and lists, changes, shares and deletes routines."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import count

from glassdesk.core.concurrency import Signal
from glassdesk.core.errors import Conflict, Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments, title
from glassdesk.core.users import User, is_in_group
from glassdesk.features.routines import queries
from glassdesk.features.routines.launcher import check_inputs, load_tools, today_of
from glassdesk.features.routines.plan import Routine, RoutinePlan
from glassdesk.features.routines.recording.basis import add_bases
from glassdesk.features.routines.recording.chat import RecordedChat, Tools
from glassdesk.features.routines.recording.steps import choose_steps
from glassdesk.gate.gate import Gate
from glassdesk.store import pins, records
from glassdesk.store.db.database import Database
from glassdesk.store.tables.base import new_id
from glassdesk.toolbox.toolbox import Toolbox

MAX_NAME_LENGTH = 80


@dataclass(frozen=True)
class Routines:
    db: Database
    gate: Gate
    toolbox: Toolbox
    changes: Signal

    async def list_visible(self, user: User) -> list[Routine]:
        """Lists the user's own routines, and then those that are shared with their groups."""
        return await self.db.run(queries.list_visible, user)

    async def get(self, user: User, name_or_id: str) -> Routine:
        return await self.db.run(queries.get_visible, user, name_or_id)

    async def get_owned(self, user: User, name_or_id: str) -> Routine:
        return await self.db.run(queries.get_owned, user, name_or_id)

    async def draft(self, user: User, run_id: str, fixed: Collection[int] = ()) -> RoutinePlan:
        """Makes the plan that saving this run would give.

        `fixed` has the numbers of the bindings to leave out, so that their recorded values stay.
        """
        thread = await self.db.run(records.load_up_to, user.id, run_id)
        tools = await self._load_settled_tools(user)
        if not thread[-1].run.ending:
            raise Conflict(_("This is still running: save it once it has ended."))
        steps = await asyncio.to_thread(choose_steps, thread)
        for step in steps:
            if (step.server, step.tool) not in tools:
                raise Conflict(_("%(call)s is gone, or switched off.", call=title(step.server, step.tool)))
        chat = await RecordedChat.load(self.db, thread, steps)
        draft = await asyncio.to_thread(chat.draft, self.db, tools)
        plan = _without_bindings(draft, fixed)
        return await asyncio.to_thread(add_bases, plan, tools, chat, draft)

    async def save(
        self, user: User, name: str, run_id: str, group: str | None, defaults: Arguments, fixed: Collection[int]
    ) -> Routine:
        plan = await self.draft(user, run_id, fixed)
        # The user saw the full draft, so they may give a default for an input that `fixed` removes.
        full_plan = await self.draft(user, run_id) if fixed else plan
        check_inputs(defaults, full_plan.defaults_schema)
        routine = Routine(new_id(), name, user.name, group, plan.with_defaults(defaults))
        return await self.put(user, routine, {})

    async def put(self, user: User, routine: Routine, defaults: Arguments) -> Routine:
        """Checks a new or changed routine, and stores it with these defaults for its inputs."""
        name = " ".join(routine.name.split())
        group = " ".join((routine.group or "").split()).casefold() or None
        if not name or len(name) > MAX_NAME_LENGTH or not name.isprintable():
            raise Invalid(_("name: give it up to %(n)d characters.", n=MAX_NAME_LENGTH))
        if group and not (user.is_admin or is_in_group(group, user.groups)):
            raise Invalid(_("group: you can share only with a group that you are in."))
        check_inputs(defaults, routine.plan.defaults_schema)
        plan = routine.plan.with_defaults(defaults)
        for binding in plan.bindings:
            if binding.input:
                plan.input_value_for(binding, today_of(user))  # This raises if the default does not fit.
        saved = await self.db.run(queries.put, user, replace(routine, name=name, group=group, plan=plan))
        self.changes.notify()
        return saved

    async def with_current_tools(self, user: User, routine: Routine) -> Routine:
        """Returns a copy of the routine in which each step accepts the current version of its tool."""
        tools = await self._load_settled_tools(user)
        plan = routine.plan.model_copy(deep=True)
        for step in plan.steps:
            tool = tools.get((step.server, step.tool))
            if tool:
                step.version = pins.version_of(tool)
        return replace(routine, plan=plan)

    async def remove(self, user: User, name_or_id: str) -> None:
        await self.db.run(queries.remove, user, name_or_id)
        self.changes.notify()

    async def _load_settled_tools(self, user: User) -> Tools:
        await self.toolbox.settled(user)
        return await load_tools(self.gate, user)


def _without_bindings(draft: RoutinePlan, numbers: Collection[int]) -> RoutinePlan:
    """Returns a copy without the bindings that have these numbers, and without the inputs that nothing uses then.

    The binding of a secret always stays, since its recorded value is not stored.
    """
    plan = draft.model_copy(deep=True)
    secrets = [each.name for each in plan.inputs if each.kind == "secret"]
    counter = count()
    for step in plan.steps:
        step.wires = [binding for binding in step.wires if next(counter) not in numbers or binding.input in secrets]
    used = {binding.input for binding in plan.bindings}
    used |= {match.input for binding in plan.bindings for match in binding.matches}
    return RoutinePlan(steps=plan.steps, inputs=[each for each in plan.inputs if each.name in used])
