"""Changes Chainlit's app, so that it uses our sign-in, our store and our socket handlers."""

import os
import secrets

import chainlit
from chainlit.auth import get_current_user
from chainlit.config import config
from chainlit.server import app, router, sio
from chainlit.user import PersistedUser
from fastapi import FastAPI

from glassdesk.faces.chat.compat import handlers
from glassdesk.faces.chat.compat.data_layer import SidebarDataLayer, as_chainlit_user
from glassdesk.runtime.runtime import Runtime
from glassdesk.web.dependencies import BrowserUser


def chainlit_app() -> FastAPI:
    """Returns the one app that Chainlit makes as it is imported."""
    return app


def patch(runtime: Runtime) -> None:
    config.ui.login_page_image = f"{runtime.settings.root_path}/public/login.svg"
    chainlit.data_layer(lambda: SidebarDataLayer(runtime))
    # Chainlit's catch-all route would answer any unknown path with the chat page.
    router.routes[:] = [route for route in router.routes if getattr(route, "path", "") != "/{full_path:path}"]
    _use_our_sign_in()
    handlers.install(runtime)
    # Chainlit only checks that these exist, before it starts and before it offers to resume threads.
    config.code.on_message = config.code.on_chat_resume = _do_nothing


def keep_sockets_at(worker_number: int) -> None:
    """Makes a page's socket one connection, and begins its id with the number of the worker that holds it.

    A socket would otherwise begin with several requests, which might each reach another worker.
    """
    config.project.transports = ["websocket"]
    generate_id = sio.eio.generate_id
    sio.eio.generate_id = lambda: f"{worker_number}.{generate_id()}"


def _use_our_sign_in() -> None:
    """Replaces Chainlit's cookie, which stays valid after a logout. Ours is looked up on each request."""

    async def current_user(user: BrowserUser) -> PersistedUser:
        return as_chainlit_user(user)

    app.dependency_overrides[get_current_user] = current_user
    os.environ["CHAINLIT_CUSTOM_AUTH"] = "true"
    os.environ["CHAINLIT_AUTH_SECRET"] = secrets.token_urlsafe()  # demanded at start, and never used


async def _do_nothing(*args: object) -> None:
    pass
