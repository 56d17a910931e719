"""Turns what an admin enters on the model page into a choice of model."""

from typing import Literal

from pydantic import BaseModel, TypeAdapter, ValidationError

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.settings import ModelApi, Price
from glassdesk.features.models.service import ModelRole
from glassdesk.inference.choice import DEFAULT_NAMES, PRICES, ModelChoice, Provider


class ModelForm(BaseModel, str_strip_whitespace=True):
    role: ModelRole = "main"
    provider: Provider | Literal["none"]
    input_price: str = ""
    output_price: str = ""
    cache_read_price: str = ""
    cache_write_price: str = ""
    api: ModelApi = "auto"
    name: str = ""
    base_url: str = ""
    key: str = ""
    constrained: bool = False

    def to_choice(self, current: ModelChoice | None) -> ModelChoice:
        if self.provider == "none" or (self.provider == "local" and self.role == "fallback"):
            raise Invalid(_("Choose a provider."))
        name = self.name or DEFAULT_NAMES.get(self.provider)
        if not name:
            raise Invalid(_("Enter the model's name."))
        if self.provider == "local":
            return ModelChoice(provider="local", name=name)
        if self.base_url and not self.base_url.startswith(("http://", "https://")):
            raise Invalid(_("The address must begin with http:// or https://."))
        if self.provider == "azure" and not self.base_url:
            raise Invalid(_("Enter the address of your Azure resource, such as https://NAME.openai.azure.com."))
        if not (self.key.isascii() and self.key.isprintable()):
            raise Invalid(_("The key holds a character that no key has: copy it again."))
        prices = self._parse_prices()
        return ModelChoice(
            provider=self.provider,
            name=name,
            base_url=self.base_url or None,
            key=self.key or self._key_kept_from(current),
            tool_calling="constrained" if self.constrained else "native",
            api=self.api,
        ).model_copy(update=prices)

    def _key_kept_from(self, current: ModelChoice | None) -> str | None:
        """Returns the saved key, unless it would then be sent to another provider or address."""
        if current is None or current.provider != self.provider:
            return None
        if (current.base_url or "").rstrip("/") != self.base_url.rstrip("/"):
            return None
        return current.key

    def _parse_prices(self) -> dict[str, float]:
        given = {name: getattr(self, name) for name in PRICES if getattr(self, name)}
        advice = _("Enter the input and output prices as numbers, or leave all prices empty.")
        if given and not (self.input_price and self.output_price):
            raise Invalid(advice)
        try:
            return TypeAdapter(dict[str, Price]).validate_python(given)
        except ValidationError:
            raise Invalid(advice) from None
