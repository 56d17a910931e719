"""Starts a prompt, a workflow or a routine, for any face or schedule, once all that can be checked has been."""

import asyncio
import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any, Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field

from glassdesk.agent.assistants import DEFAULT_ASSISTANT
from glassdesk.agent.library import Library
from glassdesk.agent.workflows.attachments import fill_in
from glassdesk.core.bounds import check_bounds
from glassdesk.core.context import SCHEDULE, Mode
from glassdesk.core.errors import Conflict, Invalid, NotFound
from glassdesk.core.i18n import _, as_name
from glassdesk.core.tools import WORKFLOWS, Arguments, Tool, label, title
from glassdesk.core.uploads import unused
from glassdesk.core.users import User
from glassdesk.core.validation import problems_of
from glassdesk.features.routines import attached_files, queries
from glassdesk.features.routines.plan import PlannedCall, RoutinePlan, wired
from glassdesk.features.routines.queries import Routine
from glassdesk.features.routines.recording.chat import RecordedChat, Tools
from glassdesk.features.routines.recording.unexplained_values import account_for
from glassdesk.gate.gate import Gate
from glassdesk.runtime.feature import RunKind
from glassdesk.runtime.run import Run
from glassdesk.runtime.sessions import MESSAGE_LIMIT, Sessions
from glassdesk.store import masks, opened_files, pins
from glassdesk.store.db.database import Database
from glassdesk.store.files import uploads_of
from glassdesk.store.tables.files import UploadRow
from glassdesk.toolbox.toolbox import Toolbox


class Work(BaseModel, frozen=True, extra="forbid"):
    kind: Literal["prompt", "workflow", "routine"]
    target: str = Field(pattern=r"\S", max_length=MESSAGE_LIMIT - 1)  # the message, or a name
    inputs: Arguments = {}
    assistant: str | None = None  # for a prompt


@dataclass(frozen=True)
class Runnable:
    """A workflow or a routine, as it is offered to a user."""

    kind: Literal["workflow", "routine"]
    id: str
    name: str  # no other of this user's has it
    title: str
    description: str
    form: dict[str, Any]

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.name}"

    def work(self, inputs: Arguments) -> Work:
        return Work(kind=self.kind, target=self.id, inputs=inputs)


@dataclass(frozen=True)
class Prepared:
    work: Work  # with a routine named by its id
    text: str
    digest: str
    recipe: RoutinePlan | None = None


@dataclass(frozen=True)
class Launcher:
    db: Database
    gate: Gate
    toolbox: Toolbox
    library: Library
    sessions: Sessions
    playback: RunKind

    async def runnables(self, user: User) -> list[Runnable]:
        tools = [offer.tool for offer in await self.gate.list(user, WORKFLOWS) if offer.tool.is_builtin]
        found = [
            Runnable("workflow", each.name, each.name, label(each.name), as_name(each.description), each.schema)
            for each in tools
        ]
        for routine in await self.db.run(queries.listing, user):
            calls = ", ".join(dict.fromkeys(title(step.server, step.tool) for step in routine.recipe.steps))
            name = routine.name if routine.owner == user.name else f"{routine.name} ({routine.owner})"
            name = unused("_".join(name.split()), [each.name for each in found if each.kind == "routine"], "{}_{}")
            found.append(Runnable("routine", routine.id, name, routine.name, calls, routine.recipe.form))
        return found

    async def runnable(self, user: User, key: str, files: Sequence[str] = ()) -> Runnable:
        """Its form is filled in with the attached `files`, as far as they have a place in it."""
        for each in await self.runnables(user):
            if key in (each.key, f"{each.kind}:{each.title}"):
                return await self._showing(user, each, files) if files else each
        raise NotFound(_("There is no workflow or routine named %(name)s.", name=key[:100]))

    async def start(
        self,
        user: User,
        work: Work,
        *,
        caller: str,
        thread_id: str | None = None,
        mode: Mode = "live",
        files: Sequence[str] = (),
    ) -> Run:
        """`files` are the names or ids of the uploads that are attached to a workflow or a routine."""
        attached = attached_files.look_up(files, await self.db.run(uploads_of, user.id)) if files else []
        if attached:
            work = work.model_copy(update={"inputs": await self._inputs_with(user, work, attached)})
        prepared = await self.prepared(user, work)
        return await self.start_prepared(user, prepared, attached, caller=caller, thread_id=thread_id, mode=mode)

    async def start_prepared(
        self, user: User, prepared: Prepared, attached: Sequence[UploadRow] = (), **options: Any
    ) -> Run:
        if not prepared.recipe:
            return await self.sessions.start(user, prepared.text, assistant=prepared.work.assistant, **options)
        own = await self.db.run(uploads_of, user.id)
        calls = _with_inputs(prepared.recipe, today_of(user))
        read = attached_files.read_by(calls, own)
        attached_files.check_attached(attached, read)
        is_routine = prepared.work.kind == "routine"
        if is_routine:
            attached_files.check_queried(prepared.recipe, calls, own)
        if is_routine and not attached and options.get("thread_id"):
            attached_files.check_chat(await self.db.run(opened_files.latest, user.id, options["thread_id"]), read)
        if is_routine or options["caller"] == SCHEDULE:
            attached_files.check_newest([upload for upload in read if upload not in attached], own)
        plan = prepared.recipe.model_dump(mode="json")
        return await self.sessions.start_kind(self.playback, user, prepared.text, plan=plan, **options)

    async def prepared(self, user: User, work: Work) -> Prepared:
        if work.kind == "prompt":
            if work.inputs:
                raise Invalid(_("inputs: a prompt takes none."))
            assistant = self.sessions.assistants.named(work.assistant or DEFAULT_ASSISTANT)
            return Prepared(work, work.target, _digest(work, assistant.model_dump_json()))
        await self.toolbox.settled(user)
        return await (self._workflow(work) if work.kind == "workflow" else self._routine(user, work))

    async def digest_of(self, user: User, work: Work) -> str:
        """It differs once the work would be done differently."""
        if work.kind == "routine":
            return self._digest_of((await self.db.run(queries.named, user, work.target)).recipe, work)
        return (await self.prepared(user, work)).digest

    async def _showing(self, user: User, runnable: Runnable, files: Sequence[str]) -> Runnable:
        attached = attached_files.look_up(files, await self.db.run(uploads_of, user.id))
        fields = dict(runnable.form["properties"])
        with suppress(Invalid):  # the user has to choose, and is told so if they do not
            for name, value in (await self._inputs_with(user, runnable.work({}), attached)).items():
                fields[name] = fields[name] | {"default": value}
        return replace(runnable, form=runnable.form | {"properties": fields})

    async def _inputs_with(self, user: User, work: Work, attached: Sequence[UploadRow]) -> Arguments:
        if work.kind == "routine":
            names = attached_files.file_inputs((await self.db.run(queries.named, user, work.target)).recipe)
            return dict(zip(names, [upload.name for upload in attached], strict=False)) | work.inputs
        workflow = self.library.workflows.get(work.target)
        return fill_in(workflow.file_inputs, work.inputs, attached) if workflow else work.inputs

    async def _workflow(self, work: Work) -> Prepared:
        if not (workflow := self.library.workflows.get(work.target)):
            raise NotFound(_("There is no workflow named %(name)s.", name=work.target[:100]))
        workflow.checked(work.inputs)
        check_inputs(work.inputs, workflow.schema)
        recipe = RoutinePlan(steps=[PlannedCall(server=WORKFLOWS, tool=work.target, arguments=work.inputs)])
        return Prepared(work, await self._text(label(work.target), work.inputs), self._digest_of(recipe, work), recipe)

    async def _routine(self, user: User, work: Work) -> Prepared:
        routine = await self.db.run(queries.named, user, work.target)
        work = work.model_copy(update={"target": routine.id})
        check_inputs(work.inputs, routine.recipe.form)
        recipe, today = routine.recipe.with_defaults(work.inputs), today_of(user)
        tools = {(offer.tool.server, offer.tool.name): offer.tool for offer in await self.gate.list(user)}
        for step in _with_inputs(recipe, today):
            check_inputs(step.arguments, _unchanged(tools.get((step.server, step.tool)), step).schema)
        if any(step.basis is None for step in recipe.steps):
            recipe = (await self._with_basis(routine, tools)).with_defaults(work.inputs)
        shown = {each.name: each.default for each in recipe.inputs if each.kind != "secret"}
        return Prepared(work, await self._text(routine.name, shown), self._digest_of(routine.recipe, work), recipe)

    async def _with_basis(self, routine: Routine, tools: Tools) -> RoutinePlan:
        """Works it out for a routine that was saved without one, and keeps it, since the chat may be deleted."""
        chat = await RecordedChat.find(self.db, routine)
        draft = await asyncio.to_thread(chat.draft, self.db, tools) if chat else routine.recipe
        recipe = await asyncio.to_thread(account_for, routine.recipe, tools, chat, draft)
        await self.db.run(queries.keep_basis, replace(routine, recipe=recipe))
        return recipe

    def _digest_of(self, recipe: RoutinePlan, work: Work) -> str:
        code = [self.library.digest_of(step.tool) for step in recipe.steps if step.server == WORKFLOWS]
        return _digest(work, recipe.digest, *code)

    async def _text(self, heading: str, inputs: Arguments) -> str:
        shown = (await self.db.run(masks.masker)).mask_value(inputs)
        lines = [f"{label(name)}: {_plain(value)}" for name, value in shown.items()]
        return "\n".join([heading, *lines])[: MESSAGE_LIMIT - 1]


def today_of(user: User) -> date:
    return datetime.now().astimezone(ZoneInfo(user.timezone) if user.timezone else None).date()


def _with_inputs(recipe: RoutinePlan, today: date) -> list[PlannedCall]:
    """Gives the steps with the inputs in their arguments. What results will bring stays as it was recorded."""
    steps = []
    for step in recipe.steps:
        values = [(wire, recipe.value_for(wire, today)) for wire in step.wires if wire.input]
        steps.append(step.model_copy(update={"arguments": wired(step.arguments, values)}))
    return steps


def _unchanged(tool: Tool | None, step: PlannedCall) -> Tool:
    call = title(step.server, step.tool)
    if tool is None:
        raise Conflict(_("%(call)s is gone, switched off or not allowed for you, so nothing was run.", call=call))
    if pins.version_of(tool) != step.version:
        raise Conflict(
            _(
                "%(call)s has changed, so nothing was run. The routine's owner can accept that under Routines.",
                call=call,
            )
        )
    return tool


def check_inputs(inputs: Arguments, schema: dict[str, Any]) -> None:
    check_bounds(inputs)
    if problems := problems_of(inputs, schema):
        raise Invalid(_("These inputs are not valid: %(problems)s", problems=problems))


def _digest(work: Work, *more: str) -> str:
    return hashlib.sha256("\n".join([work.model_dump_json(exclude_defaults=True), *more]).encode()).hexdigest()


def _plain(value: object) -> str:
    return ", ".join(map(_plain, value)) if isinstance(value, list) else str(value)
