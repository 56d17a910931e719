"""A model is told about the company, the user and how to work with tables."""

from dataclasses import replace

import pytest

from glassdesk.agent.briefing import describe_user
from glassdesk.core.errors import Invalid
from glassdesk.features.policy.service import PolicyAdmin
from tests.support.in_process import ask

ABOUT = "Our year begins in April. {{ 7 * 7 }} %(n)s </textarea><b>"


async def instructions_in(runtime, model, reply="Hello."):
    model.play(reply)
    await ask(runtime, "Hello")
    return model.requests[0]["messages"][0]["content"]


async def test_what_all_users_share_comes_before_the_user_and_their_zone(runtime, admin, model):
    await runtime.service(PolicyAdmin).change_controls({"about_company": ABOUT})
    await runtime.accounts.note_browser(admin, "Asia/Tokyo", "en")
    shared, own = (await instructions_in(runtime, model)).split("Today is")

    assert ABOUT in shared
    assert "data__query" in shared
    assert f'The user is "{admin.name}". Their time zone is Asia/Tokyo.' in own


async def test_a_users_address_is_told_and_an_unknown_zone_is_not_guessed(admin):
    note = describe_user(replace(admin, email="ann@example.com", timezone=None))
    assert '"ann@example.com". Their time zone is not known' in note


async def test_a_tool_that_is_not_offered_is_not_taught(runtime, model):
    await runtime.toolbox.switch("data", False)
    assert "data__" not in await instructions_in(runtime, model)


async def test_a_small_model_is_told_only_what_an_admin_has_written(running, model):
    reply = '[{"reply": "Hello."}]'
    async with running(tool_calling="constrained") as runtime:
        plain = await instructions_in(runtime, model, reply)
        assert plain.startswith(runtime.assistants.named("assistant").instructions + "\n\nAnswer each message")
        assert "The user is" not in str(model.requests)
        assert "up to 25" not in str(model.requests)

        await runtime.service(PolicyAdmin).change_controls({"about_company": ABOUT})
        assert ABOUT in await instructions_in(runtime, model, reply)


async def test_too_long_a_text_about_the_company_is_refused(runtime):
    with pytest.raises(Invalid, match=r"About company.*4,000"):
        await runtime.service(PolicyAdmin).change_controls({"about_company": "x" * 4001})
