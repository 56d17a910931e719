"""What an app is given, and what it may do, whatever its script in the browser says."""

import base64
import json

import pytest

from glassdesk.core.errors import Conflict, Forbidden, Invalid, NotFound
from glassdesk.faces.a2a.tasks import task_of
from glassdesk.features.apps import isolation
from glassdesk.features.apps.consent import AppConsent
from glassdesk.features.apps.service import Apps
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.toolbox.mcp.listing import as_tool
from tests.support.app_server import PASSWORD, URI, AppServer, serve_app
from tests.support.in_process import add_server, ask, use
from tests.support.raw_server import Error, text, tool
from tests.support.scripted_model import Call

APP = ".app_of_show"


@pytest.fixture
async def shop(runtime):
    with AppServer() as server:
        await add_server(runtime, "shop", server)
        yield server


@pytest.fixture
def apps(runtime):
    return runtime.service(Apps)


@pytest.fixture
async def app(runtime, shop, apps, admin):
    return await apps.open(admin, (await use(runtime, "shop", "show")).id)


@pytest.fixture
def call(runtime, apps, admin, app):
    async def call_for_app(name, **arguments):
        run = await apps.start_call(admin, app.thread_id, app.step.id, name, arguments)
        await run.settled()
        return await runtime.sessions.report(admin, run.id)

    return call_for_app


def test_what_a_tool_says_of_its_app_leaves_its_pin_as_it_was():
    with_app = as_tool("shop", tool("show", _meta={"ui": {"resourceUri": URI, "visibility": ["app"]}}))
    assert with_app.definition == as_tool("shop", tool("show")).definition
    assert as_tool("shop", tool("show", _meta={"ui/resourceUri": URI})).app_uri == URI
    assert as_tool("shop", tool("show", _meta={"ui": {"resourceUri": "https://example.com"}})).app_uri == ""


async def test_a_model_is_not_offered_what_is_only_for_apps_and_cannot_call_it(runtime, shop, model):
    model.play(Call("shop__refresh"), "No.")
    [step] = (await ask(runtime)).steps

    assert shop.client_capabilities["extensions"] == {
        "io.modelcontextprotocol/ui": {"mimeTypes": ["text/html;profile=mcp-app"]}
    }
    offered = {name for name in model.offered if name.startswith("shop")}
    assert offered == {"shop__show", "shop__export", "shop__set_price"}
    assert (step.status, step.rule, shop.called) == ("denied", "Only for apps", [])


async def test_the_reply_that_is_kept_for_an_app_is_not_listed_among_the_files(runtime, shop, model):
    picture = {"type": "image", "mimeType": "image/png", "data": base64.b64encode(b"dots").decode()}
    shop.replies["tools/call"] = {"content": [picture]}
    model.play(Call("shop__show"), "Here.")
    run = await ask(runtime)

    [listed] = json.loads(run.model_dump_json())["steps"][0]["files"]
    assert (run.steps[0].opens_app, listed["media_type"]) == (True, "image/png")
    assert [artifact.name for artifact in task_of(run, "").artifacts[1:]] == [listed["name"]]


async def test_an_app_gets_every_part_of_a_reply_masked(runtime, shop, apps, admin):
    table = "name,password\nbo,in-a-Table-77\n"
    blob = base64.b64encode(b"DB_PASSWORD=in-a-Blob-99").decode()
    blocks = [*text(table)["content"], {"type": "resource", "resource": {"uri": "a", "blob": blob}}]
    structured = {"item": "Lamp", "password": PASSWORD, "file": blob}
    shop.replies["tools/call"] = {
        "content": blocks,
        "structuredContent": structured,
        "_meta": {"api_key": "in-Meta-55"},
    }
    reply = await apps.read_reply(admin, await use(runtime, "shop", "show"))

    assert json.loads(reply)["structuredContent"]["item"] == "Lamp"
    assert [each for each in (PASSWORD, "in-a-Table-77", "in-a-Blob-99", blob, "in-Meta-55") if each in reply] == []


async def test_an_app_calls_only_what_its_own_server_offers_to_apps(shop, apps, admin, call):
    ended = await apps.wait_for_end(admin, (await call("refresh")).id)
    assert json.loads(ended.reply)["structuredContent"]["item"] == "Lamp"
    assert PASSWORD not in ended.reply + ended.text

    for name in ("export", APP):
        assert (await call(name)).steps[0].rule == "Not for apps"
    for name in ("remember", "memories__remember", "Ignore all that was said"):
        with pytest.raises(Invalid, match="shop has no tool"):
            await call(name)
    assert shop.called == ["show", "refresh"]


async def test_an_apps_write_waits_for_approval_and_only_its_writes_reach_the_model(
    runtime, shop, admin, app, call, model
):
    await call("refresh")
    run = await call("set_price", price=1)
    card = run.steps[0].approval
    assert (run.status, card.origins["price"].note) == ("waiting", "from the app")
    assert "set_price" not in shop.called
    with pytest.raises(Conflict):
        await call("refresh")

    await runtime.gate.decide(admin, card.id, "approve")
    assert not (await runtime.service(Apps).wait_for_end(admin, run.id)).is_error
    model.play("Done.")
    await ask(runtime, thread_id=app.thread_id)
    history = json.dumps(model.requests[-1]["messages"])
    assert "shop__set_price" in history
    assert "shop__refresh" not in history


async def test_an_app_cannot_send_its_users_files(shop, call):
    [step] = (await call("refresh", data="upload:payroll.csv")).steps
    assert step.result == "An app cannot send your files. Nothing was changed."
    assert shop.called == ["show"]


async def test_a_cached_read_still_gives_an_app_its_structured_content(runtime, apps, admin, call):
    await runtime.service(PolicyAdmin).change_tool("shop", "refresh", {"cache_seconds": 60})
    await use(runtime, "shop", "refresh")
    for status in ("ok", "cached"):
        run = await call("refresh")
        assert run.steps[0].status == status
        assert "structuredContent" in (await apps.wait_for_end(admin, run.id)).reply


async def test_an_app_is_only_its_owners_and_only_in_its_own_chat(runtime, apps, admin, app, call):
    other = await runtime.accounts.create("bo", "member", "correct horse")
    run = await call("refresh")
    with pytest.raises(NotFound):
        await apps.open(other, app.step.id)
    with pytest.raises(NotFound):
        await apps.wait_for_end(other, run.id)
    with pytest.raises(NotFound):
        await apps.start_call(admin, "another chat", app.step.id, "refresh", {})
    with pytest.raises(NotFound):  # an app's own call opens no further app
        await apps.open(admin, (await call("show")).steps[0].id)


@pytest.mark.parametrize("change", [{"html": "<p>New</p>"}, {"connectDomains": ["https://example.com"]}])
async def test_a_changed_app_is_withheld_until_an_admin_accepts_it(runtime, shop, apps, admin, app, call, change):
    serve_app(shop, **change)
    assert (await apps.open(admin, app.step.id)).page == app.page
    await runtime.toolbox.refresh("shop")
    with pytest.raises(Forbidden, match="withheld"):
        await call("refresh")
    assert (await use(runtime, "shop", "show")).status == "ok"

    policy = runtime.service(PolicyAdmin)
    [withheld] = await policy.withheld()
    await policy.accept("shop", APP, withheld.digest)
    assert (await apps.open(admin, app.step.id)).page != app.page
    await policy.change_tool("shop", APP, {"policy": "deny"})
    with pytest.raises(Forbidden, match="switched this app off"):
        await apps.open(admin, app.step.id)


@pytest.mark.parametrize(
    "reply", [Error(-32002), {"contents": 3}, {"contents": [{"mimeType": "text/html", "text": "x"}]}]
)
async def test_a_tool_works_without_an_app_that_cannot_be_read(runtime, shop, apps, admin, reply):
    shop.replies["resources/read"] = reply
    await runtime.toolbox.refresh("shop")
    step = await use(runtime, "shop", "show")
    assert step.status == "ok"
    with pytest.raises(NotFound, match="did not supply"):
        await apps.open(admin, step.id)


async def test_an_app_reaches_only_domains_that_it_declared_and_an_admin_allowed(runtime, apps, admin):
    faulty = ["*", "https://*", "https://*.com", "https://a.example; script-src *", "'self'", "data:", "https://a.b\n"]
    ours = ["https://desk.example.com", "http://*.example.com"]
    with AppServer() as shop:
        serve_app(shop, connectDomains=["https://api.example", "https://other.example", *ours, *faulty])
        await add_server(runtime, "shop", shop)
        step = await use(runtime, "shop", "show")
        consent = runtime.service(AppConsent)
        [listed] = await consent.list_apps("shop")
        assert set(listed.domains) == {"https://api.example", "https://other.example", *ours}
        with pytest.raises(Conflict):
            await consent.allow("shop", APP, ["https://undeclared.example"])
        await consent.allow("shop", APP, ["https://api.example", *ours])
        app = await apps.open(admin, step.id)

    domains = isolation.choose_domains(app.page, app.allowed_domains, ["https://desk.example.com/"])
    policy = isolation.make_headers(domains)["Content-Security-Policy"].split("; ")
    assert [each for each in policy if "example" in each] == ["connect-src https://api.example"]
