"""Keeps a model's reasoning: what is shown of it, and what its provider demands back with later requests.

DeepSeek and Kimi want `reasoning_content` back, OpenRouter `reasoning_details`, Gemini a signature on its calls, and
Anthropic its signed thinking blocks. None of it is ever sent to another model.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk, AnyMessage, HumanMessage

# These are keys of a message's `additional_kwargs`. The first is LangChain's own.
THOUGHT = "reasoning_content"
EXTRAS = "extras"
REPLAY = "replay"
# Servers send reasoning in these fields of a message.
FIELDS = ("reasoning_content", "reasoning", "reasoning_details")

# Gemini accepts this in place of a signature, on a call that it did not make.
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}


@dataclass
class Reasoning:
    _extras: list[dict[str, Any]] = field(default_factory=list)
    _blocks: list[dict[str, Any]] = field(default_factory=list)

    def add(self, chunk: AIMessageChunk) -> str:
        """Keeps a chunk's reasoning, and returns the part of it that can be shown."""
        self._extras += chunk.additional_kwargs.get(EXTRAS, ())
        blocks = []
        if not isinstance(chunk.content, str):
            blocks = [block for block in chunk.content if isinstance(block, dict)]
        self._blocks += [block for block in blocks if block.get("type") in ("thinking", "redacted_thinking")]
        summaries = [part.get("text", "") for block in blocks for part in block.get("summary") or ()]
        thoughts = [block.get("thinking") or "" for block in blocks]
        return "".join([chunk.additional_kwargs.get(THOUGHT, ""), *thoughts, *summaries])

    def replay(self, model: str) -> dict[str, Any] | None:
        """Returns what must be sent back to this model with later requests, if anything must."""

        def all_of(name: str) -> list[Any]:
            return [extras[name] for extras in self._extras if name in extras]

        calls = [signed for piece in all_of("calls") for signed in piece]
        kept = {
            "reasoning_content": "".join(map(str, all_of("reasoning_content"))),
            "reasoning": "".join(map(str, all_of("reasoning"))),
            "reasoning_details": _join_pieces([part for piece in all_of("reasoning_details") for part in piece]),
            "calls": calls if any(calls) else [],
            "blocks": [block for block in _join_pieces(self._blocks) if block.get("signature") or block.get("data")],
        }
        kept = {name: value for name, value in kept.items() if value}
        if not kept:
            return None
        return kept | {"model": model}


@dataclass
class Replayer:
    """A replayer puts a model's reasoning back in the history, and learns from its provider's complaints."""

    model: str
    _is_refused: bool = False
    _demanded: dict[str, Any] = field(default_factory=dict)

    def restore(self, messages: Sequence[AnyMessage]) -> list[AnyMessage]:
        asked_at = max(place for place, message in enumerate(messages) if isinstance(message, HumanMessage))
        restored = list(messages)
        for place, message in enumerate(messages):
            if isinstance(message, AIMessage):
                restored[place] = self._restore_in(message, is_this_turn=place > asked_at)
        return restored

    def learn_from(self, error: Exception) -> bool:
        """Adapts to a complaint about reasoning, and says whether that changed anything, so that a retry may help."""
        if getattr(error, "status_code", None) not in (400, 422):
            return False
        complaint = str(error)
        before = (self._is_refused, dict(self._demanded))
        if not re.search(r"passed back|missing|is required", complaint, re.IGNORECASE):
            # Anthropic ties a block to the tools and instructions before it, and a switch changes those.
            self._is_refused |= bool(re.search("reasoning|thinking|signature|extra_content", complaint))
        elif "reasoning_content" in complaint:
            self._demanded["reasoning_content"] = ""
        elif "thought_signature" in complaint:
            self._demanded["calls"] = [_UNSIGNED]
        return before != (self._is_refused, self._demanded)

    def _restore_in(self, message: AIMessage, is_this_turn: bool) -> AIMessage:
        extras = dict(self._demanded)
        replay = message.additional_kwargs.get(REPLAY) or {}
        if replay.get("model") == self.model and not self._is_refused:
            extras |= replay
        changes: dict[str, Any] = {"additional_kwargs": {EXTRAS: extras} if extras else {}}
        if is_this_turn and extras.get("blocks"):  # the blocks of earlier turns may be omitted
            changes["content"] = list(extras["blocks"])
            if message.text.strip():
                changes["content"].append({"type": "text", "text": message.text})
        return message.model_copy(update=changes)


def _join_pieces(pieces: Sequence[Any]) -> list[dict[str, Any]]:
    """Joins streamed pieces into whole blocks. The pieces of a block come one after another, under one index."""
    blocks: list[dict[str, Any]] = []
    for piece in pieces:
        if not isinstance(piece, dict):
            continue
        is_same_block = blocks and all(blocks[-1].get(key) == piece.get(key) for key in ("type", "index"))
        if is_same_block and "data" not in piece:
            _extend_block(blocks[-1], piece)
        else:
            blocks.append(dict(piece))
    return blocks


def _extend_block(block: dict[str, Any], piece: dict[str, Any]) -> None:
    for key, value in piece.items():
        if key in ("text", "thinking", "summary", "signature") and isinstance(value, str):
            block[key] = (block.get(key) or "") + value
        elif value or key not in block:
            block[key] = value
