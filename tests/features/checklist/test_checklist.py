import json
import re

import pytest
from pydantic import SecretStr

from glassdesk.features.checklist.service import Checklist
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.store.rules import NewRule
from tests.support.pages import Pages


@pytest.fixture
async def pages(runtime):
    async with Pages(runtime) as pages:
        await pages.sign_in_as_new_admin("zoe")
        yield pages


async def ticked(pages):
    html = (await pages.get("/admin/checklist")).text
    return set(re.findall(r"is-done.*\s+.*?<strong>(.*?)</strong>", html))


async def test_ticks_come_and_go_with_the_set_up(runtime, pages, raw, monkeypatch):
    at_first = await ticked(pages)
    assert at_first == {"Connect a model", "Remove the sample company"}

    await runtime.toolbox.add(json.dumps({"crm": raw.config}).encode())
    await runtime.toolbox.settled()
    await runtime.accounts.create("ana", "member")
    rule = await runtime.service(PolicyAdmin).put_rule(NewRule(server="crm", policy="ask"))
    assert await ticked(pages) - at_first == {
        "Connect one of your systems",
        "Add your colleagues",
        "Decide who approves what",
    }
    assert await runtime.service(Checklist).find_progress() == (5, 6)

    monkeypatch.setattr(runtime.settings, "smtp_url", SecretStr("smtp://127.0.0.1:9"))
    assert await runtime.service(Checklist).find_progress() is None

    await runtime.toolbox.switch("crm", False)
    await runtime.service(PolicyAdmin).remove_rule(rule.id)
    assert await ticked(pages) - at_first == {"Add your colleagues", "Set up mail"}
