"""A small model that runs away is stopped at once."""

import json

import pytest

from glassdesk.inference.constrained.runaways import is_looping
from tests.support.in_process import ask
from tests.support.scripted_model import Pause

COUNTING = " ".join(f"or town {number}" for number in range(100))


@pytest.mark.parametrize("text", ["Yes. " + "It is 5. " * 14, '[{"a":' + "\n " * 60, "在庫はあります。" * 15])
def test_a_loop_is_recognised(text):
    assert is_looping(text)


@pytest.mark.parametrize("text", [COUNTING, "|---" * 20, "This is one of four like items of a list. " * 4, ""])
def test_what_merely_repeats_is_no_loop(text):
    assert not is_looping(text)


@pytest.mark.slow
async def test_each_kind_of_reply_is_stopped_without_waiting_for_its_end(running, model):
    beginnings = [
        '[{"reply": "' + "I am happy to help. " * 7,
        '[{"ask_user": {"language": "English", "text": "' + COUNTING,
        '[{"list_tables": {"name": "' + COUNTING,
    ]
    async with running(tool_calling="constrained") as runtime:
        for beginning in beginnings:
            never = Pause()
            model.play([beginning, never])
            run = await ask(runtime, "Which tables are there?")
            never.release()
            assert (run.steps, "lost its way" in run.error, len(model.requests)) == ([], True, 1)

        model.play(json.dumps([{"reply": COUNTING * 2}]))
        assert (await ask(runtime, "Write me a long text")).answer == COUNTING * 2
