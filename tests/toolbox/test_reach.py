"""Which addresses a server may name for its OAuth provider. No name is looked up, and only stand-ins are called."""

import json

import httpx
import pytest

from glassdesk.core.tools import NotSent
from glassdesk.toolbox.mcp.oauth import reach
from tests.support.raw_server import RawServer, Status

PUBLIC = "1.2.3.4"
HOSTS = {
    "public.test": [PUBLIC],
    "provider.test": [PUBLIC],
    "office.test": ["10.0.0.1"],
    "directory.test": ["192.168.0.1"],
    "both.test": [PUBLIC, "10.0.0.1"],
    "here.test": ["::ffff:127.0.0.1"],
    "link.test": ["fe80::1"],
    "127.0.0.1": ["127.0.0.1"],
    "localhost": [PUBLIC],  # so that a stand-in can play a public server
}


@pytest.fixture(autouse=True)
def names(monkeypatch):
    async def addresses_of(host):
        return HOSTS.get(host, [])

    monkeypatch.setattr(reach, "addresses_of", addresses_of)


async def objection(server, provider, issuer=None):
    try:
        await reach.check_provider(httpx.URL(provider), httpx.URL(server), issuer)
    except NotSent as error:
        return str(error)
    return None


@pytest.mark.parametrize(
    ("server", "provider"),
    [
        ("public", "provider"),
        ("office", "provider"),
        ("office", "directory"),
        ("here", "office"),
        ("public", "proxied"),
    ],
)
async def test_a_provider_may_be_as_far_inside_as_its_server(server, provider):
    assert await objection(f"https://{server}.test", f"https://{provider}.test") is None


@pytest.mark.parametrize(
    ("server", "provider"),
    [("public", "office"), ("public", "both"), ("both", "office"), ("office", "here"), ("here", "link")],
)
async def test_one_that_is_further_inside_needs_an_admins_word(server, provider):
    server, provider = f"https://{server}.test", f"https://{provider}.test"
    assert "further inside" in await objection(server, provider)
    assert await objection(server, f"{provider}/token", issuer=provider) is None


async def test_a_server_on_https_cannot_name_a_provider_without_it():
    assert "without https" in await objection("https://public.test", "http://provider.test")


async def test_an_address_that_is_refused_gets_no_request(raw, runtime):
    with RawServer() as inside:
        requests = []
        inside.handle = requests.append
        challenge = {"www_authenticate": f'Bearer resource_metadata="{inside.url}/metadata"'}
        raw.refusal_of = lambda _http: Status(401, headers=challenge)
        oauth = {
            "grant": "client_credentials",
            "clientId": "app",
            "clientSecret": "app-secret",
            "issuer": "https://provider.test",
        }
        entry = {"url": raw.config["url"].replace("127.0.0.1", "localhost"), "oauth": oauth}
        await runtime.toolbox.add(json.dumps({"crm": entry}).encode())

    assert "further inside" in runtime.toolbox.named("crm").error
    assert requests == []
