"""Each `Identity` of one user stands for another replica."""

import asyncio
import json

import httpx
import pytest

from glassdesk.toolbox.mcp import identity
from glassdesk.toolbox.mcp.identity import Identity
from glassdesk.toolbox.mcp.oauth import grants
from tests.support.guarded_server import GuardedServer


@pytest.fixture
def guarded():
    with GuardedServer() as server:
        yield server


@pytest.fixture
async def replicas(runtime, guarded):
    """Whose token the server no longer takes."""
    await runtime.toolbox.add(json.dumps({"crm": guarded.config}).encode())
    config, user = runtime.toolbox.named("crm").config, await runtime.accounts.first_admin()
    guarded.refresh.add("first")
    grant = grants.OAuthGrant(
        tokens={"access_token": "expired", "refresh_token": "first"},
        client={"client_id": "registered", "redirect_uris": [guarded.url], "token_endpoint_auth_method": "none"},
        token_url=f"{guarded.url}/token",
        resource=None,
        renew_at=None,
    )
    replicas = [Identity(runtime.db, "crm", config, user.id) for _replica in range(3)]
    for each in replicas:
        await each.save(grant=grant)
    return replicas


async def status_as(replica, guarded):
    async with httpx.AsyncClient(auth=replica) as http:
        return (await http.post(guarded.config["url"], json={"id": 1, "method": "initialize"})).status_code


async def test_replicas_that_need_a_new_token_at_once_use_the_refresh_token_once(replicas, guarded):
    assert await asyncio.gather(*(status_as(each, guarded) for each in replicas)) == [200] * 3
    assert guarded.renewals == 1


async def test_a_replica_that_dies_while_it_renews_is_not_waited_for_forever(replicas, guarded, monkeypatch):
    async def die(_grant):
        raise SystemError

    monkeypatch.setattr(identity, "CLAIM_SECONDS", 0.3)
    with monkeypatch.context() as dying:
        dying.setattr(grants, "refresh", die)
        with pytest.raises(SystemError):
            await status_as(replicas[0], guarded)

    assert await status_as(replicas[1], guarded) == 200
