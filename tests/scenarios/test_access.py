"""Who may do what."""

import re

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support.desk import PASSWORD, Client, documented_routes
from tests.support.scripted_model import DEDUCT

ADMIN_ROUTE = re.compile(r"\w+ /api/(servers|users|audit|rules|controls|withheld)|PATCH /api/tools")


def test_every_route_but_health_needs_a_sign_in(desk):
    routes = documented_routes(desk)
    assert ("POST", "/agent/chat") in routes
    for stranger in (Client(desk.url), Client(desk.url, "gd_wrong")):
        codes = {
            path: stranger.request(method, path).status_code for method, path in [*routes, ("GET", "/openapi.json")]
        }
        assert {path: code for path, code in codes.items() if code != 401} == {"/health": 200}


def test_a_member_is_kept_from_admin_routes_and_pages(desk, user):
    routes = [route for route in documented_routes(desk) if ADMIN_ROUTE.match(" ".join(route))]
    assert len(routes) == 30
    assert {user.request(*route).status_code for route in routes} == {403}

    browser = desk.signed_in(user.name)
    forms = ("servers", "server", "server/try", "server/tool", "model", "users", "controls", "controls/frozen")
    for page in (*forms[:-1], "overview", "policy", "audit", "audit/setup"):
        assert browser.get(f"/admin/{page}").status_code == 403
        assert Client(desk.url).get(f"/admin/{page}").headers["location"] == "/login"
    for form in (
        *forms,
        "policy/rules",
        "policy/rules/1",
        "policy/check",
        "servers/x/accept",
        "servers/x/trust",
        "users/x/delete",
    ):
        assert browser.post(f"/admin/{form}", data={"csrf": browser.csrf()}).status_code == 403


def test_not_even_an_admin_reaches_anothers_thread_run_or_approval(desk, user, model):
    model.play(DEDUCT)
    run = user.chat("Private words")
    thread, other = run["thread_id"], desk.signed_in(desk.new_user("admin").name)

    for method, path, body in [
        ("GET", f"/api/runs/{run['id']}", None),
        ("GET", f"/api/runs/{run['id']}/events", None),
        ("POST", f"/api/runs/{run['id']}/cancel", None),
        ("POST", f"/api/approvals/{user.approval_of(run)['id']}", {"decision": "approve"}),
        ("POST", "/agent/chat", {"message": "Hi", "thread_id": thread}),
        ("GET", f"/project/thread/{thread}", None),
        ("PUT", "/project/thread", {"threadId": thread, "name": "Mine"}),
        ("DELETE", "/project/thread", {"threadId": thread}),
    ]:
        assert other.request(method, path, json=body).status_code == 404, path
    listing = {"pagination": {"first": 10}, "filter": {"userId": desk.signed_in(user.name).ok("GET", "/user")["id"]}}
    assert other.ok("POST", "/project/threads", listing)["data"] == other.ok("GET", "/api/approvals") == []
    assert user.run(run)["status"] == "waiting"


@pytest.mark.parametrize(
    "route",
    [
        *("PUT /project/thread/share", "GET /project/share/x", "PUT /feedback", "PUT /project/element"),
        *("GET /project/thread/x/element/y", "POST /project/action", "GET /project/file/x"),
        *("POST /auth/jwt", "POST /auth/header", "GET /api/nothing", "GET /docs", "POST /nothing"),
    ],
)
def test_chainlits_unused_routes_are_shut(desk, user, route):
    assert desk.signed_in(user.name).request(*route.split()).status_code == 404


def test_a_cookie_is_dead_after_logout(desk, user):
    browser, thief = desk.signed_in(user.name), Client(desk.url)
    thief.cookies.update(browser.cookies)
    assert thief.get("/user").status_code == 200

    browser.ok("POST", "/logout")
    assert {thief.get(path).status_code for path in ("/user", "/project/settings", "/api/tools")} == {401}


def test_disabling_a_user_shuts_them_out_and_stops_their_runs(desk, user, model):
    model.play(DEDUCT)
    browser, run = desk.signed_in(user.name), user.chat()
    desk.admin.ok("PATCH", f"/api/users/{user.name}", {"disabled": True})

    assert user.get("/api/tools").status_code == browser.get("/user").status_code == 401
    assert browser.post("/login", data={"username": user.name, "password": PASSWORD}).status_code == 401
    desk.admin.ok("PATCH", f"/api/users/{user.name}", {"disabled": False})
    assert user.run(run)["status"] == "cancelled"
    assert browser.get("/user").status_code == 401


def test_wrong_passwords_are_throttled_until_a_reset_from_the_command_line(desk, user):
    def attempt(password):
        return Client(desk.url).post("/login", data={"username": user.name, "password": password}).status_code

    assert [attempt("wrong") for _ in range(6)] == [401] * 5 + [429]
    assert attempt(PASSWORD) == 429
    assert desk.cli("users", "reset-password", user.name, stdin="a new password\n").returncode == 0
    assert (attempt(PASSWORD), attempt("a new password")) == (401, 200)


def test_changing_ones_password_needs_the_old_one_and_signs_out_elsewhere(desk, user):
    here, elsewhere = desk.signed_in(user.name), desk.signed_in(user.name)
    form = {"csrf": here.csrf(), "password": "another one", "again": "another one"}

    assert here.post("/account/password", data=form | {"current": "wrong"}).status_code == 422
    assert here.post("/account/password", data=form | {"current": PASSWORD}).status_code == 303
    assert (here.get("/user").status_code, elsewhere.get("/user").status_code) == (200, 401)


def test_a_user_makes_and_revokes_their_own_tokens_only(desk, user):
    browser, other = desk.signed_in(user.name), desk.signed_in(desk.new_user().name)
    page = browser.post("/account/tokens", data={"csrf": browser.csrf()}).text
    program, revoke = Client(desk.url, re.search(r"gd_[\w-]+", page)[0]), re.findall(r"/account/\S+/revoke", page)[-1]

    assert other.post(revoke, data={"csrf": other.csrf()}).status_code == 404
    assert program.get("/api/tools").status_code == 200
    browser.post(revoke, data={"csrf": browser.csrf()})
    assert program.get("/api/tools").status_code == 401


def test_passwords_and_tokens_are_stored_hashed(desk, user):
    stored = desk.stored_bytes()
    assert b"$argon2id$" in stored
    for secret in (PASSWORD, user.headers["authorization"][7:], desk.admin.headers["authorization"][7:]):
        assert secret.encode() not in stored


def test_another_site_cannot_act_for_a_signed_in_browser(desk):
    browser = desk.signed_in(desk.new_user("admin").name)
    switch, form = "/admin/servers/orders/switch", {"csrf": browser.csrf()}

    assert browser.post(switch).status_code == 403
    for foreign in ({"Origin": "http://127.0.0.1:9"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
        assert browser.post(switch, data=form, headers=foreign).status_code == 403
        assert browser.post("/agent/chat", json={"message": "Hi"}, headers=foreign).status_code == 403
    assert browser.get("/api/generate", params={"prompt": "Hi"}).status_code == 401
    assert "access-control-allow-origin" not in browser.get("/user", headers={"Origin": "http://127.0.0.1:9"}).headers
    assert desk.admin.server("orders")["enabled"]


def test_the_socket_refuses_another_site_and_a_stranger(desk):
    address = f"ws://127.0.0.1:{desk.port}/ws/socket.io/?EIO=4&transport=websocket"
    with pytest.raises(InvalidStatus, match="403"):
        connect(address, origin="http://127.0.0.1:9")

    with connect(address, origin=desk.url) as socket:
        socket.recv()
        socket.send("40{}")
        assert socket.recv().startswith("44")  # Socket.IO's CONNECT_ERROR


@pytest.mark.parametrize(
    ("body", "status"), [({"name": "ADMIN"}, 409), ({"name": "a b"}, 422), ({"name": "ana", "password": "short"}, 422)]
)
def test_a_bad_new_user_is_refused(desk, body, status):
    assert desk.admin.post("/api/users", json=body).status_code == status


@pytest.mark.parametrize("form", [{"password": "a new password", "groups": "x" * 101}, {"password": "short"}])
def test_a_refused_edit_of_a_user_changes_nothing(desk, user, form):
    admin = desk.signed_in(desk.new_user("admin").name)
    assert admin.post(f"/admin/users/{user.name}", data={"csrf": admin.csrf(), **form}).status_code == 422
    assert desk.signed_in(user.name).get("/user").status_code == 200
