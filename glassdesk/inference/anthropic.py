"""Talks to Anthropic, which caches a prompt and shows its thinking only when it is asked to."""

from collections.abc import AsyncIterator
from typing import Any

from langchain_anthropic import ChatAnthropic
from langchain_anthropic.chat_models import _create_usage_metadata
from langchain_core.messages import AIMessageChunk
from langchain_core.messages.ai import UsageMetadata, add_usage, subtract_usage
from langchain_core.outputs import ChatGenerationChunk
from pydantic import PrivateAttr

from glassdesk.inference.dialect import Body, Dialect, Negotiator

# A model whose name LangChain does not know may write this much. One that can write less says so.
DEFAULT_OUTPUT_TOKENS = 32_000

_CACHED = {"cache_control": {"type": "ephemeral"}}


class CachingAnthropic(ChatAnthropic):
    _negotiator: Negotiator = PrivateAttr(default_factory=lambda: Negotiator(Dialect()))

    async def _acreate(self, payload: Body) -> Any:
        create = super()._acreate

        async def request(dialect: Dialect) -> Any:
            body = dialect.trim(payload)
            if dialect.max_output_tokens:
                body["max_tokens"] = dialect.max_output_tokens
            # A request without tools, such as one for a summary, is not repeated, and writing to the cache costs extra.
            if body.get("tools") and "cache_control" not in dialect.refused:
                body = _add_cache_marks(body)
            return await create(body)

        return await self._negotiator.send(request)

    async def _astream(self, *args: Any, **kwargs: Any) -> AsyncIterator[ChatGenerationChunk]:
        """Turns the running totals of tokens into amounts that can be added up."""
        counted: UsageMetadata | None = None
        async for chunk in super()._astream(*args, **kwargs):
            assert isinstance(chunk.message, AIMessageChunk)
            if chunk.message.usage_metadata:
                chunk.message.usage_metadata = subtract_usage(chunk.message.usage_metadata, counted)
                counted = add_usage(counted, chunk.message.usage_metadata)
            yield chunk

    def _make_message_chunk_from_anthropic_event(self, event: Any, **kwargs: Any) -> Any:
        """Also counts the tokens of the first event. The last need not repeat them, and a stopped reply has none."""
        chunk, block_start = super()._make_message_chunk_from_anthropic_event(event, **kwargs)
        if chunk and event.type == "message_start" and event.message.usage:
            chunk.usage_metadata = _create_usage_metadata(event.message.usage)
        return chunk, block_start


def _add_cache_marks(body: Body) -> Body:
    """Sets the four marks that are allowed: after the tools, the instructions, the previous request and this one.

    Anthropic looks only 20 blocks back from a mark, which one round of many calls can exceed.
    """
    messages = list(body["messages"])
    from_user = [place for place, message in enumerate(messages) if message["role"] == "user"]
    for place in from_user[-2:]:
        messages[place] = messages[place] | {"content": _mark_end_of(messages[place]["content"])}
    marked = body | {"tools": _mark_end_of(body["tools"]), "messages": messages}
    if body.get("system"):
        marked["system"] = _mark_end_of(body["system"])
    return marked


def _mark_end_of(content: str | list[dict[str, Any]]) -> list[dict[str, Any]]:
    if isinstance(content, str):
        content = [{"type": "text", "text": content}]
    return [*content[:-1], content[-1] | _CACHED]
