"""Holds a LangChain model that speaks Chat Completions as servers really do.

`ChatOpenAI` keeps to OpenAI's own dialect: it drops a call that has no index, and all reasoning. With the SDK beneath
it, it would also take 20 MiB, and most of the CPU of a stream.
"""

import json
import re
import runpy
from collections.abc import AsyncIterator
from contextlib import aclosing
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from langchain_core.language_models import BaseChatModel, LanguageModelInput, ModelProfile
from langchain_core.language_models.chat_models import agenerate_from_stream
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, ToolCall, ToolMessage
from langchain_core.messages.ai import InputTokenDetails, UsageMetadata
from langchain_core.messages.tool import ToolCallChunk
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_core.runnables import RunnableConfig
from pydantic import Field, InstanceOf

from glassdesk.inference.completions import Completions
from glassdesk.inference.dialect import Body
from glassdesk.inference.reasoning import EXTRAS, FIELDS, SUMMARY, THOUGHT
from glassdesk.inference.refusals import REFUSAL

# These models take their instructions from the role "developer".
_O_SERIES = re.compile(r"o\d")


class CompatibleChat(BaseChatModel):
    model: str
    completions: InstanceOf[Completions]
    settings: Body = Field(default_factory=dict)  # these go with each request

    async def astream(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **options: Any
    ) -> AsyncIterator[AIMessageChunk]:
        """Streams a reply, without LangChain's callbacks for each token. The options are fields of the request."""
        messages = [self._word(message) for message in self._convert_input(input).to_messages()]
        request = {"model": self.model, "stream": True, "stream_options": {"include_usage": True}}
        request |= self.settings | options | {"messages": messages}
        usage = None
        async with aclosing(await self.completions.open(request)) as chunks:
            async for chunk in chunks:
                usage = chunk.get("usage") or usage  # some servers give the running total with every chunk
                for choice in (chunk.get("choices") or [])[:1]:
                    yield _read_choice(choice)
        if usage:
            yield AIMessageChunk(content="", usage_metadata=_read_usage(usage))

    async def _agenerate(
        self, messages: list[BaseMessage], stop: object = None, run_manager: object = None, **options: Any
    ) -> ChatResult:
        chunks = (ChatGenerationChunk(message=chunk) async for chunk in self.astream(messages, **options))
        return await agenerate_from_stream(chunks)

    def _generate(self, *args: Any, **options: Any) -> ChatResult:
        raise NotImplementedError("This model has only LangChain's asynchronous methods.")

    @property
    def _llm_type(self) -> str:
        return "openai-compatible"

    def _word(self, message: BaseMessage) -> Body:
        if isinstance(message, AIMessage):
            return _word_reply(message)
        if isinstance(message, ToolMessage):
            return {"role": "tool", "content": message.content, "tool_call_id": message.tool_call_id}
        if message.type == "system":
            return {"role": "developer" if _O_SERIES.match(self.model) else "system", "content": message.content}
        if isinstance(message.content, str):
            return {"role": "user", "content": message.content}
        return {"role": "user", "content": [_word_block(block) for block in message.content]}


def find_profile(name: str) -> ModelProfile | None:
    """Returns what LangChain knows of one of OpenAI's models. Only that file is run, since its package is large."""
    package = find_spec("langchain_openai")
    assert package
    path = Path(str(package.origin)).parent / "data" / "_profiles.py"
    profiles: dict[str, ModelProfile] = runpy.run_path(str(path))["_PROFILES"]
    return profiles.get(name)


def _word_block(block: Any) -> Any:
    if block["type"] == "image":
        return {"type": "image_url", "image_url": {"url": f"data:{block['mime_type']};base64,{block['base64']}"}}
    return block


def _word_reply(message: AIMessage) -> Body:
    extras = message.additional_kwargs.get(EXTRAS) or {}
    sent: Body = {"role": "assistant", "content": message.content}
    if message.tool_calls:
        sent["content"] = message.content or None
        sent["tool_calls"] = [_word_call(call) for call in message.tool_calls]
        for call, signature in zip(sent["tool_calls"], extras.get("calls", ()), strict=False):
            if signature:
                call["extra_content"] = signature
    return sent | {name: extras[name] for name in FIELDS if name in extras}


def _word_call(call: ToolCall) -> Body:
    function = {"name": call["name"], "arguments": json.dumps(call["args"], ensure_ascii=False)}
    return {"type": "function", "id": call["id"], "function": function}


def _read_choice(choice: dict[str, Any]) -> AIMessageChunk:
    delta = choice.get("delta") or {}
    return AIMessageChunk(
        content=_text_of(delta.get("content")),
        tool_call_chunks=[_read_call(call) for call in delta.get("tool_calls") or []],
        additional_kwargs=_other_fields_of(delta),
        response_metadata={name: choice[name] for name in ("finish_reason", "logprobs") if choice.get(name)},
    )


def _read_call(call: dict[str, Any]) -> ToolCallChunk:
    function = call.get("function") or {}
    arguments = function.get("arguments")
    if not isinstance(arguments, str | None):
        arguments = json.dumps(arguments)
    return ToolCallChunk(name=function.get("name"), args=arguments, id=call.get("id"), index=call.get("index"))


def _read_usage(usage: dict[str, Any]) -> UsageMetadata:
    read = usage.get("prompt_tokens") or 0
    written = usage.get("completion_tokens") or 0
    details = usage.get("prompt_tokens_details") or {}
    cached = InputTokenDetails(
        cache_read=details.get("cached_tokens") or 0, cache_creation=details.get("cache_write_tokens") or 0
    )
    total = usage.get("total_tokens") or read + written
    return UsageMetadata(input_tokens=read, output_tokens=written, total_tokens=total, input_token_details=cached)


def _other_fields_of(delta: dict[str, Any]) -> dict[str, Any]:
    """Returns what a delta has beside text and calls: reasoning, the signatures of calls, and a refusal."""
    extras = {name: delta[name] for name in FIELDS if delta.get(name)}
    named_calls = [call for call in delta.get("tool_calls") or [] if (call.get("function") or {}).get("name")]
    if named_calls:
        extras["calls"] = [call.get("extra_content") for call in named_calls]
    thought = extras.get("reasoning_content") or extras.get("reasoning") or delta.get(SUMMARY)
    thought = thought or _thought_of(delta.get("content"))

    fields: dict[str, Any] = {}
    if extras:
        fields[EXTRAS] = [extras]
    if thought and isinstance(thought, str):
        fields[THOUGHT] = thought
    if delta.get("refusal"):
        fields[REFUSAL] = delta["refusal"]
    return fields


def _text_of(content: Any) -> str:
    """Returns a delta's text, which Mistral sends as a list of parts."""
    if isinstance(content, list):
        return "".join(str(part.get("text", "")) for part in content if isinstance(part, dict))
    return str(content or "")


def _thought_of(content: Any) -> str:
    if not isinstance(content, list):
        return ""
    return "".join(_text_of(part.get("thinking")) for part in content if isinstance(part, dict))
