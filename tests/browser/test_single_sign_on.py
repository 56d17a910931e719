import httpx
import pytest
from joserfc.jwk import RSAKey
from playwright.sync_api import expect

from tests.support.browser import ready
from tests.support.desk import Client, Desk, using
from tests.support.identity_provider import CLIENT, SECRET, IdentityProvider


@pytest.fixture(scope="module")
def provider():
    with IdentityProvider() as provider:
        yield provider


@pytest.fixture(scope="module")
def desk(tmp_path_factory, shared_model, provider):
    oidc = {"ISSUER": provider.url, "CLIENT_ID": CLIENT, "CLIENT_SECRET": SECRET, "ADMIN_GROUP": "it"}
    oidc["GROUPS"] = "cn=money,dc=example = Finance; sales=Sales"
    settings = {f"GLASSDESK_OIDC_{name}": value for name, value in oidc.items()}
    desk = Desk(
        tmp_path_factory.mktemp("desk"), None, **using(shared_model), **settings, GLASSDESK_DEMO="false"
    ).start()
    yield desk
    desk.stop()
    assert "Traceback" not in desk.log.read_text()


def way_back(browser):
    return httpx.get(browser.get("/auth/oauth/sso").headers["location"]).headers["location"]


def sign_in(desk):
    reply = (browser := Client(desk.url)).get(way_back(browser))
    assert reply.status_code == 303, reply.text
    name = browser.ok("GET", "/user")["identifier"]
    return next(user for user in desk.admin.ok("GET", "/api/users") if user["name"] == name)


def test_a_button_signs_in_and_no_password_is_asked_for(new_page, desk, provider):
    provider.has(preferred_username="kim")
    (page := new_page()).goto(f"{desk.url}/login")
    page.get_by_role("button", name="Continue with single sign-on").click()

    expect(ready(page).locator("#gd-notices")).to_be_empty()
    assert desk.cli("users", "reset-password", "kim", stdin="a new password\n").returncode == 1


def test_a_link_opens_after_the_companys_sign_in(new_page, desk, provider):
    provider.has(preferred_username="lee")
    (page := new_page()).goto(f"{desk.url}/memories?from=mail")
    page.get_by_role("button", name="Continue with single sign-on").click()
    expect(page).to_have_url(f"{desk.url}/memories?from=mail")


def test_each_sign_in_sets_groups_and_role_anew(desk, provider):
    provider.has(sub="1", email="ana@example.com", groups=["cn=money,dc=example", "it", "chess"])
    assert [sign_in(desk)[key] for key in ("name", "groups", "role")] == ["ana@example.com", ["Finance"], "admin"]

    provider.has(sub="1", email="renamed@example.com", on_request={"groups": "sales"})
    assert [sign_in(desk)[key] for key in ("name", "groups", "role")] == ["ana@example.com", ["Sales"], "member"]

    desk.admin.ok("PATCH", "/api/users/ana@example.com", {"disabled": True})
    assert (browser := Client(desk.url)).get(way_back(browser)).status_code == 403


def test_a_name_from_the_provider_takes_over_no_account(desk, provider):
    provider.has(preferred_username="Admin")

    assert [sign_in(desk)[key] for key in ("name", "role")] == ["Admin-2", "member"]


@pytest.mark.parametrize("fault", ["aud", "iss", "nonce", "exp", "signing_key"])
def test_a_token_that_is_not_right_signs_nobody_in(desk, provider, fault):
    provider.has(**{fault: {"exp": 1, "signing_key": RSAKey.generate_key(2048, {"kid": "1"})}.get(fault, "another")})
    reply = (browser := Client(desk.url)).get(way_back(browser))

    assert ("Single sign-on failed" in reply.text, browser.get("/user").status_code) == (True, 401)


def test_a_sign_in_ends_only_in_the_browser_that_began_it(desk, provider):
    provider.has()
    back, other = way_back(Client(desk.url)), Client(desk.url)
    assert other.get(back).status_code == 403
    way_back(other)

    assert (other.get(back).status_code, other.get("/user").status_code) == (403, 401)
