"""A small model does not retell what a workflow has worded."""

import pytest
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from glassdesk.inference.constrained.reply import ConstrainedReply
from glassdesk.inference.constrained.tool_grammar import NO_PARAMETERS
from glassdesk.inference.prompt import Prompt

ANSWER = '{"answer": "Paid twice: 5"}'


@pytest.mark.parametrize(
    ("tool", "result", "status", "said"),
    [
        ("workflows__reconcile", ANSWER, "success", "Paid twice: 5"),
        ("workflows__reconcile", '{"doubts": ["A page is missing."], "answer": "Paid twice: 5"}', "success", "Retold."),
        ("workflows__reconcile", ANSWER, "error", "Retold."),
        ("bank__reconcile", ANSWER, "success", "Retold."),
    ],
)
async def test_only_a_workflows_plain_answer_is_passed_on(tool, result, status, said):
    prompt = Prompt("Help.", [{"name": tool, "description": "Reconcile.", "parameters": NO_PARAMETERS}])
    messages = [
        HumanMessage("Reconcile it"),
        AIMessage("", tool_calls=[{"id": "1", "name": tool, "args": {}}]),
        ToolMessage(result, tool_call_id="1", status=status),
    ]
    chat = GenericFakeChatModel(messages=iter(['[{"reply": "Retold."}]']))
    reply = ConstrainedReply(chat, lambda _schema: {}, False, prompt, messages)

    assert "".join([chunk.text async for chunk in reply.stream()]) == said
