"""The client that the conformance suite starts: Glassdesk's own runtime, with a stand-in for the person.

It adds the scenario's server as an admin would, and calls each of its tools through the gate.
"""

import asyncio
import json
import os
import sys
import tempfile
from pathlib import Path

import httpx

from glassdesk.core.events import StepEvent
from glassdesk.core.questions import Answer, Question
from glassdesk.core.settings import Settings
from glassdesk.core.tools import Tool
from glassdesk.core.users import User
from glassdesk.gate.request import Call
from glassdesk.runtime.runtime import Runtime
from glassdesk.toolbox.mcp.synthetic_tools import CONNECT
from glassdesk.wiring import build_runtime

NOWHERE = "http://127.0.0.1:9"


def configuration(url: str) -> dict[str, object]:
    scenario = os.environ["MCP_CONFORMANCE_SCENARIO"]
    given = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
    oauth = {
        "clientId": given.get("client_id"),
        "clientSecret": given.get("client_secret"),
        "privateKey": given.get("private_key_pem"),
        "algorithm": given.get("signing_algorithm"),
        "grant": "client-credentials" in scenario and "client_credentials",
        # The scenario expects this very id. Nothing fetches it.
        "clientMetadataUrl": "cimd" in scenario and "https://conformance-test.local/client-metadata.json",
    }
    # Shared where nobody signs in, since some mock servers take only one session.
    oauth = {name: value for name, value in oauth.items() if value}
    return {"url": url, "oauth": oauth or None, "perUser": scenario.startswith("auth/")}


async def answer_to(question: Question) -> Answer:
    if question.kind != "sign_in":
        return Answer(action="accept")
    async with httpx.AsyncClient(trust_env=False) as browser:
        back = httpx.URL((await browser.get(question.url or "")).headers["location"])
    return Answer(action="accept", values=dict(back.params))


async def call(runtime: Runtime, user: User, tool: Tool) -> None:
    arguments = dict.fromkeys(tool.schema.get("required", ()), 2)
    run = await runtime.sessions.start_call(user, Call(tool.server, tool.name, arguments), caller="api")
    async for batch in run.feed.follow():
        for event in batch:
            if isinstance(event, StepEvent) and event.type == "person_needed":
                if question := event.step.question:
                    await runtime.gate.answer(user, question.id, await answer_to(question))
                else:
                    await runtime.gate.decide(user, event.step.id, "approve")
    print((await runtime.sessions.report(user, run.id)).steps[0].result, file=sys.stderr)


async def main(url: str, folder: Path) -> None:
    # No scenario asks a model. Left to the defaults, it could download the built-in ones into each scenario's folder.
    no_models = {"model": "openai:unused", "openai_base_url": NOWHERE, "hub_url": NOWHERE, "embedding_model": "none"}
    settings = Settings.model_construct(data_dir=folder, cache_dir=folder, demo=False, tool_seconds=15, **no_models)
    async with build_runtime(settings).running() as runtime:
        user = await runtime.accounts.first_admin()
        await runtime.toolbox.add(json.dumps({"mcpServers": {"mock": configuration(url)}}).encode())
        print(runtime.toolbox.named("mock").error or "up", file=sys.stderr)
        for is_connecting in (True, False):
            for offer in await runtime.gate.list(user):
                tool = offer.tool
                if tool.server == "mock" and tool.for_model and (tool.name == CONNECT) == is_connecting:
                    await call(runtime, user, tool)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        asyncio.run(main(sys.argv[-1], Path(name)))
