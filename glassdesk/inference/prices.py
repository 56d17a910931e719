"""Works out what a model call cost, in US dollars."""

from langchain_core.messages.ai import UsageMetadata

from glassdesk.core.events import Usage
from glassdesk.inference.choice import ModelChoice


def cost_of(choice: ModelChoice, usage: UsageMetadata) -> float | None:
    """Returns the cost at the admin's prices, or else at the provider's list prices. None means that it is unknown."""
    if choice.input_price is not None and choice.output_price is not None:
        return (usage["input_tokens"] * choice.input_price + usage["output_tokens"] * choice.output_price) / 1e6
    if choice.provider in ("local", "ollama"):
        return None

    import genai_prices  # this takes a third of a second. The prices come with it, and are not fetched

    details = usage.get("input_token_details", {})
    counts = genai_prices.Usage(
        input_tokens=usage["input_tokens"],
        output_tokens=usage["output_tokens"],
        cache_read_tokens=details.get("cache_read") or 0,
        cache_write_tokens=details.get("cache_creation") or 0,
    )
    try:
        # The address decides, since the same name costs differently at another host.
        if choice.base_url:
            return float(genai_prices.calc_price(counts, choice.name, provider_api_url=choice.base_url).total_price)
        return float(genai_prices.calc_price(counts, choice.name, provider_id=choice.provider).total_price)
    except (LookupError, ValueError):
        return None


def usage_of(choice: ModelChoice, counts: UsageMetadata | None) -> Usage:
    if not counts:
        return Usage()
    return Usage.model_validate({**counts, "cost": cost_of(choice, counts)})
