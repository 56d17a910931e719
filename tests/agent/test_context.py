import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.messages import AIMessage, AIMessageChunk, HumanMessage, ToolMessage

from glassdesk.agent.aliases import alias_for
from glassdesk.agent.history import build_result_message
from glassdesk.agent.reply import StreamedReply
from glassdesk.agent.window import count_tokens, fit_to_window
from glassdesk.core.errors import ModelError
from glassdesk.core.steps import Step

names = st.one_of(st.text("a_", min_size=1, max_size=4), st.text(min_size=1, max_size=90))


@given(st.sets(st.tuples(names, names), max_size=30))
def test_any_tools_get_distinct_names_that_every_provider_accepts(tools):
    aliases = {alias_for(*tool) for tool in tools}
    assert len(aliases) == len(tools)
    assert all(re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", name) for name in aliases)


@given(
    st.lists(st.dictionaries(st.text(max_size=4), st.integers()), min_size=1, max_size=3),
    st.integers(1, 9),
    st.sampled_from(["own", "zero", "none"]),
    st.sampled_from(["own", "repeated", "none"]),
)
def test_any_chunking_of_a_stream_gives_the_same_calls(arguments, size, indexes, ids):
    reply = StreamedReply()
    for place, text in enumerate(map(json.dumps, arguments)):
        for start in range(0, len(text), size):
            part = {
                "index": {"own": place, "zero": 0, "none": None}[indexes],
                "id": f"id{place}" if ids == "repeated" or (ids == "own" and not start) else None,
                "name": None if start else "tool",
                "args": text[start : start + size],
            }
            reply.add(AIMessageChunk("", tool_call_chunks=[part]))

    assert [call.arguments for call in reply.calls] == arguments


def test_old_turns_are_dropped_whole_to_fit_the_window():
    call = AIMessage("", tool_calls=[{"id": "1", "name": "t", "args": {}}])
    turns = [HumanMessage("old " * 2000), call, ToolMessage("r", tool_call_id="1"), AIMessage("a"), HumanMessage("new")]

    assert fit_to_window(turns, window=8000, used=0) == turns
    assert fit_to_window(turns, window=1000, used=0) == turns[-1:]
    with pytest.raises(ModelError, match="shorten the message"):
        fit_to_window(turns[:1], window=1000, used=0)


@pytest.mark.parametrize("letter", ["x", "字"])
def test_a_huge_result_is_cut_for_the_model_and_says_so(letter):
    step = Step(id="1", server="s", tool="t", arguments={}, status="ok", result=letter * 500_000)
    text = build_result_message(step, window=8000).text

    assert count_tokens(text) < 1300
    assert text.endswith(f'desk__read_result with result "1" and start {text.index(chr(10))}.]')


def calls_in(*parts, ending="stop"):
    reply = StreamedReply()
    for id, name, text in parts:
        reply.add(AIMessageChunk("", tool_call_chunks=[{"index": 0, "id": id, "name": name, "args": text}]))
    reply.add(AIMessageChunk("", response_metadata={"finish_reason": ending}))
    reply.finish()
    return [(call.name, call.arguments) for call in reply.calls]


@pytest.mark.parametrize(
    ("parts", "calls"),
    [
        ([("x", "a", '{"n": 1}'), ("x", "a", '{"n": 2}')], [("a", {"n": 1}), ("a", {"n": 2})]),
        ([(None, "a", '{"n"'), (None, "a", ": 1}")], [("a", {"n": 1})]),
        ([("x", "fi", ""), (None, "nd", "{}")], [("find", {})]),
        ([(None, "a", ""), (None, "b", "")], [("a", {}), ("b", {})]),
    ],
    ids=["one id for two", "name repeated", "name split", "no arguments"],
)
def test_other_dialects_give_the_calls_that_were_meant(parts, calls):
    assert calls_in(*parts) == calls


@pytest.mark.parametrize("ending", ["length", None])
def test_a_call_that_is_cut_off_after_its_name_has_no_valid_arguments(ending):
    assert calls_in(("x", "a", ""), ending=ending) == [("a", "")]
