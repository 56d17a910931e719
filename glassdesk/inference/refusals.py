"""Tells when a model refused to answer, or its provider's filter stopped it. Nothing of such a reply may be used."""

from collections.abc import AsyncIterator

from langchain_core.messages import AIMessageChunk

from glassdesk.core.errors import ModelRefused
from glassdesk.core.i18n import _
from glassdesk.core.text import storable

# The key of a chunk's `additional_kwargs` that holds a piece of the refusal's text.
REFUSAL = "refusal"
MAX_EXPLANATION = 300

# LangChain fills the first for OpenAI's two protocols and for Anthropic. Ollama has only the last.
_ENDING_KEYS = ("normalized_finish_reason", "finish_reason", "done_reason")
_REFUSING_ENDINGS = {
    "refusal",
    "content_filter",
    # Gateways may pass on Bedrock's own names,
    "content_filtered",
    "guardrail_intervened",
    # and Gemini's.
    "safety",
    "recitation",
    "blocklist",
    "prohibited_content",
    "spii",
}


async def unless_refused(chunks: AsyncIterator[AIMessageChunk]) -> AsyncIterator[AIMessageChunk]:
    """Passes a reply on, and then raises `ModelRefused` if it was refused. Its usage comes last, and still counts."""
    ending, explanation = "", ""
    async for chunk in chunks:
        ending = ending or _refusing_ending(chunk)
        explanation += _explanation_in(chunk)
        yield chunk
    if ending or explanation:
        raise refused(ending or "refusal", explanation)


def refused(reason: str, explanation: str) -> ModelRefused:
    explanation = " ".join(explanation.split())[:MAX_EXPLANATION]
    cause = f"{reason}: {explanation}" if explanation else reason
    return ModelRefused(
        _(
            "The model refused, or its provider's filter stopped it (%(cause)s): ask in other words.",
            cause=storable(cause),
        )
    )


def _refusing_ending(chunk: AIMessageChunk) -> str:
    for key in _ENDING_KEYS:
        ending = str(chunk.response_metadata.get(key) or "")
        # Gemini adds the cause, as in "content_filter: RECITATION".
        if ending.partition(":")[0].lower() in _REFUSING_ENDINGS:
            return ending
    return ""


def _explanation_in(chunk: AIMessageChunk) -> str:
    """Chat Completions gives it in a field, Anthropic with its ending, and the Responses API as a block."""
    pieces = [chunk.additional_kwargs.get(REFUSAL)]
    details = chunk.response_metadata.get("stop_details") or {}
    if details.get("type") == "refusal":
        pieces.append(details.get("explanation"))
    if isinstance(chunk.content, list):
        pieces += [block.get("refusal") for block in chunk.content if isinstance(block, dict)]
    return "".join(piece for piece in pieces if isinstance(piece, str))
