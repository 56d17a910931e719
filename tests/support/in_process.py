"""Settings and a runtime inside the test's own process."""

import json

from glassdesk.core.settings import Settings
from glassdesk.core.uploads import Spelling
from glassdesk.features.uploads.service import Uploads
from glassdesk.gate.request import Call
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


async def use(runtime, server, tool, thread_id=None, **arguments):
    """Calls a tool as the first admin, approves if it is asked, and returns the step."""
    admin = await runtime.accounts.first_admin()
    run = await runtime.sessions.start_call(admin, Call(server, tool, arguments), caller="api", thread_id=thread_id)
    await run.settled()
    if asked := (await runtime.sessions.report(admin, run.id)).steps[0].approval:
        await runtime.gate.decide(admin, asked.id, "approve")
    await run.task
    return (await runtime.sessions.report(admin, run.id)).steps[0]


async def upload(runtime, name, content):
    return await runtime.service(Uploads).add(await runtime.accounts.first_admin(), name, content, Spelling())
