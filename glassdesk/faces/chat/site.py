"""Sets Chainlit up as Glassdesk's chat page."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import chainlit
from fastapi import FastAPI

from glassdesk.core.concurrency import stop
from glassdesk.core.worker import Worker
from glassdesk.faces.chat import panel, routes
from glassdesk.faces.chat.compat import frontend, handlers, patches
from glassdesk.faces.chat.compat import routes as replacing_routes
from glassdesk.faces.chat.forwarding import Forwarding
from glassdesk.faces.chat.profiles import profiles_for
from glassdesk.faces.chat.tabs import keep_sign_ins_checked, keep_statuses_fresh
from glassdesk.runtime.runtime import Runtime


def install(app: FastAPI, runtime: Runtime) -> None:
    async def list_profiles(user: chainlit.User | None, language: str | None = None) -> list[chainlit.ChatProfile]:
        return await profiles_for(user, runtime)

    chainlit.set_chat_profiles(list_profiles)
    patches.patch(runtime)
    frontend.add_static_routes(app)
    for router in (replacing_routes.router, routes.router, frontend.router, panel.router):
        app.include_router(router)


def work_beside_others(app: FastAPI, worker: Worker, root: str) -> None:
    patches.keep_sockets_at(worker.number)
    app.add_middleware(Forwarding, worker=worker, root=root)


@asynccontextmanager
async def serving(runtime: Runtime) -> AsyncIterator[None]:
    statuses = asyncio.create_task(keep_statuses_fresh(runtime))
    sign_ins = asyncio.create_task(keep_sign_ins_checked(runtime, handlers.disconnect))
    try:
        yield
    finally:
        await stop(statuses, sign_ins)
