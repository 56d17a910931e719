"""A configuration that is pasted over a server widens nothing that it does not name."""

import json

import pytest

from glassdesk.core.users import Audience
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.store import access
from tests.support.desk import NOWHERE


async def paste(runtime, entry):
    entries = await runtime.toolbox.add(json.dumps({"mcpServers": {"crm": entry}}).encode())
    assert entries.errors == {}
    return runtime.toolbox.named("crm")


@pytest.mark.parametrize(
    ("said", "is_on"),
    [
        ({}, False),
        ({"disabled": None}, False),
        ({"disabled": False, "enabled": False}, False),
        ({"disabled": True, "enabled": True}, False),
        ({"disabled": False}, True),
        ({"enabled": True}, True),
    ],
)
async def test_a_server_that_is_off_stays_off_unless_the_entry_says_otherwise(runtime, raw, said, is_on):
    await paste(runtime, {"url": NOWHERE, "disabled": True})

    server = await paste(runtime, raw.config | said)
    assert (server.enabled, server.config.url, bool(raw.seen)) == (is_on, raw.config["url"], is_on)


async def test_a_replaced_server_keeps_its_audience_its_mark_and_its_users_own_connections(runtime, raw):
    await paste(runtime, {"command": "old", "perUser": True, "disabled": True})
    await runtime.toolbox.save("crm", None, Audience(groups=["Sales"]))
    await runtime.service(PolicyAdmin).change_trust("crm", True)

    server = await paste(runtime, {"command": "new"})
    now = await runtime.db.run(access.read, None, None, True)
    assert (server.audience.groups, now.settings_of("crm").untrusted) == (["Sales"], True)
    assert server.config.is_per_user
    assert not (await paste(runtime, {"command": "new", "perUser": False})).config.is_per_user


async def test_a_clients_secret_stays_bound_to_its_issuer(runtime):
    client = {"clientId": "ours", "clientSecret": "app-secret", "issuer": NOWHERE}
    await paste(runtime, {"url": NOWHERE, "oauth": client, "disabled": True})

    server = await paste(runtime, {"url": NOWHERE, "oauth": {"clientId": "ours", "clientSecret": "<secret>"}})
    assert (server.config.oauth.client_secret, server.config.oauth.issuer) == ("app-secret", NOWHERE)


async def test_variables_are_filled_in_for_an_agent_too(raw, runtime):
    asked = []
    raw.handle = lambda http: (asked.append(http.headers["x-team"]), http.json({}, 404))
    await paste(runtime, {"type": "a2a", "url": raw.url, "headers": {"X-Team": "${NOT_SET:-sales}"}})
    assert asked == ["sales"]
