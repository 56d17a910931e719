"""Builds the LangChain model for a choice. Each provider's package takes a second to import, so only on use."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessageChunk, BaseMessage
from pydantic import SecretStr

from glassdesk.inference.choice import ModelChoice
from glassdesk.inference.constrained.reply import Constrain, ConstrainedReply
from glassdesk.inference.prompt import Prompt
from glassdesk.inference.refusals import unless_refused

DEFAULT_WINDOW = 32_000
SILENCE_SECONDS = 120
EXAMPLE_TOKENS = 600
# A model in a smaller file copies the example chat into its answers.
TINY_BYTES = 500_000_000


@dataclass(frozen=True)
class Model:
    choice: ModelChoice
    chat: BaseChatModel
    window: int
    constrain: Constrain | None = None  # if it has no tool calling of its own
    learns_from_examples: bool = True

    @property
    def sees(self) -> bool:
        """One that LangChain does not know is taken to, and says so itself if it does not."""
        return not self.constrain and (self.chat.profile or {}).get("image_inputs", True)

    def as_read(self, prompt: Prompt, messages: Sequence[BaseMessage]) -> list[BaseMessage]:
        if self.constrain:
            return ConstrainedReply(self.chat, self.constrain, self.learns_from_examples, prompt, messages).script()
        return [prompt.system, *messages]

    def stream(self, prompt: Prompt, messages: Sequence[BaseMessage]) -> AsyncIterator[AIMessageChunk]:
        if self.constrain:
            return ConstrainedReply(self.chat, self.constrain, self.learns_from_examples, prompt, messages).chunks()
        if self.choice.provider == "openai" and self.choice.base_url and prompt.functions:  # they need no converting
            return unless_refused(self.chat.astream(self.as_read(prompt, messages), tools=prompt.tools))
        # OpenAI's Responses API would make every argument required.
        lenient: dict[str, Any] = {"strict": False} if self.choice.provider == "openai" else {}
        chat = self.chat.bind_tools(prompt.tools, **lenient) if prompt.tools else self.chat
        return unless_refused(cast(AsyncIterator[AIMessageChunk], chat.astream(self.as_read(prompt, messages))))


class Connections:
    """To all OpenAI-compatible servers. aiohttp reads many tokens at once, where the SDK's default reads each."""

    @cached_property
    def client(self) -> Any:
        import openai

        return openai.DefaultAioHttpClient()

    async def close(self) -> None:
        if "client" in vars(self):
            await self.client.aclose()


def hosted(choice: ModelChoice, window: int | None, connections: Connections) -> Model:
    if choice.provider == "ollama":
        chat, constrain = _ollama(choice, window or DEFAULT_WINDOW), _ollama_format
    elif choice.provider == "anthropic":
        chat, constrain = _anthropic(choice), None
    else:
        chat, constrain = _openai(choice, connections), _openai_format
    window = window or (chat.profile or {}).get("max_input_tokens") or DEFAULT_WINDOW
    if constrain and choice.tool_calling == "constrained":
        return Model(choice, chat, _beside_examples(window), constrain)
    return Model(choice, chat, window)


def embedded(choice: ModelChoice, address: str, key: str, window: int, size: int) -> Model:
    from glassdesk.inference.compatible import CompatibleChat

    chat = CompatibleChat(
        model="embedded",
        base_url=f"{address}/v1",
        api_key=SecretStr(key),
        temperature=0,
        logprobs=True,
        top_logprobs=1,
        max_completion_tokens=min(1024, window // 4),
        stream_usage=True,
        use_responses_api=False,
        max_retries=0,
        # Reading a long prompt on a CPU takes minutes. The run's own time limit bounds it.
        stream_chunk_timeout=None,
        http_async_client=_direct_client(),
    )
    return Model(choice, chat, _beside_examples(window), _openai_format, size >= TINY_BYTES)


def _beside_examples(window: int) -> int:
    """What is left of it after the example chat that a constrained model reads first."""
    return max(window - EXAMPLE_TOKENS, window // 2)


def _direct_client() -> Any:
    """A company's proxy cannot reach our loopback, and should not see it. llama.cpp drops kept connections."""
    import openai

    return openai.DefaultAsyncHttpxClient(trust_env=False, timeout=None, headers={"Connection": "close"})


def _openai(choice: ModelChoice, connections: Connections) -> BaseChatModel:
    from langchain_openai import ChatOpenAI

    from glassdesk.inference.compatible import CompatibleChat
    from glassdesk.inference.completions import Completions

    # Address and key are always given, or the package would pair a saved one with one from the environment.
    chat = (CompatibleChat if choice.base_url else ChatOpenAI)(
        model=choice.name,
        base_url=choice.base_url or "https://api.openai.com/v1",
        api_key=SecretStr(choice.key or "none"),
        use_responses_api=False if choice.base_url else None,
        stream_usage=True,
        timeout=SILENCE_SECONDS,
        max_retries=0,
        http_async_client=connections.client,
    )
    chat.async_client = Completions(chat.root_async_client)
    return chat


def _anthropic(choice: ModelChoice) -> BaseChatModel:
    from langchain_anthropic import ChatAnthropic

    return ChatAnthropic(
        model=choice.name,
        base_url=choice.base_url or "https://api.anthropic.com",
        api_key=SecretStr(choice.key or "none"),
        timeout=SILENCE_SECONDS,
        max_retries=0,
    )


def _ollama(choice: ModelChoice, window: int) -> BaseChatModel:
    from glassdesk.inference.ollama import ThinkingOllama

    headers = {"Authorization": f"Bearer {choice.key}"} if choice.key else {}
    # Without num_ctx, Ollama silently drops what does not fit its small default window.
    return ThinkingOllama(
        model=choice.name, base_url=choice.base_url, num_ctx=window, client_kwargs={"headers": headers}
    )


def _openai_format(schema: dict[str, Any]) -> dict[str, Any]:
    # As extra_body, since LangChain would otherwise parse the reply itself and insist on a strict schema.
    return {
        "extra_body": {"response_format": {"type": "json_schema", "json_schema": {"name": "turn", "schema": schema}}}
    }


def _ollama_format(schema: dict[str, Any]) -> dict[str, Any]:
    return {"format": schema}
