"""Runs the authorization code grant, in which a person signs in."""

import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import httpx
from mcp.client.auth import PKCEParameters

from glassdesk.core.i18n import _
from glassdesk.core.tools import NotSent
from glassdesk.toolbox.config.server_config import OAuthClient
from glassdesk.toolbox.mcp.errors import Refused
from glassdesk.toolbox.mcp.oauth import clients, grants, requests
from glassdesk.toolbox.mcp.oauth.discovery import Discovered, challenged_scopes, discover
from glassdesk.toolbox.mcp.oauth.grants import OAuthGrant


@dataclass(frozen=True)
class Callback:
    """This is what a person brings back from the provider."""

    code: str
    iss: str | None


# It sends the person to an authorization URL, and waits until they come back.
Authorize = Callable[[str], Awaitable[Callback]]


async def sign_in(
    url: str, oauth: OAuthClient, refused: Refused, redirect_uri: str, before: OAuthGrant | None, authorize: Authorize
) -> OAuthGrant:
    """Has a person sign in to the server that refused them. `before` is the grant that they had, if any."""
    with requests.explain_failure():
        found = await discover(url, oauth, refused)
        provider = found.provider
        if not provider.authorization_endpoint:
            raise requests.failure(_("its provider has no page on which to sign in"))
        scopes = _choose_scopes(oauth, found, refused, before)
        if oauth.client_id:
            client = clients.configured(oauth, provider)
        elif before and clients.is_reusable(before.client, provider, scopes, redirect_uri):
            client = before.client
        else:
            client = await clients.introduce(url, oauth, provider, scopes, redirect_uri)

        pkce = PKCEParameters.generate()
        params = provider.offline_params(scopes) | oauth.params
        params |= {
            "response_type": "code",
            "client_id": client.client_id or "",
            "redirect_uri": redirect_uri,
            "state": secrets.token_urlsafe(32),
            "code_challenge": pkce.code_challenge,
            "code_challenge_method": "S256",
            "scope": " ".join(scopes),
            "resource": found.resource or "",
        }
        given = {name: value for name, value in params.items() if value}
        callback = await authorize(str(httpx.URL(provider.authorization_endpoint).copy_merge_params(given)))

        # A provider that has sent the person on to another one must not be given the other's code.
        if not provider.may_have_sent(callback.iss):
            raise requests.failure(_("the answer did not come from the provider that was asked"))
        form = {
            "grant_type": "authorization_code",
            "code": callback.code,
            "redirect_uri": redirect_uri,
            "code_verifier": pkce.code_verifier,
        }
        return await grants.obtain(found, client, scopes, form)


def _choose_scopes(oauth: OAuthClient, found: Discovered, refused: Refused, before: OAuthGrant | None) -> list[str]:
    """Returns the admin's scopes, or else the server's. A call that needs more keeps those that the person had."""
    needs_more = refused.status == 403
    if oauth.scopes:
        scopes = list(oauth.scopes)
        if before and needs_more:
            _check_that_asking_can_help(scopes, refused, before)
    elif before and needs_more:
        scopes = [*before.scopes, *found.scopes]
    else:
        scopes = list(found.scopes)
    if scopes and found.provider.has_offline_scope:
        scopes.append("offline_access")
    return list(dict.fromkeys(scopes))


def _check_that_asking_can_help(allowed: list[str], refused: Refused, before: OAuthGrant) -> None:
    missing = [scope for scope in challenged_scopes(refused) if scope not in before.granted_scopes]
    if missing and set(missing).isdisjoint(allowed):
        raise NotSent(
            _('this needs a permission that an admin must add to "scopes": %(scopes)s', scopes=" ".join(missing)[:300])
        )
