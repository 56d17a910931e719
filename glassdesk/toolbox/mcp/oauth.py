"""Gets OAuth tokens for a server, and renews them.

The SDK's providers do the discovery, registration and PKCE. They are not put on a connection: there they would
hold one lock through every call, and after a restart they forget when and where to renew.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass

import httpx
from mcp.client.auth import OAuthClientProvider, OAuthFlowError, OAuthRegistrationError
from mcp.client.auth.extensions import client_credentials
from mcp.client.auth.oauth2 import OAuthContext
from mcp.shared.auth import OAuthClientInformationFull, OAuthClientMetadata, OAuthMetadata, OAuthToken
from pydantic import AnyUrl, BaseModel

from glassdesk.core.i18n import _
from glassdesk.core.tools import NotSent
from glassdesk.toolbox.config.server_config import OAuthClient
from glassdesk.toolbox.mcp.errors import Refused, as_call_failure
from glassdesk.toolbox.mcp.http import ssl_context
from glassdesk.toolbox.mcp.reach import check_provider

PROVIDER_SECONDS = 20
# A token is renewed this long before it expires, or halfway through a shorter life.
EARLY_SECONDS = 30

# It sends the person to an authorization URL, and returns the code that they come back with.
Authorize = Callable[[str], Awaitable[str]]


class OAuthGrant(BaseModel):
    tokens: OAuthToken
    client: OAuthClientInformationFull
    token_url: str
    resource: str | None
    renew_at: float | None

    @property
    def is_due(self) -> bool:
        return self.renew_at is not None and time.time() > self.renew_at


@dataclass
class _Storage:
    """This storage only tells the SDK's provider which client we are. We read the tokens from the provider itself."""

    client: OAuthClientInformationFull | None = None

    async def get_client_info(self) -> OAuthClientInformationFull | None:
        return self.client

    async def get_tokens(self) -> None:
        pass

    async def set_tokens(self, tokens: OAuthToken) -> None:
        pass

    async def set_client_info(self, client_info: OAuthClientInformationFull) -> None:
        pass


async def obtain_with_authorization_code(
    url: str, oauth: OAuthClient, refused: Refused, redirect_uri: str, before: OAuthGrant | None, authorize: Authorize
) -> OAuthGrant:
    """Runs the authorization code grant, in which a person signs in. An earlier registration is used again."""
    metadata = OAuthClientMetadata(client_name="Glassdesk", redirect_uris=[AnyUrl(redirect_uri)])
    client = None
    if oauth.client_id:
        configured = oauth.model_dump(include={"client_id", "client_secret", "issuer"})
        client = OAuthClientInformationFull(**metadata.model_dump(), **configured)
    elif before and before.client.redirect_uris == metadata.redirect_uris:
        client = before.client
    authorization_url = httpx.URL()

    async def redirect(to: str) -> None:
        nonlocal authorization_url
        _choose_client_authentication(provider.context)
        authorization_url = _with_scopes(httpx.URL(to), oauth, provider.context.oauth_metadata)

    async def callback() -> tuple[str, str]:
        code = await authorize(str(authorization_url))
        return code, authorization_url.params["state"]

    provider = OAuthClientProvider(
        url, metadata, _Storage(client), redirect, callback, client_metadata_url=oauth.client_metadata_url
    )
    return await _run_flow(provider, url, oauth, refused)


async def obtain_with_client_credentials(url: str, oauth: OAuthClient, refused: Refused) -> OAuthGrant:
    """Runs the client credentials grant, in which no person signs in."""
    assert oauth.client_id
    if not oauth.private_key:
        with_secret = client_credentials.ClientCredentialsOAuthProvider(
            url, _Storage(), oauth.client_id, oauth.client_secret or "", issuer=oauth.issuer
        )
        return await _run_flow(with_secret, url, oauth, refused)
    sign = client_credentials.SignedJWTParameters(
        issuer=oauth.client_id,
        subject=oauth.client_id,
        signing_key=oauth.private_key,
        signing_algorithm=oauth.algorithm,
    ).create_assertion_provider()
    with_key = client_credentials.PrivateKeyJWTOAuthProvider(
        url, _Storage(), oauth.client_id, sign, issuer=oauth.issuer
    )
    return await _run_flow(with_key, url, oauth, refused)


async def refresh(grant: OAuthGrant) -> OAuthGrant | None:
    """Trades the refresh token for new tokens. Returns None if the person must sign in again.

    If the authorization server is only down, this raises `NotSent`, and the grant stays good.
    """
    if not grant.tokens.refresh_token:
        return None
    form = {
        "grant_type": "refresh_token",
        "refresh_token": grant.tokens.refresh_token,
        "client_id": grant.client.client_id or "",
    }
    if grant.resource:
        form["resource"] = grant.resource
    context = OAuthContext("", grant.client, _Storage(), None, None, client_info=grant.client)
    form, headers = context.prepare_token_auth(form)
    try:
        async with _http_client() as http:
            reply = await _send(http, http.build_request("POST", grant.token_url, data=form, headers=headers))
        if reply.status_code in (400, 401, 403) or "error" in reply.raise_for_status().json():
            return None
        tokens = OAuthToken.model_validate_json(reply.content)
    except (httpx.HTTPError, TimeoutError, ValueError, TypeError) as error:
        raise NotSent(_("its sign-in could not be renewed just now")) from error
    tokens.refresh_token = tokens.refresh_token or grant.tokens.refresh_token
    return grant.model_copy(update={"tokens": tokens, "renew_at": _renew_at(tokens)})


async def _run_flow(provider: OAuthClientProvider, url: str, oauth: OAuthClient, refused: Refused) -> OAuthGrant:
    """Plays the server's refusal back to the provider, and carries its requests until it has a token."""
    mcp_request = httpx.Request("POST", url)
    reply = httpx.Response(refused.status, headers={"WWW-Authenticate": refused.challenge}, request=mcp_request)
    try:
        async with _http_client() as http, aclosing(provider.async_auth_flow(mcp_request)) as flow:
            await anext(flow)
            while (request := await flow.asend(reply)) is not mcp_request:
                await check_provider(request.url, mcp_request.url, oauth.issuer)
                reply = await _send(http, request)
    except NotSent:
        raise
    except OAuthRegistrationError as error:
        raise NotSent(_('its sign-in does not let Glassdesk register: an admin must set "clientId"')) from error
    except (OAuthFlowError, httpx.HTTPError, httpx.InvalidURL, TimeoutError, ValueError) as error:
        raise NotSent(_("the sign-in failed: %(cause)s", cause=str(as_call_failure(error))[:300])) from error
    context = provider.context
    assert context.current_tokens
    assert context.client_info
    return OAuthGrant(
        tokens=context.current_tokens,
        client=context.client_info,
        token_url=str(reply.request.url),
        resource=context.get_resource_url() if context.should_include_resource_param() else None,
        renew_at=_renew_at(context.current_tokens),
    )


def _http_client() -> httpx.AsyncClient:
    return httpx.AsyncClient(verify=ssl_context(), timeout=None)


async def _send(http: httpx.AsyncClient, request: httpx.Request) -> httpx.Response:
    request.headers["Accept"] = "application/json"  # or GitHub answers with a form
    async with asyncio.timeout(PROVIDER_SECONDS):
        return await http.send(request)


def _renew_at(tokens: OAuthToken) -> float | None:
    lifetime = tokens.expires_in
    if lifetime is None:
        return None
    return time.time() + max(lifetime - EARLY_SECONDS, lifetime / 2)


def _choose_client_authentication(context: OAuthContext) -> None:
    """Chooses how a client with a secret authenticates at the token endpoint, unless its registration says how."""
    client = context.client_info
    if not client or not client.client_secret or client.token_endpoint_auth_method:
        return
    metadata = context.oauth_metadata
    supported = metadata.token_endpoint_auth_methods_supported if metadata else None
    if not supported or "client_secret_basic" in supported:
        client.token_endpoint_auth_method = "client_secret_basic"
    else:
        client.token_endpoint_auth_method = "client_secret_post"


def _with_scopes(url: httpx.URL, oauth: OAuthClient, metadata: OAuthMetadata | None) -> httpx.URL:
    """Returns the authorization URL with the configured scopes added to its own."""
    scopes = [*url.params.get("scope", "").split(), *oauth.scopes]
    if not scopes:
        return url
    if metadata and "offline_access" in (metadata.scopes_supported or ()):
        scopes.append("offline_access")  # without which an OpenID provider gives no refresh token
    return url.copy_set_param("scope", " ".join(dict.fromkeys(scopes)))
