"""Puts the faces together on one port, for `glassdesk serve` and `chainlit run app.py` alike."""

import asyncio
import gc
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial

from fastapi import FastAPI

from glassdesk.core.feed import is_settled
from glassdesk.core.settings import load_settings
from glassdesk.core.worker import Worker
from glassdesk.faces import a2a, http, mcp
from glassdesk.faces.chat import site as chat
from glassdesk.faces.chat.compat.handlers import reconnect_idle_tabs
from glassdesk.faces.chat.compat.patches import chainlit_app
from glassdesk.faces.chat.compat.standalone import run_within
from glassdesk.runtime.runtime import Runtime
from glassdesk.telemetry.logs import log_to_terminal
from glassdesk.web.middleware.guard import Guard
from glassdesk.web.middleware.language import Language
from glassdesk.web.middleware.subpath import SubPath
from glassdesk.wiring import build_runtime


def install(runtime: Runtime, worker: Worker | None = None) -> FastAPI:
    """Puts every face on Chainlit's app. Our routes go in front of Chainlit's, since some replace them."""
    app = chainlit_app()
    stock_routes = [route for route in app.router.routes if getattr(route, "path", "") not in http.STOCK_DOCUMENTS]
    app.router.routes.clear()
    app.state.runtime = runtime
    http.install_api(app)
    app.include_router(mcp.router)
    app.include_router(a2a.router)
    http.install_pages(app)
    chat.install(app, runtime)
    app.router.routes.extend(stock_routes)
    if worker:
        chat.work_beside_others(app, worker, runtime.settings.root_path)
    app.add_middleware(Guard)
    app.add_middleware(Language)
    if runtime.settings.root_path:
        app.add_middleware(SubPath, root=runtime.settings.root_path)
    return app


def serve_under_chainlit() -> None:
    settings = load_settings()
    log_to_terminal(settings.log_format == "json")
    runtime = build_runtime(settings)
    install(runtime)
    run_within(partial(serving, runtime))


@asynccontextmanager
async def serving(runtime: Runtime, host: str, port: int, announces: bool = True) -> AsyncIterator[None]:
    address = (runtime.settings.public_url or _address_of(host, port)).rstrip("/")
    runtime.settings.public_url = address
    async with runtime.serving(), chat.serving(runtime):
        if announces:
            await _announce(runtime, address)
        gc.freeze()  # or each full collection walks all that was imported, and pauses every stream
        sys.setswitchinterval(0.001)  # or each read and write of a stream waits 5 ms for any busy thread
        yield


async def drain(runtime: Runtime) -> None:
    """Lets the runs that are working finish. What is left then goes on after a takeover."""
    runtime.is_draining = True
    with suppress(TimeoutError):
        async with asyncio.timeout(runtime.settings.drain_seconds):
            while not all(is_settled(run.feed) for run in runtime.sessions.live.values()):
                if runtime.db.is_shared:
                    await reconnect_idle_tabs()
                await asyncio.sleep(0.2)
    # Runs are suspended at once, so that a request that waits for one is told that it is still running.
    await runtime.sessions.suspend()


async def _announce(runtime: Runtime, address: str) -> None:
    if token := await runtime.accounts.setup_link():
        print(f"\nOpen this link to sign in as the admin. It works once:\n\n    {address}/setup?token={token}\n")
    print(f"Glassdesk is at {address}", flush=True)


def _address_of(host: str, port: int) -> str:
    if host in ("0.0.0.0", "::"):
        host = "localhost"
    elif ":" in host:
        host = f"[{host}]"
    return f"http://{host}:{port}"
