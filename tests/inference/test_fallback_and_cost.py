import asyncio
from collections import Counter
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from types import SimpleNamespace

import httpx
import pytest
from pydantic import ValidationError

from glassdesk.core.settings import Settings
from glassdesk.features.audit.pages.overview import _format_amount
from glassdesk.features.audit.service import AuditLog
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.inference.choice import ModelChoice
from glassdesk.inference.prices import cost_of, usage_of
from glassdesk.inference.retries import retry_delay_for
from glassdesk.wiring import build_runtime
from tests.support.in_process import ask, scripted_settings
from tests.support.scripted_model import Call, Refusal, ScriptedModel


def busy(**headers):
    headers = httpx.Headers({name.replace("_", "-"): value for name, value in headers.items()})
    return SimpleNamespace(status_code=429, response=SimpleNamespace(headers=headers))


def test_the_wait_is_what_the_provider_asks_for_and_otherwise_grows():
    assert retry_delay_for(busy(retry_after="7"), 0) == 7
    assert retry_delay_for(busy(retry_after="7", retry_after_ms="6500"), 0) == 6.5
    in_an_hour = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    assert retry_delay_for(busy(retry_after=in_an_hour), 0) == pytest.approx(3600, abs=60)

    first, second, third, fourth = (retry_delay_for(busy(retry_after="soon"), made) for made in range(4))
    assert (0 < first < second < third, fourth) == (True, None)


async def test_the_fallback_ends_the_run_without_the_first_models_reasoning_and_at_its_own_price(tmp_path, model):
    settings = scripted_settings(tmp_path, model, input_price=1000, output_price=2000)
    with ScriptedModel() as other:
        model.play([{"reasoning_content": "Private."}, Call("nothing")], *[Refusal(503)] * 4, "Back")
        other.play(Call("nothing"), "From the other")
        async with build_runtime(settings).running() as runtime:
            choice = ModelChoice(provider="openai", name="other", base_url=other.url, input_price=0, output_price=100)
            await runtime.models.choose_fallback(choice)
        async with build_runtime(settings).running() as runtime:
            run = await ask(runtime)
            later = await ask(runtime, thread_id=run.thread_id)

    assert (run.answer, run.notices) == ("From the other", ["scripted did not answer, so other was asked instead."])
    assert "Private." not in str(other.requests)
    assert (run.usage.input_tokens, run.usage.cost) == (30, pytest.approx(0.02 + 2 * 0.0005))
    assert later.answer == "Back"


async def test_a_server_that_refuses_to_count_tokens_is_asked_without(tmp_path, model):
    model.play(Refusal(422, "stream_options: extra inputs are not permitted"), "Hello")
    async with build_runtime(scripted_settings(tmp_path, model)).running() as runtime:
        assert (await ask(runtime)).answer == "Hello"
    assert ["stream_options" in request for request in model.requests] == [True, False]


@pytest.mark.parametrize("name", ["openai:newly-chosen", "openai:other"])
async def test_chats_that_begin_together_share_what_is_learnt_about_a_server(tmp_path, model, name):
    async with build_runtime(scripted_settings(tmp_path, model)).running() as runtime:
        await runtime.models._use(runtime.models.choice.model_copy(update={"name": "newly-chosen"}))
        choice = runtime.models.choice_named(name)
        first, second = await asyncio.gather(runtime.models.ready_for(choice), runtime.models.ready_for(choice))
    assert first is second


async def test_tools_that_fill_the_window_are_named_as_the_cause(tmp_path, model, raw):
    raw.replies["tools/list"]["tools"][0]["description"] = "word " * 200
    async with build_runtime(scripted_settings(tmp_path, model, context_tokens=500)).running() as runtime:
        await runtime.toolbox.add(raw.config["url"].encode())
        assert "GLASSDESK_CONTEXT_TOKENS" in await runtime.warm_up.check_crowding()
        assert "The tools take about" in (await ask(runtime)).error


def test_list_prices_hold_only_at_the_providers_own_address_and_cached_tokens_cost_less():
    usage = {"input_tokens": 1_000_000, "output_tokens": 100_000, "total_tokens": 1_100_000}
    cached = usage | {"input_token_details": {"cache_read": 1_000_000}}
    choice = ModelChoice(provider="openai", name="gpt-4o-mini")

    assert (cost_of(choice, usage), cost_of(choice, cached)) == pytest.approx((0.21, 0.135))
    assert cost_of(choice.model_copy(update={"base_url": "http://127.0.0.1:9"}), usage) is None


def test_writes_to_the_cache_count_when_they_are_given_by_lifetime():
    details = {"cache_creation": 0, "ephemeral_5m_input_tokens": 1000, "ephemeral_1h_input_tokens": 1000}
    usage = {"input_tokens": 2000, "output_tokens": 0, "total_tokens": 2000, "input_token_details": details}

    assert cost_of(ModelChoice(provider="anthropic", name="claude-sonnet-5"), usage) == pytest.approx(0.0025 + 0.004)


async def test_a_model_without_a_price_shows_as_that_and_cannot_escape_a_budget_in_dollars(runtime, model):
    model.play("Hello", "Never asked for")
    assert (await ask(runtime)).usage.cost is None
    usage = await runtime.service(AuditLog).summarise_usage(1)
    [counts] = usage.by_user.values()
    assert _format_amount("microdollars", counts) == "No price known"
    assert _format_amount("microdollars", counts + Counter(microdollars=2_000_000)) == "At least $2.00"

    await runtime.service(PolicyAdmin).change_controls({"daily_cost": 5})
    assert "the price of openai:scripted is unknown" in (await ask(runtime)).error
    assert len(model.requests) == 1


async def test_an_assistants_model_and_a_fallback_from_settings_get_their_prices_by_name(tmp_path, model):
    prices = Settings(model_prices="openai:small:8b = 1/2/0.5; openai:spare=0/0;").model_prices
    own_prices = {"input_price": 7, "output_price": 9, "cache_write_price": 8}
    settings = scripted_settings(tmp_path, model, fallback_model="openai:spare", model_prices=prices, **own_prices)
    async with build_runtime(settings).running() as runtime:
        small = await runtime.models.ready_for(runtime.models.choice_named("openai:small:8b"))
        unnamed = await runtime.models.ready_for(runtime.models.choice_named("openai:other"))
        fallback = await runtime.models.ready_for(runtime.models.fallback)

    usage = {"input_tokens": 3_000_000, "output_tokens": 1_000_000}
    usage["input_token_details"] = {"cache_read": 1_000_000, "cache_creation": 1_000_000}
    assert (cost_of(small.choice, usage), cost_of(fallback.choice, usage)) == (4.5, 0)
    assert (small.lacks_price, fallback.lacks_price, unnamed.lacks_price) == (False, False, True)


@pytest.mark.parametrize("prices", ["small=1/2", "openai:small=1", "openai:small=1,5/2", "openai:small=-1/2"])
def test_prices_by_name_that_cannot_be_read_are_refused(prices):
    with pytest.raises(ValidationError, match="model_prices"):
        Settings(model_prices=prices)


@pytest.mark.parametrize(("reported_input", "total"), [(1010, 1015), (10, 1015), (10, 15)])
def test_cached_tokens_count_once_whether_or_not_a_gateway_has_them_in_its_input(reported_input, total):
    choice = ModelChoice(provider="openai", name="any", input_price=10, output_price=100, cache_read_price=1)
    counts = {"input_tokens": reported_input, "output_tokens": 5, "total_tokens": total}
    usage = usage_of(choice, counts | {"input_token_details": {"cache_read": 1000}})

    assert (usage.input_tokens, usage.output_tokens, usage.cost) == (1010, 5, pytest.approx(0.0016))


async def test_a_model_that_keeps_sending_broken_arguments_is_stopped_and_named_as_the_cause(runtime, till, model):
    broken = Call("till__search", '{"words": ')
    model.play(*[broken] * 3, Call("till__balance"), *[broken] * 30)
    run = await ask(runtime)

    assert ("invalid arguments" in run.error, len(model.requests)) == (True, 8)
