"""Describes a provider, and says in which ways Entra and Google differ from the standards."""

import re
from typing import Annotated
from urllib.parse import urlsplit

from mcp.client.auth.utils import issuers_match
from pydantic import BaseModel, Field

# An address is kept as it was written, since providers compare some of them letter by letter.
Address = Annotated[str, Field(pattern=r"^https?://\S+$")]

# The issuer of an address that all of Entra's tenants share has this in the place of the tenant.
_ANY_TENANT = "{tenantid}"


class Provider(BaseModel, frozen=True):
    """These are the fields of RFC 8414 that we use."""

    # This is None if an admin has given the endpoints without it.
    issuer: Address | None
    authorization_endpoint: Address | None = None
    token_endpoint: Address
    registration_endpoint: Address | None = None
    scopes_supported: list[str] | None = None
    token_endpoint_auth_methods_supported: list[str] | None = None
    client_id_metadata_document_supported: bool | None = None
    authorization_response_iss_parameter_supported: bool | None = None

    def has_issuer(self, issuer: str) -> bool:
        if self.issuer is None:
            return False
        before, placeholder, after = self.issuer.partition(f"/{_ANY_TENANT}/")
        if placeholder:
            return bool(re.fullmatch(rf"{re.escape(before)}/[\w.-]+/{re.escape(after)}", issuer))
        return issuers_match(self.issuer, issuer)

    def may_have_sent(self, iss: str | None) -> bool:
        """Says whether a code that came back with this `iss` can be this provider's, by RFC 9207."""
        if iss is None:
            return not self.authorization_response_iss_parameter_supported
        return self.issuer is None or self.has_issuer(iss)

    @property
    def has_offline_scope(self) -> bool:
        """Says whether the scope `offline_access` gets a refresh token. Google refuses that scope."""
        return "offline_access" in (self.scopes_supported or ()) or is_entra(self.token_endpoint)

    def offline_params(self, scopes: list[str]) -> dict[str, str]:
        """Returns the parameters without which this provider gives no refresh token."""
        if _is_google(self.authorization_endpoint or ""):
            # Google gives one only when the person consents, which it otherwise asks just the first time.
            return {"access_type": "offline", "prompt": "consent"}
        # OpenID Connect requires this prompt. Entra does not, and would turn away all who may not consent themselves.
        if "offline_access" in scopes and not is_entra(self.token_endpoint):
            return {"prompt": "consent"}
        return {}


def is_entra(token_endpoint: str) -> bool:
    """Knows Entra by its path, since each of Microsoft's clouds has another host."""
    return urlsplit(token_endpoint).path.endswith("/oauth2/v2.0/token")


def _is_google(authorization_endpoint: str) -> bool:
    return urlsplit(authorization_endpoint).path.startswith("/o/oauth2/")
