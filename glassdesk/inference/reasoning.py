"""Keeps a model's reasoning: what is shown of it, and what its provider demands back with later requests.

DeepSeek and Kimi want `reasoning_content` back, OpenRouter `reasoning_details`, Gemini a signature on its calls,
OpenAI its encrypted items, and Anthropic its signed thinking blocks. None of it is ever sent to another model.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk, AnyMessage, HumanMessage

from glassdesk.inference.dialect import complaint_in

# These are keys of a message's `additional_kwargs`. The first is LangChain's own.
THOUGHT = "reasoning_content"
EXTRAS = "extras"
REPLAY = "replay"
# These carry what Responses sends: its reasoning items, whether a message is the final answer, and what is shown.
ITEMS = "reasoning_items"
PHASE = "message_phase"
SUMMARY = "reasoning_summary"
# These fields of a message are sent back.
FIELDS = ("reasoning_content", "reasoning", "reasoning_details", ITEMS, PHASE)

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
        thoughts = [block.get("thinking") or "" for block in blocks]
        return "".join([chunk.additional_kwargs.get(THOUGHT, ""), *thoughts])

    def replay(self, model: str) -> dict[str, Any] | None:
        """Returns what must be sent back to this model with later requests, if anything must."""

        def all_of(name: str) -> list[Any]:
            return [extras[name] for extras in self._extras if name in extras]

        calls = [signed for piece in all_of("calls") for signed in piece]
        kept = {
            "reasoning_content": "".join(map(str, all_of("reasoning_content"))),
            "reasoning": "".join(map(str, all_of("reasoning"))),
            "reasoning_details": _join_pieces([part for piece in all_of("reasoning_details") for part in piece]),
            ITEMS: [item for piece in all_of(ITEMS) for item in piece],
            PHASE: next(reversed(all_of(PHASE)), None),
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
    _omits_earlier_turns: bool = False
    _omits_all: bool = False
    # These two say what the latest request held.
    _has_sent_any: bool = False
    _has_sent_earlier_turns: bool = False
    _demanded: dict[str, Any] = field(default_factory=dict)

    def restore(self, messages: Sequence[AnyMessage]) -> list[AnyMessage]:
        """Puts back the reasoning of earlier turns too, since a provider's cache holds the chat with it."""
        asked_at = max(place for place, message in enumerate(messages) if isinstance(message, HumanMessage))
        self._has_sent_any = self._has_sent_earlier_turns = False
        restored = list(messages)
        for place, message in enumerate(messages):
            if isinstance(message, AIMessage):
                is_earlier = place < asked_at
                replay = self._replay_of(message, is_earlier)
                self._has_sent_any |= bool(replay)
                self._has_sent_earlier_turns |= is_earlier and bool(replay)
                restored[place] = _with_extras(message, self._demanded | replay)
        return restored

    def learn_from(self, error: Exception) -> bool:
        """Adapts to a complaint about reasoning, and says whether that changed anything, so that a retry may help."""
        if getattr(error, "status_code", None) not in (400, 422):
            return False
        complaint = complaint_in(error)
        before = (self._omits_earlier_turns, self._omits_all, dict(self._demanded))
        if re.search(r"passed back|missing|is required", complaint, re.IGNORECASE):
            if "reasoning_content" in complaint:
                self._demanded["reasoning_content"] = ""
            elif "thought_signature" in complaint:
                self._demanded["calls"] = [_UNSIGNED]
        elif self._has_sent_any and re.search(
            "reasoning|thinking|signature|extra_content|encrypted.content", complaint
        ):
            # Anthropic ties a block to the tools and instructions before it, and a switch changes those.
            self._omits_all = not self._has_sent_earlier_turns
            self._omits_earlier_turns = True
        return before != (self._omits_earlier_turns, self._omits_all, self._demanded)

    def _replay_of(self, message: AIMessage, is_earlier: bool) -> dict[str, Any]:
        replay: dict[str, Any] = message.additional_kwargs.get(REPLAY) or {}
        is_omitted = self._omits_all or (is_earlier and self._omits_earlier_turns)
        if is_omitted or replay.get("model") != self.model:
            return {}
        return replay


def _with_extras(message: AIMessage, extras: dict[str, Any]) -> AIMessage:
    changes: dict[str, Any] = {"additional_kwargs": {EXTRAS: extras} if extras else {}}
    if extras.get("blocks"):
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
