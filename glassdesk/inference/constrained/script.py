"""The conversation as plain chat, after an example one with made-up tools.

A CPU reads slowly. So what changes least comes first, and a past turn is always written the same way, which lets the
model's server reuse what it has read.
"""

import json
import re
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage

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


def opening(prompt: Prompt, menu: ToolGrammar, with_example: bool) -> list[BaseMessage]:
    if not with_example:
        parts = [prompt.instructions + _PROTOCOL, f"Tools:\n{menu}", prompt.today_note, prompt.summary_note]
        return [SystemMessage(inert("\n".join(parts)))]
    tools = f"Those tools are gone, and you have these tools:\n{menu}"
    change = f"That was an example. {prompt.today_note} {tools}\n{prompt.summary_note}"
    ready = [{REPLY: f"I can now use only: {', '.join(menu.functions) or 'no tool'}."}]
    chat: list[BaseMessage] = [SystemMessage(inert(prompt.instructions + _PROTOCOL))]
    for said, answer in [*_EXAMPLE, (change.strip(), ready)]:
        chat += [HumanMessage(inert(said)), AIMessage(as_json(answer))]
    return chat


def as_plain_chat(prompt: Prompt, menu: ToolGrammar, messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    chat: list[BaseMessage] = []
    last = max(place for place, message in enumerate(messages) if isinstance(message, HumanMessage))
    language, calls, results = OTHER, [], list[str]()
    for place, message in enumerate(messages):
        if isinstance(message, HumanMessage):
            language, note = _language_of(typed(message), language), prompt.memory_note if place == last else ""
            chat.append(HumanMessage(inert(f"{note}\n\n{with_dates(message)}".strip())))
        elif isinstance(message, AIMessage):
            calls, results = message.tool_calls, []
            made = [{menu.name_of(call["name"]): call["args"]} for call in calls]
            chat.append(AIMessage(as_json(made) if made else as_json([{REPLY: message.text}])))
        elif isinstance(message, ToolMessage):
            results.append(f"Result: {_tersely(message.text, calls[0]['args'] if len(calls) == 1 else {})}")
            if len(results) == len(calls):
                chat.append(HumanMessage(inert(_with_hint("\n".join(results), language))))
    return chat


def language_in(messages: Sequence[BaseMessage]) -> str:
    language = OTHER
    for message in messages:
        language = _language_of(typed(message), language) if isinstance(message, HumanMessage) else language
    return language


def typed(message: BaseMessage) -> str:
    return str(message.response_metadata.get(TYPED, message.text))


def has_attachment(message: BaseMessage) -> bool:
    return typed(message) != message.text


def notes_to_pass_on(messages: Sequence[BaseMessage]) -> str:
    """The last result, if it is a model's notes on pages, in the language of the chat."""
    last, asked_in = messages[-1], language_in(messages).replace(OTHER, "English")  # too short to tell
    is_notes = isinstance(last, ToolMessage) and _NOTES.match(last.text)
    return last.text if is_notes and _language_of(last.text, OTHER) == asked_in else ""


def with_dates(message: BaseMessage) -> str:
    """A small model cannot work out "last month"."""
    day = message.response_metadata.get(SENT_ON)
    periods = "; ".join(f"{words} = {value}" for words, value in periods_in(typed(message), day).items()) if day else ""
    return f"{message.text} ({periods})" if periods else message.text


def _language_of(text: str, before: str) -> str:
    """A name in Chinese letters does not make an English sentence Chinese. A bare value keeps the language before."""
    words = re.findall("[A-Za-z][a-z]+", text)
    if len(re.findall("[\u3040-\u30ff\u4e00-\u9fff]", text)) > len(words):
        return "日本語" if re.search("[\u3040-\u30ff]", text) else "中文"
    if _ENGLISH.intersection(map(str.lower, words)):
        return "English"
    return before if len(words) < 3 else OTHER


def as_json(value: object) -> str:
    return inert(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def inert(text: str) -> str:
    """A chat template would read `<|im_end|>` in a message as the end of that message."""
    return text.replace("<|", "<\u200b|")


def _with_hint(results: str, language: str) -> str:
    """A small model drops page references, and gets a status code wrong that it puts into Chinese."""
    pages = "\n(Reply with these points, their figures and their pages)"
    results += pages if _NOTES.search(results) else ""
    codes = sorted(set(re.findall(r"\b[A-Z][A-Z_]{3,}\b", results)))[:3] if language == "中文" else []
    return results + _AFTER_RESULT[language] + (f"(直接写 {'、'.join(codes)}，不要翻译)" if codes else "")


def _tersely(result: str, sent: dict[str, Any]) -> str:
    """JSON without its quotes, and without what only repeats the call, takes a third fewer tokens."""
    try:
        value = json.loads(result, parse_float=str)
        if isinstance(value, dict):
            value = {name: each for name, each in value.items() if name not in sent or sent[name] != each} or value
        return _plain(value)
    except (ValueError, RecursionError):
        return result


def _plain(value: Any, is_inner: bool = False) -> str:
    if isinstance(value, dict):
        fields = ", ".join(f"{name} {_plain(each, True)}" for name, each in value.items())
        return f"({fields})" if is_inner else fields
    if isinstance(value, list):
        return f"[{', '.join(_plain(each, True) for each in value)}]"
    return value if isinstance(value, str) else json.dumps(value)
