"""Each change to the set-up leaves an entry in the audit log, by whichever route it comes."""

import csv
import json
import re
import sqlite3
import subprocess
import sys
from contextlib import closing

import httpx
import pytest

from glassdesk.features.audit.setup_wording import action_words
from tests.support.app_server import show_app
from tests.support.claims import assert_claimed
from tests.support.desk import LARGE_DEDUCTIONS, NOWHERE, PASSWORD, ROOT, Client, Desk
from tests.support.identity_provider import CLIENT, SECRET, IdentityProvider
from tests.support.letterheads import make_letterhead
from tests.support.raw_server import tool
from tests.support.scripted_model import DEDUCT

# This file has a `desk` of its own, from which conftest.py does not take the marker.
pytestmark = pytest.mark.server

ADVICE = (
    "{route} was not seen to make an entry in the audit log. If it leaves the set-up as it is, {declare}. "
    "If it changes the set-up, use it through `change` in tests/features/audit/test_setup_log.py."
)
SECRETS = ["in-a-header", "in-an-address", "in-a-query", "in-env", "in-an-argument", "a-models-key", "pinned-secret"]


def all_routes():
    """Returns the module of each route that takes more than GET."""
    listed = subprocess.run(
        [sys.executable, "-m", "tests.support.routes"], cwd=ROOT, capture_output=True, text=True, check=True
    )
    lines = [line for line in listed.stdout.splitlines() if not line.startswith("GET ")]
    return dict(line.rsplit(" ", 1) for line in lines)


def without_names(route):
    return re.sub(r"{[\w:]+}", "{}", route)


@pytest.fixture(scope="module")
def provider():
    with IdentityProvider() as provider:
        yield provider


@pytest.fixture(scope="module")
def desk(tmp_path_factory, shared_model, provider):
    """Its model is chosen on the page, and it has single sign-on."""
    oidc = {"ISSUER": provider.url, "CLIENT_ID": CLIENT, "CLIENT_SECRET": SECRET, "ADMIN_GROUP": "it"}
    settings = {f"GLASSDESK_OIDC_{name}": value for name, value in oidc.items()}
    settings |= {"OPENAI_BASE_URL": shared_model.url, "OPENAI_API_KEY": "sk-of-the-test"}
    desk = Desk(tmp_path_factory.mktemp("desk"), None, ("inventory",), **settings).start()
    yield desk
    desk.stop()
    assert "Traceback" not in desk.log.read_text()


def newest(desk, count=1, **filters):
    return desk.admin.ok("GET", "/api/audit/admin", limit=count, **filters)


class Changer:
    """An admin who uses routes, and checks the entries that each leaves."""

    def __init__(self, desk):
        self.desk, self.used = desk, set()
        self.browser = desk.signed_in(desk.new_user("admin").name)
        self._csrf = self.browser.csrf()

    def __call__(self, route, actions, body=None, *names, files=None, **query):
        method, path = route.split()
        last_id = newest(self.desk)[0]["id"]
        content = {"json": body} if path.startswith("/api") else {"data": {"csrf": self._csrf, **(body or {})}}
        reply = self.browser.request(method, path.format(*names), params=query, files=files, **content)
        assert reply.status_code < 400, reply.text
        made = [entry for entry in newest(self.desk, 20) if entry["id"] > last_id]
        assert sorted(entry["action"] for entry in made) == sorted(actions.split()), route
        assert {entry["user"] for entry in made} == {self.browser.name}
        assert all(entry["action"] in action_words() for entry in made)
        self.used.add(route)
        return reply


def change_servers(change, raw):
    file = {"mcpServers": {"raw": raw.config}}
    change("POST /api/servers/import", "server.add", file)
    change("PATCH /api/tools/{}/{}", "tool.change", {"policy": "allow"}, "raw", "write")
    change("POST /admin/servers/{}/policy", "tool.change", {"tool": "write", "policy": "deny"}, "raw")
    change("POST /admin/server/tool", "tool.change", {"calls_per_minute": "3"}, server="raw", tool="write")
    change("PATCH /api/readers/{}/{}", "reader.change", {"is_off": True}, "raw", "write")
    change("POST /admin/server/inverse", "reader.change", {"inverse": "write"}, server="raw", tool="write")
    change("POST /admin/server/inverse", "reader.change", {"do": "reset"}, server="raw", tool="write")
    change("POST /admin/server/reader", "reader.reset", {"do": "reset"}, server="raw", tool="write")
    change("PATCH /api/servers/{}/effects", "tool.change", {"effects": {"write": "read"}}, "raw")
    change("POST /admin/server/effects", "tool.change", {"effect:write": "write"}, server="raw")
    show_app(raw, connectDomains=["https://example.com"])
    change.browser.ok("POST", "/api/servers/raw/refresh")
    consent = {"tool": ".app_of_read", "domain": "https://example.com"}
    change("POST /admin/server/apps", "tool.change", consent, server="raw")
    change("POST /admin/servers/{}/trust", "tool.change", {"untrusted": "on"}, "raw")
    for route, names in (("POST /api/withheld/accept", ()), ("POST /admin/servers/{}/accept", ("raw",))):
        raw.replies["tools/list"] = {"tools": [tool("read", description=route), tool("write", reads=False)]}
        change.browser.ok("POST", "/api/servers/raw/refresh")
        [withheld] = change.browser.ok("GET", "/api/withheld")
        change(route, "tool.accept", {name: withheld[name] for name in ("server", "tool", "digest")}, *names)
    change("POST /api/rules", "rule.add", {"server": "raw", "policy": "deny"})
    change("PATCH /api/servers/{}", "server.change", {"audience": {"groups": ["Sales"]}}, "raw")
    change("POST /admin/servers/{}/switch", "server.change", {}, "raw")
    change("DELETE /api/servers/{}", "server.remove rule.remove tool.reset tool.reset tool.reset", None, "raw")
    change("POST /admin/servers", "server.add", {"config": json.dumps(file)})
    change("POST /admin/server", "server.change", {"name": "raw", "url": raw.config["url"], "headers": "X-Team: a"})
    change("POST /admin/servers/{}/remove", "server.remove", {}, "raw")


def change_policy(change):
    first = change("POST /api/rules", "rule.add", LARGE_DEDUCTIONS).json()["id"]
    change("PUT /api/rules/{}", "rule.change", LARGE_DEDUCTIONS | {"approvers": "Sales"}, first)
    change("POST /admin/policy/rules", "rule.add", {"target": '["inventory", ""]', "policy": "deny"})
    change("POST /admin/policy/rules/{}", "rule.change rule.change", {"move": "down"}, first)
    change("DELETE /api/rules/{}", "rule.remove", None, first)
    change("POST /admin/policy/rules/{}", "rule.remove", {"move": "out"}, first + 1)
    change("POST /admin/controls/{}", "controls.change", {"is_on": "on"}, "frozen")
    change("PATCH /api/controls", "controls.change", {"frozen": False})
    change("POST /admin/controls", "controls.change", {"approval_hours": "2"})
    change("POST /api/sample-data/reset", "sample_data.reset")
    change("POST /admin/controls/reset", "sample_data.reset")


def change_samples(change):
    change("PUT /api/workflow-grants/{}", "workflow.change", {"groups": ["Support"]}, "ticket_triage")
    change("POST /admin/workflows/{}", "workflow.change", {"who": "everyone"}, "ticket_triage")
    change("POST /admin/sample-company", "sample_company.remove")
    change("PATCH /api/sample-company", "sample_company.add", {"enabled": True})


def change_collections(change):
    shared = change("POST /api/collections", "collection.add", {"name": "Policies", "groups": None}).json()["id"]
    change("PATCH /api/collections/{}", "collection.change", {"groups": ["Sales"]}, shared)
    change("POST /knowledge/{}", "collection.change", {"name": "Rules", "audience": "everyone"}, shared)
    change("DELETE /api/collections/{}", "collection.remove", None, shared)
    change("POST /knowledge", "collection.add", {"name": "Manuals", "audience": "everyone"})
    [manuals] = change.browser.ok("GET", "/api/collections")
    change("POST /knowledge/{}/delete", "collection.remove", {}, manuals["id"])


def change_people(change):
    change("POST /api/users", "user.add", {"name": "ana"})
    change("PATCH /api/users/{}", "user.change", {"groups": ["Finance"]}, "ana")
    change("POST /api/users/{}/tokens", "token.add", None, "ana")
    change("DELETE /api/users/{}", "user.change user.remove token.remove", None, "ana")
    change("POST /admin/users", "user.add password.set", {"name": "ben", "password": PASSWORD})
    change("POST /admin/users/{}", "user.change password.set", {"password": "another one"}, "ben")
    change("POST /admin/users/{}/delete", "user.remove", {}, "ben")
    change("POST /account/email", "user.change", {"email": "boss@example.com"})
    page = change("POST /account/tokens", "token.add").text
    change("POST /account/tokens/{}/revoke", "token.remove", {}, re.search(r"tokens/(\w+)/revoke", page)[1])
    change(
        "POST /account/password",
        "password.set",
        {"current": PASSWORD, "password": "my very own", "again": "my very own"},
    )


def change_newcomers(change):
    file = {"file": ("users.csv", b"name\ncai\n")}
    plan = change.browser.post("/api/users/import/preview", files=file).json()["plan"]
    change("POST /api/users/import", "user.add user.import invitation.add", {"plan": plan})
    change("POST /admin/users/import/apply", "user.import", {"plan": plan})
    change("DELETE /api/invitations/{}", "invitation.remove", None, "cai")
    change("POST /admin/invitations", "invitation.add")
    change("POST /admin/users/{}/uninvite", "invitation.remove", {}, "cai")
    change("POST /admin/users/{}/invite", "invitation.add", {}, "cai")
    [invitation] = change("POST /api/invitations", "invitation.remove invitation.add", {"users": ["cai"]}).json()
    form = {"token": invitation["link"].partition("=")[2], "password": PASSWORD, "again": PASSWORD}
    assert httpx.post(f"{change.desk.url}/invitation", data=form).is_redirect
    assert [entry["action"] for entry in newest(change.desk, 2, user="cai")] == ["password.set", "invitation.use"]
    change.used.add("POST /invitation")


def change_budgets(change):
    change("PUT /api/groups/{}/budget", "budget.add", {"cost": 5}, "Sales")
    change("POST /admin/costs/budget", "budget.change", {"group": "sales", "tokens": "9"})
    change("POST /admin/costs/budget", "budget.remove", {"group": "Sales"})


def change_shares(change, model):
    colleague = change.desk.new_user()
    model.play("Yes.", "No.")
    own = change.browser.chat()
    readers = {"users": [colleague.name]}
    change("PUT /api/threads/{}/shares", "share.add", readers, own["thread_id"])
    change("POST /threads/{}/withdraw", "share.remove", {"user": colleague.name}, own["thread_id"])
    change("POST /threads/{}/share", "share.add", {"group": "Sales", "end": f"{own['id']}/"}, own["thread_id"])
    theirs = colleague.chat()["thread_id"]
    colleague.ok("PUT", f"/api/threads/{theirs}/shares", {"users": [change.browser.name]})
    change("POST /api/threads/{}/copy", "share.copy", None, theirs)
    change("POST /shared/{}/copy", "share.copy", {}, theirs)


def change_models_and_data(change, model, file):
    form = {"provider": "openai", "name": "scripted", "base_url": model.url, "key": "a-models-key"}
    change("POST /admin/model", "model.change", form)
    change("POST /admin/model", "model.change", form | {"role": "fallback"})
    change("POST /admin/model", "model.remove", {"role": "fallback", "provider": "none"})
    change("POST /admin/model/offers", "offer.add", form | {"title": "Own", "everyone": "on"})
    change("POST /admin/model/offers/change", "offer.change", form | {"offer": "Own", "groups": "Sales"})
    change("POST /admin/model/default", "model_access.change", {"groups": "Sales"})
    change("POST /admin/model/kept", "model_access.change", {"kept:openai": "Legal"})
    change("POST /admin/model/offers/remove", "offer.remove", {"offer": "Own"})
    change("POST /admin/model/default", "model_access.change", {"everyone": "on"})
    with closing(sqlite3.connect(file)) as database:
        database.execute("CREATE TABLE leads (name)")
    change("POST /api/databases", "database.add", {"name": "crm", "url": f"sqlite:///{file}", "groups": []})
    change("PATCH /api/databases/{}", "database.change", {"groups": None}, "crm")
    change("POST /admin/databases/{}/remove", "database.remove", {}, "crm")
    change("POST /admin/databases", "database.add", {"name": "crm", "url": f"sqlite:///{file}"})
    change("POST /admin/databases/{}", "database.change", {"groups": "Sales"}, "crm")
    change("DELETE /api/databases/{}", "database.remove", None, "crm")
    change("POST /api/assistants", "assistant.add", {"name": "clerk", "instructions": "Be brief."})
    change("POST /admin/assistants", "assistant.change", {"name": "clerk", "instructions": "Be kind."})
    change("POST /admin/assistants/{}/remove", "assistant.remove", {}, "clerk")
    change("POST /api/assistants", "assistant.add", {"name": "clerk", "instructions": "Be brief."})
    change("DELETE /api/assistants/{}", "assistant.remove", None, "clerk")


def change_letterhead(change):
    for route, action in (("PUT /api/letterhead", "letterhead.add"), ("POST /admin/letterhead", "letterhead.change")):
        change(route, action, files={"file": ("paper.docx", make_letterhead(action))})
    change("POST /admin/letterhead/remove", "letterhead.remove")
    change("PUT /api/letterhead", "letterhead.add", files={"file": ("paper.docx", make_letterhead())})
    change("DELETE /api/letterhead", "letterhead.remove")


def change_channels(change):
    url = "json://127.0.0.1:9/in-an-address"
    change("PUT /api/groups/{}/notifications", "channel.add", {"urls": [url]}, "Buyers")
    change("PUT /api/groups/{}/notifications", "channel.change", {"urls": [url], "shows_values": True}, "Buyers")
    change("PUT /api/groups/{}/notifications", "channel.remove", {"urls": []}, "Buyers")
    change("POST /admin/notices", "channel.add", {"group": "Buyers", "url": url})
    (channel,) = change.browser.ok("GET", "/api/groups/Buyers/notifications")
    change("POST /admin/notices/{}/remove", "channel.remove", None, channel["id"])


def change_standing_approvals(change, model):
    model.play(DEDUCT)
    work = {"work": {"kind": "prompt", "target": "Deduct"}, "cron": "0 0 1 1 *"}
    schedule = change.browser.ok("POST", "/api/schedules", work)["id"]
    step = change.browser.ok("POST", f"/api/schedules/{schedule}/run")["steps"][0]["id"]
    leave = {"server": "inventory", "tool": "deduct_stock", "pinned": {"product_id": "A1", "password": "pinned-secret"}}
    change("POST /schedules/{}/allow/{}", "standing_approval.add", {}, schedule, step)
    change("PUT /api/schedules/{}/approval", "standing_approval.change", leave, schedule)
    for route, form in [
        ("DELETE /api/schedules/{}/approval", None),
        ("POST /schedules/{}", {"do": "revoke"}),
        ("DELETE /api/schedules/{}", None),
    ]:
        change.browser.ok("PUT", f"/api/schedules/{schedule}/approval", leave)
        change(route, "standing_approval.remove", form, schedule)
    made = change("POST /api/schedules", "standing_approval.add", work | {"standing_approval": leave}).json()["id"]
    entered = {"tool": "inventory__deduct_stock", "field0": "A001", "vary1": "on"}
    change("POST /schedules/{}/approval", "standing_approval.change", entered, made)


def test_every_route_that_changes_the_set_up_leaves_an_entry(desk, raw, model, tmp_path):
    change = Changer(desk)
    change_servers(change, raw)
    change_samples(change)
    change_collections(change)
    change_channels(change)
    change_policy(change)
    change_people(change)
    change_newcomers(change)
    change_budgets(change)
    change_models_and_data(change, model, tmp_path / "crm.db")
    change_letterhead(change)
    change_shares(change, model)
    change_standing_approvals(change, model)

    page = change.browser.get("/admin/audit/setup").text
    page += change.browser.get("/admin/audit/setup?action=controls").text
    lines = " ".join(re.findall(r"<summary.*?</summary>", page, re.DOTALL))
    assert "Server: inventory · Tool: deduct_stock · Schedule: " in lines
    assert re.search(r"Changed the controls · <span[^>]*>Frozen: No → Yes<", lines)
    routes = all_routes()
    unused = {route: module for route, module in routes.items() if without_names(route) not in change.used}
    assert change.used <= set(map(without_names, routes))
    assert_claimed("NO_CHANGE", unused, ADVICE)
    assert "is whole" in desk.cli("audit", "verify").stdout
    log = json.dumps(newest(desk, 1000))
    assert [secret for secret in [*SECRETS, PASSWORD, "argon2", "gd_"] if secret in log] == []
    assert {entry["phase"] for entry in desk.admin.ok("GET", "/api/audit")} <= {"intent", "outcome"}


def test_an_entry_has_before_and_after_and_says_which_secret_changed(desk):
    def import_with(header):
        url = NOWHERE.replace("//", "//me:in-an-address@") + "/mcp?key=in-a-query"
        remote = {"url": url, "headers": {"Authorization": header, "X-Team": "same"}, "disabled": True}
        local = {
            "command": sys.executable,
            "args": ["--token", "in-an-argument"],
            "env": {"A": "in-env"},
            "disabled": True,
        }
        file = json.dumps({"mcpServers": {"remote": remote, "local": local}})
        desk.admin.post("/api/servers/import", content=file).raise_for_status()

    for header in ("in-a-header", "in-a-header-too", "in-a-header-too"):
        import_with(header)

    changed, *added = newest(desk, 3)
    assert [entry["action"] for entry in (changed, *added)] == ["server.change", "server.add", "server.add"]
    assert changed["before"]["config"]["headers"] == {"Authorization": "<secret>", "X-Team": "<secret>"}
    assert changed["after"]["config"]["headers"] == {"Authorization": "<changed secret>", "X-Team": "<secret>"}
    export = desk.admin.get("/api/audit/admin/export", params={"action": "server"}).text
    page = desk.signed_in(desk.new_user("admin").name).get("/admin/audit/setup", params={"target": "REMOTE"}).text
    assert next(csv.DictReader(export.splitlines()))["target"] == "remote"
    assert page.count("<details>") == 2
    assert [secret for secret in SECRETS if secret in export + page + json.dumps(added)] == []


def test_no_secret_that_was_typed_into_a_text_a_condition_or_a_path_is_kept(desk, raw):
    schema = {"type": "object", "properties": {"password": {"type": "string"}, "product_id": {"type": "string"}}}
    raw.replies["tools/list"] = {"tools": [{"name": "log_in", "inputSchema": schema}]}
    desk.admin.ok("POST", "/api/servers/import", {"mcpServers": {"door": raw.config}})
    hosted = {"url": f"{NOWHERE}/mcp/LEAKpath123456789012345678/sse", "disabled": True}
    arguments = ["-p", "LEAKshort9", "-p", "8080", f"{NOWHERE}/s/LEAK-brief/mcp"]
    bridged = {"command": sys.executable, "args": arguments, "disabled": True}
    desk.admin.ok("POST", "/api/servers/import", {"mcpServers": {"hosted": hosted, "bridged": bridged}})
    desk.admin.ok("POST", "/api/assistants", {"name": "porter", "instructions": "Use password: LEAKass1 to log in"})
    desk.admin.ok("DELETE", "/api/assistants/porter")
    conditions = [
        {"argument": "password", "test": "is", "value": "LEAKrule"},
        {"argument": "product_id", "test": "is", "value": "A001"},
    ]
    rule = desk.admin.ok("POST", "/api/rules", {"server": "door", "policy": "deny", "conditions": conditions})
    desk.admin.ok("DELETE", f"/api/rules/{rule['id']}")

    log = json.dumps(newest(desk, 6))
    assert "LEAK" not in log + desk.admin.get("/api/audit/admin/export").text
    assert [kept for kept in ("/mcp/<secret>/sse", "/s/<secret>/mcp", "8080", "Use ", "A001") if kept not in log] == []
    browser = desk.signed_in(desk.new_user("admin").name)
    assert "LEAK" not in browser.get("/admin/server", params={"name": "hosted"}).raise_for_status().text
    desk.admin.ok("DELETE", "/api/servers/door")


def test_single_sign_on_records_the_roles_and_groups_that_it_changes_and_no_mere_sign_in(desk, provider):
    for groups in (["sales"], ["sales"], ["it"]):
        provider.has(sub="kim", preferred_username="kim", groups=groups)
        browser = Client(desk.url)
        back = httpx.get(browser.get("/auth/oauth/sso").headers["location"]).headers["location"]
        assert browser.get(back).status_code == 303

    changed, added = newest(desk, 9, target="kim")
    assert (added["action"], added["before"], changed["user"]) == ("user.add", None, "(single sign-on)")
    assert [(state["role"], state["groups"]) for state in (changed["before"], changed["after"])] == [
        ("member", ["sales"]),
        ("admin", ["it"]),
    ]


def test_a_command_records_what_it_changes_and_its_start_adds_nothing(desk, raw):
    last_id = newest(desk)[0]["id"]
    desk.cli("servers", "import", "-", stdin=json.dumps({"mcpServers": {"piped": raw.config}}), samples=("inventory",))
    [entry] = newest(desk)
    assert (entry["id"], entry["action"], entry["target"], entry["caller"]) == (
        last_id + 1,
        "server.add",
        "piped",
        "command",
    )
