"""Serves revision 2026-07-28, in which each POST stands alone. The MCP SDK that Chainlit pins does not know it."""

import asyncio
import base64
import json
from collections.abc import AsyncIterator, Sequence
from importlib.metadata import version

from fastapi import Request, Response
from fastapi.responses import JSONResponse
from mcp import McpError, types
from pydantic import BaseModel
from sse_starlette import EventSourceResponse
from starlette.types import Message, Receive, Scope, Send

from glassdesk.core.concurrency import stop
from glassdesk.faces.mcp.server import RESOURCE_NOT_FOUND, Caller, Handlers
from glassdesk.faces.mcp.stateless_requests import REVISIONS, BadRequest, check_envelope, read_request
from glassdesk.toolbox.mcp.stateless import wire
from glassdesk.toolbox.mcp.stateless.wire import Json

_SERVER_INFO = {wire.SERVER_INFO: {"name": "Glassdesk", "version": version("glassdesk")}}
_CAPABILITIES: Json = {"tools": {}, "resources": {}, "prompts": {}, "completions": {}}
# What is offered depends on the user, and an admin's change holds at once.
_NOT_CACHED = {"ttlMs": 0, "cacheScope": "private"}


async def answer(request: Request, handlers: Handlers) -> Response:
    request_id = None
    try:
        message = await read_request(request)
        if message is None:
            return Response(status_code=202)
        request_id = message.id
        params = message.params or {}
        check_envelope(message.method, params, request.headers)
        if message.method == "tools/call":
            return _CallStream(request_id, params, handlers)
        if message.method == wire.LISTEN:
            return EventSourceResponse(_decline_subscription(request_id))
        return JSONResponse(_reply(request_id, await _result_for(message.method, params, handlers)))
    except McpError as error:
        body = {"jsonrpc": "2.0", "id": request_id, "error": _as_json(error.error)}
        return JSONResponse(body, error.status if isinstance(error, BadRequest) else 200)


async def _result_for(method: str, params: Json, handlers: Handlers) -> Json:
    match method:
        case wire.DISCOVER:
            return {"supportedVersions": REVISIONS, "capabilities": _CAPABILITIES, **_NOT_CACHED}
        case "tools/list":
            return _as_list("tools", await handlers.list_tools())
        case "prompts/list":
            return _as_list("prompts", await handlers.list_prompts())
        case "resources/list":
            return _as_list("resources", await handlers.list_resources())
        case "resources/templates/list":
            return _as_list("resourceTemplates", [])
        case "resources/read":
            return {"contents": await _read_resource(_text_in(params, "uri"), handlers), **_NOT_CACHED}
        case "prompts/get":
            return _as_json(await handlers.get_prompt(_text_in(params, "name"), None))
        case "completion/complete":
            return {"completion": {"values": []}}
    raise BadRequest(types.METHOD_NOT_FOUND, "There is no such method.", status=404)


async def _read_resource(uri: str, handlers: Handlers) -> list[Json]:
    try:
        (file,) = await handlers.read_resource(uri)
    except McpError as error:
        if error.error.code == RESOURCE_NOT_FOUND:  # which this revision counts among invalid parameters
            error.error.code = types.INVALID_PARAMS
        raise
    assert isinstance(file.content, bytes)
    return [{"uri": uri, "mimeType": file.mime_type, "blob": base64.b64encode(file.content).decode()}]


async def _decline_subscription(request_id: types.RequestId) -> AsyncIterator[str]:
    """Says that no change will be announced, as the capabilities do, and ends the stream."""
    meta = {wire.SUBSCRIPTION_ID: request_id}
    yield json.dumps({"jsonrpc": "2.0", "method": wire.ACKNOWLEDGED, "params": {"notifications": {}, "_meta": meta}})
    yield json.dumps(_reply(request_id, {"_meta": meta}))


class _CallStream(Response):
    """This response makes a call, and streams its progress and its result. A client cancels by closing the stream."""

    def __init__(self, request_id: types.RequestId, params: Json, handlers: Handlers) -> None:
        super().__init__()
        self._request_id = request_id
        self._progress_token = params["_meta"].get("progressToken")
        self._name = _text_in(params, "name")
        self._arguments = params.get("arguments") or {}
        if not isinstance(self._arguments, dict):
            raise BadRequest(types.INVALID_PARAMS, "params.arguments must be an object.")
        self._handlers = handlers
        self._caller = Caller(self._report_progress)
        self._events: asyncio.Queue[Json | None] = asyncio.Queue()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        stream = EventSourceResponse(self._read_events(), client_close_handler_callable=self._on_disconnect)
        call = asyncio.create_task(self._call())
        try:
            await stream(scope, receive, send)
            # The stream also ends when Glassdesk shuts down. Then the run is left to be resumed.
            if call.done() or self._caller.has_cancelled.is_set():
                await call
        finally:
            await stop(call)

    async def _call(self) -> None:
        try:
            result = await self._handlers.call_tool(self._name, self._arguments, self._caller)
            self._events.put_nowait(_reply(self._request_id, _as_json(result)))
        finally:
            self._events.put_nowait(None)

    async def _report_progress(self, progress: int, message: str) -> None:
        if self._progress_token is not None:
            params = {"progressToken": self._progress_token, "progress": progress, "message": message}
            self._events.put_nowait({"jsonrpc": "2.0", "method": "notifications/progress", "params": params})

    async def _read_events(self) -> AsyncIterator[str]:
        while event := await self._events.get():
            yield json.dumps(event)

    async def _on_disconnect(self, _message: Message) -> None:
        self._caller.has_cancelled.set()


def _text_in(params: Json, name: str) -> str:
    value = params.get(name)
    if not isinstance(value, str):
        raise BadRequest(types.INVALID_PARAMS, f"params.{name} must be a string.")
    return value


def _reply(request_id: types.RequestId, result: Json) -> Json:
    meta = _SERVER_INFO | result.get("_meta", {})
    return {"jsonrpc": "2.0", "id": request_id, "result": result | {"resultType": "complete", "_meta": meta}}


def _as_list(key: str, items: Sequence[BaseModel]) -> Json:
    return {key: [_as_json(item) for item in items], **_NOT_CACHED}


def _as_json(model: BaseModel) -> Json:
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)
