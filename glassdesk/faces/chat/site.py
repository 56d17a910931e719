"""Sets Chainlit up as Glassdesk's chat page."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import chainlit
from chainlit.config import config, public_dir
from chainlit.server import app, build_dir

from glassdesk.agent.assistants import DEFAULT_ASSISTANT, Assistant
from glassdesk.core.concurrency import stop
from glassdesk.core.i18n import as_name
from glassdesk.faces.chat import panel, routes
from glassdesk.faces.chat.compat import patches
from glassdesk.faces.chat.history import History
from glassdesk.faces.chat.markdown import as_text
from glassdesk.faces.chat.tabs import keep_checked, keep_told
from glassdesk.features.tour import script
from glassdesk.runtime.runtime import Runtime
from glassdesk.web.static import FOR_EVER, WHILE_UNCHANGED, Static

__all__ = ["app", "install", "serving"]


def install(runtime: Runtime) -> None:
    async def profiles(user: chainlit.User | None, language: str | None = None) -> list[chainlit.ChatProfile]:
        now = await runtime.gate.catalogue.access_of(await runtime.accounts.named(user.identifier) if user else None)
        switched_on = {None, *(name for name, is_on in now.switches.items() if is_on and not now.leaves_out(name))}

        def starters(assistant: Assistant) -> list[chainlit.Starter]:
            has_tour = (
                assistant.name == DEFAULT_ASSISTANT and runtime.settings.demo and set(script.NEEDS) <= switched_on
            )
            own = [
                (as_name(each.label), as_name(each.message))
                for each in assistant.starters
                if each.server in switched_on
            ]
            return [chainlit.Starter(*each) for each in [(script.invitation(), script.invitation())] * has_tour + own]

        return [
            chainlit.ChatProfile(
                name=name,
                display_name=assistant.title,
                markdown_description=as_text(as_name(assistant.description)),
                default=name == DEFAULT_ASSISTANT,
                starters=starters(assistant),
            )
            for name, assistant in runtime.assistants.all.items()
        ]

    config.ui.login_page_image = f"{runtime.settings.root_path}/public/login.svg"
    chainlit.set_chat_profiles(profiles)
    chainlit.data_layer(lambda: History(runtime))
    patches.patch(runtime)
    for path, files in (
        ("/assets", Static(Path(build_dir, "assets"), FOR_EVER)),
        ("/public", Static(Path(public_dir), WHILE_UNCHANGED)),
    ):
        app.add_api_route(path + "/{name:path}", files.file, include_in_schema=False)
    app.include_router(routes.router)
    app.include_router(panel.router)


@asynccontextmanager
async def serving(runtime: Runtime) -> AsyncIterator[None]:
    tasks = asyncio.create_task(keep_told(runtime)), asyncio.create_task(keep_checked(runtime, patches.disconnect))
    try:
        yield
    finally:
        await stop(*tasks)
