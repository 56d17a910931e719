"""Turns what an admin enters on the model page into a choice of model."""

from typing import Literal

from pydantic import BaseModel, TypeAdapter, ValidationError

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.settings import Price
from glassdesk.features.models.service import ModelRole
from glassdesk.inference.choice import DEFAULT_NAMES, ModelChoice, Provider


class ModelForm(BaseModel, str_strip_whitespace=True):
    role: ModelRole = "main"
    provider: Provider | Literal["none"]
    input_price: str = ""
    output_price: str = ""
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
        if not (self.key.isascii() and self.key.isprintable()):
            raise Invalid(_("The key holds a character that no key has: copy it again."))
        input_price, output_price = self._parse_prices()
        return ModelChoice(
            provider=self.provider,
            name=name,
            base_url=self.base_url or None,
            key=self.key or self._key_kept_from(current),
            tool_calling="constrained" if self.constrained else "native",
            input_price=input_price,
            output_price=output_price,
        )

    def _key_kept_from(self, current: ModelChoice | None) -> str | None:
        """Returns the saved key, unless it would then be sent to another provider or address."""
        if current is None or current.provider != self.provider:
            return None
        if (current.base_url or "").rstrip("/") != self.base_url.rstrip("/"):
            return None
        return current.key

    def _parse_prices(self) -> tuple[float, float] | tuple[None, None]:
        if not (self.input_price or self.output_price):
            return None, None
        try:
            return TypeAdapter(tuple[Price, Price]).validate_python((self.input_price, self.output_price))
        except ValidationError:
            raise Invalid(_("Enter both prices as numbers, or neither.")) from None
