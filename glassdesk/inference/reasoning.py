"""A model's reasoning: what is shown of it, and what its provider demands back with later requests.

DeepSeek and Kimi want `reasoning_content` back, OpenRouter `reasoning_details`, Gemini a signature on its calls, and
Anthropic its signed thinking blocks. None of it is ever sent to another model.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk, AnyMessage, HumanMessage

# Keys of a message's `additional_kwargs`. The first is LangChain's own.
THOUGHT, EXTRAS, REPLAY = "reasoning_content", "extras", "replay"
FIELDS = ("reasoning_content", "reasoning", "reasoning_details")

# Gemini's stand-in for the signature of a call that it did not make.
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}


@dataclass
class Reasoning:
    _extras: list[dict[str, Any]] = field(default_factory=list)
    _blocks: list[dict[str, Any]] = field(default_factory=list)

    def add(self, chunk: AIMessageChunk) -> str:
        """Returns what the chunk shows of it."""
        self._extras += chunk.additional_kwargs.get(EXTRAS, ())
        blocks = (
            [block for block in chunk.content if isinstance(block, dict)] if not isinstance(chunk.content, str) else []
        )
        self._blocks += [block for block in blocks if block.get("type") in ("thinking", "redacted_thinking")]
        summaries = [part.get("text", "") for block in blocks for part in block.get("summary") or ()]
        thoughts = [block.get("thinking") or "" for block in blocks]
        return "".join([chunk.additional_kwargs.get(THOUGHT, ""), *thoughts, *summaries])

    def replay(self, model: str) -> dict[str, Any] | None:
        def all_of(name: str) -> list[Any]:
            return [extras[name] for extras in self._extras if name in extras]

        calls = [signed for piece in all_of("calls") for signed in piece]
        kept = {
            "reasoning_content": "".join(map(str, all_of("reasoning_content"))),
            "reasoning": "".join(map(str, all_of("reasoning"))),
            "reasoning_details": _joined([part for piece in all_of("reasoning_details") for part in piece]),
            "calls": calls if any(calls) else [],
            "blocks": [block for block in _joined(self._blocks) if block.get("signature") or block.get("data")],
        }
        kept = {name: value for name, value in kept.items() if value}
        return kept | {"model": model} if kept else None


@dataclass
class Replayer:
    """Puts a model's reasoning back in the history, and learns from its provider's complaints."""

    model: str
    _is_refused: bool = False
    _demanded: dict[str, Any] = field(default_factory=dict)

    def restore(self, messages: Sequence[AnyMessage]) -> list[AnyMessage]:
        asked_at = max(place for place, message in enumerate(messages) if isinstance(message, HumanMessage))
        return [
            self._applied(message, place > asked_at) if isinstance(message, AIMessage) else message
            for place, message in enumerate(messages)
        ]

    def learn_from(self, error: Exception) -> bool:
        """Says whether the request is worth sending again. Each lesson is learnt once."""
        complaint, before = str(error), (self._is_refused, dict(self._demanded))
        if getattr(error, "status_code", None) not in (400, 422):
            return False
        if not re.search(r"passed back|missing|is required", complaint, re.IGNORECASE):
            # Anthropic ties a block to the tools and instructions before it, and a switch changes those.
            self._is_refused |= bool(re.search("reasoning|thinking|signature|extra_content", complaint))
        elif "reasoning_content" in complaint:
            self._demanded["reasoning_content"] = ""
        elif "thought_signature" in complaint:
            self._demanded["calls"] = [_UNSIGNED]
        return before != (self._is_refused, self._demanded)

    def _applied(self, message: AIMessage, is_this_turn: bool) -> AIMessage:
        replay = message.additional_kwargs.get(REPLAY) or {}
        extras = self._demanded | (replay if replay.get("model") == self.model and not self._is_refused else {})
        changes: dict[str, Any] = {"additional_kwargs": {EXTRAS: extras} if extras else {}}
        if is_this_turn and (blocks := extras.get("blocks")):  # those of earlier turns may be left out
            changes["content"] = [*blocks, *([{"type": "text", "text": message.text}] if message.text.strip() else [])]
        return message.model_copy(update=changes)


def _joined(parts: Sequence[Any]) -> list[dict[str, Any]]:
    """The pieces of a block come one after another, under one index."""
    whole: list[dict[str, Any]] = []
    for part in (part for part in parts if isinstance(part, dict)):
        is_same = whole and all(whole[-1].get(key) == part.get(key) for key in ("type", "index"))
        if not is_same or "data" in part:
            whole.append(dict(part))
            continue
        for key, value in part.items():
            grows = key in ("text", "thinking", "summary", "signature") and isinstance(value, str)
            whole[-1][key] = (whole[-1].get(key) or "") + value if grows else value or whole[-1].get(key, value)
    return whole
