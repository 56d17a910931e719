"""Whom single sign-on lets in, and what a claim that is missing or too long does."""

import httpx
import pytest

from glassdesk.core.errors import Forbidden, SetupError
from glassdesk.core.settings import Settings, load_settings
from glassdesk.faces.cli.doctor import doctor
from glassdesk.features.users import admission
from glassdesk.features.users.oidc import SingleSignOn
from tests.support.identity_provider import CLIENT, SECRET, IdentityProvider
from tests.support.in_process import scripted_settings

GOOGLE = "https://accounts.google.com"
ENTRA = "https://login.microsoftonline.com"
# This is what Entra sends in the place of more than 200 groups. Nothing fetches the address.
OVERAGE = {"_claim_names": {"groups": "src1"}, "_claim_sources": {"src1": {"endpoint": "https://graph.test"}}}


def settings_with(**oidc):
    return Settings(_env_file=None, **{f"oidc_{name}": value for name, value in oidc.items()})


def single_sign_on(runtime, provider, **oidc):
    settings = settings_with(issuer=provider.url, client_id=CLIENT, client_secret=SECRET, **oidc)
    return SingleSignOn(settings, runtime.db.vault, runtime.accounts)


async def sign_in(sso, browser, **claims):
    address, attempt = await sso.begin()
    return await sso.accounts.holder(await sso.finish(attempt, browser(address, **claims)), "browser")


@pytest.fixture(scope="module")
def provider():
    with IdentityProvider() as provider, httpx.Client() as browser:

        def visit(address, **claims):
            provider.has(sub="1", preferred_username="ana", **claims)
            return dict(httpx.URL(browser.get(address).headers["location"]).params)

        provider.visit = visit
        yield provider


@pytest.mark.slow
async def test_a_real_provider_signs_in_only_the_allowed_domains_and_groups(runtime, openid):
    limits = {"allowed_domains": "example.org, @Example.com", "allowed_groups": "staff; board"}
    sso = single_sign_on(runtime, openid, **limits, admin_group="it")
    ana = {"email": "ana@EXAMPLE.com", "email_verified": True, "groups": ["staff", "it"]}

    for change, words in [
        ({"email": "ana@example.com.test"}, "Accounts of example.com.test may not"),
        ({"email_verified": False}, "does not confirm"),
        ({"groups": ["it"]}, "does not list you"),
        ({"groups": None}, "does not list you"),
    ]:
        with pytest.raises(Forbidden, match=words):
            await sign_in(sso, openid.visit, **ana | change)
    assert [user.name for user in await runtime.accounts.listing() if user.is_from_provider] == []

    user = await sign_in(sso, openid.visit, **ana)
    assert (user.name, user.role, sorted(user.groups)) == ("ana@EXAMPLE.com", "admin", ["it", "staff"])


@pytest.mark.slow
async def test_a_claim_that_is_missing_or_too_long_changes_no_role(runtime, admin, provider):
    sso = single_sign_on(runtime, provider, admin_group="it")
    await sign_in(sso, provider.visit, groups=["it"])
    for claims, words in [(OVERAGE, "more groups than"), ({"hasgroups": True}, "more groups than"), ({}, "no claim")]:
        with pytest.raises(Forbidden, match=words):
            await sign_in(sso, provider.visit, **claims)
        user = await runtime.accounts.named("ana")
        assert (user.role, list(user.groups)) == ("admin", ["it"])

    user = await sign_in(single_sign_on(runtime, provider), provider.visit, **OVERAGE)
    assert (user.role, list(user.groups)) == ("admin", ["it"])

    assert (await sign_in(sso, provider.visit, groups=["sales"])).role == "member"
    assert list((await sign_in(sso, provider.visit)).groups) == []


@pytest.mark.parametrize(
    "oidc",
    [
        {"issuer": GOOGLE},
        {"issuer": "https://GitLab.com/", "admin_group": "it"},
        {"issuer": f"{ENTRA}/9188040d-6c67-4c5b-b112-36a304b66dad/v2.0"},
        {"issuer": f"{ENTRA}/common/v2.0", "allowed_groups": "staff"},
    ],
)
def test_a_public_provider_admits_nobody_until_it_is_limited(oidc):
    with pytest.raises(SetupError, match="GLASSDESK_OIDC_"):
        admission.check_provider(settings_with(**oidc))


async def test_nobody_is_sent_to_a_public_provider_that_has_no_limit(runtime, provider, monkeypatch):
    monkeypatch.setattr(admission, "_PUBLIC_HOSTS", {"127.0.0.1"})
    with pytest.raises(SetupError, match="nobody is let in"):
        await single_sign_on(runtime, provider).begin()
    assert (await sign_in(single_sign_on(runtime, provider, allowed_groups="a"), provider.visit, groups=["a"])).name


@pytest.mark.parametrize(
    ("issuer", "refused", "admitted"),
    [
        (GOOGLE, {"email_verified": True}, {"hd": "example.com"}),
        (f"{ENTRA}/1b2c/v2.0", {"hd": "example.com"}, {"xms_edov": True}),
    ],
)
def test_only_the_claim_by_which_a_provider_vouches_for_a_domain_counts(issuer, refused, admitted):
    settings = settings_with(issuer=issuer, allowed_domains="example.com")
    admission.check_provider(settings)
    admission.check_domain({"email": "ana@example.com"} | admitted, settings)
    with pytest.raises(Forbidden):
        admission.check_domain({"email": "ana@example.com"} | refused, settings)


@pytest.mark.parametrize(("name", "value"), [("DOMAINS", "*"), ("DOMAINS", ","), ("GROUPS", ";")])
def test_a_limit_that_names_nothing_stops_the_start(monkeypatch, name, value):
    monkeypatch.setenv(f"GLASSDESK_OIDC_ALLOWED_{name}", value)
    with pytest.raises(SetupError, match=f"ALLOWED_{name} is not valid"):
        load_settings()


async def test_doctor_says_that_a_public_provider_admits_nobody(tmp_path, model, capsys, caplog):
    caplog.set_level("INFO", "glassdesk")  # so that the level that the command sets is put back
    oidc = {"oidc_issuer": "https://accounts.google.com", "oidc_client_id": "ours"}
    await doctor(scripted_settings(tmp_path, model, **oidc))
    assert "FAIL  Anyone can open an account at accounts.google.com" in capsys.readouterr().out
