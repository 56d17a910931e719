"""Says where the link of an invitation leads."""

from fastapi import Request

from glassdesk.core.settings import Settings
from glassdesk.web.dependencies import service_of


def public_address_of(request: Request) -> str:
    """Returns the address at which people reach Glassdesk. Unless that is set, it is the one that the admin used."""
    return (service_of(request, Settings).public_url or str(request.base_url)).rstrip("/")
