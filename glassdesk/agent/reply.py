"""Collects a model's streamed reply."""

import json
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import AIMessageChunk
from langchain_core.messages.ai import UsageMetadata, add_usage
from langchain_core.messages.tool import ToolCallChunk
from pydantic_core import from_json

from glassdesk.agent.markup import ThinkingSplitter
from glassdesk.core.cleaning import as_storable
from glassdesk.core.tools import Arguments
from glassdesk.inference.reasoning import Reasoning
from glassdesk.store.tables.base import new_id

# This is how OpenAI, Anthropic and Ollama say that a reply ran into its length limit.
_OUT_OF_TOKENS = (
    ("finish_reason", "length"),
    ("stop_reason", "max_tokens"),
    ("stop_reason", "model_context_window_exceeded"),
    ("done_reason", "length"),
)


@dataclass
class RawCall:
    """A raw call is a tool call as the model has written it so far, with its arguments as text."""

    index: int | None
    id: str | None
    name: str = ""
    text: str = ""
    may_be_cut: bool = False

    @property
    def arguments(self) -> Arguments | str:
        """Returns the parsed arguments, or their text if that is not a whole JSON object.

        Parsing is strict. LangChain would complete `{"amount": 12`, and the tool would run with it.
        """
        text = self.text.strip()
        if not text and not self.may_be_cut:
            return {}
        try:
            parsed: Any = from_json(text, allow_inf_nan=False)
            json.dumps(parsed, allow_nan=False)  # a number that is too large is parsed as infinity
        except ValueError:
            return self.text
        if not isinstance(parsed, dict):
            return self.text
        return parsed


@dataclass
class StreamedReply:
    id: str = field(default_factory=new_id)
    pieces: list[str] = field(default_factory=list)
    calls: list[RawCall] = field(default_factory=list)
    usage: UsageMetadata | None = None
    reasoning: Reasoning = field(default_factory=Reasoning)
    cut_off: bool = False
    _has_ended: bool = False
    _splitter: ThinkingSplitter = field(default_factory=ThinkingSplitter)

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    def add(self, chunk: AIMessageChunk) -> tuple[str, str]:
        """Adds a chunk, and returns its thought and its text."""
        for part in chunk.tool_call_chunks:
            call = self._call_for(part)
            is_name_complete = call.name and call.text
            if part["name"] != call.name and not is_name_complete:
                call.name += part["name"] or ""
            call.text += part["args"] or ""
        self.cut_off |= any(chunk.response_metadata.get(key) == value for key, value in _OUT_OF_TOKENS)
        self._has_ended |= any(chunk.response_metadata.get(key) for key, _value in _OUT_OF_TOKENS)
        if chunk.usage_metadata:
            self.usage = add_usage(self.usage, chunk.usage_metadata)
        thought, text = self._splitter.add(chunk.text)
        return self._keep(self.reasoning.add(chunk) + thought, text)

    def finish(self) -> tuple[str, str]:
        """Ends the reply, and returns the thought and text that were held back in case they began a tag."""
        if self.calls:
            self.calls[-1].may_be_cut = self.cut_off or not self._has_ended
        return self._keep(*self._splitter.flush())

    def _keep(self, thought: str, text: str) -> tuple[str, str]:
        text = as_storable(text)
        self.pieces.append(text)
        return as_storable(thought), text

    def _call_for(self, part: ToolCallChunk) -> RawCall:
        """Returns the call that a part belongs to, which may be a new one.

        Servers omit or reuse indexes and ids, and repeat or split names.
        """
        same_index = [call for call in self.calls if part["index"] in (None, call.index)]
        same_id = [call for call in same_index if part["id"] and call.id == part["id"]]
        candidates = same_id or same_index
        if candidates and _is_continued_by(candidates[-1], part):
            return candidates[-1]
        self.calls.append(RawCall(part["index"], part["id"]))
        return self.calls[-1]


def _is_continued_by(call: RawCall, part: ToolCallChunk) -> bool:
    if not (part["name"] and call.name):
        return True
    if part["id"] and part["id"] != call.id:
        return False
    if not call.text:
        return bool(call.id) or part["name"] == call.name
    if isinstance(call.arguments, str):
        return part["name"] == call.name
    # The call is whole. The same call again under the same id may be a repeat, and must not run twice.
    adds_nothing = (part["args"] or "").strip() in ("", call.text.strip())
    return bool(part["id"]) and part["name"] == call.name and adds_nothing
