"""Reads an A2A agent's card, and sends it a message."""

import asyncio
import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from uuid import uuid4

import httpx
from a2a import types
from a2a.client import A2ACardResolver, Client, ClientConfig, ClientFactory
from a2a.utils import errors
from a2a.utils.constants import AGENT_CARD_WELL_KNOWN_PATH
from google.protobuf.json_format import MessageToDict, ParseError

from glassdesk.core.cleaning import as_file_name, as_storable
from glassdesk.core.context import CallContext
from glassdesk.core.i18n import _
from glassdesk.core.tools import BadReply, File, Link, NoReply, NotSent, Result, TimedOut, Tool
from glassdesk.toolbox import results
from glassdesk.toolbox.config.server_config import ServerConfig

CARD_SECONDS = 10
POLL_SECONDS = 0.5

_State = types.TaskState
_IN_PROGRESS = (_State.TASK_STATE_SUBMITTED, _State.TASK_STATE_WORKING)
_FAILED = (_State.TASK_STATE_FAILED, _State.TASK_STATE_CANCELED, _State.TASK_STATE_REJECTED)
_ERRORS = (errors.A2AError, httpx.HTTPError, ValueError, ParseError)
# With these errors, the agent says that it has not begun the work.
_REFUSALS = (
    errors.InvalidParamsError,
    errors.InvalidRequestError,
    errors.TaskNotFoundError,
    errors.MethodNotFoundError,
    errors.UnsupportedOperationError,
    errors.ContentTypeNotSupportedError,
    errors.VersionNotSupportedError,
)
_SCHEMA = {
    "type": "object",
    "properties": {
        "message": {"type": "string", "pattern": r"\S"},
        "context_id": {"type": "string", "description": "To go on in an earlier conversation"},
        "task_id": {"type": "string", "description": "To answer a task that needs input, or hear how it has ended"},
    },
    "required": ["message"],
    "additionalProperties": False,
}


@dataclass(frozen=True)
class AgentClient:
    card: types.AgentCard
    headers: dict[str, str]

    @classmethod
    async def discover(cls, config: ServerConfig) -> "AgentClient":
        """Reads the agent's card, and keeps only the interfaces on the host that the admin has named.

        A card can therefore not have the token sent to another host.
        """
        url = httpx.URL((config.url or "").removesuffix(AGENT_CARD_WELL_KNOWN_PATH))
        try:
            async with httpx.AsyncClient(headers=config.headers, timeout=CARD_SECONDS) as http:
                card = await A2ACardResolver(http, str(url)).get_agent_card()
            interfaces = [(each, httpx.URL(each.url)) for each in card.supported_interfaces]
        except (*_ERRORS, httpx.InvalidURL) as error:
            raise NotSent(_("its agent card cannot be read (%(cause)s)", cause=str(error)[:300])) from None
        kept = [each for each, address in interfaces if (address.scheme, address.netloc) == (url.scheme, url.netloc)]
        if not kept:
            other = str(interfaces[0][1])[:200] if interfaces else ""
            raise NotSent(_("its card names another address (%(url)s): give that one, if you trust it", url=other))
        card.ClearField("supported_interfaces")
        card.supported_interfaces.extend(kept)
        return cls(card, config.headers)

    def tool(self, server: str) -> Tool:
        skills = "; ".join(f"{each.name}: {each.description}" for each in self.card.skills)
        description = as_storable(f"Ask the agent {self.card.name}. {self.card.description} {skills}".strip())[:4000]
        definition = json.dumps({"description": description}, ensure_ascii=False)
        return Tool(server, "ask", description, _SCHEMA, "write", untrusted=True, outside=True, definition=definition)

    async def ask(self, context: CallContext, seconds: float, scrub: results.Scrub, message: str, **ids: str) -> Result:
        async with httpx.AsyncClient(headers=self.headers, timeout=seconds) as http:
            config = ClientConfig(
                streaming=False, polling=True, httpx_client=http, supported_protocol_bindings=["JSONRPC", "HTTP+JSON"]
            )
            try:
                async with asyncio.timeout(seconds):
                    client = ClientFactory(config).create(self.card)
                    return await _exchange(client, context, scrub, message, ids)
            except TimeoutError:
                raise TimedOut(_("it did not finish in %(n)d seconds", n=seconds)) from None
            except _ERRORS as error:
                raise NoReply(str(error)[:500]) from None


async def _exchange(
    client: Client, context: CallContext, scrub: results.Scrub, text: str, ids: dict[str, str]
) -> Result:
    message = types.Message(message_id=uuid4().hex, role=types.Role.ROLE_USER, parts=[types.Part(text=text)])
    message.task_id = ids.get("task_id", "")
    message.context_id = ids.get("context_id", "")
    try:
        if message.task_id:
            task = await client.get_task(types.GetTaskRequest(id=message.task_id))
            if _has_ended(task):  # then the caller only hears how it ended, and nothing is sent
                return replace(_result_of_task(task, scrub), changed_nothing=True)
        (reply,) = [each async for each in client.send_message(types.SendMessageRequest(message=message))]
    except _ERRORS as error:
        cause = str(error)[:500]
        if _was_refused(error):
            raise NotSent(cause) from None
        raise NoReply(cause) from None
    if reply.HasField("message"):
        return _result_of_parts({"context_id": reply.message.context_id}, reply.message.parts, scrub)
    task = await _poll(client, reply.task, context, scrub)
    return _result_of_task(task, scrub)


async def _poll(client: Client, task: types.Task, context: CallContext, scrub: results.Scrub) -> types.Task:
    """Returns the task once it has ended or needs input. If the call is cancelled, so is the task."""
    try:
        while task.status.state in _IN_PROGRESS:
            context.note(scrub(" ".join(part.text for part in task.status.message.parts)))
            await asyncio.sleep(POLL_SECONDS)
            task = await client.get_task(types.GetTaskRequest(id=task.id))
    except asyncio.CancelledError:
        with suppress(*_ERRORS, TimeoutError):
            await asyncio.wait_for(client.cancel_task(types.CancelTaskRequest(id=task.id)), 2)
        raise
    return task


def _has_ended(task: types.Task) -> bool:
    return task.status.state in (_State.TASK_STATE_COMPLETED, *_FAILED)


def _was_refused(error: BaseException) -> bool:
    cause = error.__cause__
    is_denied = isinstance(cause, httpx.HTTPStatusError) and cause.response.is_client_error
    return isinstance(error, _REFUSALS) or is_denied or isinstance(cause, httpx.ConnectError | httpx.ConnectTimeout)


def _result_of_task(task: types.Task, scrub: results.Scrub) -> Result:
    """Returns a task's result. A failed task raises `BadReply`, since it may have changed something first."""
    state = _State.Name(task.status.state).removeprefix("TASK_STATE_").lower()
    parts = [part for artifact in task.artifacts for part in artifact.parts]
    parts += task.status.message.parts
    result = _result_of_parts({"state": state, "task_id": task.id, "context_id": task.context_id}, parts, scrub)
    if task.status.state in _FAILED:
        raise BadReply(result.text[:2000])
    return result


def _result_of_parts(fields: dict[str, str], parts: Iterable[types.Part], scrub: results.Scrub) -> Result:
    parts = list(parts)[: results.MAX_FILES * 20]
    texts = [part.text or json.dumps(MessageToDict(part.data)) for part in parts if part.text or part.HasField("data")]
    result = results.of_text(json.dumps(fields | {"text": "\n".join(texts)}, ensure_ascii=False), scrub)
    files = [File(as_file_name(part.filename), "application/octet-stream", part.raw) for part in parts if part.raw]
    links = [
        Link(as_storable(part.filename or part.url)[:200], scrub(as_storable(part.url))) for part in parts if part.url
    ]
    return replace(result, files=[*files[: results.MAX_FILES], *result.files], links=links[: results.MAX_LINKS])
