"""Says which model to use, and how to reach it."""

import hashlib
from itertools import zip_longest
from typing import Literal, cast, get_args

from pydantic import BaseModel, Field, SecretStr

from glassdesk.core.errors import SetupError
from glassdesk.core.i18n import _
from glassdesk.core.settings import ModelApi, Price, Settings, ToolCalling
from glassdesk.inference.embedded.model import DEFAULT_MODEL

Provider = Literal["openai", "azure", "gemini", "anthropic", "ollama", "local"]
PRICES = ("input_price", "output_price", "cache_read_price", "cache_write_price")

# These are used when a key is set and no model is named.
DEFAULT_NAMES: dict[Provider, str] = {
    "openai": "gpt-5.4-mini",
    "anthropic": "claude-sonnet-5",
    "local": DEFAULT_MODEL,
}


class ModelChoice(BaseModel, frozen=True):
    provider: Provider
    name: str
    base_url: str | None = None
    key: str | None = Field(None, repr=False)
    tool_calling: ToolCalling = "native"
    api: ModelApi = "auto"
    window: int | None = None  # in tokens
    input_price: Price | None = None
    output_price: Price | None = None
    # Without these, tokens that are read from the cache, or written to it, cost the input price.
    cache_read_price: Price | None = None
    cache_write_price: Price | None = None
    fixed: bool = Field(False, exclude=True)  # a setting chose it, so the admin page cannot change it

    @property
    def identity(self) -> str:
        """Identifies the model together with its address, since the same name at another address is another model."""
        return f"{self}@{hashlib.sha256((self.base_url or '').encode()).hexdigest()[:8]}"

    def __str__(self) -> str:
        return f"{self.provider}:{self.name}"


def model_named_in(settings: Settings) -> ModelChoice | None:
    if not settings.model:
        return None
    prefix, _colon, name = settings.model.partition(":")
    if prefix == "local":
        name = name or DEFAULT_MODEL
    if prefix not in get_args(Provider) or not name:
        raise SetupError(
            _(
                "GLASSDESK_MODEL is not valid: write PROVIDER:NAME, with one of %(names)s.",
                names=", ".join(get_args(Provider)),
            )
        )
    return _add_prices(choice_from_environment(settings, cast(Provider, prefix), name, fixed=True), settings)


def fallback_named_in(settings: Settings) -> ModelChoice | None:
    if not settings.fallback_model:
        return None
    prefix, _colon, name = settings.fallback_model.partition(":")
    hosted = [provider for provider in get_args(Provider) if provider != "local"]
    if prefix not in hosted or not name:
        raise SetupError(
            _(
                "GLASSDESK_FALLBACK_MODEL is not valid: write PROVIDER:NAME, with one of %(names)s.",
                names=", ".join(hosted),
            )
        )
    return choice_from_environment(settings, cast(Provider, prefix), name, fixed=True)


def default_model_for(settings: Settings) -> ModelChoice:
    """Returns the default model of the provider whose key is set, or else the embedded model."""
    provider: Provider = "local"
    if settings.openai_api_key:
        provider = "openai"
    elif settings.anthropic_api_key:
        provider = "anthropic"
    return _add_prices(choice_from_environment(settings, provider, DEFAULT_NAMES[provider]), settings)


def choice_from_environment(settings: Settings, provider: Provider, name: str, fixed: bool = False) -> ModelChoice:
    access: dict[Provider, tuple[str | None, SecretStr | None]] = {
        "openai": (settings.openai_base_url, settings.openai_api_key),
        "azure": (settings.azure_endpoint, settings.azure_api_key),
        "gemini": (settings.gemini_base_url, settings.gemini_api_key or settings.google_api_key),
        "anthropic": (settings.anthropic_base_url, settings.anthropic_api_key),
        "ollama": (settings.ollama_host, None),
        "local": (None, None),
    }
    base_url, key = access[provider]
    choice = ModelChoice(
        provider=provider,
        name=name,
        base_url=base_url,
        key=key.get_secret_value() if key else None,
        tool_calling=settings.tool_calling,
        api=settings.model_api,
        fixed=fixed,
    )
    return with_named_prices(choice, settings)


def with_named_prices(choice: ModelChoice, settings: Settings) -> ModelChoice:
    """Gives a model the prices that GLASSDESK_MODEL_PRICES has under its name, and no others."""
    prices = settings.model_prices.get(str(choice), [])
    return choice.model_copy(update=dict(zip_longest(PRICES, prices)))


def _add_prices(choice: ModelChoice, settings: Settings) -> ModelChoice:
    has_input_price = settings.input_price is not None
    has_output_price = settings.output_price is not None
    if has_input_price != has_output_price:
        raise SetupError(_("Set both GLASSDESK_INPUT_PRICE and GLASSDESK_OUTPUT_PRICE, or neither."))
    given = {name: getattr(settings, name) for name in PRICES if getattr(settings, name) is not None}
    return choice.model_copy(update=given)
