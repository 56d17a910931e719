"""Gets one reply that is held to a JSON schema. Its calls are verified first, and its text streams out of the JSON."""

import json
import re
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, HumanMessage, ToolMessage
from langchain_core.messages.ai import UsageMetadata, add_usage
from langchain_core.messages.tool import ToolCallChunk, tool_call_chunk
from pydantic_core import from_json

from glassdesk.core.builtin_servers import WORKFLOWS
from glassdesk.core.errors import ModelError
from glassdesk.core.i18n import _
from glassdesk.core.tools import Arguments
from glassdesk.core.validation import problems_of
from glassdesk.inference.constrained import runaways
from glassdesk.inference.constrained.call_verifier import (
    DOES_IT_FIT,
    IS_IT_GIVEN,
    YES_OR_NO,
    CallVerifier,
    Review,
    is_negated_or_a_question,
)
from glassdesk.inference.constrained.filled_form import certainty_of
from glassdesk.inference.constrained.script import (
    OTHER,
    build_opening,
    escape_markers,
    find_page_notes,
    has_attachment,
    language_of_chat,
    to_plain_chat,
    typed_text_of,
)
from glassdesk.inference.constrained.tool_grammar import REPLY, ToolGrammar
from glassdesk.inference.prompt import Prompt
from glassdesk.inference.reasoning import THOUGHT

Schema = dict[str, Any]
# It returns the arguments that make a model keep to a schema.
Constrain = Callable[[Schema], dict[str, Any]]
Calls = list[tuple[str, Arguments]]

# A model that gave a tool's name at least this probability was sure of it.
SURE = 0.7
# Made to decline a call that it had chosen, a small model gives a false reason. These follow the message's language.
_REFUSALS = {
    "English": "None of my tools does that, so I have done nothing.",
    "中文": "我没有能做这件事的工具，所以没有执行任何操作。",
    "日本語": "それを行えるツールがないため、何も実行していません。",
}


def list_openings(prompt: Prompt, with_example: bool) -> dict[str, list[BaseMessage]]:
    """Returns the chats with which the model's prompts begin, by name. Its server reads each only once."""
    grammar = ToolGrammar(prompt.functions, prompt.unavailable, OTHER)
    return {
        "value": [*IS_IT_GIVEN.build_chat("Request: .", "")],
        "fit": [*DOES_IT_FIT.build_chat("Request: .", "")],
        "chat": [*build_opening(prompt, grammar, with_example), HumanMessage(".")],
    }


@dataclass
class ConstrainedReply:
    chat: BaseChatModel
    constrain: Constrain
    with_example: bool
    prompt: Prompt
    messages: Sequence[BaseMessage]
    _raw: str = ""  # the JSON that the model has written in its latest attempt
    _certainty: float = 1  # the probability of the first name in that, if the server tells
    _verifier_usage: UsageMetadata | None = None
    _grammar: ToolGrammar = field(init=False)
    _verifier: CallVerifier = field(init=False)

    def __post_init__(self) -> None:
        self._grammar = ToolGrammar(self.prompt.functions, self.prompt.unavailable, language_of_chat(self.messages))
        self._verifier = CallVerifier(self.prompt, self.messages, self._ask_yes_or_no)

    def build_script(self) -> list[BaseMessage]:
        opening = build_opening(self.prompt, self._grammar, self.with_example)
        return opening + to_plain_chat(self.prompt, self._grammar, self.messages)

    async def stream(self) -> AsyncIterator[AIMessageChunk]:
        """Streams the model's words, or its calls once they are verified.

        The model gets a second try if its calls were invalid or a value was made up. If no call is left, the reply
        is in words instead.
        """
        ready_answer = self._find_notes_as_answer() or self._find_workflows_answer()
        if ready_answer:
            yield AIMessageChunk(content=ready_answer)
            return
        script = self.build_script()
        overlooked = self._verifier.find_overlooked()
        request, schema = self._build_request(script, overlooked)
        for _try in range(2):
            async for chunk in self._stream_attempt(request, schema):
                yield chunk
            if self._parse_text() is not None:
                return
            calls, problem = self._parse_calls()
            review = await self._review(calls, overlooked)
            if not problem:
                if review.calls or not review.missing:
                    break
                problem = f"I did not say that {review.missing}. Use my own words and figures"
                # Only calls are allowed, or the model would answer the correction, which the user never sees.
                schema = self._grammar.schema({name for name, _given in calls}, [])
            request.append(AIMessage(escape_markers(self._raw) or "[]"))
            request.append(HumanMessage(escape_markers(f"Not valid: {problem}.")))
        if not calls:
            raise _make_form_error()
        yield AIMessageChunk(content="", tool_call_chunks=_chunks_of(review), usage_metadata=self._verifier_usage)
        if not review.calls:
            async for chunk in self._answer_in_words(script, review):
                yield chunk

    async def _review(self, calls: Calls, overlooked: str | None) -> Review:
        """Verifies the calls. If the model was reminded of an overlooked value, only calls with that value count."""
        if overlooked:
            calls = [(name, given) for name, given in calls if overlooked in str(given)]
        with_functions = [(name, self._grammar.functions[name], given) for name, given in calls]
        was_sure = bool(self._reads_named) or self._certainty >= SURE
        return await self._verifier.review(with_functions, was_sure)

    def _find_notes_as_answer(self) -> str:
        """Returns a summary's notes as they are, if a summary is all that was asked for.

        A small model that retells its own notes drops points and pages.
        """
        called = [self._grammar.name_of(call["name"]) for call in self._verifier.calls_made]
        is_summary = len(called) == 1 and self._works_on(called[0]) == "file"
        if is_summary and self._verifier.is_all_that_is_asked(self._grammar.functions[called[0]]):
            return find_page_notes(self.messages)
        return ""

    def _find_workflows_answer(self) -> str:
        """Returns a workflow's answer as its author worded it, if that is all that has been called and ordered.

        A small model that retells it keeps the figures, and mixes up what they count.
        """
        calls = self._verifier.calls_made
        is_one_workflow = len(calls) == 1 and calls[0]["name"].startswith(f"{WORKFLOWS}__")
        if not is_one_workflow or not self._has_just_succeeded or self._verifier.ordered:
            return ""
        with suppress(ValueError):
            match from_json(self.messages[-1].text):
                case {"answer": str(answer), **others} if not others:
                    return answer
        return ""

    def _build_request(self, script: list[BaseMessage], overlooked: str | None) -> tuple[list[BaseMessage], Schema]:
        """Returns a copy of the script, perhaps with a reminder, and the schema of what the model may do next."""
        grammar = self._grammar
        if self._reads_named:
            return list(script), grammar.schema(self._reads_named, [])
        if overlooked and self._reads:
            return _add_reminder(script, f"First look up {overlooked}."), grammar.schema(self._reads, [])

        ordered = [grammar.name_of(name) for name in self._verifier.ordered]
        last = self.messages[-1]
        if ordered and self._has_just_succeeded:
            # If the last call made a file, it must be attached, or a mail would go without its PDF.
            also_required = ["attachments"] if "given_to_the_user" in last.text else []
            return _add_reminder(script, f"Now {ordered[0]}."), grammar.schema_for_call(ordered[0], also_required)
        if ordered and has_attachment(last) and self._works_on(ordered[0]) == "file":
            if self._verifier.is_all_that_is_asked(grammar.functions[ordered[0]]):
                return list(script), grammar.schema_for_bare_call(ordered[0])
            return list(script), grammar.schema_for_call(ordered[0], [])

        timely = [name for name in grammar.functions if name not in ordered[1:] and self._is_timely(name)]
        # After a result the model may not decline, since it would decline what it has just done.
        reply_kinds = [REPLY] if self._has_results else grammar.reply_kinds
        return list(script), grammar.schema(timely, reply_kinds)

    def _is_timely(self, name: str) -> bool:
        """Tells whether a tool may be called at this point.

        A chart needs a result. A summary is not made again from its own notes, which would take minutes.
        """
        works_on = self._works_on(name)
        if works_on == "result":
            return any(isinstance(message, ToolMessage) for message in self.messages)
        if works_on == "file" and self._has_just_succeeded:
            function = self._grammar.functions[name]
            return all(call["name"] != function["name"] for call in self._verifier.calls_made)
        return True

    def _works_on(self, name: str) -> str | None:
        function = self._grammar.functions.get(name)
        if not function or function["name"] not in self.prompt.orders:
            return None
        return self.prompt.orders[function["name"]].works_on

    async def _answer_in_words(self, script: list[BaseMessage], review: Review) -> AsyncIterator[AIMessageChunk]:
        """Streams a question for what is missing, a report on the results, or else a refusal."""
        if review.missing:
            schema = self._grammar.schema_for_question(review.missing)
        elif self._has_results:
            schema = self._grammar.schema([], [REPLY])
        else:
            yield AIMessageChunk(content=_REFUSALS.get(language_of_chat(self.messages), _REFUSALS["English"]))
            return
        async for chunk in self._stream_attempt(script, schema):
            yield chunk
        if self._parse_text() is None:
            raise _make_form_error()

    @property
    def _reads(self) -> list[str]:
        return [name for name, function in self._grammar.functions.items() if function["name"] in self.prompt.reads]

    @property
    def _reads_named(self) -> list[str]:
        """Lists the reads that the user has just asked for by name. The model then has no other choice."""
        if self._has_results:
            return []
        text = self.messages[-1].text
        if is_negated_or_a_question(text):
            return []
        words = set(re.findall(r"(?a)\w+", text))
        return [name for name in self._reads if "_" in name and name in words]

    @property
    def _has_results(self) -> bool:
        return isinstance(self.messages[-1], ToolMessage)

    @property
    def _has_just_succeeded(self) -> bool:
        last = self.messages[-1]
        return isinstance(last, ToolMessage) and last.status == "success"

    async def _stream_attempt(self, script: list[BaseMessage], schema: Schema) -> AsyncIterator[AIMessageChunk]:
        """Collects the model's JSON, and yields only the words that it says in it."""
        self._raw = ""
        self._certainty = 1
        shown = 0
        stream = self.chat.astream(script, **self.constrain(schema))
        async for chunk in runaways.stop_runaway(stream, self._bound_for):
            is_in_first_name = '"' in self._raw and ":" not in self._raw
            if is_in_first_name:
                self._certainty *= certainty_of(chunk)
            self._raw += chunk.text
            text = self._parse_text() or ""
            yield AIMessageChunk(
                content=text[shown:],
                usage_metadata=chunk.usage_metadata,
                response_metadata=chunk.response_metadata,
                additional_kwargs={THOUGHT: chunk.additional_kwargs.get(THOUGHT, "")},
            )
            shown = max(shown, len(text))

    def _bound_for(self, raw: str) -> int | None:
        """Returns how long the reply may be. What the model composes, such as a report or an essay, has no bound."""
        kinds = re.findall(r'[\[,]\s*{\s*"([^"]+)"\s*:', raw)
        functions = [self._grammar.functions[name]["name"] for name in kinds if name in self._grammar.functions]
        if any(name in self.prompt.composed for name in functions):
            return None
        if functions:
            requests = [typed_text_of(each) for each in self.messages if isinstance(each, HumanMessage)]
            return runaways.CALLS_BYTES + _count_bytes(requests[-2:])
        if REPLY not in kinds:
            return runaways.QUESTION_BYTES
        if not self._has_results:
            return None
        return runaways.REPORT_BYTES + _count_bytes([each.text for each in self.messages])

    async def _ask_yes_or_no(self, question: list[BaseMessage]) -> float:
        answer = ""
        certainty = 1.0
        stream = self.chat.astream(question, **self.constrain(YES_OR_NO))
        async for chunk in runaways.stop_runaway(stream, lambda _text: runaways.YES_OR_NO_BYTES):
            answer += chunk.text
            if "y" in chunk.text:
                certainty *= certainty_of(chunk)
            self._verifier_usage = add_usage(self._verifier_usage, chunk.usage_metadata)
        return certainty if "yes" in answer else 0

    def _parse_text(self) -> str | None:
        """Returns what the model has said so far, or None if it has not chosen to speak."""
        try:
            first = from_json(self._raw, allow_partial="trailing-strings")[0]
            said = next(first[name] for name in self._grammar.reply_kinds if name in first)
            if isinstance(said, dict):
                said = said.get("text", "")
            return str(said)
        except (ValueError, LookupError, TypeError, StopIteration):
            return None

    def _parse_calls(self) -> tuple[Calls, str]:
        """Returns the calls, and what is wrong with them. Parsing is strict, since a cut-off call must not run."""
        calls: Calls = []
        try:
            for call in from_json(self._raw):
                calls += [(name, {**arguments}) for name, arguments in call.items()]
            problems = [problems_of(given, self._grammar.functions[name]["parameters"]) for name, given in calls]
        except (ValueError, KeyError, TypeError, AttributeError):
            calls = []
        if not calls:
            return [], "it must be a whole JSON list of calls"
        return calls, "; ".join(filter(None, problems))


def _add_reminder(script: list[BaseMessage], reminder: str) -> list[BaseMessage]:
    return [*script[:-1], HumanMessage(f"{script[-1].text}\n{reminder}")]


def _count_bytes(texts: list[str]) -> int:
    return len("".join(texts).encode(errors="replace"))


def _chunks_of(review: Review) -> list[ToolCallChunk]:
    return [
        tool_call_chunk(name=name, args=json.dumps(arguments), id=str(place), index=place)
        for place, (name, arguments) in enumerate(review.calls)
    ]


def _make_form_error() -> ModelError:
    return ModelError(
        _("The model's reply did not keep to the required form: try again, or have an admin choose another model.")
    )
