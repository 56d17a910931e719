"""Talks to Ollama, with whole schemas, and passes a model's thinking on."""

from collections.abc import AsyncIterator
from typing import Any

from langchain_ollama import ChatOllama
from ollama import ChatResponse
from ollama._types import ChatRequest


class ThinkingOllama(ChatOllama):
    """This client keeps a model's thinking without asking for it.

    LangChain drops thinking unless it asks for it, and Ollama refuses that request for a model that cannot think.
    """

    reasoning: bool | str | None = True

    async def _acreate_chat_stream(self, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        """Sends the tools as they are. Ollama's Python client would drop `anyOf` and nested `properties`."""
        fields: dict[str, Any] = self._chat_params(*args, **kwargs) | {"think": None}
        tools = fields.pop("tools", [])
        fields["messages"] = [{key: value for key, value in each.items() if value} for each in fields["messages"]]
        body = ChatRequest(**fields).model_dump(exclude_none=True) | {"tools": tools}
        async for part in await self._async_client._request(ChatResponse, "POST", "/api/chat", json=body, stream=True):
            yield part
