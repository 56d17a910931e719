"""Chooses who Glassdesk is at a provider: a configured client, a metadata document, or a registration."""

from typing import Any
from urllib.parse import urljoin

import httpx
from mcp.shared.auth import OAuthClientInformationFull
from pydantic import AnyUrl

from glassdesk.core.i18n import _
from glassdesk.core.tools import NotSent
from glassdesk.toolbox.config.server_config import OAuthClient
from glassdesk.toolbox.mcp.oauth import reach, requests
from glassdesk.toolbox.mcp.oauth.provider import Provider

Client = OAuthClientInformationFull

# Our client metadata document is served beside the page that people come back to.
DOCUMENT_NAME = "client.json"


def metadata_document(redirect_uri: str) -> dict[str, Any]:
    """Returns our client metadata document. Its address is the client's id, and it has no secret."""
    identity = {"client_id": urljoin(redirect_uri, DOCUMENT_NAME), "token_endpoint_auth_method": "none"}
    return _describe_glassdesk(redirect_uri) | identity


def configured(oauth: OAuthClient, provider: Provider) -> Client:
    client = Client(client_id=oauth.client_id, client_secret=oauth.client_secret, redirect_uris=None)
    return _with_authentication(client, provider)


def is_reusable(client: Client, provider: Provider, scopes: list[str], redirect_uri: str) -> bool:
    """Says whether an earlier registration still serves. A provider may refuse scopes that it did not include."""
    if client.redirect_uris != [AnyUrl(redirect_uri)]:
        return False
    if client.scope and not set(scopes) <= set(client.scope.split()):
        return False
    return client.issuer is not None and provider.has_issuer(client.issuer)


async def introduce(url: str, oauth: OAuthClient, provider: Provider, scopes: list[str], redirect_uri: str) -> Client:
    """Makes Glassdesk known to a provider at which no admin has registered it."""
    document_url = await _choose_document(oauth, provider, redirect_uri)
    if document_url:
        return Client(client_id=document_url, token_endpoint_auth_method="none", redirect_uris=None)

    cannot_register = NotSent(_('its sign-in does not let Glassdesk register: an admin must set "clientId"'))
    if not provider.registration_endpoint:
        raise cannot_register
    await reach.check_provider(httpx.URL(provider.registration_endpoint), httpx.URL(url), oauth.issuer)
    description = _describe_glassdesk(redirect_uri)
    if scopes:
        description["scope"] = " ".join(scopes)
    reply = await requests.send("POST", provider.registration_endpoint, json=description)
    if not reply.is_success:
        raise cannot_register
    try:
        client = Client.model_validate_json(reply.content)
    except ValueError:  # its words could quote the client's secret
        raise cannot_register from None
    client.issuer = provider.issuer
    return _with_authentication(client, provider)


async def _choose_document(oauth: OAuthClient, provider: Provider, redirect_uri: str) -> str | None:
    """Returns the address of a metadata document, if the provider takes one and can be expected to reach it."""
    if not provider.client_id_metadata_document_supported:
        return None
    if oauth.client_metadata_url is not None:
        return oauth.client_metadata_url or None
    own = httpx.URL(redirect_uri)
    if own.scheme != "https":
        return None
    if provider.registration_endpoint and await reach.lies_deeper(own, httpx.URL(provider.token_endpoint)):
        return None
    return urljoin(redirect_uri, DOCUMENT_NAME)


def _describe_glassdesk(redirect_uri: str) -> dict[str, Any]:
    # An OpenID provider may refuse to send a web application's user back to their own machine.
    is_local = httpx.URL(redirect_uri).host in ("localhost", "127.0.0.1", "::1")
    return {
        "client_name": "Glassdesk",
        "application_type": "native" if is_local else "web",
        "redirect_uris": [redirect_uri],
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
    }


def _with_authentication(client: Client, provider: Provider) -> Client:
    """Chooses how a client with a secret authenticates at the token endpoint, unless its registration says how."""
    if not client.client_secret or client.token_endpoint_auth_method:
        return client
    supported = provider.token_endpoint_auth_methods_supported
    if not supported or "client_secret_basic" in supported:
        return client.model_copy(update={"token_endpoint_auth_method": "client_secret_basic"})
    return client.model_copy(update={"token_endpoint_auth_method": "client_secret_post"})
