"""A model is told of a call that did not succeed, and nothing of a reply that it refused is used."""

import asyncio
import json
from contextlib import asynccontextmanager

import pytest
from langchain_core.messages import HumanMessage
from pydantic import BaseModel

from glassdesk.agent.history import build_result_message
from glassdesk.agent.model_client import ModelClient
from glassdesk.agent.window import fit_to_window
from glassdesk.agent.workflows.structured import ask_for_value
from glassdesk.core.errors import ModelRefused
from glassdesk.core.steps import Step
from glassdesk.core.tools import Result
from glassdesk.store import records, servers
from glassdesk.wiring import build_runtime
from tests.support.in_process import ask, scripted_settings, settings_in
from tests.support.protocols import EXPLANATION, Protocols
from tests.support.scripted_model import Finish, Pause, Refusal
from tests.support.till import Till

pytestmark = pytest.mark.slow

FAILED = "(This call failed.)"
BALANCE = json.dumps([{"balance": {}}])


@asynccontextmanager
async def with_a_till(settings):
    async with build_runtime(settings).running() as runtime:
        await runtime.db.run(servers.put, {"till": {}})
        runtime.gate.catalogue.sources.append(till := Till(runtime))
        yield runtime, till


def speaking(protocol, server, folder):
    provider = "openai" if protocol in ("completions", "responses") else protocol
    api = "responses" if protocol == "responses" else "auto"
    return with_a_till(settings_in(folder, model_api=api, **server.settings(provider)))


@pytest.mark.parametrize("protocol", ["completions", "responses", "anthropic", "ollama"])
async def test_the_model_is_told_of_a_failure_with_a_neutral_text_also_in_a_later_turn(tmp_path, protocol):
    with Protocols("till__balance") as server:
        async with speaking(protocol, server, tmp_path) as (runtime, till):
            till.replies = [Result("Account 7", is_error=True)]
            run = await ask(runtime)
            await ask(runtime, thread_id=run.thread_id)

    assert (run.answer, run.steps[0].result) == ("Done.", "Account 7")
    assert [f"{FAILED}\\nAccount 7" in json.dumps(request) for request in server.requests] == [False, True, True]


async def test_a_model_without_tool_calling_is_told_of_a_failure_with_no_text(tmp_path, model):
    async with with_a_till(scripted_settings(tmp_path, model, tool_calling="constrained")) as (runtime, till):
        till.replies = [Result("", is_error=True)]
        model.play(BALANCE, json.dumps([{"reply": "It failed."}]))
        await ask(runtime, "What is the balance?")

    assert model.requests[-1]["messages"][-1]["content"].startswith(f"Result: {FAILED}")


@pytest.mark.parametrize(
    ("status", "words"),
    [
        ("error", "failed"),
        ("denied", "not allowed"),
        ("unknown", "unknown"),
        ("mocked", "simulated"),
        ("cancelled", "stopped"),
    ],
)
def test_what_became_of_a_call_stays_when_its_result_is_cut(status, words):
    step = Step(id="a" * 32, server="s", tool="t", arguments={}, status=status, result="Fine. " * 5000)
    _asked, shortened = fit_to_window([HumanMessage("Please"), build_result_message(step, 8000)], 8000, used=6500)

    assert words in shortened.text.splitlines()[0]
    assert len(shortened.text) < len(build_result_message(step, 8000).text)


@pytest.mark.parametrize(
    ("protocol", "ending", "cause"),
    [
        ("completions", "content_filter", "content_filter"),
        ("completions", "content_filter: RECITATION", "content_filter: RECITATION"),
        ("completions", "SAFETY", "SAFETY"),
        ("completions", "refusal", f"refusal: {EXPLANATION}"),
        ("completions", "error", "error"),
        ("completions", "abort", "abort"),
        ("responses", "content_filter", "content_filter"),
        ("responses", "refusal", f"refusal: {EXPLANATION}"),
        ("anthropic", "refusal", f"refusal: {EXPLANATION}"),
        ("ollama", "content_filter", "content_filter"),
    ],
)
async def test_no_call_of_a_refused_reply_runs_and_the_run_fails_with_the_reason(tmp_path, protocol, ending, cause):
    with Protocols("till__balance", ending) as server:
        async with speaking(protocol, server, tmp_path) as (runtime, till):
            run = await ask(runtime)

    assert (run.status, run.steps, till.reads, len(server.requests)) == ("failed", [], 0, 1)
    assert f"({cause})" in run.error
    assert run.usage.output_tokens == 5


@pytest.mark.parametrize(
    "reply",
    [["Half a sen", Finish("content_filter")], [Finish("content_filter")], Refusal(400, "Filtered", "content_filter")],
)
async def test_a_filtered_request_fails_and_does_not_go_to_the_fallback(running, model, reply):
    async with running(fallback_model="openai:other") as runtime:
        model.play(reply, "From the fallback")
        run = await ask(runtime)

    assert (run.status, "(content_filter" in run.error, len(model.requests)) == ("failed", True, 1)


async def test_a_refused_choice_of_a_model_without_tool_calling_does_not_run(tmp_path, model):
    async with with_a_till(scripted_settings(tmp_path, model, tool_calling="constrained")) as (runtime, till):
        model.play([BALANCE, Finish("content_filter")])
        run = await ask(runtime, "What is the balance?")

    assert (run.status, "(content_filter)" in run.error, till.reads) == ("failed", True, 0)


async def test_a_refused_summary_is_not_kept_and_the_chat_says_so(running, model):
    async with running(recent_messages=2) as runtime:
        model.play("One", "Two", ["The user", Finish("content_filter")], "Three")
        thread_id = None
        for _turn in range(3):
            run = await ask(runtime, thread_id=thread_id)
            thread_id = run.thread_id
        thread = await runtime.db.run(records.load_thread, (await runtime.accounts.first_admin()).id, thread_id)

    assert (run.answer, [record.run.summary for record in thread]) == ("Three", [None] * 3)
    assert "(content_filter)" in run.notices[0]


async def test_a_workflow_gets_no_value_from_a_refused_reply(runtime, admin, model):
    class Verdict(BaseModel):
        pay: bool

    model.play(["Working", pause := Pause()], ['{"pay": true}', Finish("content_filter")])
    run = await runtime.sessions.start(admin, "Hold a run open", caller="api")
    await asyncio.to_thread(pause.wait)
    client = ModelClient(run.ctx, runtime.db, runtime.models, await runtime.models.ready())
    with pytest.raises(ModelRefused, match="content_filter"):
        await ask_for_value(client, Verdict, "Decide.", [], None)
    pause.release()
    await run.settled()
