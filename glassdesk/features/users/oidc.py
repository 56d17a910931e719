"""Single sign-on: the code flow of OpenID Connect, with PKCE, and the provider's groups mapped to ours."""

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
VISIT_SECONDS, PROVIDER_SECONDS = 600, 20


@dataclass
class SingleSignOn:
    settings: Settings
    vault: Vault
    accounts: Accounts

    async def begin(self) -> tuple[str, str]:
        """Where to send the browser, and what it must bring back."""
        with _explained():
            asked = await self._provider.create_authorization_url(self._redirect_uri)
        return asked.pop("url"), self.vault.seal({"visit": asked, "until": time.time() + VISIT_SECONDS})

    async def finish(self, brought: str, reply: Mapping[str, str]) -> str:
        """Returns a sign-in's token."""
        visit = self._visit_of(brought, reply.get("state", ""))
        if not reply.get("code"):
            cause = reply.get("error_description") or reply.get("error", "")
            raise Forbidden(_("Your company's sign-in refused this (%(cause)s).", cause=cause[:200]))
        with _explained():
            claims = await self._claims(reply["code"], visit)
        theirs, mapping = _groups_in(claims, self.settings.oidc_groups_claim), self.settings.oidc_groups
        groups = theirs if mapping is None else [mapping[each] for each in theirs if each in mapping]
        admins = self.settings.oidc_admin_group
        role: Role | None = None if admins is None else "admin" if admins in theirs else "member"
        name = str(claims.get("preferred_username") or claims.get("email") or claims.get("name") or claims["sub"])
        return await self.accounts.sign_in_from_provider(f"{claims['iss']} {claims['sub']}", name, role, groups)

    async def _claims(self, code: str, visit: dict[str, str]) -> dict[str, Any]:
        provider = self._provider
        token = await provider.fetch_access_token(self._redirect_uri, code=code, code_verifier=visit["code_verifier"])
        if not (claims := await provider.parse_id_token(token, visit["nonce"])):
            raise ValueError("no id_token")
        # Some providers tell the name and the groups only when asked.
        if not _groups_in(claims, self.settings.oidc_groups_claim) and "userinfo_endpoint" in provider.server_metadata:
            return {**await provider.userinfo(token={**token, "userinfo": claims}), **claims}
        return dict(claims)

    def _visit_of(self, brought: str, state: str) -> dict[str, str]:
        try:
            kept = self.vault.open(brought) if brought.isascii() else {}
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

        settings, secret = self.settings, self.settings.oidc_client_secret
        scope = " ".join(dict.fromkeys(["openid", *settings.oidc_scopes.split()]))
        return OAuth().register(
            "sso",
            client_id=settings.oidc_client_id,
            client_secret=secret and secret.get_secret_value(),
            server_metadata_url=f"{(settings.oidc_issuer or '').rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={"scope": scope, "code_challenge_method": "S256", "timeout": PROVIDER_SECONDS},
        )


def _groups_in(claims: Mapping[str, Any], name: str) -> list[str]:
    """A name with dots may lead into an object, as Keycloak's `realm_access.roles` does."""
    found: Any = claims
    for key in [name] if name in claims else name.split("."):
        found = found.get(key) if isinstance(found, Mapping) else None
    return [found] if isinstance(found, str) else list(map(str, found)) if isinstance(found, list) else []


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # of the network, the provider, its JSON or its token
        cause = str(error).partition("\n")[0][:200] or type(error).__name__
        raise SetupError(_("Single sign-on failed (%(cause)s): try again, or tell an admin.", cause=cause)) from error
