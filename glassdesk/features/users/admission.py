"""Decides, from a provider's claims, who may sign in and which groups they are in."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from glassdesk.core.errors import Forbidden, SetupError
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings

Claims = Mapping[str, Any]

_GOOGLE = "accounts.google.com"
# Anyone can open an account at these, and no provider's metadata says so.
_PUBLIC_HOSTS = {
    _GOOGLE,
    "account.apple.com",
    "appleid.apple.com",
    "auth.atlassian.com",
    "codeberg.org",
    "discord.com",
    "gitlab.com",
    "huggingface.co",
    "login.live.com",
    "login.salesforce.com",
    "orcid.org",
    "slack.com",
    "www.facebook.com",
    "www.linkedin.com",
}
_ENTRA_HOSTS = {"login.microsoftonline.com", "login.microsoftonline.us", "login.partner.microsoftonline.cn"}
_ENTRA_SHARED_TENANTS = {"common", "organizations", "consumers"}
_ENTRA_PERSONAL_ACCOUNTS = "9188040d-6c67-4c5b-b112-36a304b66dad"


def check_provider(settings: Settings) -> None:
    """Raises `SetupError` if the settings would let in anyone who opens an account at the provider."""
    issuer = urlsplit(settings.oidc_issuer or "")
    tenant = issuer.path.strip("/").partition("/")[0].lower()
    # Each tenant writes its own claims, so no limit would hold at an address that all of them share.
    if issuer.hostname in _ENTRA_HOSTS and tenant in _ENTRA_SHARED_TENANTS:
        raise SetupError(
            _("Any Microsoft account could sign in here: an admin must put your tenant's id in GLASSDESK_OIDC_ISSUER.")
        )
    is_public = issuer.hostname in _PUBLIC_HOSTS or tenant == _ENTRA_PERSONAL_ACCOUNTS
    if is_public and not (settings.oidc_allowed_domains or settings.oidc_allowed_groups):
        raise SetupError(
            _(
                "Anyone can open an account at %(host)s, so nobody is let in until an admin sets "
                "GLASSDESK_OIDC_ALLOWED_DOMAINS or GLASSDESK_OIDC_ALLOWED_GROUPS.",
                host=issuer.hostname,
            )
        )


def check_domain(claims: Claims, settings: Settings) -> None:
    if not settings.oidc_allowed_domains:
        return
    domain = _verified_domain(claims, settings)
    if not domain:
        raise Forbidden(
            _("The provider does not confirm your account's domain: use your work account, or ask an admin.")
        )
    if domain not in settings.oidc_allowed_domains:
        raise Forbidden(_("Accounts of %(domain)s may not sign in here: use your work account.", domain=domain[:100]))


def check_groups(claims: Claims, settings: Settings) -> None:
    """Raises `Forbidden` unless the person's groups, as far as anything depends on them, are known and allowed."""
    depends_on_groups = settings.oidc_allowed_groups or settings.oidc_admin_group or settings.oidc_groups
    if depends_on_groups and has_too_many_groups(claims, settings):
        raise Forbidden(
            _(
                "You are in more groups than the provider will list, so your rights are not known. Nothing was "
                "changed. An admin must have it send only the groups that are assigned to Glassdesk."
            )
        )
    allowed = settings.oidc_allowed_groups
    if allowed and set(allowed).isdisjoint(groups_in(claims, settings) or ()):
        raise Forbidden(_("The provider does not list you in a group that may sign in here: ask an admin."))


def groups_in(claims: Claims, settings: Settings) -> list[str] | None:
    """Returns the groups that the claims list, or None if they have no such list.

    A claim's name with dots may lead into an object, as Keycloak's `realm_access.roles` does.
    """
    name = settings.oidc_groups_claim
    path = [name] if name in claims else name.split(".")
    found: Any = claims
    for key in path:
        if not isinstance(found, Mapping):
            return None
        found = found.get(key)
    if isinstance(found, str):
        return [found]
    if isinstance(found, list):
        return [str(group) for group in found]
    return None


def has_too_many_groups(claims: Claims, settings: Settings) -> bool:
    """Says whether the provider has sent a pointer in the place of the groups, as Entra does for over 200."""
    if groups_in(claims, settings) is not None:
        return False
    name = settings.oidc_groups_claim
    return name in (claims.get("_claim_names") or ()) or (name == "groups" and _is_true(claims.get("hasgroups")))


def is_google(settings: Settings) -> bool:
    return urlsplit(settings.oidc_issuer or "").hostname == _GOOGLE


def _verified_domain(claims: Claims, settings: Settings) -> str:
    # A private Google account can have a verified address at any company. Only `hd` says that the company runs it.
    if is_google(settings):
        return str(claims.get("hd") or "").lower()
    # Entra never sends the first of these.
    if not (_is_true(claims.get("email_verified")) or _is_true(claims.get("xms_edov"))):
        return ""
    _name, sign, domain = str(claims.get("email") or "").rpartition("@")
    return domain.lower() if sign else ""


def _is_true(claim: object) -> bool:
    """Reads a claim that some providers send as text."""
    return str(claim).lower() in ("true", "1")
