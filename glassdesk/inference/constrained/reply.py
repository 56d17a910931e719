"""Gets one reply, held to a JSON schema. Calls pass the model's own doubts first; text streams out of the JSON."""

import json
import math
import re
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, HumanMessage, ToolMessage
from langchain_core.messages.ai import UsageMetadata, add_usage
from langchain_core.messages.tool import ToolCallChunk, tool_call_chunk
from pydantic_core import from_json

from glassdesk.core.errors import ModelError
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments
from glassdesk.core.validation import problems_of
from glassdesk.inference.constrained.call_verifier import DOES_IT_FIT, IS_IT_GIVEN, YES_OR_NO, CallVerifier, Review
from glassdesk.inference.constrained.script import (
    OTHER,
    as_plain_chat,
    has_attachment,
    inert,
    language_in,
    notes_to_pass_on,
    opening,
)
from glassdesk.inference.constrained.tool_grammar import REPLY, ToolGrammar
from glassdesk.inference.lexical import NEGATION
from glassdesk.inference.prompt import Prompt
from glassdesk.inference.reasoning import THOUGHT
from glassdesk.inference.refusals import unless_refused

Schema = dict[str, Any]
# Gives the arguments that make a model keep to a schema.
Constrain = Callable[[Schema], dict[str, Any]]
Calls = list[tuple[str, Arguments]]

SURE = 0.7
# Made to decline a call that it had chosen, a small model gives a false reason. These follow the message's language.
_REFUSALS = {
    "English": "None of my tools does that, so I have done nothing.",
    "中文": "我没有能做这件事的工具，所以没有执行任何操作。",
    "日本語": "それを行えるツールがないため、何も実行していません。",
}


async def warm(chat: BaseChatModel, prompt: Prompt, with_example: bool) -> None:
    """Has the model read the parts that its prompts begin with, so that its server can reuse them."""
    menu = ToolGrammar(prompt.functions, prompt.unavailable, OTHER)
    questions = [question.on("Request: .", "") for question in (IS_IT_GIVEN, DOES_IT_FIT)]
    for messages in [*questions, [*opening(prompt, menu, with_example), HumanMessage(".")]]:
        await chat.ainvoke(messages, max_tokens=1)


@dataclass
class ConstrainedReply:
    chat: BaseChatModel
    constrain: Constrain
    with_example: bool
    prompt: Prompt
    messages: Sequence[BaseMessage]
    _raw: str = ""
    _certainty: float = 1  # of the first name in it, if the server tells
    _usage_of_doubts: UsageMetadata | None = None
    _menu: ToolGrammar = field(init=False)
    _doubts: CallVerifier = field(init=False)

    def __post_init__(self) -> None:
        self._menu = ToolGrammar(self.prompt.functions, self.prompt.unavailable, language_in(self.messages))
        self._doubts = CallVerifier(self.prompt, self.messages, self._affirms)

    def script(self) -> list[BaseMessage]:
        return opening(self.prompt, self._menu, self.with_example) + as_plain_chat(
            self.prompt, self._menu, self.messages
        )

    async def chunks(self) -> AsyncIterator[AIMessageChunk]:
        """A choice, another if that was not valid or a value was made up, and words instead if no call stands."""
        if notes := self._notes_as_answer():
            yield AIMessageChunk(content=notes)
            return
        script, overlooked = self.script(), self._doubts.overlooked()
        asking, schema = self._choice_after(script, overlooked)
        for _try in range(2):
            async for chunk in self._stream(asking, schema):
                yield chunk
            if self._text() is not None:
                return
            calls, problem = self._calls()
            wanted = [
                (name, self._menu.functions[name], given) for name, given in calls if (overlooked or "") in str(given)
            ]
            review = await self._doubts.review(wanted, bool(self._named) or self._certainty >= SURE)
            if not (problem or (review.missing and not review.calls)):
                break
            if not problem:  # only calls, or it would answer the correction, which the user never sees
                problem = f"I did not say that {review.missing}. Use my own words and figures"
                schema = self._menu.schema({name for name, _given in calls}, [])
            asking += [AIMessage(inert(self._raw) or "[]"), HumanMessage(inert(f"Not valid: {problem}."))]
        if not calls:
            raise _out_of_form()
        yield AIMessageChunk(content="", tool_call_chunks=_parts_of(review), usage_metadata=self._usage_of_doubts)
        if not review.calls:
            async for chunk in self._words_instead(script, review):
                yield chunk

    def _notes_as_answer(self) -> str:
        """Where a summary is all that was asked. Retelling its own notes, a small model drops points and pages."""
        called = [self._menu.name_of(call["name"]) for call in self._doubts.calls_made]
        is_summary = len(called) == 1 and self._works_on(called[0]) == "file"
        is_all = is_summary and self._doubts.is_all_that_is_asked(self._menu.functions[called[0]])
        return notes_to_pass_on(self.messages) if is_all else ""

    def _choice_after(self, script: list[BaseMessage], overlooked: str | None) -> tuple[list[BaseMessage], Schema]:
        menu = self._menu
        if self._named:
            return [*script], menu.schema(self._named, [])
        if overlooked and self._reads:
            reminded = HumanMessage(f"{script[-1].text}\nFirst look up {overlooked}.")
            return [*script[:-1], reminded], menu.schema(self._reads, [])
        ordered = [menu.name_of(name) for name in self._doubts.ordered]
        last = self.messages[-1]
        if ordered and isinstance(last, ToolMessage) and last.status == "success":
            reminded = HumanMessage(f"{script[-1].text}\nNow {ordered[0]}.")
            made = ["attachments"] if "given_to_the_user" in last.text else []  # or a mail would go without its PDF
            return [*script[:-1], reminded], menu.one_call(ordered[0], made)
        if ordered and has_attachment(last) and self._works_on(ordered[0]) == "file":
            is_bare = self._doubts.is_all_that_is_asked(menu.functions[ordered[0]])
            return [*script], menu.bare_call(ordered[0]) if is_bare else menu.one_call(ordered[0], [])
        ready = [name for name in menu.functions if name not in ordered[1:] and self._is_timely(name)]
        return [*script], menu.schema(ready, [REPLY] if self._has_results else menu.sayings)

    def _is_timely(self, name: str) -> bool:
        """A chart needs a result. A summary is not made again from its notes, which takes minutes."""
        if self._works_on(name) == "result":
            return any(isinstance(message, ToolMessage) for message in self.messages)
        last = self.messages[-1]
        has_worked = isinstance(last, ToolMessage) and last.status == "success"
        was_called = any(call["name"] == self._menu.functions[name]["name"] for call in self._doubts.calls_made)
        return not (has_worked and was_called and self._works_on(name) == "file")

    def _works_on(self, name: str) -> str | None:
        function = self._menu.functions.get(name)
        order = self.prompt.orders.get(function["name"]) if function else None
        return order.works_on if order else None

    async def _words_instead(self, script: list[BaseMessage], review: Review) -> AsyncIterator[AIMessageChunk]:
        if not (review.missing or self._has_results):
            yield AIMessageChunk(content=_REFUSALS.get(language_in(self.messages), _REFUSALS["English"]))
            return
        schema = self._menu.must_ask(review.missing) if review.missing else self._menu.schema([], [REPLY])
        async for chunk in self._stream(script, schema):
            yield chunk
        if self._text() is None:
            raise _out_of_form()

    @property
    def _reads(self) -> list[str]:
        return [name for name, function in self._menu.functions.items() if function["name"] in self.prompt.reads]

    @property
    def _named(self) -> list[str]:
        """The reads that the user has just asked for by their names, which leaves the model no choice."""
        text = "" if self._has_results else self.messages[-1].text
        words = set() if NEGATION.search(text) or re.search("[?？]", text) else set(re.findall(r"(?a)\w+", text))
        return [name for name in self._reads if "_" in name and name in words]

    @property
    def _has_results(self) -> bool:
        """Then the model may not decline: it would decline what it has just done."""
        return isinstance(self.messages[-1], ToolMessage)

    async def _stream(self, script: list[BaseMessage], schema: Schema) -> AsyncIterator[AIMessageChunk]:
        self._raw, self._certainty, shown = "", 1, 0
        async for chunk in unless_refused(self.chat.astream(script, **self.constrain(schema))):
            if '"' in self._raw and ":" not in self._raw:
                self._certainty *= _certainty_of(chunk)
            self._raw += chunk.text
            text = self._text() or ""
            yield AIMessageChunk(
                content=text[shown:],
                usage_metadata=chunk.usage_metadata,
                response_metadata=chunk.response_metadata,
                additional_kwargs={THOUGHT: chunk.additional_kwargs.get(THOUGHT, "")},
            )
            shown = max(shown, len(text))

    async def _affirms(self, question: list[BaseMessage]) -> float:
        answer, certainty = "", 1.0
        async for chunk in unless_refused(self.chat.astream(question, **self.constrain(YES_OR_NO))):
            answer += chunk.text
            certainty *= _certainty_of(chunk) if "y" in chunk.text else 1
            self._usage_of_doubts = add_usage(self._usage_of_doubts, chunk.usage_metadata)
        return certainty if "yes" in answer else 0

    def _text(self) -> str | None:
        """What the model has said so far, if it has chosen to speak."""
        try:
            first = from_json(self._raw, allow_partial="trailing-strings")[0]
            said = next(first[name] for name in self._menu.sayings if name in first)
            return str(said.get("text", "") if isinstance(said, dict) else said)
        except (ValueError, LookupError, TypeError, StopIteration):
            return None

    def _calls(self) -> tuple[Calls, str]:
        """With what is wrong with them. Strictly parsed: a call that was cut off must not run."""
        try:
            calls = [(name, {**arguments}) for call in from_json(self._raw) for name, arguments in call.items()]
            problems = [problems_of(given, self._menu.functions[name]["parameters"]) for name, given in calls]
        except (ValueError, KeyError, TypeError, AttributeError):
            calls, problems = [], []
        return calls, "; ".join(filter(None, problems)) if calls else "it must be a whole JSON list of calls"


def _certainty_of(chunk: BaseMessage) -> float:
    """1 if the server does not tell."""
    tokens = (chunk.response_metadata.get("logprobs") or {}).get("content") or []
    return math.exp(sum(token["logprob"] for token in tokens))


def _parts_of(review: Review) -> list[ToolCallChunk]:
    return [
        tool_call_chunk(name=name, args=json.dumps(arguments), id=str(place), index=place)
        for place, (name, arguments) in enumerate(review.calls)
    ]


def _out_of_form() -> ModelError:
    return ModelError(
        _("The model's reply did not keep to the required form: try again, or have an admin choose another model.")
    )
