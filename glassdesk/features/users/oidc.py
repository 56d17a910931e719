"""Signs users in through the code flow of OpenID Connect, with PKCE, and maps the provider's groups to ours."""

import hmac
import logging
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
from glassdesk.features.users import admission
from glassdesk.runtime.accounts import Accounts
from glassdesk.store.db.vault import Vault

log = logging.getLogger(__name__)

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
        admission.check_provider(self.settings)
        with _explain_failure():
            attempt = await self._provider.create_authorization_url(self._redirect_uri)
        url = attempt.pop("url")
        return url, self.vault.seal({"visit": attempt, "until": time.time() + ATTEMPT_SECONDS})

    async def finish(self, sealed_attempt: str, reply: Mapping[str, str]) -> str:
        """Checks the provider's reply, signs the user in, and returns the token of that sign-in."""
        admission.check_provider(self.settings)
        attempt = self._open_attempt(sealed_attempt, reply.get("state", ""))
        if not reply.get("code"):
            cause = reply.get("error_description") or reply.get("error", "")
            raise Forbidden(_("Your company's sign-in refused this (%(cause)s).", cause=cause[:200]))
        with _explain_failure():
            claims = await self._fetch_claims(reply["code"], attempt)
        admission.check_domain(claims, self.settings)
        admission.check_groups(claims, self.settings)
        name = str(claims.get("preferred_username") or claims.get("email") or claims.get("name") or claims["sub"])
        subject = f"{claims['iss']} {claims['sub']}"
        provider_groups = admission.groups_in(claims, self.settings)
        if provider_groups is None:
            return await self._sign_in_without_groups(subject, name, claims)
        return await self.accounts.sign_in_from_provider(
            subject, name, self._role_for(provider_groups), self._groups_for(provider_groups)
        )

    async def _sign_in_without_groups(self, subject: str, name: str, claims: admission.Claims) -> str:
        """Signs in someone whose claims have no list of groups. That never changes their role.

        Providers leave the claim out for a person who is in no group, and also when they are set up wrongly.
        So an admin is neither demoted nor let in as an admin, unless there is no other to set it right.
        """
        claim = self.settings.oidc_groups_claim
        if self.settings.oidc_admin_group:
            log.warning("The provider sent no claim %r for %r, so their role is unchanged.", claim, name)
            if await self.accounts.is_one_of_several_admins(subject):
                raise Forbidden(
                    _(
                        'The provider sent no claim "%(claim)s", so it is not known whether you are still an admin. '
                        "Nothing was changed. Another admin must have it send the claim, or make you a member.",
                        claim=claim,
                    )
                )
        groups: list[str] | None = []
        if admission.has_too_many_groups(claims, self.settings):
            log.warning("%r is in more groups than the provider will list, so their groups are unchanged.", name)
            groups = None
        elif admission.is_google(self.settings):  # which never tells groups, so an admin has set them here
            groups = None
        return await self.accounts.sign_in_from_provider(subject, name, None, groups)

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
        # Some providers tell the name, the address and the groups only when asked.
        lacks_groups = not admission.groups_in(claims, self.settings)
        lacks_address = self.settings.oidc_allowed_domains and "email_verified" not in claims
        if not (lacks_groups or lacks_address) or "userinfo_endpoint" not in provider.server_metadata:
            return dict(claims)
        userinfo = dict(await provider.userinfo(token={**token, "userinfo": claims}))
        if "email" in claims and claims["email"] != userinfo.get("email"):
            userinfo.pop("email_verified", None)  # it speaks of another address
        return {**userinfo, **claims}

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


@contextmanager
def _explain_failure() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the network, the provider, its JSON or its token may be at fault
        cause = str(error).partition("\n")[0][:200] or type(error).__name__
        raise SetupError(_("Single sign-on failed (%(cause)s): try again, or tell an admin.", cause=cause)) from error
