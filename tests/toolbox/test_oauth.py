"""People sign in to servers, and stay signed in: at a real OpenID provider, and at stand-ins for Entra and Google."""

import asyncio
import json

import httpx
import pytest

from glassdesk.core.errors import Invalid
from glassdesk.core.events import StepEvent
from glassdesk.core.questions import Answer
from glassdesk.gate.request import Call
from glassdesk.toolbox.mcp.oauth import grants, reach
from tests.support.desk import NOWHERE
from tests.support.guarded_server import BehindEntra, BehindGoogle
from tests.support.identity_provider import CLIENT, SECRET
from tests.support.openid_provider import ProtectedServer

pytestmark = pytest.mark.slow

APP = {"clientId": "app", "clientSecret": "app-secret"}
_BROWSER = httpx.Client()


def visit(address):
    return dict(httpx.URL(_BROWSER.get(address).headers["location"]).params)


async def add(runtime, server, **oauth):
    entry = server.config | {"oauth": oauth or None}
    await runtime.toolbox.add(json.dumps({"mcpServers": {"crm": entry}}).encode())


async def call(runtime, tool, browser=visit):
    """Calls a tool, and signs in and approves where asked. Returns the step, and the scopes of each sign-in."""
    admin = await runtime.accounts.first_admin()
    run = await runtime.sessions.start_call(admin, Call("crm", tool, {}), caller="api")
    sign_ins = []
    async for batch in run.feed.follow():
        for event in batch:
            if not (isinstance(event, StepEvent) and event.type == "person_needed"):
                continue
            if question := event.step.question:
                sign_ins.append(httpx.URL(question.url).params.get("scope"))
                back = await asyncio.to_thread(browser, question.url)
                assert "code" in back, back
                await runtime.gate.answer(admin, question.id, Answer(action="accept", values=back))
            else:
                await runtime.gate.decide(admin, event.step.id, "approve")
    return (await runtime.sessions.report(admin, run.id)).steps[0], sign_ins


async def stays_signed_in(runtime, server):
    server.access.clear()
    step, sign_ins = await call(runtime, "read")
    return (step.result, sign_ins, server.renewals) == ("done", [], 1)


async def test_at_a_real_provider_a_step_up_keeps_the_earlier_scopes_and_tokens_are_renewed(runtime, openid):
    with ProtectedServer(openid) as server:
        await add(runtime, server)
        assert (await call(runtime, ".connect", openid.visit))[1] == ["read offline_access"]
        step, sign_ins = await call(runtime, "write", openid.visit)
        assert (step.result, sign_ins) == ("done", ["read offline_access write"])

        server.expired.add(server.calls[-1][1])
        step, sign_ins = await call(runtime, "read", openid.visit)
        assert (step.result, sign_ins) == ("done", [])


async def test_at_a_real_provider_the_admins_scopes_are_the_most_that_is_asked_for(runtime, openid):
    with ProtectedServer(openid) as server:
        await add(runtime, server, scopes=["read"])
        await call(runtime, ".connect", openid.visit)
        step, sign_ins = await call(runtime, "write", openid.visit)

    assert (step.status, step.may_have_written, sign_ins) == ("error", False, [])
    assert 'must add to "scopes": write' in step.result


async def test_a_real_provider_takes_client_credentials(runtime, openid):
    with ProtectedServer(openid) as server:
        await add(runtime, server, grant="client_credentials", clientId=CLIENT, clientSecret=SECRET, issuer=openid.url)
        assert (await call(runtime, "read"))[0].result == "done"


async def test_a_code_that_lacks_the_providers_iss_is_never_used(runtime, guarded):
    await add(runtime, guarded)
    for browser in (
        lambda address: visit(address) | {"iss": NOWHERE},
        lambda address: {"code": visit(address)["code"]},
    ):
        step, _sign_ins = await call(runtime, ".connect", browser)
        assert "did not come from the provider" in step.result
    assert guarded.token_requests == []


@pytest.mark.parametrize("app", [None, "api://1b2c"])
async def test_entras_users_stay_signed_in(runtime, app):
    with BehindEntra() as entra:
        entra.app = app
        await add(runtime, entra, **APP)
        await call(runtime, ".connect")

        assert entra.visits[0]["resource"] == (app or entra.url)
        assert await stays_signed_in(runtime, entra)


@pytest.mark.parametrize("resource", ["api://1b2c", False])
async def test_settings_go_before_a_servers_metadata(runtime, resource):
    with BehindEntra() as entra:
        entra.app = "api://1b2c"
        entra.about_resource = {"resource": f"{NOWHERE}/other", "authorization_servers": [NOWHERE]}
        endpoints = {
            "authorizationUrl": f"{entra.url}{entra.AUTHORIZATION}?p=staff",
            "tokenUrl": entra.url + entra.TOKEN,
        }
        more = {"resource": resource, "scopes": ["api://1b2c/Read"], "params": {"domain_hint": "example.com"}}
        await add(runtime, entra, **APP, **endpoints, **more)
        await call(runtime, ".connect")

        asked = [entra.visits[0].get(name) for name in ("resource", "scope", "p", "domain_hint")]
        assert asked == [resource or None, "api://1b2c/Read offline_access", "staff", "example.com"]
        assert await stays_signed_in(runtime, entra)


async def test_googles_users_stay_signed_in_with_fewer_scopes_than_the_server_lists(runtime):
    with BehindGoogle() as google:
        await add(runtime, google, **APP, scopes=[google.SCOPES[1]])

        assert (await call(runtime, ".connect"))[1] == [google.SCOPES[1]]
        assert await stays_signed_in(runtime, google)


async def test_metadata_that_cannot_be_trusted_sends_nobody_to_sign_in(runtime, guarded):
    await add(runtime, guarded)
    for about_resource, about_provider, words in [
        ({"resource": f"{NOWHERE}/mcp"}, {}, 'must set "resource"'),
        ({"resource": "api://payroll"}, {}, 'must set "resource"'),
        ({}, {"issuer": NOWHERE}, 'must set "issuer"'),
        ({}, {"issuer": NOWHERE + "/{tenantid}/v2.0"}, 'must set "issuer"'),
        ({}, {"registration_endpoint": None}, 'must set "clientId"'),
    ]:
        guarded.about_resource, guarded.about_provider = about_resource, about_provider
        step, sign_ins = await call(runtime, ".connect")
        assert (words in step.result, sign_ins) == (True, [])


@pytest.mark.parametrize(
    ("public_url", "oauth", "client_id", "registered_as"),
    [
        (None, {}, "registered", ["native"]),
        ("https://desk.test", {}, "https://desk.test/oauth/client.json", []),
        ("https://desk.test", {"clientMetadataUrl": False}, "registered", ["web"]),
        ("https://intranet.test", {}, "registered", ["web"]),
    ],
)
async def test_our_document_is_the_client_where_the_provider_can_fetch_it(
    running, guarded, monkeypatch, public_url, oauth, client_id, registered_as
):
    async def addresses_of(host):
        return ["10.0.0.1" if host == "intranet.test" else "1.2.3.4"]

    monkeypatch.setattr(reach, "addresses_of", addresses_of)
    guarded.about_provider = {"client_id_metadata_document_supported": True}
    async with running(public_url=public_url) as runtime:
        await add(runtime, guarded, **oauth)
        assert (await call(runtime, ".connect"))[0].status == "ok"

    assert guarded.visits[0]["client_id"] == client_id
    assert [client["application_type"] for client in guarded.registrations] == registered_as


async def test_a_sign_in_that_an_earlier_release_stored_is_renewed():
    with BehindEntra() as entra:
        entra.refresh.add("first")
        stored = {
            "tokens": {"access_token": "old", "refresh_token": "first", "scope": "api://1b2c/Read"},
            "client": {"client_id": "app", "redirect_uris": [NOWHERE], "issuer": None},
            "token_url": entra.url + entra.TOKEN,
            "resource": None,
            "renew_at": 1,
        }
        renewed = await grants.refresh(grants.OAuthGrant.model_validate(stored))

    assert (renewed.tokens.access_token in entra.access, renewed.scopes) == (True, ["api://1b2c/Read"])


async def test_settings_that_would_misdirect_a_code_or_a_saved_secret_are_refused(runtime, guarded):
    await add(runtime, guarded, **APP)
    masked = APP | {"clientSecret": "<secret>"}
    for oauth, words in [
        (APP | {"authorizationUrl": NOWHERE}, "together"),
        (APP | {"params": {"redirect_uri": NOWHERE}}, "sets"),
        (masked | {"authorizationUrl": NOWHERE, "tokenUrl": NOWHERE}, "write each secret"),
        (masked | {"issuer": NOWHERE}, "write each secret"),
    ]:
        with pytest.raises(Invalid, match=words):
            await add(runtime, guarded, **oauth)
