"""Refuses a JSON request that is nested too deeply, before a library fails on it in words of its own."""

import asyncio
import json
from contextlib import suppress
from typing import Any

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from glassdesk.core.bounds import FEW_CHARACTERS, MAX_DEPTH, describe_too_deep, is_deeper_than

# A protocol puts up to 8 levels around the arguments. What passes here is measured exactly where it is used.
MAX_BODY_DEPTH = MAX_DEPTH + 8

_JSON_RPC_PATHS = ("/mcp", "/a2a")
_INVALID_PARAMS = -32602


class NestingLimit:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not _has_json_body(scope):
            await self._app(scope, receive, send)
            return
        try:
            body = await Request(scope, receive).body()
        except ClientDisconnect:
            return
        unread: list[Message] = [{"type": "http.request", "body": body, "more_body": False}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        if len(body) > FEW_CHARACTERS:
            refusal = await asyncio.to_thread(_refusal_for, scope, body)
        else:
            refusal = _refusal_for(scope, body)
        app = refusal or self._app
        await app(scope, receive_again, send)


def _refusal_for(scope: Scope, body: bytes) -> JSONResponse | None:
    if body.count(b"[") + body.count(b"{") <= MAX_BODY_DEPTH:
        return None
    parsed: Any = None
    with suppress(RecursionError):
        try:
            parsed = json.loads(body)
        except ValueError:  # the route says what is wrong with it
            return None
        if not is_deeper_than(MAX_BODY_DEPTH, parsed):
            return None
    if not _is_json_rpc(scope):
        return JSONResponse({"detail": describe_too_deep()}, 422)
    request_id = _request_id_of(parsed)
    reply = {"jsonrpc": "2.0", "id": request_id, "error": {"code": _INVALID_PARAMS, "message": describe_too_deep()}}
    return JSONResponse(reply, 400 if request_id is None else 200)


def _request_id_of(parsed: object) -> int | str | None:
    """Returns the id of a JSON-RPC request, if it is one that can be sent back."""
    if not isinstance(parsed, dict):
        return None
    request_id = parsed.get("id")
    if isinstance(request_id, int) or (isinstance(request_id, str) and request_id.isprintable()):
        return request_id
    return None


def _has_json_body(scope: Scope) -> bool:
    return _is_json_rpc(scope) or "json" in Headers(scope=scope).get("content-type", "")


def _is_json_rpc(scope: Scope) -> bool:
    return scope["path"].removeprefix(scope.get("root_path", "")) in _JSON_RPC_PATHS
