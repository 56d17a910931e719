"""Cases for the gate's stages, and for a large result on its way from a server to the page."""

import asyncio
import sqlite3
from contextlib import closing
from uuid import uuid4

import socketio

from benchmarks.isolation.case import by_model, call, case, chat, finish, post, refusal_with, upload, words
from benchmarks.isolation.inputs import YEARLY, sales
from benchmarks.isolation.shop import export
from glassdesk.core.bounds import MAX_DEPTH
from glassdesk.store.files import MAX_RESULT_BYTES

# An order's lines: the usual number, and as many as pass the limit on values.
LINES, TOO_MANY_LINES, TOO_LARGE = 400, 33_400, "at most 100,000 values"
# A result's bytes, likewise.
RESULT, TOO_LARGE_A_RESULT = 500_000, 65_000_000
FILE_BYTES = 20_000_000


def lines(count):
    return [{"sku": f"SKU-{n}", "quantity": n % 9} for n in range(count)]


def stage(name):
    return case(name, LINES, TOO_MANY_LINES, TOO_LARGE)


@stage("audit")
def audit(rig, user, size):
    yield
    call(user, "shop.look", note=lines(size))
    rig.desk.admin.ok("GET", "/api/audit", user=user.name)


@stage("lookup")
def lookup(rig, user, size):
    yield
    with refusal_with("no_such_tool", "No such tool"):
        chat(rig, user, by_model("shop.no_such_tool", lines=lines(size)))


@stage("validation")
def validation(rig, user, size):
    yield
    call(user, "shop.look", lines=lines(size))


@case("validation:nesting", MAX_DEPTH // 10, MAX_DEPTH + 1, "levels deep")
def nesting(rig, user, size):
    value = 1
    for _level in range(size):
        value = [value]
    yield
    call(user, "shop.look", note=value)


@stage("policy")
def policy(rig, user, size):
    conditions = [{"argument": "lines.quantity", "test": "below", "value": 10}]
    rig.desk.admin.add_rule(server="shop", tool="ruled", conditions=conditions, policy="allow")
    yield
    call(user, "shop.ruled", lines=lines(size))


@stage("caution")
def caution(rig, user, size):
    """The card of a write after an untrusted read looks for each value in what the chat has read."""
    read = by_model("shop.export", form="json", size=100_000)
    run = chat(rig, user, by_model("web_search.search_web", query="steel"), read)
    yield
    chat(rig, user, by_model("shop.place", lines=lines(size)), thread_id=run["thread_id"])


@stage("standing_approval")
def standing_approval(rig, user, size):
    schedule = post(user, "/api/schedules", {"work": {"kind": "prompt", "target": "Order."}, "cron": YEARLY})
    path = f"/api/schedules/{schedule['id']}"
    user.ok(
        "PUT", f"{path}/approval", {"server": "shop", "tool": "place", "pinned": {"to": "Main"}, "varying": ["lines"]}
    )
    yield
    rig.witness.play(by_model("shop.place", to="Main", lines=lines(size)))
    finish(user, post(user, f"{path}/run"))


@stage("approval")
def approval(rig, user, size):
    browser = rig.desk.signed_in(user.name)
    yield
    run = post(user, "/api/tools/shop/place/call", {"arguments": {"lines": lines(size)}})
    browser.get("/inbox").raise_for_status()
    finish(user, user.ended(user.decide(run, arguments={"lines": lines(size)[::-1]})))


@stage("pause")
def pause(rig, user, size):
    yield
    finish(user, post(user, "/api/tools/shop/look/call", {"arguments": {"lines": lines(size)}, "mode": "step"}))


@stage("limits")
def limits(rig, user, size):
    daily_limit = {"argument": "lines.quantity", "max": 10**9}
    rig.desk.admin.set_tool("shop", "limited", policy="allow", daily_limit=daily_limit)
    yield
    call(user, "shop.limited", lines=lines(size))


@stage("mock")
def mock(rig, user, size):
    rig.desk.admin.set_tool("shop", "mocked", policy="mock")
    yield
    call(user, "shop.mocked", lines=lines(size))


@stage("cache")
def cache(rig, user, size):
    rig.desk.admin.set_tool("shop", "cached", cache_seconds=60)
    yield
    steps = [call(user, "shop.cached", lines=lines(size), form="json", size=size * 300) for _time in range(2)]
    assert steps[1]["status"] == "cached"


@case("attachments", 1, 11, "too long")
def attachments(rig, user, size):
    names = [upload(user, f"note{n}.txt", words(1000).encode())["name"] for n in range(size - 1)]
    yield
    with refusal_with("There is no file named"):
        call(user, "mailer.send_mail", to=["kim@example.com"], subject="", body="", attachments=[*names, "lost.pdf"])


@case("enclosures", 2_000_000, 25_100_000, "25 MB at most")
def enclosures(rig, user, size):
    names = [upload(user, f"{half}{size}.txt", words(size // 2).encode())["name"] for half in "ab"]
    yield
    call(user, "shop.look", base64=[f"upload:{name}" for name in names])


@stage("breaker")
def breaker(rig, user, size):
    yield
    with refusal_with("did not complete", "keeps failing"):
        call(user, "shop.broken", lines=lines(size))


def by_result(name, tool, refusal, **arguments):
    @case(name, RESULT, refusal and TOO_LARGE_A_RESULT, refusal)
    def attempt(rig, user, size):
        export(arguments.get("form", "json"), size)  # so that the server's own time is not counted
        yield
        call(user, tool, size=size, **arguments)


by_result("execute:http", "shop.export", "too large", form="prose")
by_result("execute:events", "shop.export", "too large", form="prose", as_event=True)
by_result("execute:stdio", "local_shop.export", "more than 64 MB", form="prose")
by_result("execute:structured", "shop.typed", None)
by_result("masking:json", "shop.export", None, form="json")
by_result("masking:csv", "shop.export", None, form="csv")
by_result("masking:prose", "shop.export", None, form="prose")


@case("masking:query", 10_000, 100_001, "more than 100,000 rows")
def masked_query(rig, user, size):
    name = upload(user, f"logins{size}.csv", sales(size))["tables"][0]["name"]
    yield
    assert "pw1x" not in call(user, "data.query", sql=f"FROM {name}")["result"]


async def ask_in_page(url, cookie):
    socket, has_ended = socketio.AsyncClient(reconnection=False, handle_sigint=False), asyncio.Event()
    await socket.connect(url, {"Cookie": cookie}, transports=["websocket"], socketio_path="/ws/socket.io")
    await socket.call("connection_successful")
    socket.on("task_end", lambda _payload: has_ended.set())
    await socket.emit("client_message", {"message": {"id": uuid4().hex, "output": "Please."}})
    await asyncio.wait_for(has_ended.wait(), 60)
    await socket.disconnect()


@case("placeholders", 6000)
def placeholders(rig, user, size):
    """Writes back a text that was read with its secrets masked."""
    masked = call(user, "shop.export", form="json", size=size)["result"]
    yield
    call(user, "shop.write_file", form="json", size=size, content=masked)


@case("result:chat", RESULT)
def result_in_chat(rig, user, size):
    """Follows a result to the page, the model, the figure check, the next turn, the inspector and the export."""
    browser, cookie = rig.desk.signed_in(user.name), rig.desk.cookie_of(user.name)
    read, answer = by_model("shop.export", form="json", size=size), "Order 17 came to $17.25, and all to $5,195."
    export("json", size)
    yield
    rig.witness.play(read, answer)
    asyncio.run(ask_in_page(rig.desk.url, cookie))
    run = chat(rig, user, read, answer)
    chat(rig, user, by_model("shop.look"), answer, thread_id=run["thread_id"])
    user.events(run)
    for path in ("", "/replay"):
        browser.get(f"/runs/{run['id']}{path}").raise_for_status()
    user.get(f"/api/threads/{run['thread_id']}/export").raise_for_status()
    user.get(f"/api/files/{run['steps'][0]['files'][0]['id']}").raise_for_status()
    user.ok("GET", f"/api/runs/{run['id']}/routine")


@case("result:reused", RESULT)
def result_reused(rig, user, size):
    """Gives a long result to Python, and to a chart, which has to read it in order to refuse it."""
    result = call(user, "shop.export", form="json", size=size)["id"]
    yield
    call(user, "sandbox.run_python", code="len(export['orders'])", inputs={"export": result})
    with refusal_with("group them first"):
        call(user, "charts.draw_chart", kind="bar", title="Totals", result=result)


@case("quota", MAX_RESULT_BYTES // 100, MAX_RESULT_BYTES, "no room for more")
def quota(rig, user, size):
    """Its size is what the user has stored already. That is put in the database directly, to save time."""
    step = call(user, "shop.export", form="prose", size=RESULT)
    copy = """INSERT INTO files (id, user_id, step_id, name, media_type, content)
        SELECT ?, user_id, step_id, name, media_type, zeroblob(?) FROM files WHERE id = ?"""
    with closing(sqlite3.connect(rig.desk.folder / "data" / "glassdesk.db", timeout=60)) as db:
        for _file in range(size // FILE_BYTES):
            with db:
                db.execute(copy, [uuid4().hex, FILE_BYTES, step["files"][0]["id"]])
    yield
    call(user, "shop.export", form="prose", size=RESULT)
