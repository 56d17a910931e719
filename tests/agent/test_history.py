from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st
from langchain_core.messages import convert_to_openai_messages

from glassdesk.agent.history import build_history
from glassdesk.agent.markup import ThinkingSplitter
from glassdesk.agent.window import fit_to_window
from glassdesk.store.records import RunRecord
from glassdesk.store.tables.base import new_id
from glassdesk.store.tables.runs import MessageRow, RunRow, StepRow
from tests.support.scripted_model import violation

texts = st.sampled_from(["", " ", "Words", "字" * 3000])
steps = st.fixed_dictionaries(
    {
        "kind": st.sampled_from(["tool", "tool", "thinking"]),
        "tool": st.sampled_from(["find", "", "a/b", "探す"]),
        "status": st.sampled_from(["ok", "error", "running", "waiting", "cancelled", "unknown", "denied"]),
        "result": st.none() | texts,
    }
)
# A reply may be missing from the record although its steps are there, and the other way round.
replies = st.tuples(st.none() | texts, st.lists(steps, max_size=3))
runs = st.tuples(
    st.lists(steps, max_size=1), st.lists(replies, max_size=3), st.sampled_from(["done", "failed", "cancelled"])
)


def record_of(attached, replies, ending):
    record = RunRecord(RunRow(ending=ending), [asked := MessageRow(role="user", text="Please", seq=0)])
    for place, (text, made) in enumerate([(None, attached), *replies]):
        message = MessageRow(role="assistant", text=text, seq=place * 10) if place else asked
        record.messages += [] if text is None else [message]
        for number, step in enumerate(made, 1):
            row = StepRow(id=new_id(), message_id=message.id, seq=place * 10 + number, server="s", arguments={}, **step)
            record.steps.append(row)
    return record


@given(st.lists(runs, max_size=4), st.lists(replies, max_size=2), st.sampled_from([8_000, 100_000]))
def test_any_history_is_one_that_a_strict_provider_accepts(past, so_far, window):
    so_far = [(text and text[:10], [step | {"result": "r"} for step in made]) for text, made in so_far]
    records = [*(record_of(*run) for run in past), record_of([], so_far, None)]
    messages = convert_to_openai_messages(fit_to_window(build_history(records, window), window, used=0))

    assert violation({"messages": messages}) is None
    assert (messages[0]["role"], messages[-1]["role"] in ("user", "tool")) == ("user", True)
    assert all(message["content"].strip() or message.get("tool_calls") for message in messages)
    assert all(message["content"].strip() or not message["content"] for message in messages)
    assert ["user", "user"] not in [[first["role"], then["role"]] for first, then in pairwise(messages)]


@given(st.lists(st.sampled_from(["<think>", "</think>", "<", "</", "a", " ", "<th"]), max_size=8), st.integers(1, 9))
def test_any_chunking_folds_the_same_thinking(parts, size):
    def folded(pieces):
        splitter = ThinkingSplitter()
        passed_on = [*map(splitter.add, pieces), splitter.flush()]
        return ["".join(side) for side in zip(*passed_on, strict=True)]

    whole = "".join(parts)
    assert folded(whole[start : start + size] for start in range(0, len(whole), size)) == folded([whole])
