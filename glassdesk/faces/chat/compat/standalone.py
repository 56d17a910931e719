"""Starts Glassdesk under `chainlit run app.py`, where Chainlit's own command runs the server."""

from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from pathlib import Path

from chainlit.config import config
from chainlit.server import app
from fastapi import FastAPI


def run_within(serving: Callable[[str, int], AbstractAsyncContextManager[None]]) -> None:
    """Adds our lifespan to Chainlit's.

    Chainlit's hides a failure to start, and ends the process. So ours both starts and ends first.
    """
    stock = app.router.lifespan_context

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with AsyncExitStack() as ours:
            await ours.enter_async_context(serving(config.run.host, config.run.port))
            async with stock(app), ours:
                yield

    app.router.lifespan_context = lifespan
    Path(config.root, "chainlit.md").touch()  # or it writes its own welcome text, and shows it
