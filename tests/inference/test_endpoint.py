"""How OpenAI-compatible servers are reached, and when they are given up on."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from glassdesk.core.errors import ModelError
from glassdesk.inference import providers
from glassdesk.inference.choice import ModelChoice
from glassdesk.inference.endpoint import Connections
from glassdesk.inference.failures import explain_failures
from tests.support.desk import NOWHERE

TOKEN = b'data: {"choices": [{"delta": {"content": "Hi"}}]}\n\n'


@asynccontextmanager
async def serving(*pieces, seen=None):
    async def answer(request):
        if seen is not None:
            seen.append(request)
        reply = web.StreamResponse()
        await reply.prepare(request)
        for piece in pieces:
            await reply.write(piece)
            await asyncio.sleep(0.01)
        return reply

    async with RawTestServer(answer) as server:
        yield f"http://127.0.0.1:{server.port}"


async def ask(address):
    choice = ModelChoice(provider="openai", name="m", base_url=f"{address}/v1", key="secret")
    connections = Connections()
    try:
        with explain_failures(choice):
            chat = providers.build_hosted(choice, 8000, connections).chat
            return (await chat.ainvoke("Hello")).text
    finally:
        await connections.close()


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    for name in ("http_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


async def test_a_request_goes_through_the_environments_proxy(monkeypatch):
    seen = []
    async with serving(TOKEN, seen=seen) as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy)

        assert await ask(NOWHERE) == "Hi"

    assert seen[0].raw_path == f"{NOWHERE}/v1/chat/completions"


async def test_a_host_can_be_kept_from_the_proxy(monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", NOWHERE)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    async with serving(TOKEN) as address:
        assert await ask(address) == "Hi"


async def test_a_password_in_the_address_takes_the_place_of_the_key():
    seen = []
    async with serving(TOKEN, seen=seen) as address:
        await ask(address.replace("//", "//me:pass@"))

    assert seen[0].headers["Authorization"] == "Basic bWU6cGFzcw=="


async def test_tokens_that_are_split_between_packets_arrive_whole():
    async with serving(TOKEN, TOKEN[:20], TOKEN[20:], *[TOKEN] * 20) as address:
        assert await ask(address) == "Hi" * 22


async def test_a_server_that_only_keeps_the_connection_alive_is_given_up_on(monkeypatch):
    monkeypatch.setattr(providers, "SILENCE_SECONDS", 0.05)
    async with serving(*[b": waiting\n\n"] * 20, TOKEN) as address:
        with pytest.raises(ModelError, match="cannot be reached"):
            await ask(address)


async def test_a_web_page_is_not_taken_for_an_empty_answer():
    async with serving(b"<html>Sign in</html>\n") as address:
        with pytest.raises(ModelError, match="not a stream"):
            await ask(address)


def test_openais_models_have_the_window_that_langchain_lists():
    from langchain_openai import ChatOpenAI

    model = providers.build_hosted(ModelChoice(provider="openai", name="gpt-5.1"), None, Connections())

    assert model.window == ChatOpenAI(model="gpt-5.1", api_key="none").profile["max_input_tokens"]
