"""Talks to Ollama, and passes a model's thinking on."""

from typing import Any

from langchain_ollama import ChatOllama


class ThinkingOllama(ChatOllama):
    """This client keeps a model's thinking without asking for it.

    LangChain drops thinking unless it asks for it, and Ollama refuses that request for a model that cannot think.
    """

    reasoning: bool | str | None = True

    def _chat_params(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        return super()._chat_params(*args, **kwargs) | {"think": None}
