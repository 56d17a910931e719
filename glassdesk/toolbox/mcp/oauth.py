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
from glassdesk.toolbox.mcp.errors import Refused, explained
from glassdesk.toolbox.mcp.http import ssl_context
from glassdesk.toolbox.mcp.reach import check_provider

PROVIDER_SECONDS = 20
# A token is renewed this long before it expires, or halfway through a shorter life.
EARLY_SECONDS = 30

# Sends the person to an address, and returns the code that they come back with.
Visit = Callable[[str], Awaitable[str]]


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
    """Tells a provider which client we are. What it gets, we read from it afterwards."""

    client: OAuthClientInformationFull | None = None

    async def get_client_info(self) -> OAuthClientInformationFull | None:
        return self.client

    async def get_tokens(self) -> None:
        pass

    async def set_tokens(self, tokens: OAuthToken) -> None:
        pass

    async def set_client_info(self, client_info: OAuthClientInformationFull) -> None:
        pass


async def for_person(
    url: str, oauth: OAuthClient, refused: Refused, redirect_uri: str, before: OAuthGrant | None, visit: Visit
) -> OAuthGrant:
    ours = OAuthClientMetadata(client_name="Glassdesk", redirect_uris=[AnyUrl(redirect_uri)])
    client = before.client if before and before.client.redirect_uris == ours.redirect_uris else None
    if oauth.client_id:
        client = OAuthClientInformationFull(
            **ours.model_dump(), **oauth.model_dump(include={"client_id", "client_secret", "issuer"})
        )
    address = httpx.URL()

    async def redirect(to: str) -> None:
        nonlocal address
        _choose_client_authentication(provider.context)
        address = _with_scopes(httpx.URL(to), oauth, provider.context.oauth_metadata)

    async def callback() -> tuple[str, str]:
        return await visit(str(address)), address.params["state"]

    provider = OAuthClientProvider(
        url, ours, _Storage(client), redirect, callback, client_metadata_url=oauth.client_metadata_url
    )
    return await _run(provider, url, oauth, refused)


async def for_app(url: str, oauth: OAuthClient, refused: Refused) -> OAuthGrant:
    """The client-credentials grant, in which no person signs in."""
    assert oauth.client_id
    if not oauth.private_key:
        with_secret = client_credentials.ClientCredentialsOAuthProvider(
            url, _Storage(), oauth.client_id, oauth.client_secret or "", issuer=oauth.issuer
        )
        return await _run(with_secret, url, oauth, refused)
    sign = client_credentials.SignedJWTParameters(
        issuer=oauth.client_id,
        subject=oauth.client_id,
        signing_key=oauth.private_key,
        signing_algorithm=oauth.algorithm,
    ).create_assertion_provider()
    with_key = client_credentials.PrivateKeyJWTOAuthProvider(
        url, _Storage(), oauth.client_id, sign, issuer=oauth.issuer
    )
    return await _run(with_key, url, oauth, refused)


async def renewed(grant: OAuthGrant) -> OAuthGrant | None:
    """None if the person must sign in again. A provider that is only down raises, and the grant stays good."""
    if not grant.tokens.refresh_token:
        return None
    form = {"grant_type": "refresh_token", "refresh_token": grant.tokens.refresh_token}
    form |= {"client_id": grant.client.client_id or ""} | ({"resource": grant.resource} if grant.resource else {})
    context = OAuthContext("", grant.client, _Storage(), None, None, client_info=grant.client)
    form, headers = context.prepare_token_auth(form)
    try:
        async with _client() as http:
            reply = await _send(http, http.build_request("POST", grant.token_url, data=form, headers=headers))
        if reply.status_code in (400, 401, 403) or "error" in reply.raise_for_status().json():
            return None
        tokens = OAuthToken.model_validate_json(reply.content)
    except (httpx.HTTPError, TimeoutError, ValueError, TypeError) as error:
        raise NotSent(_("its sign-in could not be renewed just now")) from error
    tokens.refresh_token = tokens.refresh_token or grant.tokens.refresh_token
    return grant.model_copy(update={"tokens": tokens, "renew_at": _renew_at(tokens)})


async def _run(provider: OAuthClientProvider, url: str, oauth: OAuthClient, refused: Refused) -> OAuthGrant:
    """Plays the server's refusal back to the provider, and carries its requests until it has a token."""
    ours = httpx.Request("POST", url)
    reply = httpx.Response(refused.status, headers={"WWW-Authenticate": refused.challenge}, request=ours)
    try:
        async with _client() as http, aclosing(provider.async_auth_flow(ours)) as flow:
            await anext(flow)
            while (request := await flow.asend(reply)) is not ours:
                await check_provider(request.url, ours.url, oauth.issuer)
                reply = await _send(http, request)
    except NotSent:
        raise
    except OAuthRegistrationError as error:
        raise NotSent(_('its sign-in does not let Glassdesk register: an admin must set "clientId"')) from error
    except (OAuthFlowError, httpx.HTTPError, httpx.InvalidURL, TimeoutError, ValueError) as error:
        raise NotSent(_("the sign-in failed: %(cause)s", cause=str(explained(error))[:300])) from error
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


def _client() -> httpx.AsyncClient:
    return httpx.AsyncClient(verify=ssl_context(), timeout=None)


async def _send(http: httpx.AsyncClient, request: httpx.Request) -> httpx.Response:
    request.headers["Accept"] = "application/json"  # or GitHub answers with a form
    async with asyncio.timeout(PROVIDER_SECONDS):
        return await http.send(request)


def _renew_at(tokens: OAuthToken) -> float | None:
    life = tokens.expires_in
    return None if life is None else time.time() + max(life - EARLY_SECONDS, life / 2)


def _choose_client_authentication(context: OAuthContext) -> None:
    client, provider = context.client_info, context.oauth_metadata
    if client and client.client_secret and not client.token_endpoint_auth_method:
        methods = (provider and provider.token_endpoint_auth_methods_supported) or ["client_secret_basic"]
        has_basic = "client_secret_basic" in methods
        client.token_endpoint_auth_method = "client_secret_basic" if has_basic else "client_secret_post"


def _with_scopes(address: httpx.URL, oauth: OAuthClient, provider: OAuthMetadata | None) -> httpx.URL:
    scopes = [*address.params.get("scope", "").split(), *oauth.scopes]
    if scopes and provider and "offline_access" in (provider.scopes_supported or ()):
        scopes.append("offline_access")  # without which an OpenID provider gives no refresh token
    return address.copy_set_param("scope", " ".join(dict.fromkeys(scopes))) if scopes else address
