"""Chat Completions as servers really speak it.

LangChain keeps to OpenAI's own dialect. It drops a call that has no index, and all reasoning.
"""

import json
from collections.abc import AsyncIterator
from typing import Any

import openai
from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk
from langchain_openai import ChatOpenAI

from glassdesk.inference.reasoning import EXTRAS, FIELDS, THOUGHT
from glassdesk.inference.refusals import REFUSAL


class CompatibleChat(ChatOpenAI):
    async def _astream(self, *args: Any, **kwargs: Any) -> AsyncIterator[ChatGenerationChunk]:
        usage = None
        try:
            async for chunk in super()._astream(*args, **kwargs):
                assert isinstance(chunk.message, AIMessageChunk)
                # Some servers give the running total with every chunk.
                usage, chunk.message.usage_metadata = chunk.message.usage_metadata or usage, None
                yield chunk
        except openai.APIStatusError as error:
            if not (self.stream_usage and error.status_code in (400, 422) and "stream_options" in str(error)):
                raise
            self.stream_usage = False
            async for chunk in self._astream(*args, **kwargs):
                yield chunk
        if usage:
            yield ChatGenerationChunk(message=AIMessageChunk(content="", usage_metadata=usage))

    def _convert_chunk_to_generation_chunk(
        self, chunk: dict[str, Any], default_chunk_class: type, base_generation_info: dict[str, Any] | None
    ) -> ChatGenerationChunk | None:
        choice = (chunk.get("choices") or [{}])[0]
        delta = choice.get("delta") or {}
        calls = delta.get("tool_calls") or []
        usual = {"role": "assistant", "content": _text(delta.get("content")), "tool_calls": list(map(_call, calls))}
        choices = [choice | {"delta": usual}] if choice else []
        converted = super()._convert_chunk_to_generation_chunk(
            chunk | {"choices": choices}, AIMessageChunk, base_generation_info
        )
        if converted:
            extras = {name: delta[name] for name in FIELDS if delta.get(name)}
            if signed := [call.get("extra_content") for call in calls if (call.get("function") or {}).get("name")]:
                extras["calls"] = signed
            thought = extras.get("reasoning_content") or extras.get("reasoning") or _thought(delta.get("content"))
            converted.message.additional_kwargs |= {EXTRAS: [extras]} if extras else {}
            converted.message.additional_kwargs |= {THOUGHT: thought} if thought and isinstance(thought, str) else {}
            if delta.get("refusal"):
                converted.message.additional_kwargs[REFUSAL] = delta["refusal"]
        return converted

    def _get_request_payload(
        self, input_: LanguageModelInput, *, stop: list[str] | None = None, **kwargs: Any
    ) -> dict[str, Any]:
        payload = super()._get_request_payload(input_, stop=stop, **kwargs)
        for message, sent in zip(self._convert_input(input_).to_messages(), payload["messages"], strict=True):
            if isinstance(message, AIMessage) and (extras := message.additional_kwargs.get(EXTRAS)):
                sent |= {name: extras[name] for name in FIELDS if name in extras}
                for call, signed in zip(sent.get("tool_calls", ()), extras.get("calls", ()), strict=False):
                    call |= {"extra_content": signed} if signed else {}
        return payload


def _call(call: dict[str, Any]) -> dict[str, Any]:
    function = call.get("function") or {}
    arguments = function.get("arguments")
    text = arguments if isinstance(arguments, str | None) else json.dumps(arguments)
    return {"index": call.get("index"), "id": call.get("id"), "function": function | {"arguments": text}}


def _text(content: Any) -> str:
    """Mistral sends a list of parts."""
    if isinstance(content, list):
        return "".join(str(part.get("text", "")) for part in content if isinstance(part, dict))
    return str(content or "")


def _thought(content: Any) -> str:
    parts = content if isinstance(content, list) else ()
    return "".join(_text(part.get("thinking")) for part in parts if isinstance(part, dict))
