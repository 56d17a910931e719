"""Finds out whether anything answers at a model's address. It sends no key, and asks no model."""

import httpx

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.inference.choice import ModelChoice
from glassdesk.inference.destinations import ollama_address_of

WAIT_SECONDS = 10


async def check_new_address(choice: ModelChoice, before: ModelChoice | None) -> None:
    """Refuses a dead address. One that is stored already passes, so that a server's outage blocks no other change."""
    address = _own_address_of(choice)
    if address is None or (before and address == _own_address_of(before)):
        return
    try:
        async with httpx.AsyncClient(timeout=WAIT_SECONDS) as client:
            await client.head(address)  # any status shows that a server is there
    except (httpx.TransportError, httpx.InvalidURL) as error:
        raise Invalid(
            _(
                "Not saved, since no server answers at that address (%(cause)s): correct it, or start the server.",
                cause=str(error) or type(error).__name__,
            )
        ) from None


def _own_address_of(choice: ModelChoice) -> str | None:
    """Returns None for a provider's usual address on the internet, which cannot be mistyped."""
    if choice.provider == "ollama":
        return ollama_address_of(choice)
    return choice.base_url
