"""Keeps what a model is sent within its window."""

import json
from collections.abc import Iterator, Sequence

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage

from glassdesk.core.errors import ModelError
from glassdesk.core.i18n import _
from glassdesk.core.identity_cache import by_identity
from glassdesk.inference.failures import too_long
from glassdesk.inference.prompt import Function, Prompt
from glassdesk.toolbox.results import MAX_TEXT_LENGTH

# Of the window: what the prompt may fill, and what one result may.
PROMPT_SHARE = 0.85
RESULT_SHARE = 0.15
# In tokens: what is left of a result that has to make room.
STUB = 40
PICTURE = 1600
AROUND_A_FUNCTION = 10

READ_ON = "[Cut. To read on, call desk__read_result with"
_ONLY_DIGITS = bytes(byte if byte in b"0123456789" else 32 for byte in range(256))


def tokens(text: str) -> int:
    """An estimate by bytes, which also holds roughly for Chinese and Japanese. Figures take more than words."""
    encoded = text.encode(errors="replace")
    return round(len(encoded) / 3.5) + sum((len(number) + 2) // 3 for number in encoded.translate(_ONLY_DIGITS).split())


def tokens_of(messages: Sequence[AnyMessage]) -> int:
    return sum(map(_tokens_in_message, messages))


def _tokens_in_message(message: AnyMessage) -> int:
    calls = [json.dumps(call, ensure_ascii=False) for call in getattr(message, "tool_calls", ())]
    has_pictures = isinstance(message, HumanMessage) and isinstance(message.content, list)
    pictures = len(message.content) - 1 if has_pictures else 0
    return sum(4 + tokens(text) for text in [message.text, *calls]) + pictures * PICTURE


def tokens_in(prompt: Prompt) -> int:
    return tokens(prompt.system_text) + sum(tokens_in_function(each) + AROUND_A_FUNCTION for each in prompt.functions)


@by_identity
def tokens_in_function(function: Function) -> int:
    return tokens(json.dumps(function, ensure_ascii=False))


def head(text: str, most: float) -> str:
    """As much of the text as has at most so many tokens."""
    text = text[: int(most * 3.5) + 1]
    while text and (count := tokens(text)) > most:
        text = text[: min(int(len(text) * most / count), len(text) - 1)]
    return text


def cut(text: str, most: float) -> str:
    return text if (kept := head(text, most)) == text else f"{kept}\n[Cut: the whole has {len(text)} characters.]"


def cut_result(text: str, call_id: str, most: float) -> str:
    """Also one that fits, if the step holds only its beginning."""
    kept = head(text[:MAX_TEXT_LENGTH], most)
    return text if kept == text else f'{kept}\n{READ_ON} result "{call_id}" and start {len(kept)}.]'


def fitted(messages: Sequence[AnyMessage], window: int, used: int) -> list[AnyMessage]:
    """The latest whole turns that fit beside `used` tokens of instructions and tools."""
    room = window * PROMPT_SHARE - used
    *earlier, last = [place for place, message in enumerate(messages) if isinstance(message, HumanMessage)]
    size_of = by_identity(_tokens_in_message)  # or each try would count the whole turn again
    tries = _ever_shorter(messages[last:], window)
    turn = next((each for each in tries if sum(map(size_of, each)) <= room), None)
    if turn is None:
        raise ModelError(crowded(used, window) if used > window * 0.7 else too_long())
    room, start = room - sum(map(size_of, turn)), last
    for place in reversed(earlier):
        if (room := room - tokens_of(messages[place:start])) < 0:
            break
        start = place
    return [*messages[start:last], *turn]


def _ever_shorter(turn: Sequence[AnyMessage], window: int) -> Iterator[list[AnyMessage]]:
    """The results that the model has read give way first, the oldest first. Then the new ones shrink together."""
    yield (turn := list(turn))
    latest = max((place for place, message in enumerate(turn) if isinstance(message, AIMessage)), default=len(turn))
    for place in range(latest):
        turn[place] = _shortened(turn[place], STUB)
        yield turn
    most = window * RESULT_SHARE
    while (most := most * 0.7) >= STUB:
        yield [*turn[:latest], *(_shortened(message, most) for message in turn[latest:])]


def _shortened(message: AnyMessage, most: float) -> AnyMessage:
    if not (isinstance(message, ToolMessage) and message.artifact):
        return message
    note, whole = message.artifact
    return message.model_copy(update={"content": note + cut_result(whole, message.tool_call_id, most)})


def may_be_cut(messages: Sequence[AnyMessage], window: int, used: int) -> bool:
    """Whether the model may meet a result that it can read on in."""
    return any(READ_ON in each.text for each in messages) or tokens_of(messages) + used > window * PROMPT_SHARE


def crowded(used: int, window: int) -> str:
    return _(
        "The tools take about %(used)d of the model's %(window)d tokens: leave some out, "
        "or have an admin switch servers off or raise GLASSDESK_CONTEXT_TOKENS.",
        used=used,
        window=window,
    )
