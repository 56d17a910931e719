"""Builds what the model reads from the stored record.

Calls and results both come from the steps, so no call can be without its result, nor a result without its call.
"""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage

from glassdesk.agent.aliases import alias
from glassdesk.agent.pictures import Pictures
from glassdesk.agent.window import RESULT_SHARE, cut, cut_result
from glassdesk.core.steps import SUCCEEDED, Step, StepStatus
from glassdesk.core.tools import UPLOADS, short_id
from glassdesk.inference.prompt import SENT_ON, TYPED
from glassdesk.inference.reasoning import REPLAY
from glassdesk.store.records import RunRecord
from glassdesk.store.tables.runs import MessageRow, StepRow
from glassdesk.toolbox.mcp.synthetic_tools import GET_PROMPT

# These stand before a result. Only Anthropic's protocol has a field for a failure, and a tool's own text may hide one.
_NOT_ENDED = "(This call has not ended.)\n"
_STATUS_NOTES: dict[StepStatus, str] = {
    "running": _NOT_ENDED,
    "waiting": _NOT_ENDED,
    "ok": "",
    "cached": "",
    "error": "(This call failed.)\n",
    "denied": "(This call was not allowed: the tool did not run.)\n",
    "mocked": "(Only simulated: the tool did not run.)\n",
    "cancelled": "(This call was stopped before it ended.)\n",
    "unknown": "(This call got no reply: its outcome is unknown.)\n",
}


def history(records: Sequence[RunRecord], window: int, pictures: Pictures | None = None) -> list[AnyMessage]:
    return [message for record in records for message in _turn(record, window, (pictures or {}).get(record.run.id))]


def _turn(record: RunRecord, window: int, pictures: list[dict[str, Any]] | None) -> Iterator[AnyMessage]:
    asked, messages = record.messages[0], {message.id: message for message in record.messages}
    attached = [_attachment(step, window) for step in record.attached]
    made = [step for step in record.tool_steps if step.message_id != asked.id]
    request = "\n\n".join([asked.text, *attached])
    # Its length may be why it failed, and it must not fail every later turn too.
    request = cut(request, window * RESULT_SHARE) if record.run.ending == "failed" else request
    content: Any = [{"type": "text", "text": request}, *pictures] if pictures else request
    yield HumanMessage(content, response_metadata={SENT_ON: record.day, TYPED: asked.text})
    for message_id, rows in groupby(made, key=lambda step: step.message_id):
        steps = [Step.model_validate(row) for row in rows]
        calls = [
            {"id": short_id(step.id), "name": alias(step.server, step.tool), "args": step.arguments} for step in steps
        ]
        yield _said(messages.get(message_id or ""), tool_calls=calls)
        yield from (result_message(step, window) for step in steps)
    if record.run.ending:
        # Closing every turn keeps a model from taking up a request that was stopped.
        last_step = made[-1].seq if made else 0
        said = [row for row in record.messages if row.role == "assistant" and row.seq > last_step and row.text.strip()]
        yield _said(said[-1]) if said else AIMessage("(This request ended without an answer.)")


def _said(row: MessageRow | None, **more: Any) -> AIMessage:
    return AIMessage(
        row.text if row and row.text.strip() else "", additional_kwargs={REPLAY: row.replay if row else None}, **more
    )


def _attachment(step: StepRow, window: int) -> str:
    text = _STATUS_NOTES[step.status] + cut_result(step.result or step.status, short_id(step.id), window * RESULT_SHARE)
    if step.tool == GET_PROMPT and step.status == "ok":
        return text
    name = step.arguments.get("uri") or step.arguments.get("file") or step.tool
    source = json.dumps(f"upload:{name}" if step.server == UPLOADS else f"{step.server}: {name}", ensure_ascii=False)
    return f"<attachment source={source}>\n{text}\n</attachment>"


def result_message(step: Step, window: int, note: str = "") -> ToolMessage:
    note += _STATUS_NOTES[step.status]
    id, whole = short_id(step.id), step.result if step.result and step.result.strip() else step.status
    status = "success" if step.status in SUCCEEDED else "error"
    # The artifact is not sent. It lets the result be cut shorter when the window fills.
    text = note + cut_result(whole, id, window * RESULT_SHARE)
    return ToolMessage(text, tool_call_id=id, status=status, artifact=(note, whole))
