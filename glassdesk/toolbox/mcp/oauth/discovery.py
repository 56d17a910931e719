"""Finds out where a server's users sign in, and for which resource and scopes."""

from dataclasses import dataclass
from urllib.parse import urlsplit

import httpx
from mcp.client.auth import utils as sdk
from mcp.shared.auth_utils import check_resource_allowed, resource_url_from_server_url
from mcp.types import LATEST_PROTOCOL_VERSION
from pydantic import AnyHttpUrl, BaseModel, Field, ValidationError

from glassdesk.core.i18n import _
from glassdesk.core.tools import NotSent
from glassdesk.toolbox.config.server_config import OAuthClient
from glassdesk.toolbox.mcp.errors import Refused
from glassdesk.toolbox.mcp.oauth import requests
from glassdesk.toolbox.mcp.oauth.provider import Address, Provider
from glassdesk.toolbox.mcp.oauth.reach import check_provider


class _ResourceMetadata(BaseModel):
    """These are the fields of RFC 9728 that we use."""

    resource: str
    authorization_servers: list[Address] = Field(min_length=1)
    scopes_supported: list[str] | None = None


@dataclass(frozen=True)
class Discovered:
    provider: Provider
    resource: str | None
    # These are the scopes that the server asks for, or else those that it or its provider lists.
    scopes: list[str]


async def discover(url: str, oauth: OAuthClient, refused: Refused) -> Discovered:
    """Reads the metadata of the server that has refused a request. What an admin has configured goes before it."""
    metadata = await _fetch_resource_metadata(url, oauth, refused)
    resource = _choose_resource(url, oauth, metadata)
    if oauth.token_url:
        provider = Provider(
            issuer=oauth.issuer, authorization_endpoint=oauth.authorization_url, token_endpoint=oauth.token_url
        )
    else:
        provider = await _fetch_provider(url, oauth, _choose_issuer(oauth, metadata))
        await check_provider(httpx.URL(provider.token_endpoint), httpx.URL(url), oauth.issuer)

    listed = provider.scopes_supported
    if metadata and metadata.scopes_supported is not None:
        listed = metadata.scopes_supported
    return Discovered(provider, resource, challenged_scopes(refused) or listed or [])


def challenged_scopes(refused: Refused) -> list[str]:
    return (_field_of(refused, "scope") or "").split()


def _field_of(refused: Refused, name: str) -> str | None:
    reply = httpx.Response(refused.status, headers={"WWW-Authenticate": refused.challenge})
    return sdk.extract_field_from_www_auth(reply, name)


async def _fetch_resource_metadata(url: str, oauth: OAuthClient, refused: Refused) -> _ResourceMetadata | None:
    """Returns None for a server that publishes none, as those of revision 2025-03-26 do."""
    outage = None
    for address in sdk.build_protected_resource_metadata_discovery_urls(_field_of(refused, "resource_metadata"), url):
        reply = await _get(address, url, oauth)
        if reply.is_server_error or reply.status_code == 429:
            outage = reply
        if reply.status_code == 200:
            try:
                return _ResourceMetadata.model_validate_json(reply.content)
            except ValidationError:  # such as a web page that is served at every path
                continue
    if outage is not None:
        outage.raise_for_status()
    return None


def _choose_resource(url: str, oauth: OAuthClient, metadata: _ResourceMetadata | None) -> str | None:
    """Returns what to ask a token for. A server must not get a token that is meant for another."""
    if oauth.resource is not None:
        return oauth.resource or None
    if metadata is None:
        return None
    if metadata.resource.lower().startswith(("http://", "https://")):
        is_allowed = check_resource_allowed(resource_url_from_server_url(url), str(AnyHttpUrl(metadata.resource)))
    else:
        # A name such as Entra's api://… cannot be compared with the address. But an admin who has registered
        # the client has also chosen which resources it may ask for.
        is_allowed = oauth.client_id is not None
    if not is_allowed:
        raise NotSent(
            _(
                'it asks for a token that is meant for %(resource)s: if that is right, an admin must set "resource"',
                resource=metadata.resource[:200],
            )
        )
    return metadata.resource


def _choose_issuer(oauth: OAuthClient, metadata: _ResourceMetadata | None) -> str | None:
    if oauth.issuer and oauth.client_id:  # the client is known nowhere else, and its secret must go nowhere else
        return oauth.issuer
    if metadata is None:
        return None
    for issuer in metadata.authorization_servers:
        if oauth.issuer and sdk.issuers_match(issuer, oauth.issuer):
            return issuer
    return metadata.authorization_servers[0]


async def _fetch_provider(url: str, oauth: OAuthClient, issuer: str | None) -> Provider:
    """Reads the issuer's metadata. A server that names no issuer is its own provider."""
    server = urlsplit(url)
    origin = f"{server.scheme}://{server.netloc}"
    expected = issuer or origin
    for address in sdk.build_oauth_authorization_server_metadata_discovery_urls(issuer, url):
        reply = await _get(address, url, oauth)
        if reply.is_server_error:
            reply.raise_for_status()
        if reply.status_code != 200:
            continue
        try:
            provider = Provider.model_validate_json(reply.content)
        except ValidationError:
            continue
        if not provider.has_issuer(expected):
            raise NotSent(
                _(
                    'its provider calls itself %(issuer)s: if that is right, an admin must set "issuer" and "clientId"',
                    issuer=str(provider.issuer)[:200],
                )
            )
        return provider
    if not sdk.issuers_match(expected, origin):
        raise NotSent(_('its provider does not describe itself: an admin must set "authorizationUrl" and "tokenUrl"'))
    # Revision 2025-03-26 has these paths for a server without metadata.
    return Provider(
        issuer=origin,
        authorization_endpoint=f"{origin}/authorize",
        token_endpoint=f"{origin}/token",
        registration_endpoint=f"{origin}/register",
    )


async def _get(address: str, server_url: str, oauth: OAuthClient) -> httpx.Response:
    await check_provider(httpx.URL(address), httpx.URL(server_url), oauth.issuer)
    return await requests.send("GET", address, {"MCP-Protocol-Version": LATEST_PROTOCOL_VERSION})
