"""The model knows its budget of calls, says where it stands at the limit, and can go on from there."""

import re

from glassdesk.core.tools import Result
from glassdesk.store import records
from tests.support.in_process import ask
from tests.support.scripted_model import Call

BALANCE = Call("till__balance")


def results_in(request):
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


async def notices_of(runtime, run):
    record = await runtime.db.run(records.load_run, (await runtime.accounts.first_admin()).id, run.id)
    return [message.text for message in record.messages if message.role == "notice"]


async def test_the_budget_is_stated_and_results_count_down_only_the_last_calls(runtime, till, model):
    model.play([BALANCE] * 19, BALANCE, BALANCE, "Done.")
    run = await ask(runtime)

    *early, twentieth, last = results_in(model.requests[-1])
    assert "up to 25 tool calls" in model.requests[0]["messages"][0]["content"]
    assert "calls left" not in str(early)
    assert twentieth.startswith("(Tool calls left for this message: 5 of 25.)\n")
    assert last.startswith("(Tool calls left for this message: 4 of 25.)\n")
    assert await notices_of(runtime, run) == []


async def test_at_the_limit_the_model_must_answer_and_the_next_message_has_a_new_budget(runtime, till, model):
    till.replies = [Result(f"balance {number}") for number in range(26)]
    model.play([BALANCE] * 24, [BALANCE] * 3, "Two remain.", BALANCE, "Done.")
    run = await ask(runtime)

    last = model.requests[-1]["messages"][-1]
    assert (run.status, run.answer, len(run.steps)) == ("done", "Two remain.", 25)
    assert [request.get("tool_choice") for request in model.requests] == [None, None, "none"]
    assert last["role"] == "tool"
    assert re.match(r"\(.* 2 more calls .* not made\. You have no tool calls left", last["content"])
    assert "used all its 25 tool calls" in (await notices_of(runtime, run))[0]

    assert (await ask(runtime, "Continue", thread_id=run.thread_id)).answer == "Done."
    assert sorted(results_in(model.requests[-1])) == sorted(f"balance {number}" for number in range(26))


async def test_results_that_overfill_the_window_can_still_be_read_after_the_limit(runtime, till, model):
    till.replies = [Result("word " * 3000 + "the end")] * 25
    model.play([BALANCE] * 25, "More remain.")
    run = await ask(runtime)
    assert "no tool calls left" in results_in(model.requests[-1])[-1]

    model.play("Where was I?")
    await ask(runtime, "Continue", thread_id=run.thread_id)
    (request,) = model.requests
    assert len(results_in(request)) == 25

    result, start = re.search(r'result "(\w+)" and start (\d+)', results_in(request)[0]).groups()
    model.play("Summary.", Call("desk__read_result", result=result, start=int(start)), "Done.")
    assert "the end" in (await ask(runtime, "Read on", thread_id=run.thread_id)).steps[0].result
