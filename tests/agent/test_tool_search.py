import pytest

from glassdesk.store import policies
from tests.support.in_process import add_server, ask
from tests.support.raw_server import tool
from tests.support.scripted_model import Call

pytestmark = pytest.mark.slow

OURS = ["memories__remember", "memories__recall", "memories__forget"]
USEFUL = [
    tool("sendInvoice", reads=False, description="Mail an invoice to a customer."),
    tool("rain_radar", description="Where it rains now."),
    tool("kc", description="查询商品库存"),
]


def search(**arguments):
    return Call("desk__search_tools", **arguments)


async def with_tools(runtime, raw, count):
    fillers = [tool(f"filler_{number}", description="Does a thing.") for number in range(count - len(USEFUL))]
    raw.replies["tools/list"] = {"tools": fillers + USEFUL}
    await add_server(runtime, "big", raw)


def theirs(model):
    return [name.removeprefix("big__") for name in model.offered if name.startswith("big__")]


@pytest.mark.parametrize(("count", "offered", "can_search"), [(30, 30, False), (31, 8, True)])
async def test_above_thirty_tools_only_the_best_few_are_offered(runtime, raw, model, count, offered, can_search):
    await with_tools(runtime, raw, count)
    model.play("Hello.")
    await ask(runtime, "Send the invoices, and do a thing")

    assert (len(theirs(model)), len(model.requests)) == (offered, 1)
    assert "sendInvoice" in theirs(model)
    assert {*OURS, "data__query", "workflows__ticket_triage"} < set(model.offered)
    assert ("desk__search_tools" in model.offered) == can_search


@pytest.mark.parametrize("message", ["Which region sold the most?", "Schick das bitte an Frau Weber"])
async def test_among_many_tools_every_built_in_one_is_offered_whatever_the_words(runtime, raw, model, message):
    model.play("Hello.", "Hello.")
    await ask(runtime, "Hello")
    built_in = set(model.offered)
    await with_tools(runtime, raw, 31)
    await ask(runtime, message)

    assert {"data__query", "mailer__send_mail", "charts__draw_chart"} < built_in < set(model.offered)


async def test_a_small_window_holds_some_built_in_tools_back_and_a_search_finds_them(running, model):
    async with running(context_tokens=4000) as runtime:
        model.play(search(server="schedules"), "Hello.")
        await ask(runtime, "Which region sold the most?")

    first = {each["function"]["name"]: each["function"] for each in model.requests[0]["tools"]}
    assert "data__query" in first
    assert "schedules__create_schedule" not in first
    assert "schedules" in first["desk__search_tools"]["description"]
    assert "schedules__create_schedule" in model.offered


async def test_a_search_unfolds_tools_as_a_step_and_what_was_used_stays(runtime, raw, model):
    await with_tools(runtime, raw, 200)
    model.play(search(query="库存"), Call("big__kc"), "Eight.", "Fine.", "Fine.")
    run = await ask(runtime, "Hello")

    assert [(step.server, step.tool, step.status) for step in run.steps] == [
        ("desk", "search_tools", "ok"),
        ("big", "kc", "ok"),
    ]
    assert ("big__kc" in run.steps[0].result, "by words" in run.steps[0].result) == (True, True)
    assert ["big__kc" in str(request["tools"]) for request in model.requests] == [False, True, True]
    for _turn in range(2):
        await ask(runtime, "Thanks", thread_id=run.thread_id)
    assert "kc" in theirs(model)
    assert model.requests[-1]["tools"] == model.requests[1]["tools"]


async def test_a_search_by_server_and_an_answer_to_a_question_get_their_tools(runtime, raw, model):
    await with_tools(runtime, raw, 40)
    model.play("Which customer?", search(server="nope"), search(server="Big"), "Done.")
    first = await ask(runtime, "Send an invoice")
    unknown, known = (await ask(runtime, "Acme", thread_id=first.thread_id)).steps

    assert "big__sendInvoice" in str(model.requests[1]["tools"])
    assert (unknown.status, "servers: big, " in unknown.result) == ("error", True)
    assert (len(theirs(model)), "rain_radar" in known.result) == (13, True)


async def test_search_hides_what_policy_hides_and_the_gate_sees_the_real_tool(runtime, raw, model):
    await with_tools(runtime, raw, 40)
    await runtime.db.run(policies.change_settings, "big", "rain_radar", {"policy": "deny"})
    model.play([search(query="rain"), search(server="big")], [Call("big__rain_radar"), Call("big__sendInvoice")])
    run = await ask(runtime, "Does it rain?")

    assert "rain_radar" not in str(model.requests)
    assert ([step.status for step in run.steps], raw.calls) == (["ok", "ok", "denied", "waiting"], [])


async def test_tools_are_found_by_meaning_and_a_restart_embeds_none(running, raw, model, embeddings):
    counts = []
    for name in ("small", "small", "larger"):
        embeddings.texts.clear()
        async with running(embedding_model=f"openai:{name}", embedding_url=embeddings.url) as runtime:
            await with_tools(runtime, raw, 40)
            model.play("Yes.")
            await ask(runtime, "Do I need an umbrella?")
        assert "rain_radar" in theirs(model)
        counts.append(len(embeddings.texts))

    assert counts[0] == counts[2] == 41
    assert counts[1] == 1
    assert set(embeddings.keys) == {None}


async def test_the_best_tool_is_offered_even_if_it_alone_overruns_the_share_of_the_window(running, raw, model):
    schema = {"properties": {f"axis_{name}": {"type": "string", "description": "words " * 15} for name in range(90)}}
    raw.replies["tools/list"] = {"tools": [tool("chart", inputSchema=schema), *map(tool, map(str, range(40)))]}
    async with running(context_tokens=8000) as runtime:
        await add_server(runtime, "big", raw)
        model.play("Here.")
        await ask(runtime, "A chart")

    assert theirs(model) == ["chart"]
