"""An admin offers models and keeps groups from providers on the model page."""

import pytest
from pydantic import SecretStr

from glassdesk.agent.model_check import check_model
from glassdesk.core.errors import ModelError
from glassdesk.inference.choice import ModelChoice
from glassdesk.inference.destinations import provider_at
from glassdesk.store import model_access
from glassdesk.wiring import build_runtime
from tests.support.in_process import ask, settings_in
from tests.support.loopback import Service, free_port
from tests.support.pages import Pages
from tests.support.scripted_model import PASSES_CHECK

PAGE = "/admin/model"


class Redirecting(Service):
    """It sends each request on to another server, and notes the key."""

    def __init__(self, to):
        self.to, self.keys = to, []

    def handle(self, http):
        http.body()
        self.keys.append(http.headers["authorization"])
        http.json({}, 307, location=f"{self.to.url}/chat/completions")


@pytest.fixture
async def pages(tmp_path, model, migrated):
    """No setting fixes the model."""
    settings = settings_in(tmp_path, openai_base_url=model.url, openai_api_key=SecretStr("sk-of-the-main-one"))
    async with build_runtime(settings).running() as runtime, Pages(runtime) as pages:
        await pages.sign_in_as_new_admin("zoe")
        yield pages


async def add(pages, server, **fields):
    form = next(form for form in await pages.forms(PAGE) if form.element.get("id") == "new-offer")
    return await form.send(**{"name": "large", "title": "Own", "base_url": server.url, "key": "sk-own"} | fields)


async def test_a_key_is_never_shown_and_goes_only_to_the_address_that_it_was_given_for(pages, model, own):
    saved = await add(pages, own)
    assert ("Saved" in saved.text, "sk-own" in saved.text) == (True, False)
    own.play("Hello")
    model.play(*PASSES_CHECK, "Hello")
    await (await pages.form(PAGE, "/offers/change")).send(window="9000")
    await ask(pages.runtime, model="Own")

    form = await pages.form(PAGE, "/offers/change")
    assert "The test passed" in (await form.send(f"{PAGE}/offers/test", base_url=model.url)).text
    assert "Saved without a key" in (await form.send(base_url=model.url)).text
    await ask(pages.runtime, model="Own")
    assert (own.keys, model.keys) == (["sk-own"], ["none"] * 3)


@pytest.mark.slow
@pytest.mark.parametrize("provider", ["azure", "anthropic", "ollama"])
async def test_no_key_or_chat_follows_a_redirect_or_comes_from_the_environment(runtime, own, provider, monkeypatch):
    monkeypatch.setenv("OLLAMA_API_KEY", "of-another-server")
    with Redirecting(own) as server, pytest.raises(ModelError, match="leads on to another"):
        await check_model(runtime.models, ModelChoice(provider=provider, name="any", base_url=server.url))
    assert (own.requests, "of-another-server" in str(server.keys)) == ([], False)


async def test_a_dead_address_is_not_saved_but_an_outage_blocks_no_other_change(pages, own):
    dead = f"http://127.0.0.1:{free_port()}"
    main, *_others = await pages.forms(PAGE)
    for reply in (
        await main.send(base_url=dead),
        await main.send(role="fallback", seen=None, base_url=dead),
        await add(pages, own, base_url=dead),
    ):
        assert (reply.is_error, "no server answers at that address" in reply.text) == (True, True)
    assert (pages.runtime.models.choice.base_url != dead, pages.runtime.models.fallback) == (True, None)

    with Redirecting(own) as soon_down:
        await add(pages, soon_down)
    assert (await (await pages.form(PAGE, "/offers/change")).send(everyone=None, groups="Sales")).is_success


async def test_bad_input_is_refused_with_its_cause(pages, own):
    await add(pages, own)
    for fields, cause in [
        ({"title": " own "}, "already offered as own"),
        ({"title": "gpt-5.4-mini"}, "already offered"),
        ({"title": "a\0b"}, "plain name"),
        ({"provider": "local"}, "Choose a provider"),
        ({"window": "32"}, "context window"),
        ({"base_url": "http://localhost:port"}, "no valid host or port"),
        ({"groups": "Sales"}, "but not both"),
    ]:
        assert cause in (await add(pages, own, **{"title": "Other"} | fields)).text
    await (await pages.form(PAGE, "/default")).send(default="Own")
    refusal = await (await pages.form(PAGE, "/offers/change")).send(f"{PAGE}/offers/remove")

    assert "choose another default first" in refusal.text
    assert [offer.name for offer in await pages.runtime.db.run(model_access.list_offers)] == ["Own"]


async def test_the_page_warns_of_a_group_without_members_and_of_users_without_a_model(pages, model):
    await pages.runtime.accounts.create("aiko", "member", groups=["法務"])
    reply = await (await pages.form(PAGE, "/kept")).send(**{f"kept:{provider_at(model.url)}": "法務、Legl"})
    assert "check their spelling: Legl" in reply.text
    assert "left with no model (1): aiko" in reply.text
