"""Second thoughts on a call. A small model that chooses wrongly still answers a plain yes-or-no question rightly."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolCall, ToolMessage

from glassdesk.core.arguments import leaves, properties_of
from glassdesk.core.tools import Arguments
from glassdesk.inference.constrained.script import as_json, has_attachment, inert, typed, with_dates
from glassdesk.inference.lexical import NEGATION, terms
from glassdesk.inference.prompt import SENT_ON, Function, Prompt
from glassdesk.text.figures import values_in
from glassdesk.text.periods import lengths_in
from glassdesk.text.value_finder import ValueFinder

YES_OR_NO = {"enum": ["yes", "no"]}
# Of a message that a question quotes.
MAX_LENGTH = 600
_ANY_CASE = re.IGNORECASE | re.ASCII
_COURTESY = r"\b(?:please|thanks)\b|请|帮我|この|して|ください"
_ID = re.compile(r"\b[A-Za-z]+-?\d{3,}\b", re.ASCII)


@dataclass(frozen=True)
class VerifyingQuestion:
    instructions: str
    subject: str
    examples: Sequence[tuple[str, str, str]]
    # How sure of its yes the model must be.
    certainty: float = 0

    def on(self, request: str, subject: str) -> list[BaseMessage]:
        chat: list[BaseMessage] = [SystemMessage(f"{self.instructions} Answer yes or no.")]
        for asked, about, answer in self.examples:
            chat += [HumanMessage(f"Request: {asked}\n{self.subject}: {about}"), AIMessage(as_json(answer))]
        return [*chat, HumanMessage(inert(f"{request}\n{self.subject}: {subject}"))]


DOES_IT_FIT = VerifyingQuestion(
    "You check whether a tool does what a request asks for. A tool on the same subject that does something else, or "
    "the opposite, does not.",
    "Tool",
    [
        ("Oak の予約をキャンセルして", "book_room: Reserve a meeting room.", "no"),
        ("When is INV-77 due, and is Oak free?", "get_invoice: Get an invoice's amount and due date.", "yes"),
        ("Pay 300 into account 12", "withdraw: Take money out of an account.", "no"),
        ("把 plan.docx 归档", "archive_file: Move a file to the archive.", "yes"),
        ("Why do exchange rates change?", "get_exchange_rate: Get today's rate of a currency.", "no"),
        ("How long does a 300 km trip take?", "trip_cost: Calculate the fuel cost of a trip from its distance.", "no"),
        ("I need a cheap place to stay in Rome next week", "find_hotels: Search hotels in a city.", "yes"),
    ],
)
IS_IT_GIVEN = VerifyingQuestion(
    "You check whether a request gives or implies a value, or whether it is made up.",
    "Value",
    [
        ("Find me a hotel", 'city = "Paris"', "no"),
        ("ユーロのレートは？", 'currency = "EUR"', "yes"),
        ("Flights from the UK", 'origin = "United Kingdom"', "yes"),
        ("Order a few chairs", "count = 1", "no"),
        ("What are the odds of a six with a die?", "outcomes = 6", "yes"),
    ],
    0.8,  # to a value that it would make up itself, it says a hesitant yes
)


@dataclass
class Review:
    calls: list[tuple[str, Arguments]] = field(default_factory=list)  # those that stand, by their functions' names
    missing: str = ""  # the arguments that another needs, and that were made up


@dataclass
class CallVerifier:
    prompt: Prompt
    messages: Sequence[BaseMessage]
    # Has the model answer a chat with yes or no. Gives how sure it is of a yes, and 0 for a no.
    affirms: Callable[[list[BaseMessage]], Awaitable[float]]
    _answers: dict[str, bool] = field(default_factory=dict)

    async def review(self, calls: Sequence[tuple[str, Function, Arguments]], was_sure: bool) -> Review:
        """Drops a call that is repeated or does not fit, and a made-up value that can be left out."""
        review = Review()
        for name, function, arguments in calls:
            if self._repeats(function, arguments) or not await self._fits(name, function, was_sure):
                continue
            made_up = await self._made_up(function, arguments)
            kept = {key: self._part_given(value) if key in made_up else value for key, value in arguments.items()}
            given = {key: value for key, value in kept.items() if value or key not in made_up}
            if missing := [
                key for key in function["parameters"].get("required", []) if key in kept and key not in given
            ]:
                review.missing = ", ".join(missing)
            elif (function["name"], given) not in review.calls and not self._repeats(function, given):
                review.calls.append((function["name"], given))
        return review

    async def _fits(self, name: str, function: Function, was_sure: bool) -> bool:
        """A read that the model was sure of is not questioned: it does no harm, and each question takes seconds."""
        # Of an order with several parts, it would deny that any one tool does it.
        if function["name"] in self.ordered or (function["name"] in self.prompt.reads and (was_sure or self.ordered)):
            return True
        return await self._ask(DOES_IT_FIT, f"{name}: {function['description'][:240]}")

    async def _made_up(self, function: Function, arguments: Arguments) -> list[str]:
        """The arguments that stand nowhere in the conversation, and do not follow from it."""
        known, names = properties_of(function["parameters"]), []
        for name, value in arguments.items():
            schema = known[name] if isinstance(known.get(name), dict) else {}
            if self._is_from_a_file(name, value, function):
                names.append(name)
                continue
            is_offered = value == schema.get("default") or "enum" in schema
            if (
                is_offered
                or self._is_a_length(name, value)
                or name in self.prompt.composed.get(function["name"], ())
                or await asyncio.to_thread(all, map(self._is_given, leaves(value)))
            ):
                continue
            has_code = any(_is_code(each) and not self._is_given(each) for each in leaves(value))
            if has_code or not await self._ask(IS_IT_GIVEN, f"{name} = {as_json(value)[:200]}"):
                names.append(name)
        return names

    def _is_a_length(self, name: str, value: Any) -> bool:
        """Such as `days = 7` for "next week", which the model writes and then disowns."""
        return any(unit in name.lower() and value == length for unit, length in self._lengths)

    def _is_from_a_file(self, name: str, value: Any, function: Function) -> bool:
        """Any small number stands somewhere in an attachment, which does not make it a wish."""
        asked, is_optional = self._turn[0], name not in function["parameters"].get("required", [])
        is_first_move = len(self._turn) == 1 and has_attachment(asked)
        return (
            is_first_move
            and is_optional
            and type(value) is int
            and not ValueFinder(typed(asked), is_typed=True).holds(value)
        )

    @cached_property
    def ordered(self) -> list[str]:
        """What the message orders outright and has not been tried, in turn. A small model stops after one step."""
        text, tried = typed(self._turn[0])[:MAX_LENGTH], {call["name"] for call in self.calls_made}
        if NEGATION.search(text) or re.search("[?？]", text):
            return []
        orders = self.prompt.orders.items()
        return [name for name, order in orders if name not in tried and re.search(order.pattern, text, _ANY_CASE)]

    def is_all_that_is_asked(self, function: Function) -> bool:
        """The message orders it, and asks for nothing but what its description says."""
        order, text = self.prompt.orders[function["name"]], typed(self._turn[0])
        if len(text) > MAX_LENGTH or not re.search(order.pattern, text, _ANY_CASE):
            return False
        rest = re.sub(f"{order.pattern}|{_COURTESY}", " ", text, flags=_ANY_CASE)
        return set(terms(rest)) <= set(terms(function["description"]))

    def overlooked(self) -> str | None:
        """An id or a month of the message that no lookup has touched. Of two, a small model may do only one."""
        (asked, *since), calls = self._turn, self.calls_made
        are_lookups = all(
            call["name"] in self.prompt.reads and call["name"] not in self.prompt.composed for call in calls
        )
        if not (calls and are_lookups) or has_attachment(asked):
            return None
        text = with_dates(asked)[:MAX_LENGTH]
        months = sorted(str(value) for value in values_in(text) if re.fullmatch(r"\d{4}-\d\d", str(value)))
        touched = f"{[call['args'] for call in calls]} {[message.text for message in since]}".casefold()
        return next((each for each in [*_ID.findall(text), *months] if each.casefold() not in touched), None)

    def _repeats(self, function: Function, arguments: Arguments) -> bool:
        return any((call["name"], call["args"]) == (function["name"], arguments) for call in self.calls_made)

    async def _ask(self, question: VerifyingQuestion, subject: str) -> bool:
        if subject not in self._answers:
            self._answers[subject] = await self.affirms(question.on(self._request, subject)) > question.certainty
        return self._answers[subject]

    def _part_given(self, value: Any) -> list[Any]:
        """Of a list that the model has padded out."""
        return [each for each in value if all(map(self._is_given, leaves(each)))] if isinstance(value, list) else []

    def _is_given(self, value: Any) -> bool:
        """Words may be put another way, or cut short as in EUR. A figure or a code may not."""
        if self._conversation.holds(value if isinstance(value, str) else abs(value)):  # words can give the sign
            return True
        if not isinstance(value, str) or _is_code(value):
            return False
        if re.fullmatch("[A-Z]{3,}", value) and any(term.startswith(value.lower()) for term in self._terms):
            return True
        return bool(self._terms.intersection(terms(value)))

    @cached_property
    def _turn(self) -> Sequence[BaseMessage]:
        last = max(place for place, message in enumerate(self.messages) if isinstance(message, HumanMessage))
        return self.messages[last:]

    @cached_property
    def _lengths(self) -> set[tuple[str, float]]:
        day = self._turn[0].response_metadata.get(SENT_ON)
        return lengths_in(typed(self._turn[0]), day) if day else set()

    @cached_property
    def calls_made(self) -> list[ToolCall]:
        return [call for message in self._turn if isinstance(message, AIMessage) for call in message.tool_calls]

    @cached_property
    def _conversation(self) -> ValueFinder:
        said = [with_dates(each) for each in self.messages if isinstance(each, HumanMessage | ToolMessage)]
        return ValueFinder("\n".join([*said, self.prompt.summary, self.prompt.memories]), is_typed=True)

    @cached_property
    def _terms(self) -> set[str]:
        return set(terms(self._conversation.raw))

    @cached_property
    def _request(self) -> str:
        """With the exchange before it, which a short message may only add to."""
        *earlier, last = [place for place, each in enumerate(self.messages) if isinstance(each, HumanMessage)]
        before = [self.messages[earlier[-1]], self.messages[last - 1]] if earlier else []
        lines = [f"Earlier: {with_dates(message)[: MAX_LENGTH // 3]}" for message in before]
        return "\n".join([*lines, f"Request: {with_dates(self.messages[last])[:MAX_LENGTH]}"])


def _is_code(value: Any) -> bool:
    """Such as an id or a mail address, which nothing implies."""
    if not isinstance(value, str) or " " in value or not value.isascii():
        return False
    return "@" in value or (value[:1].isalpha() and sum(map(str.isdigit, value)) >= 3)
