"""Starts a prompt, a workflow or a routine, for any face or schedule, after checking all that can be checked."""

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
from glassdesk.core.builtin_servers import WORKFLOWS
from glassdesk.core.context import SCHEDULE, Mode
from glassdesk.core.errors import Conflict, Invalid, NotFound
from glassdesk.core.i18n import _, as_name
from glassdesk.core.tools import Arguments, Tool, label, title
from glassdesk.core.uploads import find_unused_name
from glassdesk.core.users import User
from glassdesk.core.validation import problems_of
from glassdesk.features.routines import attached_files, queries
from glassdesk.features.routines.plan import PlannedCall, Routine, RoutinePlan, fill_arguments
from glassdesk.features.routines.recording.basis import add_bases
from glassdesk.features.routines.recording.chat import RecordedChat, Tools
from glassdesk.gate.gate import Gate
from glassdesk.runtime.feature import RunKind
from glassdesk.runtime.run import Run
from glassdesk.runtime.sessions import MESSAGE_LIMIT, Sessions
from glassdesk.store import masks, opened_files, pins
from glassdesk.store.db.database import Database
from glassdesk.store.files import list_uploads
from glassdesk.store.tables.files import UploadRow
from glassdesk.toolbox.toolbox import Toolbox


# Schedules store this and standing approvals hash it, so its fields must stay as they are.
class Work(BaseModel, frozen=True, extra="forbid"):
    kind: Literal["prompt", "workflow", "routine"]
    target: str = Field(pattern=r"\S", max_length=MESSAGE_LIMIT - 1)  # This is the message, or a name.
    inputs: Arguments = {}
    assistant: str | None = None  # Only a prompt has one.


@dataclass(frozen=True)
class Runnable:
    """A runnable is a workflow or a routine, as a user sees it in a list."""

    kind: Literal["workflow", "routine"]
    id: str
    name: str  # No other runnable of this kind has this name for this user.
    title: str
    description: str
    form: dict[str, Any]  # This is the JSON schema of its inputs.

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.name}"

    def work(self, inputs: Arguments) -> Work:
        return Work(kind=self.kind, target=self.id, inputs=inputs)


@dataclass(frozen=True)
class PreparedWork:
    """This is work that has been checked, and can be started."""

    work: Work  # It names a routine by its id.
    text: str  # This is the message with which the run begins.
    digest: str
    plan: RoutinePlan | None = None  # A prompt has none.


@dataclass(frozen=True)
class PlannedWrite:
    """This is a step that changes something, as a standing approval would cover it."""

    server: str
    tool: str
    pinned: Arguments  # These are the same in every run.
    varying: list[str]


@dataclass(frozen=True)
class Launcher:
    db: Database
    gate: Gate
    toolbox: Toolbox
    library: Library
    sessions: Sessions
    playback: RunKind

    async def list_runnables(self, user: User) -> list[Runnable]:
        """Lists the workflows that the user may run, and then the routines."""
        tools = [available.tool for available in await self.gate.list(user, WORKFLOWS) if available.tool.is_builtin]
        workflows = [
            Runnable("workflow", tool.name, tool.name, label(tool.name), as_name(tool.description), tool.schema)
            for tool in tools
        ]
        routines: list[Runnable] = []
        for routine in await self.db.run(queries.list_visible, user):
            calls = ", ".join(dict.fromkeys(title(step.server, step.tool) for step in routine.plan.steps))
            name = routine.name
            if routine.owner != user.name:
                name += f" ({routine.owner})"
            name = find_unused_name("_".join(name.split()), [each.name for each in routines], "{}_{}")
            routines.append(Runnable("routine", routine.id, name, routine.name, calls, routine.plan.input_schema))
        return workflows + routines

    async def get_runnable(self, user: User, key: str, files: Sequence[str] = ()) -> Runnable:
        """Returns the runnable with this key. The attached `files` fill in its form, where it has a place for them."""
        for runnable in await self.list_runnables(user):
            if key not in (runnable.key, f"{runnable.kind}:{runnable.title}"):
                continue
            if files:
                return await self._prefill_form(user, runnable, files)
            return runnable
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
        """Starts the work. `files` are the names or ids of the uploads that are attached to a workflow or a routine."""
        attached: list[UploadRow] = []
        if files:
            attached = await self._look_up_uploads(user, files)
            work = work.model_copy(update={"inputs": await self._add_files_to_inputs(user, work, attached)})
        prepared = await self.prepare(user, work)
        return await self.start_prepared(user, prepared, attached, caller=caller, thread_id=thread_id, mode=mode)

    async def start_prepared(
        self, user: User, prepared: PreparedWork, attached: Sequence[UploadRow] = (), **options: Any
    ) -> Run:
        """Starts the work, unless it would read a file other than the one meant. `options` go to `Sessions`."""
        if not prepared.plan:
            return await self.sessions.start(user, prepared.text, assistant=prepared.work.assistant, **options)
        uploads = await self.db.run(list_uploads, user.id)
        calls = _fill_in_inputs(prepared.plan, today_of(user))
        read = await asyncio.to_thread(attached_files.uploads_read_by, calls, uploads)
        attached_files.check_attached(attached, read)
        is_routine = prepared.work.kind == "routine"
        if is_routine:
            await asyncio.to_thread(attached_files.check_queried, prepared.plan, calls, uploads)
        if is_routine and not attached and options.get("thread_id"):
            in_chat = await self.db.run(opened_files.list_latest, user.id, options["thread_id"])
            attached_files.check_chat(in_chat, read)
        if is_routine or options["caller"] == SCHEDULE:
            attached_files.check_newest([upload for upload in read if upload not in attached], uploads)
        # The run plays this copy. Pydantic's JSON mode would change it, by turning NaN and infinity into null.
        plan = prepared.plan.model_dump()
        return await self.sessions.start_kind(self.playback, user, prepared.text, plan=plan, **options)

    async def prepare(
        self,
        user: User,
        work: Work,
        overrides: Arguments | None = None,
        today: date | None = None,
        checks_files: bool = True,
    ) -> PreparedWork:
        """Checks the work and its inputs, and starts nothing.

        `overrides` are inputs of this run alone, so they do not change the digest. Periods are counted from `today`.
        """
        if work.kind == "prompt":
            return self._prepare_prompt(work)
        await self.toolbox.settled(user)
        given = work.model_copy(update={"inputs": work.inputs | (overrides or {})})
        if work.kind == "workflow":
            prepared = await self._prepare_workflow(given)
            plan = RoutinePlan(steps=[PlannedCall(server=WORKFLOWS, tool=work.target, arguments=work.inputs)])
            return replace(prepared, work=work, digest=self._hash_with_plan(work, plan))
        prepared = await self._prepare_routine(user, given, today or today_of(user))
        work = work.model_copy(update={"target": prepared.work.target})
        return replace(prepared, work=work, digest=await self.digest_of(user, work))

    async def list_writes(self, user: User, prepared: PreparedWork) -> list[PlannedWrite]:
        """Lists the steps of a routine that change something."""
        if not prepared.plan:
            return []
        tools = await load_tools(self.gate, user)
        plain = [each.name for each in prepared.plan.inputs if each.kind == "value"]
        writes = []
        for step in _fill_in_inputs(prepared.plan, today_of(user)):
            if tools[step.server, step.tool].effect != "write":
                continue
            varying = list(dict.fromkeys(str(each.at[0]) for each in step.wires if each.input not in plain))
            pinned = {name: value for name, value in step.arguments.items() if name not in varying}
            writes.append(PlannedWrite(step.server, step.tool, pinned, varying))
        return writes

    async def digest_of(self, user: User, work: Work) -> str:
        """Returns a digest that changes whenever the work would be done differently."""
        if work.kind == "routine":
            routine = await self.db.run(queries.get_visible, user, work.target)
            return self._hash_with_plan(work, routine.plan)
        prepared = await self.prepare(user, work)
        return prepared.digest

    async def _look_up_uploads(self, user: User, files: Sequence[str]) -> list[UploadRow]:
        return attached_files.look_up(files, await self.db.run(list_uploads, user.id))

    async def _prefill_form(self, user: User, runnable: Runnable, files: Sequence[str]) -> Runnable:
        attached = await self._look_up_uploads(user, files)
        fields = dict(runnable.form["properties"])
        with suppress(Invalid):  # The user then has to choose, and is told so if they do not.
            inputs = await self._add_files_to_inputs(user, runnable.work({}), attached)
            for name, value in inputs.items():
                fields[name] = fields[name] | {"default": value}
        return replace(runnable, form=runnable.form | {"properties": fields})

    async def _add_files_to_inputs(self, user: User, work: Work, attached: Sequence[UploadRow]) -> Arguments:
        """Returns the work's inputs, with the attached files in those that take a file and were not given."""
        if work.kind == "routine":
            routine = await self.db.run(queries.get_visible, user, work.target)
            names = attached_files.file_inputs_of(routine.plan)
            return dict(zip(names, [upload.name for upload in attached], strict=False)) | work.inputs
        workflow = self.library.workflows.get(work.target)
        if not workflow:
            return work.inputs
        return fill_in(workflow.file_inputs, work.inputs, attached)

    def _prepare_prompt(self, work: Work) -> PreparedWork:
        if work.inputs:
            raise Invalid(_("inputs: a prompt takes none."))
        assistant = self.sessions.assistants.named(work.assistant or DEFAULT_ASSISTANT)
        return PreparedWork(work, work.target, _hash_work(work, assistant.model_dump_json()))

    async def _prepare_workflow(self, work: Work) -> PreparedWork:
        workflow = self.library.workflows.get(work.target)
        if not workflow:
            raise NotFound(_("There is no workflow named %(name)s.", name=work.target[:100]))
        workflow.checked(work.inputs)
        check_inputs(work.inputs, workflow.schema)
        plan = RoutinePlan(steps=[PlannedCall(server=WORKFLOWS, tool=work.target, arguments=work.inputs)])
        text = await self._write_message(label(work.target), work.inputs)
        return PreparedWork(work, text, self._hash_with_plan(work, plan), plan)

    async def _prepare_routine(self, user: User, work: Work, today: date) -> PreparedWork:
        routine = await self.db.run(queries.get_visible, user, work.target)
        work = work.model_copy(update={"target": routine.id})
        check_inputs(work.inputs, routine.plan.input_schema)
        plan = routine.plan.with_defaults(work.inputs)
        tools = await load_tools(self.gate, user)
        for step in _fill_in_inputs(plan, today):
            tool = _get_unchanged_tool(step, tools)
            check_inputs(step.arguments, tool.schema)
        if any(step.basis is None for step in plan.steps):
            plan = await self._add_missing_bases(routine, tools)
            plan = plan.with_defaults(work.inputs)
        plan.today = str(today)
        shown_inputs = {each.name: each.default for each in plan.inputs if each.kind != "secret"}
        text = await self._write_message(routine.name, shown_inputs)
        return PreparedWork(work, text, self._hash_with_plan(work, routine.plan), plan)

    async def _add_missing_bases(self, routine: Routine, tools: Tools) -> RoutinePlan:
        """Works out the bases of a routine that was saved without any. They are stored, as the chat may be deleted."""
        chat = await RecordedChat.find(self.db, routine)
        draft = routine.plan
        if chat:
            draft = await asyncio.to_thread(chat.draft, self.db, tools)
        plan = await asyncio.to_thread(add_bases, routine.plan, tools, chat, draft)
        await self.db.run(queries.store_bases, replace(routine, plan=plan))
        return plan

    def _hash_with_plan(self, work: Work, plan: RoutinePlan) -> str:
        """Hashes the work together with its plan, and with the code of each workflow that the plan calls."""
        code = [self.library.digest_of(step.tool) for step in plan.steps if step.server == WORKFLOWS]
        return _hash_work(work, plan.digest, *code)

    async def _write_message(self, heading: str, inputs: Arguments) -> str:
        """Writes the message that stands at the start of the run's chat. Secrets in it are masked."""
        masker = await self.db.run(masks.get_masker)
        lines = [f"{label(name)}: {_as_text(value)}" for name, value in masker.mask_value(inputs).items()]
        return "\n".join([heading, *lines])[: MESSAGE_LIMIT - 1]


def today_of(user: User) -> date:
    zone = ZoneInfo(user.timezone) if user.timezone else None
    return datetime.now().astimezone(zone).date()


def check_inputs(inputs: Arguments, schema: dict[str, Any]) -> None:
    check_bounds(inputs)
    problems = problems_of(inputs, schema)
    if problems:
        raise Invalid(_("These inputs are not valid: %(problems)s", problems=problems))


async def load_tools(gate: Gate, user: User) -> Tools:
    return {(available.tool.server, available.tool.name): available.tool for available in await gate.list(user)}


def _fill_in_inputs(plan: RoutinePlan, today: date) -> list[PlannedCall]:
    """Returns the steps with the inputs in their arguments. What results will bring stays as it was recorded."""
    steps = []
    for step in plan.steps:
        values = [(binding, plan.input_value_for(binding, today)) for binding in step.wires if binding.input]
        steps.append(step.model_copy(update={"arguments": fill_arguments(step.arguments, values)}))
    return steps


def _get_unchanged_tool(step: PlannedCall, tools: Tools) -> Tool:
    tool = tools.get((step.server, step.tool))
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


def _hash_work(work: Work, *more: str) -> str:
    text = "\n".join([work.model_dump_json(exclude_defaults=True), *more])
    return hashlib.sha256(text.encode()).hexdigest()


def _as_text(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_as_text, value))
    return str(value)
