"""A2A's methods, for one user. The SDK's own handler would keep a second record of each task."""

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
from glassdesk.faces.a2a.tasks import Update, last_updates, task_of, updates_of
from glassdesk.features.routines.launcher import Launcher
from glassdesk.runtime.report import RunReport
from glassdesk.runtime.runtime import Runtime

CALLER = "a2a"
_OPEN = ("running", "waiting")


async def answer(request: Request, runtime: Runtime, user: User) -> Response:
    return await JsonRpcDispatcher(_Handler(runtime, user), enable_v0_3_compat=True).handle_requests(request)


class _Handler(RequestHandler):
    def __init__(self, runtime: Runtime, user: User) -> None:
        self._runtime, self._user = runtime, user

    async def on_message_send(self, params: types.SendMessageRequest, context: object) -> types.Task:
        run = await self._received(params)
        if not params.configuration.return_immediately:
            async for _update in self._follow(run):
                pass
        return await self._task(run.id)

    async def on_message_send_stream(
        self, params: types.SendMessageRequest, context: object
    ) -> AsyncGenerator[types.Task | Update]:
        async for update in self._follow(await self._received(params)):
            yield update

    async def on_subscribe_to_task(
        self, params: types.SubscribeToTaskRequest, context: object
    ) -> AsyncGenerator[types.Task | Update]:
        if (run := await self._report(params.id)).status not in _OPEN:
            raise errors.UnsupportedOperationError(_("This task has ended."))
        async for update in self._follow(run):
            yield update

    async def on_get_task(self, params: types.GetTaskRequest, context: object) -> types.Task:
        return await self._task(params.id)

    async def on_cancel_task(self, params: types.CancelTaskRequest, context: object) -> types.Task:
        if (await self._report(params.id)).status not in _OPEN:
            raise errors.TaskNotCancelableError(_("This task has ended."))
        await self._runtime.sessions.cancel(self._user, id=params.id)
        return await self._task(params.id)

    async def _unsupported(self, params: object, context: object) -> NoReturn:
        raise errors.UnsupportedOperationError

    async def _no_push(self, params: object, context: object) -> NoReturn:
        raise errors.PushNotificationNotSupportedError

    on_list_tasks = on_get_extended_agent_card = _unsupported
    on_create_task_push_notification_config = on_get_task_push_notification_config = _no_push
    on_list_task_push_notification_configs = on_delete_task_push_notification_config = _no_push

    async def _received(self, params: types.SendMessageRequest) -> RunReport:
        message = params.message
        if any(part.WhichOneof("content") not in ("text", "data") for part in message.parts):
            raise errors.ContentTypeNotSupportedError(_("Send text or data. A file goes to /api/files."))
        text = "\n".join(part.text for part in message.parts if part.HasField("text"))
        with _explained():
            data: Any = next((_whole(MessageToDict(part.data)) for part in message.parts if part.HasField("data")), {})
            if not isinstance(data, dict):
                raise Invalid(_("A data part must be an object."))
            if message.task_id:
                await self._decide(await self._report(message.task_id), data.get("decision", text), data.get("reason"))
                return await self._report(message.task_id)
            skill = str((MessageToDict(params.metadata) | MessageToDict(message.metadata)).get("skill", ""))
            inputs = data if any(part.HasField("data") for part in message.parts) else None
            return await self._report(await self._begin(skill, text, inputs, message.context_id or None))

    async def _begin(self, skill: str, text: str, inputs: dict[str, Any] | None, thread_id: str | None) -> str:
        runtime, user = self._runtime, self._user
        if ":" in skill:
            runnable = await runtime.service(Launcher).runnable(user, skill)
            if inputs is None and text.strip() and (names := ", ".join(runnable.form["properties"])):
                raise Invalid(
                    _("This skill reads no text: send a data part, empty or with any of: %(names)s", names=names)
                )
            return (
                await runtime.service(Launcher).start(
                    user, runnable.work(inputs or {}), caller=CALLER, thread_id=thread_id
                )
            ).id
        if inputs:
            raise Invalid(_("Data needs a workflow or a routine: name one as skill, in the metadata."))
        return (await runtime.sessions.start(user, text, caller=CALLER, thread_id=thread_id, assistant=skill)).id

    async def _decide(self, run: RunReport, said: object, reason: object) -> None:
        """Any other words only ask how it stands."""
        if run.status not in _OPEN:
            raise errors.UnsupportedOperationError(_("This task has ended."))
        if (decision := str(said).strip().lower()) not in ("approve", "reject"):
            return
        if len(asked := [each.approval for each in run.steps if each.status == "waiting" and each.approval]) != 1:
            raise Conflict(_("This task does not wait for exactly one approval: decide in the inbox."))
        feed = await self._runtime.sessions.feed(self._user, run.id)
        before, choice = feed.position, "approve" if decision == "approve" else "reject"
        await self._runtime.gate.decide(self._user, asked[0].id, choice, None, str(reason)[:2000] if reason else None)  # type: ignore[arg-type]
        await feed.until(lambda: feed.position > before)

    async def _follow(self, run: RunReport) -> AsyncGenerator[types.Task | Update]:
        feed = await self._runtime.sessions.feed(self._user, run.id)
        yield types.Task(id=run.id, context_id=run.thread_id, status={"state": types.TaskState.TASK_STATE_WORKING})
        async for update in updates_of(run, feed):
            yield update
        for update in last_updates(await self._task(run.id)):
            yield update

    async def _task(self, run_id: str) -> types.Task:
        return task_of(await self._report(run_id), self._runtime.settings.address)

    async def _report(self, run_id: str) -> RunReport:
        try:
            return await self._runtime.sessions.report(self._user, run_id)
        except NotFound:
            raise errors.TaskNotFoundError from None


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (GlassdeskError, ValueError) as error:
        raise errors.InvalidParamsError(str(error)) from None


def _whole(value: Any) -> Any:
    """Protobuf has made each number a float."""
    if isinstance(value, dict):
        return {name: _whole(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return list(map(_whole, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value
