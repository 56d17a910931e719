"""Collects a model's streamed reply."""

import json
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import AIMessageChunk
from langchain_core.messages.ai import UsageMetadata, add_usage
from langchain_core.messages.tool import ToolCallChunk
from pydantic_core import from_json

from glassdesk.agent.markup import ThinkingFolder
from glassdesk.core.cleaning import storable
from glassdesk.core.tools import Arguments
from glassdesk.inference.reasoning import Reasoning
from glassdesk.store.tables.base import new_id

# How OpenAI's two protocols, Anthropic and Ollama say that a reply ran into its length limit.
_OUT_OF_TOKENS = (
    ("finish_reason", "length"),
    ("status", "incomplete"),
    ("stop_reason", "max_tokens"),
    ("stop_reason", "model_context_window_exceeded"),
    ("done_reason", "length"),
)


@dataclass
class RawCall:
    index: int | None
    id: str | None
    name: str = ""
    text: str = ""
    may_be_cut: bool = False

    @property
    def arguments(self) -> Arguments | str:
        """Strictly parsed. LangChain would complete `{"amount": 12`, and the tool would run with it."""
        try:
            parsed: Any = from_json(self.text.strip() or ("" if self.may_be_cut else "{}"), allow_inf_nan=False)
            json.dumps(parsed, allow_nan=False)
        except ValueError:
            return self.text
        return parsed if isinstance(parsed, dict) else self.text


@dataclass
class StreamedReply:
    id: str = field(default_factory=new_id)
    pieces: list[str] = field(default_factory=list)
    calls: list[RawCall] = field(default_factory=list)
    usage: UsageMetadata | None = None
    reasoning: Reasoning = field(default_factory=Reasoning)
    cut_off: bool = False
    _has_ended: bool = False
    _folder: ThinkingFolder = field(default_factory=ThinkingFolder)

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    def add(self, chunk: AIMessageChunk) -> tuple[str, str]:
        """Returns the chunk's thought and its text."""
        for part in chunk.tool_call_chunks:
            call = self._call_for(part)
            call.name += "" if part["name"] == call.name or (call.text and call.name) else part["name"] or ""
            call.text += part["args"] or ""
        self.cut_off |= any(chunk.response_metadata.get(key) == value for key, value in _OUT_OF_TOKENS)
        self._has_ended |= any(chunk.response_metadata.get(key) for key, _value in _OUT_OF_TOKENS)
        if chunk.usage_metadata:
            self.usage = add_usage(self.usage, chunk.usage_metadata)
        thought, text = self._folder.add(chunk.text)
        return self._kept(self.reasoning.add(chunk) + thought, text)

    def finish(self) -> tuple[str, str]:
        """Returns what was held back in case it began a tag."""
        for call in self.calls[-1:]:
            call.may_be_cut = self.cut_off or not self._has_ended
        return self._kept(*self._folder.flush())

    def _kept(self, thought: str, text: str) -> tuple[str, str]:
        self.pieces.append(text := storable(text))
        return storable(thought), text

    def _call_for(self, part: ToolCallChunk) -> RawCall:
        """Servers leave out indexes and ids or reuse them, and repeat or split names."""
        same_index = [call for call in self.calls if part["index"] in (None, call.index)]
        same_id = [call for call in same_index if part["id"] and call.id == part["id"]]
        if (calls := same_id or same_index) and _goes_on(calls[-1], part):
            return calls[-1]
        self.calls.append(RawCall(part["index"], part["id"]))
        return self.calls[-1]


def _goes_on(call: RawCall, part: ToolCallChunk) -> bool:
    if not (part["name"] and call.name):
        return True
    if part["id"] and part["id"] != call.id:
        return False
    if not call.text:
        return bool(call.id) or part["name"] == call.name
    if isinstance(call.arguments, str):
        return part["name"] == call.name
    # It is whole. The same again under the same id may be a repeat, and must not run twice.
    return bool(part["id"]) and part["name"] == call.name and (part["args"] or "").strip() in ("", call.text.strip())
