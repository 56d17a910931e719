"""A small model is offered only the built-in tools that the chat gives a cue for."""

import json
import re

import pytest

from glassdesk.features.uploads.service import call_to_open
from tests.support.in_process import ask, upload
from tests.support.samples import SALES, picture

pytestmark = pytest.mark.slow


async def test_a_small_model_is_offered_a_business_tool_only_on_its_cue(running, model):
    async def offered(text, *files):
        not_on_the_table = ['"OTHER"'] if "sales.csv" in files else []
        model.play(*not_on_the_table, '[{"reply": "Yes."}]')
        run = await ask(runtime, text, attached=[call_to_open(name) for name in files])
        return run, set(re.findall(r"(query|draw_chart|send_mail)\(", json.dumps(model.requests[-1]["messages"])))

    async with running(tool_calling="constrained") as runtime:
        await runtime.toolbox.switch("memories", False)
        await upload(runtime, "sales.csv", SALES.encode())
        await upload(runtime, "photo.png", picture())

        assert (await offered("Hello"))[1] == set()
        assert (await offered("グラフにして", "sales.csv"))[1] == {"query", "draw_chart"}
        run, _tools = await offered("And this?", "photo.png")
        events = (await runtime.sessions.feed(await runtime.accounts.first_admin(), run.id)).events

    assert any("cannot see pictures" in getattr(event, "text", "") for event in events)
