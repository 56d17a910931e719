"""The examples in CONTRIBUTING.md work where it says to put them."""

import json
import re
import textwrap

from fastapi import APIRouter

from glassdesk import wiring
from glassdesk.faces import routes
from glassdesk.features.memories import pages, tools
from glassdesk.features.memories.service import Memories
from glassdesk.gate.request import Call
from glassdesk.runtime.feature import Feature
from glassdesk.toolbox.builtin import tools_of
from glassdesk.web import rendering
from tests.support.desk import ROOT
from tests.support.pages import Pages

BLOCKS = re.findall(r"```\w+\n(.*?) *```", (ROOT / "CONTRIBUTING.md").read_text(), re.DOTALL)
TOOL, ROUTE, TEMPLATE = map(textwrap.dedent, BLOCKS)


async def test_the_tool_is_called_through_the_gate(running, monkeypatch):
    names = dict(vars(tools))
    exec("class Added(MemoryTools):\n" + textwrap.indent(TOOL, "    "), names)

    def build(runtime):
        return Feature(tools=tools_of(names["Added"](runtime.service(Memories), runtime.gate)))

    monkeypatch.setattr(wiring, "FEATURES", [*wiring.FEATURES, build])
    async with running() as runtime:
        user = await runtime.accounts.first_admin()
        for fact in ("I drink tea.", "I work in Leeds."):
            await runtime.service(Memories).add(user, fact)
        run = await runtime.sessions.start_call(user, Call("memories", "count_memories", {"word": "tea"}), caller="api")
        await run.settled()
        step = (await runtime.sessions.report(user, run.id)).steps[0]

    assert (step.status, json.loads(step.result)) == ("ok", 1)


async def test_the_page_is_shown_only_after_signing_in(runtime, monkeypatch, tmp_path):
    router = APIRouter(prefix=pages.router.prefix, route_class=pages.router.route_class)
    exec(ROUTE, vars(pages) | {"router": router})
    (tmp_path / "memory_count.html").write_text(TEMPLATE)
    monkeypatch.setattr(routes, "PAGE_ROUTERS", [router])
    monkeypatch.setattr(rendering._templates.loader, "searchpath", [*map(str, rendering.FOLDERS), str(tmp_path)])

    async with Pages(runtime) as browser:
        assert (await browser.get("/memories/count")).headers["location"] == "/login"
        await browser.sign_in_as_new_admin("ada")
        await runtime.service(Memories).add(browser.user, "I drink tea.")
        assert "You have 1." in (await browser.get("/memories/count")).text
