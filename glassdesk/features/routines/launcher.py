"""Starts a prompt, a workflow or a routine, for any face or schedule, after checking all that can be checked."""

import asyncio
import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from glassdesk.agent.assistants import DEFAULT_ASSISTANT
from glassdesk.agent.library import Library
from glassdesk.agent.workflows.attachments import fill_in
from glassdesk.agent.workflows.definition import Workflow
from glassdesk.agent.workflows.entries import form_for, read_entries
from glassdesk.core.builtin_servers import WORKFLOWS
from glassdesk.core.context import SCHEDULE, Mode
from glassdesk.core.errors import Invalid, NotFound
from glassdesk.core.i18n import _, as_name
from glassdesk.core.tools import Arguments, label
from glassdesk.core.uploads import find_unused_name
from glassdesk.core.users import User
from glassdesk.features.routines.checks import check_inputs, load_tools, today_of
from glassdesk.features.routines.files import attached as attached_files
from glassdesk.features.routines.files.choosing import assign_files, find_newest
from glassdesk.features.routines.plan import PlannedCall, RoutinePlan
from glassdesk.features.routines.preparing import PlannedWrite, list_writes, prepare_plan
from glassdesk.features.routines.service import Routines
from glassdesk.features.routines.work import PreparedWork, Runnable, Work, as_runnable
from glassdesk.gate.gate import Gate
from glassdesk.runtime.feature import RunKind
from glassdesk.runtime.run import Run
from glassdesk.runtime.sessions import MESSAGE_LIMIT, Sessions
from glassdesk.store import masks, opened_files
from glassdesk.store.db.database import Database
from glassdesk.store.files import list_uploads
from glassdesk.store.tables.files import UploadRow
from glassdesk.toolbox.toolbox import Toolbox


@dataclass(frozen=True)
class Launcher:
    db: Database
    gate: Gate
    toolbox: Toolbox
    library: Library
    sessions: Sessions
    routines: Routines
    playback: RunKind

    async def list_runnables(self, user: User) -> list[Runnable]:
        """Lists the workflows that the user may run, and then the routines."""
        uploads = await self.db.run(list_uploads, user.id)
        tools = [available.tool for available in await self.gate.list(user, WORKFLOWS) if available.tool.is_builtin]
        workflows = []
        for tool in tools:
            form = form_for(self.library.workflows[tool.name], uploads)
            description = as_name(tool.description)
            workflows.append(
                Runnable("workflow", tool.name, tool.name, label(tool.name), description, tool.schema, form)
            )
        routines: list[Runnable] = []
        for routine in await self.routines.list_visible(user):
            name = routine.name
            if routine.owner != user.name:
                name += f" ({routine.owner})"
            name = find_unused_name("_".join(name.split()), [each.name for each in routines])
            routines.append(as_runnable(routine, name, uploads))
        return workflows + routines

    async def get_runnable(self, user: User, key: str, files: Sequence[str] = ()) -> Runnable:
        """Returns the runnable with this key. The attached `files` fill in its form, where it has a place for them."""
        for runnable in await self.list_runnables(user):
            if key not in (runnable.key, f"{runnable.kind}:{runnable.title}", f"{runnable.kind}:{runnable.id}"):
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
        model: str | None = None,
    ) -> Run:
        """Starts the work. `files` are the names or ids of the uploads that are attached to a workflow or a routine."""
        attached: list[UploadRow] = []
        inputs = work.inputs
        if files:
            attached = await self._look_up_uploads(user, files)
            inputs = await self._add_files_to_inputs(user, work, attached)
        elif thread_id and work.kind == "routine":
            inputs = await self._add_files_to_inputs(user, work, await self._list_files_in_chat(user, thread_id))
        prepared = await self.prepare(user, work, overrides=inputs)
        return await self.start_prepared(
            user, prepared, attached, caller=caller, thread_id=thread_id, mode=mode, model=model
        )

    async def start_prepared(
        self,
        user: User,
        prepared: PreparedWork,
        attached_uploads: Sequence[UploadRow] = (),
        /,
        stops_if_empty: bool = False,
        **options: Any,
    ) -> Run:
        """Starts the work, unless it would read a file other than the one meant. `options` go to `Sessions`.

        With `stops_if_empty`, a routine whose reads find nothing ends there, and says only that.
        """
        if not prepared.plan:
            return await self.sessions.start(user, prepared.text, assistant=prepared.work.assistant, **options)
        read = prepared.files
        if prepared.work.kind == "workflow":
            uploads = await self.db.run(list_uploads, user.id)
            read = await asyncio.to_thread(attached_files.uploads_read_by, prepared.plan.steps, uploads)
            if options["caller"] == SCHEDULE:
                attached_files.check_newest([upload for upload in read if upload not in attached_uploads], uploads)
        elif not attached_uploads and options.get("thread_id"):
            attached_files.check_chat(await self._list_files_in_chat(user, options["thread_id"]), read)
        attached_files.check_attached(attached_uploads, read)
        # The run plays this copy. Pydantic's JSON mode would change it, by turning NaN and infinity into null.
        plan = prepared.plan.model_dump() | {"stops_if_empty": stops_if_empty}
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
        Without `checks_files` the files need not exist yet, and the prepared work must not be started.
        """
        if work.kind == "prompt":
            return self._prepare_prompt(work)
        await self.toolbox.settled(user)
        given = work.inputs | (overrides or {})
        today = today or today_of(user)
        if work.kind == "workflow":
            return await self._prepare_workflow(user, work, given, today, checks_files)
        return await self._prepare_routine(user, work, given, today, checks_files)

    async def list_writes(self, user: User, prepared: PreparedWork) -> list[PlannedWrite]:
        """Lists the steps of a routine that change something."""
        if not prepared.plan:
            return []
        return list_writes(prepared.plan, await load_tools(self.gate, user))

    async def digest_of(self, user: User, work: Work) -> str:
        """Returns a digest that changes whenever the work would be done differently."""
        if work.kind == "routine":
            routine = await self.routines.get(user, work.target)
            return self._hash_with_plan(work, routine.plan)
        prepared = await self.prepare(user, work, checks_files=False)
        return prepared.digest

    async def _look_up_uploads(self, user: User, files: Sequence[str]) -> list[UploadRow]:
        return attached_files.look_up(files, await self.db.run(list_uploads, user.id))

    async def _list_files_in_chat(self, user: User, thread_id: str) -> list[UploadRow]:
        """Lists the files that the chat opened last, or those that have been uploaded under their names since."""
        uploads = await self.db.run(list_uploads, user.id)
        opened = await self.db.run(opened_files.list_latest, user.id, thread_id)
        if len({upload.given_name for upload in opened}) < len(opened):
            return opened
        return [find_newest(upload.given_name, uploads) or upload for upload in opened]

    async def _prefill_form(self, user: User, runnable: Runnable, files: Sequence[str]) -> Runnable:
        attached = await self._look_up_uploads(user, files)
        names = {upload.id: upload.name for upload in attached}
        fields = dict(runnable.form["properties"])
        with suppress(Invalid):  # The user then has to choose, and is told so if they do not.
            inputs = await self._add_files_to_inputs(user, runnable.work({}), attached)
            for name, value in inputs.items():
                fields[name] = fields[name] | {"default": names.get(str(value), value)}
        return replace(runnable, form=runnable.form | {"properties": fields})

    async def _add_files_to_inputs(self, user: User, work: Work, attached: Sequence[UploadRow]) -> Arguments:
        """Returns the work's inputs, with the attached files in those that take a file and were not given."""
        if work.kind == "routine":
            routine = await self.routines.get(user, work.target)
            return assign_files(routine.plan, work.inputs, attached)
        workflow = await self._get_workflow(user, work.target)
        uploads = await self.db.run(list_uploads, user.id)
        return fill_in(workflow.file_inputs, read_entries(workflow, work.inputs, uploads, today_of(user)), attached)

    async def _get_workflow(self, user: User, name: str) -> Workflow:
        """Returns a workflow. To a user who is not given it, it does not exist."""
        access = await self.gate.catalogue.access_of(user, WORKFLOWS)
        is_given = access.gives_workflow(name, name in self.library.sample_workflows)
        if name not in self.library.workflows or not is_given:
            raise NotFound(_("There is no workflow named %(name)s.", name=name[:100]))
        return self.library.workflows[name]

    def _prepare_prompt(self, work: Work) -> PreparedWork:
        if work.inputs:
            raise Invalid(_("inputs: a prompt takes none."))
        assistant = self.sessions.assistants.named(work.assistant or DEFAULT_ASSISTANT)
        return PreparedWork(work, work.target, _hash_work(work, assistant.dump_for_digest()))

    async def _prepare_workflow(
        self, user: User, work: Work, given: Arguments, today: date, checks_files: bool
    ) -> PreparedWork:
        workflow = await self._get_workflow(user, work.target)
        inputs = read_entries(workflow, given, await self.db.run(list_uploads, user.id), today)
        _check_workflow_inputs(workflow, inputs, checks_files)
        text = await self._write_message(label(work.target), inputs)
        digest = self._hash_with_plan(work, _plan_for_workflow(work.target, work.inputs))
        return PreparedWork(work, text, digest, _plan_for_workflow(work.target, inputs))

    async def _prepare_routine(
        self, user: User, work: Work, given: Arguments, today: date, checks_files: bool
    ) -> PreparedWork:
        routine = await self.routines.get(user, work.target)
        work = work.model_copy(update={"target": routine.id})
        uploads = await self.db.run(list_uploads, user.id) if checks_files else None
        tools = await load_tools(self.gate, user)
        plan, files = await asyncio.to_thread(prepare_plan, routine, given, tools, uploads, today)
        shown_inputs = {each.name: each.default for each in plan.inputs if each.kind != "secret"}
        text = await self._write_message(routine.name, shown_inputs)
        return PreparedWork(work, text, self._hash_with_plan(work, routine.plan), plan, files)

    def _hash_with_plan(self, work: Work, plan: RoutinePlan) -> str:
        """Hashes the work together with its plan, and with the code of each workflow that the plan calls."""
        code = [self.library.digest_of(step.tool) for step in plan.steps if step.server == WORKFLOWS]
        return _hash_work(work, plan.digest, *code)

    async def _write_message(self, heading: str, inputs: Arguments) -> str:
        """Writes the message that stands at the start of the run's chat. Secrets in it are masked."""
        masker = await self.db.run(masks.get_masker)
        lines = [f"{label(name)}: {_as_text(value)}" for name, value in masker.mask_value(inputs).items()]
        return "\n".join([heading, *lines])[: MESSAGE_LIMIT - 1]


def _plan_for_workflow(name: str, inputs: Arguments) -> RoutinePlan:
    return RoutinePlan(steps=[PlannedCall(server=WORKFLOWS, tool=name, arguments=inputs)])


def _check_workflow_inputs(workflow: Workflow, inputs: Arguments, checks_files: bool) -> None:
    required = workflow.schema.get("required", [])
    to_come = [name for name in required if not checks_files and name in workflow.file_inputs and name not in inputs]
    if not to_come:
        workflow.checked(inputs)
    check_inputs(inputs, workflow.schema | {"required": [name for name in required if name not in to_come]})


def _hash_work(work: Work, *more: str) -> str:
    text = "\n".join([work.model_dump_json(exclude_defaults=True), *more])
    return hashlib.sha256(text.encode()).hexdigest()


def _as_text(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_as_text, value))
    return str(value)
