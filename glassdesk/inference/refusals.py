"""Tells when a reply ended in a refusal, a filter or an error. Nothing of such a reply may be used."""

from collections.abc import AsyncIterator

from langchain_core.messages import AIMessageChunk

from glassdesk.core.cleaning import as_storable
from glassdesk.core.errors import ModelError, ModelRefused
from glassdesk.core.i18n import _

# This key of a chunk's `additional_kwargs` holds a piece of the refusal's text.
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
# The provider failed after it had begun to answer: the first is OpenRouter's and Mistral's, then vLLM's and DeepSeek's.
_FAILING_ENDINGS = {"error", "abort", "insufficient_system_resource"}


async def watch_for_refusal(chunks: AsyncIterator[AIMessageChunk]) -> AsyncIterator[AIMessageChunk]:
    """Passes a reply on, and then raises if it was refused or failed. Its usage comes last, and still counts."""
    ending = ""
    explanation = ""
    failure = ""
    async for chunk in chunks:
        ending = ending or _ending_among(_REFUSING_ENDINGS, chunk)
        failure = failure or _ending_among(_FAILING_ENDINGS, chunk)
        explanation += _explanation_in(chunk)
        yield chunk
    if ending or explanation:
        raise make_refusal_error(ending or "refusal", explanation)
    if failure:
        cause = as_storable(failure[:MAX_EXPLANATION])
        raise ModelError(_("The model's provider broke off its answer (%(cause)s): try again.", cause=cause))


def make_refusal_error(reason: str, explanation: str) -> ModelRefused:
    explanation = " ".join(explanation.split())[:MAX_EXPLANATION]
    cause = f"{reason}: {explanation}" if explanation else reason
    return ModelRefused(
        _(
            "The model refused, or its provider's filter stopped it (%(cause)s): ask in other words.",
            cause=as_storable(cause),
        )
    )


def _ending_among(endings: set[str], chunk: AIMessageChunk) -> str:
    for key in _ENDING_KEYS:
        ending = str(chunk.response_metadata.get(key) or "")
        # Gemini adds the cause, as in "content_filter: RECITATION".
        if ending.partition(":")[0].lower() in endings:
            return ending
    return ""


def _explanation_in(chunk: AIMessageChunk) -> str:
    """Returns a refusal's explanation, which OpenAI gives in a field, and Anthropic with its ending."""
    pieces = [chunk.additional_kwargs.get(REFUSAL)]
    details = chunk.response_metadata.get("stop_details") or {}
    if details.get("type") == "refusal":
        pieces.append(details.get("explanation"))
    return "".join(piece for piece in pieces if isinstance(piece, str))
