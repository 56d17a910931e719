"""Builds what the model reads from the stored record.

Calls and results both come from the steps, so no call can be without its result, nor a result without its call.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage

from glassdesk.agent.aliases import alias_for
from glassdesk.agent.compact_rows import compact_rows
from glassdesk.agent.pictures import Pictures
from glassdesk.agent.window import RESULT_SHARE, cut, cut_result, describe_reading_on
from glassdesk.core.apps import APP
from glassdesk.core.builtin_servers import is_upload, keeps_rows_in_parts
from glassdesk.core.steps import SUCCEEDED, Step, StepStatus
from glassdesk.core.tools import short_id
from glassdesk.inference.prompt import SENT_ON, TYPED, describe_memories
from glassdesk.inference.reasoning import REPLAY
from glassdesk.store.records import RunRecord, turns_of
from glassdesk.store.tables.runs import MessageRow, StepRow
from glassdesk.toolbox.embedded_files import name_files_in
from glassdesk.toolbox.mcp.synthetic_tools import GET_PROMPT
from glassdesk.toolbox.table_text import describe_for_model

# A note goes before each result, since only Anthropic's protocol has a field for a failure,
# and a tool's own text may hide one.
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
_INCOMPLETE = "(Incomplete: rows are missing, so say that a total or a count from this is not the whole.)\n"


def build_history(
    records: Sequence[RunRecord],
    window: int,
    pictures: Pictures | None = None,
    uses_tables: bool = False,
    recalled: Mapping[str, str] | None = None,
) -> list[AnyMessage]:
    """Returns the runs as messages. If the model `uses_tables`, it reads their names, and a sample of a large one."""
    pictures = pictures or {}
    recalled = recalled or {}
    messages: list[AnyMessage] = []
    for turn in turns_of([record for record in records if _concerns_model(record)]):
        first = turn[0]
        messages.append(_request_of(first, window, pictures.get(first.run.id), recalled.get(first.run.id, "")))
        for record in turn:
            messages += _calls_of(record, window, uses_tables)
        # Closing every turn keeps a model from taking up a request that was stopped.
        if turn[-1].run.ending:
            messages.append(_answer_of(turn[-1]))
    return messages


def _concerns_model(record: RunRecord) -> bool:
    """Tells whether a model reads this run. Of an app's calls, it reads only those that may have changed something."""
    return record.run.caller != APP or any(step.may_have_written for step in record.steps)


def _calls_of(record: RunRecord, window: int, uses_tables: bool) -> Iterator[AnyMessage]:
    """Yields each round of a run's calls, with its results."""
    rows_by_id = {message.id: message for message in record.messages}
    for message_id, rows in groupby(record.chosen_steps, key=lambda step: step.message_id):
        steps = [Step.model_validate(row) for row in rows]
        calls = [
            {"id": short_id(step.id), "name": alias_for(step.server, step.tool), "args": step.arguments}
            for step in steps
        ]
        yield _ai_message_of(rows_by_id.get(message_id or ""), tool_calls=calls)
        for step in steps:
            yield build_result_message(step, window, uses_tables=uses_tables)


def _request_of(record: RunRecord, window: int, pictures: list[dict[str, Any]] | None, memories: str) -> HumanMessage:
    typed = record.messages[0].text
    attachments = [_format_attachment(step, window) for step in record.attached]
    text = "\n\n".join([typed, *attachments])
    if record.run.ending == "failed":
        # Its length may be why it failed, and it must not fail every later turn too.
        text = cut(text, window * RESULT_SHARE)
    if memories:
        text = f"<memories>\n{describe_memories(memories)}\n</memories>\n\n{text}"
    content: Any = text
    if pictures:
        content = [{"type": "text", "text": text}, *pictures]
    return HumanMessage(content, response_metadata={SENT_ON: record.day, TYPED: typed})


def _answer_of(record: RunRecord) -> AIMessage:
    after_seq = max((step.seq for step in record.chosen_steps), default=0)
    answers = [row for row in record.messages if row.role == "assistant" and row.seq > after_seq and row.text.strip()]
    if not answers:
        return AIMessage("(This request ended without an answer.)")
    return _ai_message_of(answers[-1])


def _ai_message_of(row: MessageRow | None, **fields: Any) -> AIMessage:
    if row is None:
        return AIMessage("", additional_kwargs={REPLAY: None}, **fields)
    text = row.text if row.text.strip() else ""
    return AIMessage(text, additional_kwargs={REPLAY: row.replay}, **fields)


def _format_attachment(step: StepRow, window: int) -> str:
    text = _STATUS_NOTES[step.status] + cut_result(step.result or step.status, short_id(step.id), window * RESULT_SHARE)
    if step.tool == GET_PROMPT and step.status == "ok":
        return text
    name = step.arguments.get("uri") or step.arguments.get("file") or step.tool
    source = f"upload:{name}" if is_upload(step.server) else f"{step.server}: {name}"
    return f"<attachment source={json.dumps(source, ensure_ascii=False)}>\n{text}\n</attachment>"


def build_result_message(step: Step, window: int, note: str = "", uses_tables: bool = False) -> ToolMessage:
    note += _STATUS_NOTES[step.status]
    call_id = short_id(step.id)
    whole: str = step.status
    if step.result and step.result.strip():
        whole = name_files_in(step)
    status = "success" if step.status in SUCCEEDED else "error"
    text = cut_result(whole, call_id, window * RESULT_SHARE)
    if uses_tables:
        table_note, table_text = describe_for_model(step)
        note += table_note
        if step.table_outline and step.table_outline.sample:
            text = cut(table_text, window * RESULT_SHARE)
            if not keeps_rows_in_parts(step.server, step.tool):
                text += f"\n{describe_reading_on(call_id, 0)}"
        else:
            text = compact_rows(step, text)
    elif not step.complete:
        note += _INCOMPLETE
    # The artifact is not sent. It lets the result be cut shorter when the window fills.
    return ToolMessage(note + text, tool_call_id=call_id, status=status, artifact=(note, whole))
