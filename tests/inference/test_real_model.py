"""Smoke tests on real models: fetched, converted, and run through the agent or the search."""

import re
import sys

import pytest

from glassdesk.core.settings import DEFAULT_EMBEDDING_MODEL
from glassdesk.core.tools import Tool
from tests.support.desk import is_gone
from tests.support.loopback import eventually
from tests.support.real_models import CACHE, HUB, need

pytestmark = pytest.mark.model

NAME = "HuggingFaceTB/SmolLM2-360M-Instruct"
# Or so small a model would answer differently from day to day.
_SERVE = """
from glassdesk.faces.cli.main import main
from glassdesk.inference.prompt import Prompt
Prompt.today_note = "Today is Saturday, 2026-12-26."
main()
"""
ON_A_FIXED_DAY = (sys.executable, "-c", _SERVE, "serve")


async def test_the_default_embeddings_find_english_tools_from_chinese_and_japanese(running):
    need(DEFAULT_EMBEDDING_MODEL.removeprefix("local:"), "embeddings/*/model.onnx")
    described = {
        "get_weather": "Get the weather forecast for a place.",
        "get_product_stock": "Get a product's units in stock.",
        "send_mail": "Send an email.",
        "book_room": "Reserve a meeting room.",
    }
    tools = [Tool("s", name, description, {}, "read") for name, description in described.items()]
    queries = ["明天会下雨吗？", "在庫はいくつありますか", "给供应商发邮件", "会議室を予約して"]
    async with running(embedding_model=DEFAULT_EMBEDDING_MODEL, cache_dir=CACHE, hub_url=HUB) as runtime:
        assert [(await runtime.search.best(tools, query, 600, None))[0].name for query in queries] == list(described)


async def test_an_embedding_model_that_cannot_be_had_is_named(running, tmp_path):
    async with running(embedding_model=f"local:{tmp_path / 'missing'}") as runtime:
        assert await runtime.embeddings.of(["text"], author=None) is None
        assert "missing" in runtime.embeddings.failure
        assert "by words" in runtime.embeddings.caveat


def test_the_embedded_model_calls_a_tool_answers_and_ends_with_the_app(own_desk):
    pytest.importorskip("xllamacpp", reason="llama.cpp needs libgomp1.", exc_type=ImportError)
    need(NAME, "models/*.gguf")
    # Beside other tests, several threads would spend their time waiting for each other.
    settings = {"GLASSDESK_MODEL": f"local:{NAME}", "GLASSDESK_MODEL_THREADS": 1}
    desk = own_desk(command=ON_A_FIXED_DAY, GLASSDESK_CACHE_DIR=CACHE, HF_ENDPOINT=HUB, **settings)
    desk.admin.timeout = 900

    # This tests the plumbing. The model is too small to choose a tool well by itself.
    run = desk.admin.chat("Use the tool get_order_details with order_id ORD-123456.")

    assert run["status"] == "done", run["error"]
    assert (run["steps"][0]["tool"], run["steps"][0]["arguments"]) == ("get_order_details", {"order_id": "ORD-123456"})
    assert re.search("deliver|arrive|receive|ORD-123456", run["answer"], re.IGNORECASE)
    assert desk.admin.ok("GET", "/health")["model"] == "ready"
    assert [path.suffix for path in CACHE.glob("models/*") if path.suffix != ".lock"] == [".gguf"]
    children = desk.stop(kill=True)
    eventually(lambda: all(map(is_gone, children)))
