"""Signs users in through the code flow of OpenID Connect, with PKCE, and maps the provider's groups to ours."""

import hmac
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from glassdesk.core.errors import Forbidden, SetupError
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.core.users import Role
from glassdesk.runtime.accounts import Accounts
from glassdesk.store.db.vault import Vault

PATH = "/auth/oauth/sso"
# A browser has this long to come back from the provider.
ATTEMPT_SECONDS = 600
PROVIDER_SECONDS = 20


@dataclass
class SingleSignOn:
    settings: Settings
    vault: Vault
    accounts: Accounts

    async def begin(self) -> tuple[str, str]:
        """Returns the address to send the browser to, and the sealed attempt that it must bring back."""
        with _explain_failure():
            attempt = await self._provider.create_authorization_url(self._redirect_uri)
        url = attempt.pop("url")
        return url, self.vault.seal({"visit": attempt, "until": time.time() + ATTEMPT_SECONDS})

    async def finish(self, sealed_attempt: str, reply: Mapping[str, str]) -> str:
        """Checks the provider's reply, signs the user in, and returns the token of that sign-in."""
        attempt = self._open_attempt(sealed_attempt, reply.get("state", ""))
        if not reply.get("code"):
            cause = reply.get("error_description") or reply.get("error", "")
            raise Forbidden(_("Your company's sign-in refused this (%(cause)s).", cause=cause[:200]))
        with _explain_failure():
            claims = await self._fetch_claims(reply["code"], attempt)
        provider_groups = _groups_in(claims, self.settings.oidc_groups_claim)
        name = str(claims.get("preferred_username") or claims.get("email") or claims.get("name") or claims["sub"])
        subject = f"{claims['iss']} {claims['sub']}"
        return await self.accounts.sign_in_from_provider(
            subject, name, self._role_for(provider_groups), self._groups_for(provider_groups)
        )

    def _groups_for(self, provider_groups: list[str]) -> list[str]:
        mapping = self.settings.oidc_groups
        if mapping is None:
            return provider_groups
        return [mapping[group] for group in provider_groups if group in mapping]

    def _role_for(self, provider_groups: list[str]) -> Role | None:
        """Returns the role that the provider's groups give, or None if no group is set to decide that."""
        admin_group = self.settings.oidc_admin_group
        if admin_group is None:
            return None
        return "admin" if admin_group in provider_groups else "member"

    async def _fetch_claims(self, code: str, attempt: dict[str, str]) -> dict[str, Any]:
        provider = self._provider
        token = await provider.fetch_access_token(self._redirect_uri, code=code, code_verifier=attempt["code_verifier"])
        claims = await provider.parse_id_token(token, attempt["nonce"])
        if not claims:
            raise ValueError("no id_token")
        # Some providers tell the name and the groups only when asked.
        if not _groups_in(claims, self.settings.oidc_groups_claim) and "userinfo_endpoint" in provider.server_metadata:
            userinfo = await provider.userinfo(token={**token, "userinfo": claims})
            return {**userinfo, **claims}
        return dict(claims)

    def _open_attempt(self, sealed_attempt: str, state: str) -> dict[str, str]:
        try:
            kept = self.vault.open(sealed_attempt) if sealed_attempt.isascii() else {}
            if time.time() < kept["until"] and hmac.compare_digest(kept["visit"]["state"].encode(), state.encode()):
                return dict(kept["visit"])
        except (SetupError, KeyError):
            pass
        raise Forbidden(_("This sign-in was not begun in this browser, or took too long: sign in again."))

    @property
    def _redirect_uri(self) -> str:
        return f"{self.settings.address}{PATH}/callback"

    @cached_property
    def _provider(self) -> Any:
        from authlib.integrations.starlette_client import OAuth

        settings = self.settings
        secret = settings.oidc_client_secret
        scope = " ".join(dict.fromkeys(["openid", *settings.oidc_scopes.split()]))
        return OAuth().register(
            "sso",
            client_id=settings.oidc_client_id,
            client_secret=secret and secret.get_secret_value(),
            server_metadata_url=f"{(settings.oidc_issuer or '').rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={"scope": scope, "code_challenge_method": "S256", "timeout": PROVIDER_SECONDS},
        )


def _groups_in(claims: Mapping[str, Any], name: str) -> list[str]:
    """Returns the groups that the claim of this name lists.

    A name with dots may lead into an object, as Keycloak's `realm_access.roles` does.
    """
    path = [name] if name in claims else name.split(".")
    found: Any = claims
    for key in path:
        if not isinstance(found, Mapping):
            return []
        found = found.get(key)
    if isinstance(found, str):
        return [found]
    if isinstance(found, list):
        return [str(group) for group in found]
    return []


@contextmanager
def _explain_failure() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the network, the provider, its JSON or its token may be at fault
        cause = str(error).partition("\n")[0][:200] or type(error).__name__
        raise SetupError(_("Single sign-on failed (%(cause)s): try again, or tell an admin.", cause=cause)) from error
