"""Turns what an admin enters on the model page into a choice of model, and the groups that get it."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, HttpUrl, TypeAdapter, ValidationError

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.settings import ModelApi, Price
from glassdesk.features.models.service import ModelRole
from glassdesk.inference.choice import DEFAULT_NAMES, PRICES, ModelChoice, Provider
from glassdesk.text.name_lists import split_names

Window = Annotated[int, Field(ge=1000, le=100_000_000)]


class ChoiceFields(BaseModel, str_strip_whitespace=True):
    provider: Provider | Literal["none"]
    input_price: str = ""
    output_price: str = ""
    cache_read_price: str = ""
    cache_write_price: str = ""
    window: str = ""
    api: ModelApi = "auto"
    name: str = ""
    base_url: str = ""
    key: str = ""
    constrained: bool = False

    def to_choice(self, current: ModelChoice | None, may_be_local: bool = False) -> ModelChoice:
        if self.provider == "none" or (self.provider == "local" and not may_be_local):
            raise Invalid(_("Choose a provider."))
        name = self.name or DEFAULT_NAMES.get(self.provider)
        if not name:
            raise Invalid(_("Enter the model's name."))
        if self.provider == "local":
            return ModelChoice(provider="local", name=name)
        if self.base_url:
            _check_address(self.base_url)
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
            window=self._parse_window(),
        ).model_copy(update=prices)

    def _key_kept_from(self, current: ModelChoice | None) -> str | None:
        """Returns the saved key, unless it would then be sent to another provider or address."""
        if current is None or current.provider != self.provider:
            return None
        if (current.base_url or "").rstrip("/") != self.base_url.rstrip("/"):
            return None
        return current.key

    def _parse_window(self) -> int | None:
        if not self.window:
            return None
        try:
            return TypeAdapter(Window).validate_python(self.window)
        except ValidationError:
            raise Invalid(
                _("Enter the context window as a number of tokens, at least 1,000, or leave it empty.")
            ) from None

    def _parse_prices(self) -> dict[str, float]:
        given = {name: getattr(self, name) for name in PRICES if getattr(self, name)}
        advice = _("Enter the input and output prices as numbers, or leave all prices empty.")
        if given and not (self.input_price and self.output_price):
            raise Invalid(advice)
        try:
            return TypeAdapter(dict[str, Price]).validate_python(given)
        except ValidationError:
            raise Invalid(advice) from None


class AudienceFields(BaseModel):
    everyone: bool = False
    groups: str = ""

    def to_groups(self) -> list[str] | None:
        """Returns None for everyone."""
        groups = split_names(self.groups)
        if self.everyone and groups:
            raise Invalid(_("Either tick the box for everyone, or name groups, but not both."))
        return None if self.everyone else groups


class ModelForm(ChoiceFields):
    role: ModelRole = "main"


class OfferForm(ChoiceFields, AudienceFields):
    offer: str = ""  # the name of one that is stored
    title: str = ""  # the name for a new one


class DefaultForm(AudienceFields):
    default: str = ""


def _check_address(address: str) -> None:
    if not address.startswith(("http://", "https://")):
        raise Invalid(_("The address must begin with http:// or https://."))
    try:
        HttpUrl(address)
    except ValidationError:
        raise Invalid(_("The address has no valid host or port: copy it again.")) from None
