"""Implements `glassdesk serve`."""

import asyncio
import errno
import gc
import signal
import socket
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from types import FrameType

import uvicorn
from uvicorn.loops.auto import auto_loop_factory

from glassdesk.core.errors import SetupError
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.faces.chat.compat.folder import chainlit_folder

# Requests that wait for a run would hold up the exit. Their runs are resumed at the next start.
SHUTDOWN_SECONDS = 2


class _Server(uvicorn.Server):
    """This server takes no more connections after SIGTERM, and drains before it ends.

    A second signal, or Ctrl-C, ends it at once.
    """

    def __init__(self, config: uvicorn.Config, drain: Callable[[], Awaitable[None]]) -> None:
        super().__init__(config)
        self._drain = drain
        self._loop = asyncio.get_running_loop()
        self._draining: Future[None] | None = None

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        if sig == signal.SIGTERM and self.started and not (self._draining or self.should_exit):
            self._draining = asyncio.run_coroutine_threadsafe(self._drain_and_exit(), self._loop)
        else:
            super().handle_exit(sig, frame)

    async def _drain_and_exit(self) -> None:
        for listener in self.servers:
            listener.close()
        try:
            await self._drain()
        finally:
            super().handle_exit(signal.SIGTERM, None)


def serve(settings: Settings, host: str, port: int) -> None:
    runner = asyncio.Runner(loop_factory=auto_loop_factory())  # uvloop, where there is one
    with _listen(host, port) as listener, chainlit_folder(), suppress(KeyboardInterrupt), runner:
        runner.run(_serve(settings, listener, host))


async def _serve(settings: Settings, listener: socket.socket, host: str) -> None:
    # Importing makes many objects and little garbage, so collecting meanwhile would only delay the start.
    gc.disable()
    from glassdesk.faces import app  # imports Chainlit, which needs its folder
    from glassdesk.wiring import build_runtime

    gc.freeze()
    gc.enable()

    runtime = build_runtime(settings)
    config = uvicorn.Config(
        app.install(runtime), lifespan="off", log_config=None, timeout_graceful_shutdown=SHUTDOWN_SECONDS
    )
    server = _Server(config, partial(app.drain, runtime))
    # Uvicorn raises a signal again once it has stopped. That must not end us before our children.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, server.handle_exit)
    async with app.serving(runtime, host, listener.getsockname()[1]):
        await server.serve([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            message = _("Port %(port)d is in use: stop what is using it, or choose another with --port.", port=port)
        else:
            message = _(
                "Cannot listen on %(host)s (%(cause)s): check --host and --port.", host=host, cause=error.strerror
            )
        raise SetupError(message) from None
