"""Answers A2A's methods for one user. The SDK's own handler would keep a second record of each task."""

from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from a2a import types
from a2a.server.request_handlers import RequestHandler
from a2a.server.routes.jsonrpc_dispatcher import JsonRpcDispatcher
from a2a.utils import errors
from fastapi import Request, Response
from google.protobuf.json_format import MessageToDict

from glassdesk.core.errors import Conflict, GlassdeskError, Invalid, NotFound
from glassdesk.core.i18n import _
from glassdesk.core.users import User
from glassdesk.faces.a2a.tasks import Update, final_updates_of, task_of, updates_of
from glassdesk.features.routines.launcher import Launcher
from glassdesk.features.routines.work import Runnable
from glassdesk.runtime.report import RunReport
from glassdesk.runtime.run import Run
from glassdesk.runtime.runtime import Runtime
from glassdesk.store.approvals import REASON_LENGTH, Decision

CALLER = "a2a"
_OPEN = ("running", "waiting")
_DECISIONS: dict[str, Decision] = {"approve": "approve", "reject": "reject"}


async def answer(request: Request, runtime: Runtime, user: User) -> Response:
    return await JsonRpcDispatcher(_Handler(runtime, user), enable_v0_3_compat=True).handle_requests(request)


class _Handler(RequestHandler):
    def __init__(self, runtime: Runtime, user: User) -> None:
        self._runtime = runtime
        self._user = user

    async def on_message_send(self, params: types.SendMessageRequest, context: object) -> types.Task:
        run = await self._receive(params)
        if not params.configuration.return_immediately:
            async for _update in self._follow(run):
                pass
        return await self._task_for(run.id)

    async def on_message_send_stream(
        self, params: types.SendMessageRequest, context: object
    ) -> AsyncGenerator[types.Task | Update]:
        async for update in self._follow(await self._receive(params)):
            yield update

    async def on_subscribe_to_task(
        self, params: types.SubscribeToTaskRequest, context: object
    ) -> AsyncGenerator[types.Task | Update]:
        run = await self._report_for(params.id)
        if run.status not in _OPEN:
            raise errors.UnsupportedOperationError(_("This task has ended."))
        async for update in self._follow(run):
            yield update

    async def on_get_task(self, params: types.GetTaskRequest, context: object) -> types.Task:
        return await self._task_for(params.id)

    async def on_cancel_task(self, params: types.CancelTaskRequest, context: object) -> types.Task:
        run = await self._report_for(params.id)
        if run.status not in _OPEN:
            raise errors.TaskNotCancelableError(_("This task has ended."))
        await self._runtime.sessions.cancel(self._user, id=params.id)
        return await self._task_for(params.id)

    async def _refuse_as_unsupported(self, params: object, context: object) -> NoReturn:
        raise errors.UnsupportedOperationError

    async def _refuse_push(self, params: object, context: object) -> NoReturn:
        raise errors.PushNotificationNotSupportedError

    on_list_tasks = on_get_extended_agent_card = _refuse_as_unsupported
    on_create_task_push_notification_config = on_get_task_push_notification_config = _refuse_push
    on_list_task_push_notification_configs = on_delete_task_push_notification_config = _refuse_push

    async def _receive(self, params: types.SendMessageRequest) -> RunReport:
        """Begins a run for the message, or applies the message to the task that it names."""
        message = params.message
        if any(part.WhichOneof("content") not in ("text", "data") for part in message.parts):
            raise errors.ContentTypeNotSupportedError(_("Send text or data. A file goes to /api/files."))
        text = "\n".join(part.text for part in message.parts if part.HasField("text"))
        with _as_invalid_params():
            data = _data_in(message)
            if message.task_id:
                fields = data or {}
                await self._decide(
                    await self._report_for(message.task_id), fields.get("decision", text), fields.get("reason")
                )
                return await self._report_for(message.task_id)
            metadata = MessageToDict(params.metadata) | MessageToDict(message.metadata)
            run = await self._begin(str(metadata.get("skill", "")), text, data, message.context_id or None)
            return await self._report_for(run.id)

    async def _begin(self, skill: str, text: str, inputs: dict[str, Any] | None, thread_id: str | None) -> Run:
        if ":" in skill:  # a workflow or a routine, and not an assistant
            launcher = self._runtime.service(Launcher)
            runnable = await launcher.get_runnable(self._user, skill)
            if inputs is None and text.strip():
                _refuse_text_for(runnable)
            return await launcher.start(self._user, runnable.work(inputs or {}), caller=CALLER, thread_id=thread_id)
        if inputs:
            raise Invalid(_("Data needs a workflow or a routine: name one as skill, in the metadata."))
        return await self._runtime.sessions.start(self._user, text, caller=CALLER, thread_id=thread_id, assistant=skill)

    async def _decide(self, run: RunReport, said: object, reason: object) -> None:
        """Approves or rejects the call that a task waits for. Any other words only ask for the task's state."""
        if run.status not in _OPEN:
            raise errors.UnsupportedOperationError(_("This task has ended."))
        decision = _DECISIONS.get(str(said).strip().lower())
        if decision is None:
            return
        approvals = [step.approval for step in run.steps if step.status == "waiting" and step.approval]
        if len(approvals) != 1:
            raise Conflict(_("This task does not wait for exactly one approval: decide in the inbox."))
        feed = await self._runtime.sessions.feed(self._user, run.id)
        before = feed.position
        reason_text = str(reason)[:REASON_LENGTH] if reason else None
        await self._runtime.gate.decide(self._user, approvals[0].id, decision, None, reason_text)
        await feed.until(lambda: feed.position > before)

    async def _follow(self, run: RunReport) -> AsyncGenerator[types.Task | Update]:
        feed = await self._runtime.sessions.feed(self._user, run.id)
        yield types.Task(id=run.id, context_id=run.thread_id, status={"state": types.TaskState.TASK_STATE_WORKING})
        async for update in updates_of(run, feed):
            yield update
        for update in final_updates_of(await self._task_for(run.id)):
            yield update

    async def _task_for(self, run_id: str) -> types.Task:
        return task_of(await self._report_for(run_id), self._runtime.settings.address)

    async def _report_for(self, run_id: str) -> RunReport:
        try:
            return await self._runtime.sessions.report(self._user, run_id)
        except NotFound:
            raise errors.TaskNotFoundError from None


@contextmanager
def _as_invalid_params() -> Iterator[None]:
    try:
        yield
    except (GlassdeskError, ValueError) as error:
        raise errors.InvalidParamsError(str(error)) from None


def _refuse_text_for(runnable: Runnable) -> None:
    """Raises an error if the routine or workflow has inputs, which a text would leave at their defaults."""
    names = ", ".join(runnable.form["properties"])
    if names:
        raise Invalid(_("This skill reads no text: send a data part, empty or with any of: %(names)s", names=names))


def _data_in(message: types.Message) -> dict[str, Any] | None:
    """Returns the first data part of a message, or None if it has none."""
    for part in message.parts:
        if part.HasField("data"):
            data = _restore_integers(MessageToDict(part.data))
            if not isinstance(data, dict):
                raise Invalid(_("A data part must be an object."))
            return data
    return None


def _restore_integers(value: Any) -> Any:
    """Turns whole numbers back into integers, since Protobuf has made each number a float."""
    if isinstance(value, dict):
        return {name: _restore_integers(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return list(map(_restore_integers, value))
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value
