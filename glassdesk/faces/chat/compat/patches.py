"""All that relies on Chainlit's internals, which is why its version is pinned. tests/browser covers each.

Its socket handlers tie a run to a tab, and lose it on a reload. Ours hand each socket to a `Tab`.
"""

import os
import secrets
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import chainlit.socket
from chainlit.auth import get_current_user
from chainlit.config import config
from chainlit.server import app, router, sio
from chainlit.user import PersistedUser
from starlette.requests import cookie_parser

from glassdesk.core.i18n import preferred, speaking
from glassdesk.faces.chat.history import as_chainlit_user
from glassdesk.faces.chat.routes import Visitor
from glassdesk.faces.chat.tab import Tab
from glassdesk.faces.chat.tabs import ASTRAY, tabs
from glassdesk.runtime.runtime import Runtime
from glassdesk.web.dependencies import COOKIE

# public/chat.js sets it.
ZONE_COOKIE = "glassdesk_zone"


def patch(runtime: Runtime) -> None:
    # Its catch-all would answer any unknown path with the chat page.
    router.routes[:] = [route for route in router.routes if getattr(route, "path", "") != "/{full_path:path}"]
    _use_our_sign_in()
    _use_our_socket_handlers(runtime)
    runtime.db.bus.hear(ASTRAY, send_away_astray)
    # It only checks that these exist, before it starts and before it offers to resume threads.
    config.code.on_message = config.code.on_chat_resume = _unused


async def disconnect(socket_id: str) -> None:
    await sio.disconnect(socket_id)


async def send_away_idle() -> None:
    for tab in [tab for tab in tabs.values() if tab.is_idle]:
        await _send_away(tab)


def send_away_astray(news: list[str]) -> None:
    tab_id, user_id = news
    if (tab := tabs.get(tab_id)) and tab.user.id == user_id:
        sio.start_background_task(_send_away, tab)


async def _send_away(tab: Tab) -> None:
    """Closing the transport, unlike `disconnect`, makes the page connect again, wherever the proxy now leads."""
    if socket := sio.eio.sockets.get(sio.manager.eio_sid_from_sid(tab.id, "/")):
        await socket.close(wait=False)
        await socket.queue.put(None)  # or a WebSocket stays open, and the page never learns of it


def _use_our_sign_in() -> None:
    """Its own cookie stays valid after a logout. Ours is looked up on each request."""

    async def current_user(user: Visitor) -> PersistedUser:
        return as_chainlit_user(user)

    app.dependency_overrides[get_current_user] = current_user
    os.environ["CHAINLIT_CUSTOM_AUTH"] = "true"
    os.environ["CHAINLIT_AUTH_SECRET"] = secrets.token_urlsafe()  # demanded at start, and never used


def _use_our_socket_handlers(runtime: Runtime) -> None:
    async def connect(socket_id: str, environ: dict[str, Any], auth: dict[str, Any] | None = None) -> bool:
        cookies, emit = cookie_parser(environ.get("HTTP_COOKIE", "")), partial(sio.emit, to=socket_id)
        if user := await runtime.accounts.holder(sign_in := cookies.get(COOKIE, ""), "browser"):
            thread_id, assistant = (str((auth or {}).get(name) or "") or None for name in ("threadId", "chatProfile"))
            language = preferred(environ.get("HTTP_ACCEPT_LANGUAGE", ""))
            tabs[socket_id] = Tab(socket_id, runtime, sign_in, user, thread_id, emit, language, assistant)
            await runtime.accounts.note_browser(user, cookies.get(ZONE_COOKIE, ""), language)
        return user is not None

    async def disconnect(socket_id: str, reason: object = None) -> None:
        if tab := tabs.pop(socket_id, None):
            await tab.close()

    assert chainlit.socket  # importing it registered the stock handlers, which must not come after ours
    sio.handlers["/"] = {"connect": connect, "disconnect": disconnect}
    for handler in (_connection_successful, _client_message, _edit_message, _window_message, _stop):
        sio.on(handler.__name__.removeprefix("_"), partial(_on_its_tab, handler))


async def _on_its_tab(handler: Callable[[Tab, Any], Awaitable[None]], socket_id: str, payload: Any = None) -> None:
    if tab := tabs.get(socket_id):  # on a reload, a message may be handled after its socket has closed
        with speaking(tab.language):
            await handler(tab, payload)


async def _connection_successful(tab: Tab, payload: None) -> None:
    await tab.open()


async def _client_message(tab: Tab, payload: dict[str, Any]) -> None:
    message = payload["message"]
    files = [str(file["id"]) for file in payload.get("fileReferences") or ()]
    await tab.send(str(message["output"]), str(message["id"]), str(message.get("command") or "") or None, files)


async def _edit_message(tab: Tab, payload: dict[str, Any]) -> None:
    await tab.edit(str(payload["message"]["output"]), str(payload["message"]["id"]))


async def _window_message(tab: Tab, payload: object) -> None:
    """Any site that holds the window can post one, so this must stay harmless."""
    if isinstance(payload, dict) and "detach" in payload:
        await tab.detach(payload["detach"])


async def _stop(tab: Tab, payload: None) -> None:
    await tab.stop_run()


async def _unused(*args: object) -> None:
    pass
