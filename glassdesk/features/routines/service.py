"""Saves a run as a routine, and lists, changes, shares and deletes routines."""

import asyncio
from dataclasses import dataclass, replace

from glassdesk.core.concurrency import Signal
from glassdesk.core.errors import Conflict, Invalid
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments, title
from glassdesk.core.users import User, is_in_group
from glassdesk.features.routines import queries
from glassdesk.features.routines.checks import check_inputs, load_tools, today_of
from glassdesk.features.routines.files.choosing import choose_files
from glassdesk.features.routines.files.matching import Gap
from glassdesk.features.routines.migration.plans import Migrations
from glassdesk.features.routines.plan import Routine, RoutinePlan
from glassdesk.features.routines.recording.chat import Tools, load_calls
from glassdesk.features.routines.recording.draft import make_draft
from glassdesk.features.routines.recording.steps import choose_steps
from glassdesk.features.routines.review.changes import Review, apply_review, number_wires
from glassdesk.gate.gate import Gate
from glassdesk.store import pins, records
from glassdesk.store.db.database import Database
from glassdesk.store.files import list_uploads
from glassdesk.store.tables.base import new_id
from glassdesk.toolbox.toolbox import Toolbox

MAX_NAME_LENGTH = 80


@dataclass(frozen=True)
class Routines:
    db: Database
    gate: Gate
    toolbox: Toolbox
    migrations: Migrations
    changes: Signal

    async def list_visible(self, user: User) -> list[Routine]:
        """Lists the user's own routines, and then those that are shared with their groups."""
        stored = await self.db.run(queries.list_visible, user)
        return [await self.migrations.bring_up_to_date(user, routine) for routine in stored]

    async def get(self, user: User, name_or_id: str) -> Routine:
        return await self.migrations.bring_up_to_date(user, await self.db.run(queries.get_visible, user, name_or_id))

    async def get_owned(self, user: User, name_or_id: str) -> Routine:
        return await self.migrations.bring_up_to_date(user, await self.db.run(queries.get_owned, user, name_or_id))

    async def draft(self, user: User, run_id: str) -> RoutinePlan:
        """Makes the plan that saving this run would give."""
        thread = await self.db.run(records.load_up_to, user.id, run_id)
        tools = await self._load_settled_tools(user)
        if not thread[-1].run.ending:
            raise Conflict(_("This is still running: save it once it has ended."))
        steps = await asyncio.to_thread(choose_steps, thread)
        for step in steps:
            if (step.server, step.tool) not in tools:
                raise Conflict(_("%(call)s is gone, or switched off.", call=title(step.server, step.tool)))
        calls = await load_calls(self.db, thread, steps)
        uploads = await self.db.run(list_uploads, user.id)
        return await asyncio.to_thread(make_draft, thread, calls, tools, uploads)

    async def add(self, user: User, name: str, group: str | None, draft: RoutinePlan, review: Review) -> Routine:
        """Saves a draft with the review's changes. A number that no wire has is ignored."""
        fixed = [number for number, _step, _wire in number_wires(draft) if number in review.fixed]
        return await self.put(user, Routine(new_id(), name, user.name, group, draft), replace(review, fixed=fixed))

    async def put(self, user: User, routine: Routine, review: Review) -> Routine:
        """Checks a new or changed routine, and stores it with the review's changes."""
        name = " ".join(routine.name.split())
        group = " ".join((routine.group or "").split()).casefold() or None
        if not name or len(name) > MAX_NAME_LENGTH or not name.isprintable():
            raise Invalid(_("name: give it up to %(n)d characters.", n=MAX_NAME_LENGTH))
        if group and not (user.is_admin or is_in_group(group, user.groups)):
            raise Invalid(_("group: you can share only with a group that you are in."))
        check_inputs(review.defaults, routine.plan.defaults_schema)
        uploads = await self.db.run(list_uploads, user.id)
        today = today_of(user)
        plan = await asyncio.to_thread(apply_review, routine.plan, review, uploads, today)
        for binding in plan.bindings:
            if binding.input and not plan.input_named(binding.input).is_required:
                plan.input_value_for(binding, today)  # This raises if the default does not fit.
        saved = await self.db.run(queries.put, user, replace(routine, name=name, group=group, plan=plan))
        self.changes.notify()
        return saved

    async def with_current_tools(self, user: User, routine: Routine) -> Routine:
        """Returns a copy of the routine in which each step accepts the current version of its tool."""
        tools = await self._load_settled_tools(user)
        plan = routine.plan.model_copy(deep=True)
        for step in plan.steps:
            tool = tools.get((step.server, step.tool))
            if tool and step.version != pins.version_of(tool):
                step.version = pins.version_of(tool)
                plan.kept_digest = ""
        return replace(routine, plan=plan)

    async def list_gaps(self, user: User, routine: Routine, inputs: Arguments) -> list[Gap]:
        """Lists the tables and columns that a run with these inputs would not find in its files."""
        uploads = await self.db.run(list_uploads, user.id)
        return (await asyncio.to_thread(choose_files, routine.plan, inputs, uploads)).gaps

    async def remove(self, user: User, name_or_id: str) -> None:
        await self.db.run(queries.remove, user, name_or_id)
        self.changes.notify()

    async def _load_settled_tools(self, user: User) -> Tools:
        await self.toolbox.settled(user)
        return await load_tools(self.gate, user)
