"""Works out what a model call cost, in US dollars, and looks up a model's context window."""

import re
from typing import TYPE_CHECKING, cast

from langchain_core.messages.ai import UsageMetadata

from glassdesk.core.events import Usage
from glassdesk.inference.choice import ModelChoice

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

_LISTED_AS = {"azure": "azure", "gemini": "google"}
# These models are the same at any address. An open model's window depends on how its server was started.
_CLOSED_MODEL = re.compile(r"(gemini-|claude-|gpt-\d)[^/]*$")


def usage_of(choice: ModelChoice, counts: UsageMetadata | None) -> Usage:
    if not counts:
        return Usage()
    counts = counts.copy()
    read, written, _for_an_hour = _cached_tokens_in(counts)
    if read + written > counts["input_tokens"]:  # Some gateways leave the cached tokens out of the input.
        counts["input_tokens"] += read + written
    # Gemini counts its thinking only in the total, and bills it as output.
    counts["output_tokens"] = max(counts["output_tokens"], counts["total_tokens"] - counts["input_tokens"])
    cost = cost_of(choice, counts)
    return Usage(input_tokens=counts["input_tokens"], output_tokens=counts["output_tokens"], cost=cost)


def _cached_tokens_in(usage: UsageMetadata) -> tuple[int, int, int]:
    """Returns how many tokens were read from the cache, how many were written, and how many of those for an hour."""
    details = cast(dict[str, int], usage.get("input_token_details", {}))
    # LangChain puts a service tier before these names, and sets `cache_creation` to 0 if it has counts by lifetime.
    read = sum(count for name, count in details.items() if name.endswith("cache_read"))
    written = sum(count for name, count in details.items() if name.endswith("cache_creation"))
    for_an_hour = details.get("ephemeral_1h_input_tokens", 0)
    return read, max(written, details.get("ephemeral_5m_input_tokens", 0) + for_an_hour), for_an_hour


def cost_of(choice: ModelChoice, usage: UsageMetadata) -> float | None:
    """Returns the cost at the admin's prices, or else at the provider's list prices. None means that it is unknown."""
    read, written, written_for_an_hour = _cached_tokens_in(usage)

    if choice.input_price is not None and choice.output_price is not None:
        cost = usage["input_tokens"] * choice.input_price + usage["output_tokens"] * choice.output_price
        for tokens, price in ((read, choice.cache_read_price), (written, choice.cache_write_price)):
            if price is not None:
                cost += tokens * (price - choice.input_price)
        return cost / 1e6

    listing = _look_up(
        choice,
        input_tokens=usage["input_tokens"],
        output_tokens=usage["output_tokens"],
        cache_read_tokens=read,
        cache_write_tokens=written,
        cache_write_1h_tokens=written_for_an_hour,
    )
    if listing is None:
        return None
    # The list also has models of which it knows no price, and would count those as free.
    if not listing.total_price and not choice.name.endswith(":free"):
        return None
    return float(listing.total_price)


def has_price(choice: ModelChoice) -> bool:
    return cost_of(choice, UsageMetadata(input_tokens=1, output_tokens=1, total_tokens=2)) is not None


def listed_window_of(choice: ModelChoice) -> int | None:
    listing = _look_up(choice)
    closed_model = _CLOSED_MODEL.search(choice.name)
    if closed_model and not (listing and listing.model.context_window):
        listing = _calculate(closed_model[0], {})
    return listing.model.context_window if listing else None


def _look_up(choice: ModelChoice, **counts: int) -> "PriceCalculation | None":
    if choice.provider in ("local", "ollama"):
        return None
    name = choice.name.removeprefix("models/")
    if choice.provider in _LISTED_AS:
        return _calculate(name, counts, provider_id=_LISTED_AS[choice.provider])
    if choice.base_url:  # The address decides, since the same name costs differently at another host.
        return _calculate(name, counts, provider_api_url=choice.base_url)
    return _calculate(name, counts, provider_id=choice.provider)


def _calculate(name: str, counts: dict[str, int], **provider: str) -> "PriceCalculation | None":
    import genai_prices  # this takes a third of a second. The prices come with it, and are not fetched

    try:
        return genai_prices.calc_price(genai_prices.Usage(**counts), name, **provider)  # type: ignore[call-overload,no-any-return]
    except (LookupError, ValueError):
        return None
