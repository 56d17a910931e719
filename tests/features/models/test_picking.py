"""A user picks one of the models that they are offered, and all of the chat's work goes to it."""

import pytest

from glassdesk.agent.assistants import Assistant
from glassdesk.features.models.access import AccessAdmin
from glassdesk.features.models.service import ModelAdmin
from glassdesk.features.routines.launcher import Launcher
from glassdesk.features.routines.work import Work
from glassdesk.inference.choice import ModelChoice
from tests.support.in_process import ask, upload, use
from tests.support.offers import join, offer
from tests.support.routine_jobs import READ, Job, pay
from tests.support.scripted_model import Call, Refusal

WORKFLOW = """
from pydantic import BaseModel
from glassdesk.workflows import *

class Count(BaseModel):
    n: int

@workflow()
async def count_up(flow: Flow, given: Inputs) -> Output:
    "Counts."
    return Output(answer=str((await flow.ask(Count, "Count.")).n))
"""


async def test_the_list_has_what_the_callers_groups_get_with_their_default(runtime, client, own):
    async def listed():
        return [(each["name"], each["default"]) for each in (await client.get("/api/models")).json()]

    assert (await client.get("/api/models")).json() == [{"name": "scripted", "default": True}]
    await offer(runtime, "Large", own, ["finance"])
    await offer(runtime, "Small", own)
    await runtime.service(AccessAdmin).set_default("Large", None)
    assert await listed() == [("scripted", True), ("Small", False)]
    await join(runtime, "Finance")
    assert await listed() == [("Large", True), ("scripted", False), ("Small", False)]
    await runtime.service(AccessAdmin).set_default(None, ["Sales"])
    assert await listed() == [("Large", True), ("Small", False)]
    assert (await client.get("/api/models", headers={"Authorization": ""})).status_code == 401


async def test_a_chat_keeps_its_pick_and_each_answer_names_its_model(runtime, client, model, own):
    async def chat(**body):
        return await client.post("/agent/chat", json={"message": "Hello", **body})

    await offer(runtime, "Own", own, key="own-key", input_price=1000, output_price=0)
    await offer(runtime, "Board", own, ["Board"])
    own.play("One", "Two")
    model.play("Three", "Four")
    first = (await chat(model="Own")).json()
    thread_id = first["thread_id"]
    for name in ("Board", "No such", ""):
        refusal = await chat(thread_id=thread_id, model=name)
        assert (refusal.status_code, "scripted, Own" in refusal.text) == (403, True)
    later = [await chat(thread_id=thread_id), await chat(thread_id=thread_id, model="scripted"), await chat()]

    answers = [(run["answer"], run["model"]) for run in [first, *(reply.json() for reply in later)]]
    assert answers == [("One", "Own"), ("Two", "Own"), ("Three", "scripted"), ("Four", "scripted")]
    assert (first["usage"]["cost"], set(own.keys), set(model.keys)) == (pytest.approx(0.01), {"own-key"}, {"none"})


async def test_an_answer_of_the_fallback_says_so(runtime, model, own):
    await offer(runtime, "Own", own)
    await runtime.models.choose_fallback(ModelChoice(provider="openai", name="spare", base_url=model.url))
    own.play(Refusal(401))
    model.play("Hello")
    run = await ask(runtime, model="Own")
    assert (run.model, run.notices) == ("spare", ["Own did not answer, so spare was asked instead."])


async def test_a_pick_goes_before_an_assistants_own_model(runtime, model, own):
    await offer(runtime, "Own", own)
    await runtime.assistants.save(Assistant(name="clerk", instructions="Help.", model="openai:clerks"))
    model.play("Hello")
    own.play("Hello")
    runs = [await ask(runtime, assistant="clerk"), await ask(runtime, assistant="clerk", model="Own")]
    assert [run.model for run in runs] == ["clerks", "Own"]


async def test_reasoning_goes_back_only_to_the_model_that_wrote_it(runtime, model, own):
    await offer(runtime, "Own", own)
    model.play([{"reasoning_content": "Thought of the main one."}, "One"], "Three")
    own.play([{"reasoning_content": "Thought of our own."}, "Two"])
    thread_id = (await ask(runtime)).thread_id
    await ask(runtime, thread_id=thread_id, model="Own")
    await ask(runtime, thread_id=thread_id, model="scripted")

    assert ("One" in str(own.requests), "Thought of" in str(own.requests)) == (True, False)
    assert ("the main one" in str(model.requests[1]), "our own" in str(model.requests[1])) == (True, False)


async def test_a_chats_summary_and_its_workflows_use_its_model(running, tmp_path, model, own):
    (folder := tmp_path / "data" / "agents").mkdir(parents=True)
    (folder / "count_up.py").write_text(WORKFLOW)
    async with running(recent_messages=2) as runtime:
        await offer(runtime, "Own", own)
        own.play("One", "Two", "The summary", Call("workflows__count_up"), "Seven")
        own.answer(Count={"n": 7})
        thread_id = (await ask(runtime, model="Own")).thread_id
        await ask(runtime, thread_id=thread_id)
        called = await ask(runtime, thread_id=thread_id)
        admin = await runtime.accounts.first_admin()
        work = Work(kind="workflow", target="count_up")
        for where in ({"thread_id": thread_id}, {"model": "Own"}):
            started = await runtime.service(Launcher).start(admin, work, caller="chat", **where)
            await started.task
            report = await runtime.sessions.report(admin, started.id)
            assert (report.status, report.model) == ("done", "Own")

    assert (called.answer, {step.status for step in called.steps}) == ("Seven", {"ok"})
    assert (own.requests[2]["messages"][0]["content"].startswith("Summarise"), model.requests) == (True, [])


@pytest.mark.slow
async def test_a_documents_summary_uses_the_chats_model(runtime, model, own):
    await offer(runtime, "Own", own, window=2000)
    own.reply_to = lambda request: ["A note (p. 1)"]
    thread_id = (await ask(runtime, model="Own")).thread_id
    await upload(runtime, "terms.txt", b"The fee is due in March. " * 400)
    step = await use(runtime, "uploads", "summarise_document", thread_id, file="terms.txt")
    assert ("A note" in step.result, "due in March" in str(own.requests), model.requests) == (True, True, [])


async def test_a_routines_text_is_written_by_the_chats_model(runtime, admin, till, model, own):
    job = Job(runtime, admin, till, model)
    await job.record("Deal with it", [{"total": 950}], READ, pay(body="Sales rose"))
    await offer(runtime, "Own", own)
    own.play("Hello", "It is 777.")
    thread_id = (await ask(runtime, model="Own")).thread_id
    assert (await job.play({"total": 777}, thread_id=thread_id), model.requests) == ([{"body": "It is 777."}], [])


async def test_a_long_result_is_read_in_pages_that_fit_the_models_own_window(runtime, admin, till, own):
    await offer(runtime, "Own", own, window=8000)
    own.play(READ, "Read.")
    till.replies = ["word " * 20_000]
    run = await ask(runtime, model="Own")
    result = run.steps[0].id[-9:]
    pages = [await use(runtime, "desk", "read_result", run.thread_id, result=result)]
    await ask(runtime, thread_id=run.thread_id, model="scripted")
    pages.append(await use(runtime, "desk", "read_result", run.thread_id, result=result))
    assert 1000 < len(pages[0].result) < len(pages[1].result) / 2


async def test_a_chat_whose_model_is_withdrawn_goes_nowhere_until_its_user_picks_another(runtime, till, model, own):
    async def withdraw(_call):
        await runtime.service(ModelAdmin).remove_offer("Own")
        return await till.call(till.versions()[1], {}, None)

    await offer(runtime, "Own", own)
    own.play(READ, "Never asked for")
    model.play("Hello")
    till.replies = [withdraw]
    stopped = await ask(runtime, model="Own")
    refused = await ask(runtime, thread_id=stopped.thread_id)

    assert stopped.error == refused.error == "The model Own is not open to you: pick one of these: scripted"
    assert (len(own.requests), model.requests) == (1, [])
    assert (await ask(runtime, thread_id=stopped.thread_id, model="scripted")).answer == "Hello"
