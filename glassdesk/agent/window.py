"""Keeps what a model is sent within its window."""

import json
from collections.abc import Iterator, Sequence

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage

from glassdesk.core.errors import ModelError
from glassdesk.core.i18n import _
from glassdesk.core.identity_cache import cache_by_identity
from glassdesk.inference.failures import describe_overflow
from glassdesk.inference.prompt import CONTINUES, Function, Prompt
from glassdesk.toolbox.results import MAX_TEXT_LENGTH

# All that the model is sent may fill this share of the window.
PROMPT_SHARE = 0.85
# One result may fill this share.
RESULT_SHARE = 0.15
# This much is left of a result that has to make room.
STUB_TOKENS = 40
PICTURE_TOKENS = 1600
TOKENS_AROUND_A_FUNCTION = 10

READ_ON = "[Cut. To read on, call desk__read_result with"
_ONLY_DIGITS = bytes(byte if byte in b"0123456789" else 32 for byte in range(256))


def count_tokens(text: str) -> int:
    """Estimates the tokens from the bytes, which also holds roughly for Chinese and Japanese.

    Figures take more tokens than words: one more for every three digits.
    """
    encoded = text.encode(errors="replace")
    numbers = encoded.translate(_ONLY_DIGITS).split()
    return round(len(encoded) / 3.5) + sum((len(number) + 2) // 3 for number in numbers)


def tokens_in_messages(messages: Sequence[AnyMessage]) -> int:
    return sum(map(_tokens_in_message, messages))


def _tokens_in_message(message: AnyMessage) -> int:
    calls = [json.dumps(call, ensure_ascii=False) for call in getattr(message, "tool_calls", ())]
    pictures = 0
    if isinstance(message, HumanMessage) and isinstance(message.content, list):
        pictures = len(message.content) - 1  # the first block is the text
    return sum(4 + count_tokens(text) for text in [message.text, *calls]) + pictures * PICTURE_TOKENS


def tokens_in_prompt(prompt: Prompt) -> int:
    in_functions = sum(tokens_in_function(function) + TOKENS_AROUND_A_FUNCTION for function in prompt.functions)
    return count_tokens(prompt.system_text) + in_functions


@cache_by_identity
def tokens_in_function(function: Function) -> int:
    return count_tokens(json.dumps(function, ensure_ascii=False))


def head_of(text: str, max_tokens: float) -> str:
    """Returns as much of the text's beginning as fits in so many tokens."""
    text = text[: int(max_tokens * 3.5) + 1]
    while text and (count := count_tokens(text)) > max_tokens:
        text = text[: min(int(len(text) * max_tokens / count), len(text) - 1)]
    return text


def cut(text: str, max_tokens: float) -> str:
    """Cuts a text that is too long, and adds a note that says so."""
    kept = head_of(text, max_tokens)
    if kept == text:
        return text
    return f"{kept}\n[Cut: the whole has {len(text)} characters.]"


def cut_result(text: str, call_id: str, max_tokens: float) -> str:
    """Cuts a result that is too long, and tells the model how to read on.

    A result that fits gets that note too, if its step holds only its beginning.
    """
    kept = head_of(text[:MAX_TEXT_LENGTH], max_tokens)
    if kept == text:
        return text
    return f"{kept}\n{describe_reading_on(call_id, len(kept))}"


def describe_reading_on(call_id: str, start: int) -> str:
    return f'{READ_ON} result "{call_id}" and start {start}.]'


def fit_to_window(messages: Sequence[AnyMessage], window: int, used: int) -> list[AnyMessage]:
    """Returns the latest whole turns that fit beside `used` tokens of instructions and tools."""
    room = window * PROMPT_SHARE - used
    *earlier_starts, last_start = [place for place, message in enumerate(messages) if isinstance(message, HumanMessage)]
    size_of = cache_by_identity(_tokens_in_message)  # without this cache, each try would count the whole turn again

    def shorten_from(place: int) -> list[AnyMessage] | None:
        tries = _shorten_by_steps(messages[place:], window)
        return next((turn for turn in tries if sum(map(size_of, turn)) <= room), None)

    last_turn = None
    if earlier_starts and messages[last_start].response_metadata.get(CONTINUES):
        # The two turns are one piece of work, so the results of the first are cut rather than left out.
        last_turn = shorten_from(earlier_starts[-1])
    if last_turn:
        last_start = earlier_starts.pop()
    else:
        last_turn = shorten_from(last_start)
    if last_turn is None:
        if used > window * 0.7:
            raise ModelError(describe_crowding(used, window))
        raise ModelError(describe_overflow())

    room -= sum(map(size_of, last_turn))
    start = last_start
    for place in reversed(earlier_starts):
        room -= tokens_in_messages(messages[place:start])
        if room < 0:
            break
        start = place
    return [*messages[start:last_start], *last_turn]


def _shorten_by_steps(messages: Sequence[AnyMessage], window: int) -> Iterator[list[AnyMessage]]:
    """Yields a turn whole, and then ever shorter.

    The results that the model has read are cut first, from the oldest on. Then the new ones shrink together.
    """
    turn = list(messages)
    yield turn
    latest = max((place for place, message in enumerate(turn) if isinstance(message, AIMessage)), default=len(turn))
    for place in range(latest):
        turn[place] = _shorten_result(turn[place], STUB_TOKENS)
        yield turn
    max_tokens = window * RESULT_SHARE * 0.7
    while max_tokens >= STUB_TOKENS:
        yield turn[:latest] + [_shorten_result(message, max_tokens) for message in turn[latest:]]
        max_tokens *= 0.7


def _shorten_result(message: AnyMessage, max_tokens: float) -> AnyMessage:
    if not (isinstance(message, ToolMessage) and message.artifact):
        return message
    note, whole = message.artifact
    return message.model_copy(update={"content": note + cut_result(whole, message.tool_call_id, max_tokens)})


def may_be_cut(messages: Sequence[AnyMessage], window: int, used: int) -> bool:
    """Tells whether the model may meet a result that was cut, and so needs the tool to read on."""
    if any(READ_ON in message.text for message in messages):
        return True
    return tokens_in_messages(messages) + used > window * PROMPT_SHARE


def describe_crowding(used: int, window: int) -> str:
    return _(
        "The tools take about %(used)d of the model's %(window)d tokens: leave some out, "
        "or have an admin switch servers off or raise GLASSDESK_CONTEXT_TOKENS.",
        used=used,
        window=window,
    )
