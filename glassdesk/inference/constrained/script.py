"""Writes the conversation as plain chat, after an example chat with made-up tools.

A CPU reads slowly. So what changes least comes first, and a past turn is always written the same way, which lets the
model's server reuse what it has read.
"""

import json
import re
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolCall, ToolMessage

from glassdesk.inference.constrained.tool_grammar import ASK, DECLINE, REPLY, ToolGrammar
from glassdesk.inference.prompt import SENT_ON, TYPED, Prompt
from glassdesk.text.periods import periods_in

OTHER = "the user's"  # any language that we cannot tell
_NOTES = re.compile(r"\[pp?\. \d")

_PROTOCOL = f"""

Answer each message with a JSON list of tool calls, or with one of these:
- {ASK}: a tool fits, but the user has not given a value that it needs
- {DECLINE}: no tool does what is asked
- {REPLY}: talk, or report a result
Each new request for data or for a change needs a new tool call.
An argument marked ? is optional: give it if the user has said its value, and else leave it out."""

# A small model drifts into another language.
_AFTER_RESULT = {
    "English": "\n(Reply in English)",
    "中文": "\n(请用中文回答)",
    "日本語": "\n(日本語で)",
    OTHER: "\n(Reply in the language of my message)",
}
_ENGLISH = {
    "the",
    "what",
    "how",
    "which",
    "who",
    "when",
    "and",
    "for",
    "of",
    "is",
    "are",
    "our",
    "my",
    "please",
    "that",
}

_EXAMPLE_TOOLS = """Tools:
- get_invoice(invoice_id): Get an invoice's amount and due date.
- book_room(room, day): Reserve a meeting room.
- get_exchange_rate(currency): Get today's rate of a currency.
- remember_note(text): Keep a note for later.

"""
_EXAMPLE: list[tuple[str, list[dict[str, Any]]]] = [
    (_EXAMPLE_TOOLS + "Mark INV-80 as paid", [{DECLINE: {"language": "English", "text": "Sorry, I cannot do that."}}]),
    ("Great, thank you", [{REPLY: "You are welcome."}]),
    ("会議室を予約したい", [{ASK: {"language": "日本語", "text": "どの会議室を、いつ予約しますか？"}}]),
    ("把发票 INV-81 作废", [{DECLINE: {"language": "中文", "text": "抱歉，我没有能做这件事的工具。"}}]),
    ("締め日は金曜だと覚えて", [{"remember_note": {"text": "締め日は金曜"}}]),
    ("Result: saved true" + _AFTER_RESULT["日本語"], [{REPLY: "締め日は金曜だと覚えました。"}]),
    (
        "When is INV-77 due, and what is the euro at?",
        [{"get_invoice": {"invoice_id": "INV-77"}}, {"get_exchange_rate": {"currency": "EUR"}}],
    ),
    (
        "Result: invoice_id INV-77, amount 310, due 2023-03-09\nResult: currency EUR, rate 1.08"
        + _AFTER_RESULT["English"],
        [{REPLY: "INV-77 is due on 2023-03-09, and the euro is at 1.08."}],
    ),
]


def build_opening(prompt: Prompt, grammar: ToolGrammar, with_example: bool) -> list[BaseMessage]:
    """Returns what the model reads before the conversation: the instructions, perhaps the example, and the tools."""
    about_chat = "\n".join(filter(None, [prompt.project_note, prompt.summary_note]))
    if not with_example:
        parts = [prompt.instructions + _PROTOCOL, f"Tools:\n{grammar}", prompt.today_note, about_chat]
        return [SystemMessage(escape_markers("\n".join(parts)))]
    tools = f"Those tools are gone, and you have these tools:\n{grammar}"
    change = f"That was an example. {tools}\n{prompt.today_note}\n{about_chat}"
    ready = [{REPLY: f"I can now use only: {', '.join(grammar.functions) or 'no tool'}."}]
    chat: list[BaseMessage] = [SystemMessage(escape_markers(prompt.instructions + _PROTOCOL))]
    for said, answer in [*_EXAMPLE, (change.strip(), ready)]:
        chat += [HumanMessage(escape_markers(said)), AIMessage(as_json(answer))]
    return chat


def to_plain_chat(prompt: Prompt, grammar: ToolGrammar, messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """Writes the model's calls and replies as JSON, and the results of each round as one message from the user."""
    chat: list[BaseMessage] = []
    last_request = max(place for place, message in enumerate(messages) if isinstance(message, HumanMessage))
    language = OTHER
    calls: list[ToolCall] = []
    results: list[str] = []
    for place, message in enumerate(messages):
        if isinstance(message, HumanMessage):
            language = _guess_language(typed_text_of(message), language)
            text = text_with_dates(message)
            if place == last_request:
                text = f"{prompt.memory_note}\n\n{text}"
            chat.append(HumanMessage(escape_markers(text.strip())))
        elif isinstance(message, AIMessage):
            calls = message.tool_calls
            results = []
            answer: list[dict[str, Any]] = [grammar.restate(call["name"], call["args"]) for call in calls]
            chat.append(AIMessage(as_json(answer or [{REPLY: message.text}])))
        elif isinstance(message, ToolMessage):
            sent = calls[0]["args"] if len(calls) == 1 else {}
            results.append(f"Result: {_shorten_result(message.text, sent)}")
            if len(results) == len(calls):
                chat.append(HumanMessage(escape_markers(_add_hints("\n".join(results), language))))
    return chat


def language_of_chat(messages: Sequence[BaseMessage]) -> str:
    language = OTHER
    for message in messages:
        if isinstance(message, HumanMessage):
            language = _guess_language(typed_text_of(message), language)
    return language


def typed_text_of(message: BaseMessage) -> str:
    """Returns what the user typed, without the attachments."""
    return str(message.response_metadata.get(TYPED, message.text))


def has_attachment(message: BaseMessage) -> bool:
    return typed_text_of(message) != message.text


def find_page_notes(messages: Sequence[BaseMessage]) -> str:
    """Returns the last result if it is a model's notes on pages in the chat's language, or else an empty string."""
    last = messages[-1]
    language = language_of_chat(messages)
    if language == OTHER:
        language = "English"  # the request was too short to tell
    is_notes = isinstance(last, ToolMessage) and _NOTES.match(last.text)
    if is_notes and _guess_language(last.text, OTHER) == language:
        return last.text
    return ""


def text_with_dates(message: BaseMessage) -> str:
    """Returns the text, followed by the dates that it names, since a small model cannot work out "last month"."""
    day = message.response_metadata.get(SENT_ON)
    if not day:
        return message.text
    periods = periods_in(typed_text_of(message), day)
    if not periods:
        return message.text
    dates = "; ".join(f"{words} = {value}" for words, value in periods.items())
    return f"{message.text} ({dates})"


def _guess_language(text: str, before: str) -> str:
    """Guesses a text's language. A bare value keeps the language from before.

    A name in Chinese letters does not make an English sentence Chinese.
    """
    words = re.findall("[A-Za-z][a-z]+", text)
    if len(re.findall("[\u3040-\u30ff\u4e00-\u9fff]", text)) > len(words):
        return "日本語" if re.search("[\u3040-\u30ff]", text) else "中文"
    if _ENGLISH.intersection(map(str.lower, words)):
        return "English"
    if len(words) < 3:
        return before
    return OTHER


def as_json(value: object) -> str:
    return escape_markers(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def escape_markers(text: str) -> str:
    """Breaks up markers such as `<|im_end|>`, which a chat template would read as the end of the message."""
    return text.replace("<|", "<\u200b|")


def _add_hints(results: str, language: str) -> str:
    """Adds reminders, since a small model drops page references and mistranslates status codes into Chinese."""
    if _NOTES.search(results):
        results += "\n(Reply with these points, their figures and their pages)"
    hints = _AFTER_RESULT[language]
    if language == "中文":
        codes = sorted(set(re.findall(r"\b[A-Z][A-Z_]{3,}\b", results)))[:3]
        if codes:
            hints += f"(直接写 {'、'.join(codes)}，不要翻译)"
    return results + hints


def _shorten_result(result: str, sent: dict[str, Any]) -> str:
    """Writes JSON without its quotes, and without what only repeats the call. That takes a third fewer tokens."""
    try:
        value = json.loads(result, parse_float=str)
        if isinstance(value, dict):
            new_fields = {name: each for name, each in value.items() if name not in sent or sent[name] != each}
            value = new_fields or value
        return _format_value(value)
    except (ValueError, RecursionError):
        return result


def _format_value(value: Any, is_inner: bool = False) -> str:
    if isinstance(value, dict):
        fields = ", ".join(f"{name} {_format_value(each, True)}" for name, each in value.items())
        return f"({fields})" if is_inner else fields
    if isinstance(value, list):
        return f"[{', '.join(_format_value(each, True) for each in value)}]"
    if isinstance(value, str):
        return value
    return json.dumps(value)
