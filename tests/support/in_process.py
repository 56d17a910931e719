"""Settings and a runtime inside the test's own process."""

import json

from glassdesk.core.settings import Settings
from tests.support.desk import NOWHERE


def settings_in(folder, **more):
    """Built without reading the environment."""
    values = {"data_dir": folder / "data", "cache_dir": folder / "cache", "demo": False, "hub_url": NOWHERE}
    values["embedding_model"] = "none"
    return Settings.model_construct(**(values | more))


def scripted_settings(folder, model, **more):
    return settings_in(folder, model="openai:scripted", openai_base_url=model.url, **more)


async def ask(runtime, text="Please.", **more):
    admin = await runtime.accounts.first_admin()
    run = await runtime.sessions.start(admin, text, caller="api", **more)
    await run.settled()
    return await runtime.sessions.report(admin, run.id)


async def add_server(runtime, name, server):
    await runtime.toolbox.add(json.dumps({"mcpServers": {name: server.config}}).encode())
