"""Choosing a model, and a whole turn in Anthropic's and Ollama's own protocols."""

import json

import pytest
from pydantic import SecretStr

from glassdesk.inference.choice import ModelChoice
from glassdesk.wiring import build_runtime
from tests.support.desk import NOWHERE
from tests.support.in_process import ask, settings_in
from tests.support.loopback import Service

pytestmark = pytest.mark.slow

TOOL, ARGUMENTS = "orders__get_order_details", {"order_id": "ORD-123456"}
KEY = SecretStr("sk-right")


class Provider(Service):
    """Asks for the order, and says "Delivered." once it has been sent the result."""

    def handle(self, http):
        self.request = http.body()
        has_result = "DELIVERED" in json.dumps(self.request["messages"])
        if http.path == "/api/chat":
            self.ollama(http, has_result)
        elif KEY.get_secret_value() in (http.headers["x-api-key"] or http.headers["authorization"]):
            self.anthropic(http, has_result)
        else:
            http.json({"type": "error", "error": {"type": "authentication_error", "message": "invalid x-api-key"}}, 401)

    def ollama(self, http, has_result):
        said = (
            {"content": "Delivered."}
            if has_result
            else {"thinking": "Look it up.", "tool_calls": [{"function": {"name": TOOL, "arguments": ARGUMENTS}}]}
        )
        ending = {"done": True, "done_reason": "stop", "prompt_eval_count": 10, "eval_count": 5}
        http.json({"model": "m", "message": {"role": "assistant", "content": "", **said}, **ending})

    def anthropic(self, http, has_result):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Delivered."}
        if not has_result:
            block = {"type": "tool_use", "id": "toolu_1", "name": TOOL, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(ARGUMENTS)}
        thinking = [
            {"type": "content_block_start", "content_block": {"type": "thinking", "thinking": "", "signature": ""}},
            {"type": "content_block_delta", "delta": {"type": "thinking_delta", "thinking": "Look it "}},
            {"type": "content_block_delta", "delta": {"type": "thinking_delta", "thinking": "up."}},
            {"type": "content_block_delta", "delta": {"type": "signature_delta", "signature": "signed"}},
            {"type": "content_block_stop"},
        ]
        usage = {"input_tokens": 10, "output_tokens": 5}
        http.begin(kind="text/event-stream")
        for name, fields in {
            "message_start": {"message": {"id": "1", "role": "assistant", "model": "m", "content": [], "usage": usage}},
            "content_block_start": {"index": 1, "content_block": block},
            "content_block_delta": {"index": 1, "delta": delta},
            "content_block_stop": {"index": 1},
            "message_delta": {"delta": {"stop_reason": "end_turn" if has_result else "tool_use"}, "usage": usage},
            "message_stop": {},
        }.items():
            http.event({"type": name, **fields}, name)
            for event in thinking if name == "message_start" and not has_result else ():
                http.event({"index": 0, **event}, event["type"])


async def answer(folder, **settings):
    async with build_runtime(settings_in(folder, **settings)).running() as runtime:
        return await ask(runtime, "Where is my order?")


@pytest.mark.parametrize("name", ["anthropic", "ollama"])
async def test_a_provider_does_a_whole_turn(tmp_path, name):
    with Provider() as provider:
        access = {"anthropic_base_url": provider.url, "anthropic_api_key": KEY, "ollama_host": provider.url}
        run = await answer(tmp_path, model=f"{name}:some:model", demo=True, **access)

    assert (run.error, run.answer, [step.status for step in run.steps]) == (None, "Delivered.", ["ok", "ok"])
    assert (run.steps[0].kind, run.steps[0].result) == ("thinking", "Look it up.")
    assert (run.usage.input_tokens, run.usage.output_tokens) == (20, 10)
    assert provider.request["model"] == "some:model"
    if name == "ollama":
        assert (provider.request["options"]["num_ctx"], "think" in provider.request) == (32_000, False)
    else:
        signed = {"type": "thinking", "thinking": "Look it up.", "signature": "signed"}
        assert provider.request["messages"][1]["content"][0] == signed


async def test_anthropic_is_barred_from_calls_once_they_are_used_up(tmp_path):
    with Provider() as provider:
        access = {"anthropic_base_url": provider.url, "anthropic_api_key": KEY}
        run = await answer(tmp_path, model="anthropic:m", demo=True, run_tool_calls=1, **access)

    assert (run.answer, provider.request["tool_choice"]) == ("Delivered.", {"type": "none"})


async def test_anthropics_refusal_of_a_key_is_explained(tmp_path):
    with Provider() as provider:
        run = await answer(tmp_path, anthropic_base_url=provider.url, anthropic_api_key=SecretStr("sk-wrong"))
    assert "refused the API key" in run.error


@pytest.mark.parametrize("name", ["openai", "anthropic", "ollama"])
async def test_an_unreachable_provider_is_explained(tmp_path, name):
    nowhere = dict.fromkeys(["openai_base_url", "anthropic_base_url", "ollama_host"], NOWHERE)
    assert "cannot be reached" in (await answer(tmp_path, model=f"{name}:m", **nowhere)).error


async def test_the_setting_wins_then_the_admins_choice_then_a_key_then_the_embedded_model(tmp_path):
    async def provider(**settings):
        async with build_runtime(settings_in(tmp_path, **settings)).running() as runtime:
            return runtime.models.choice.provider

    assert await provider() == "local"
    assert await provider(anthropic_api_key=KEY) == "anthropic"
    async with build_runtime(settings_in(tmp_path)).running() as runtime:
        await runtime.models.choose(ModelChoice(provider="ollama", name="m"))
    assert await provider(anthropic_api_key=KEY) == "ollama"
    assert await provider(model="openai:m") == "openai"
