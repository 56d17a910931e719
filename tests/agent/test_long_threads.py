import json
import re

import pytest

from glassdesk.agent.window import count_tokens
from glassdesk.core.tools import Result
from glassdesk.store import records
from glassdesk.toolbox.results import of_text
from tests.support.in_process import ask
from tests.support.scripted_model import Call, Refusal

pytestmark = pytest.mark.slow


def is_for_summary(request):
    return request["messages"][0]["content"].startswith("Summarise")


@pytest.fixture
def summaries(model, monkeypatch):
    """What the next requests for a summary get. Past that, each repeats the notes that it was shown."""
    scripted, reply_to = [], model.reply_to

    def reply(request):
        if not is_for_summary(request):
            return reply_to(request) if model.replies else ["Fine."]
        notes = re.findall(r"note-\d+", request["messages"][1]["content"])
        return [scripted.pop(0) if scripted else "SUMMARY " + " ".join(notes)]

    monkeypatch.setattr(model, "reply_to", reply)
    return scripted


async def talk(runtime, numbers, thread_id=None, padding=""):
    for number in numbers:
        run = await ask(runtime, f"note-{number} {padding}", thread_id=thread_id)
        assert (run.status, run.answer) == ("done", "Fine."), run.error
        thread_id = run.thread_id
    return run


def notes_in(messages):
    return [int(number) for number in re.findall(r"note-(\d+)", json.dumps(messages))]


async def test_twenty_messages_stay_verbatim_and_older_ones_are_summarised_out_of_sight(
    runtime, admin, model, summaries
):
    run = await talk(runtime, range(16))
    system, *messages = model.requests[-1]["messages"]

    assert (notes_in(system), notes_in(messages), len(messages)) == (list(range(5)), list(range(5, 16)), 21)
    assert sum(map(is_for_summary, model.requests)) == 1
    assert run.usage.input_tokens == 20
    feeds = await runtime.sessions.feeds(admin, run.thread_id)
    assert len(feeds) == 16
    assert "SUMMARY" not in str([feed.events for feed in feeds])


@pytest.mark.parametrize("failure", [Refusal(429), " "])
async def test_a_failed_summary_loses_nothing_and_is_tried_again(running, model, summaries, failure):
    summaries.append(failure)
    async with running(recent_messages=4) as runtime:
        run = await talk(runtime, range(4))
        assert notes_in(model.requests[-1]["messages"][1:]) == [0, 1, 2, 3]

        await talk(runtime, range(4, 8), run.thread_id)
        assert notes_in(model.requests[-1]["messages"]) == list(range(8))
        assert "SUMMARY" in model.requests[-1]["messages"][0]["content"]


async def test_an_edit_takes_what_it_replaces_out_of_the_summary(running, model, summaries):
    async with running(recent_messages=2) as runtime:
        run = await talk(runtime, range(6))
        thread = await runtime.db.run(records.load_thread, (await runtime.accounts.first_admin()).id, run.thread_id)
        await ask(runtime, "note-99", thread_id=run.thread_id, replaces=thread[2].run.id)

    assert notes_in(model.requests[-1]["messages"]) == [0, 1, 99]


async def test_long_messages_are_summarised_sooner_so_that_every_request_fits(running, model, summaries):
    async with running(context_tokens=3000) as runtime:
        await talk(runtime, range(9), padding="字" * 500)

    assert notes_in(model.requests[-1]["messages"]) == list(range(9))
    sent = [json.dumps([each["messages"], each.get("tools")], ensure_ascii=False) for each in model.requests]
    assert max(map(count_tokens, sent)) < 3000


async def test_many_large_results_in_one_turn_still_fit(runtime, till, model):
    till.replies = ["word " * 20_000] * 16
    model.play([Call("till__balance")] * 8, [Call("till__balance")] * 8, "Done.")

    assert (await ask(runtime)).status == "done"
    assert max(count_tokens(json.dumps(request)) for request in model.requests) < 32_000
    assert sum(message["role"] == "tool" for message in model.requests[-1]["messages"]) == 16


async def test_the_model_reads_on_in_a_result_that_was_cut_but_not_from_another_chat(runtime, till, model):
    whole = "".join(f"line {number}\n" for number in range(40_000))
    till.replies = [of_text(whole, str), Result("short")]
    model.play(Call("till__search"), "It is long.")
    run = await ask(runtime)
    read, result, start = re.fullmatch(
        r'(?s)(.*)\n\[Cut.* result "(\w+)" and start (\d+)\.]', model.requests[-1]["messages"][-1]["content"]
    ).groups()
    assert "desk__read_result" in model.offered
    assert "desk__read_result" not in str(model.requests[0])

    reads = [Call("desk__read_result", result=result, **how) for how in ({"start": int(start)}, {"find": "LINE 39999"})]
    model.play(reads, "Read.", reads[0], "No.")
    await ask(runtime, thread_id=run.thread_id)
    page, end = (message["content"] for message in model.requests[-1]["messages"][-2:])
    assert whole.startswith(read + page.rpartition("\n[Characters")[0])
    assert end.endswith(f"line 39999\n\n[Characters {len(whole) - 211} to {len(whole)} of {len(whole)}.]")
    assert (await ask(runtime)).steps[0].status == "error"


async def test_the_last_turn_stays_while_it_fits_and_japanese_arguments_count_as_they_are_sent(running, model):
    async with running(context_tokens=8000) as runtime:
        model.play("Read.", Call("memories__recall", query="在庫" * 400), "Yes.")
        first = await ask(runtime, "clause " * 2500 + "the end")
        run = await ask(runtime, "What does it end with?", thread_id=first.thread_id)

    assert (run.status, "the end" in str(model.requests[-1])) == ("done", True)
