"""Every route that names a thread, a run, a step or a file is tried, so a new one is tried too."""

import json
import re

import pytest

from tests.support.desk import ROOT
from tests.support.samples import BY_REGION, SALES
from tests.support.scripted_model import Call

pytestmark = pytest.mark.slow

FOR_READERS = {
    "GET /api/threads/{thread_id}/export",
    "POST /api/threads/{thread_id}/copy",
    "GET /shared/{thread_id}",
    "POST /shared/{thread_id}/copy",
    "GET /api/steps/{step_id}/rows",
    "GET /api/steps/{step_id}/table",
    "GET /api/files/{file_id}",
}
# This is the chat page's shell, which is the same for any id. It sends a reader on to the share.
SHELL = "GET /thread/{thread_id}"
# A route that needs a value refuses an empty request before it looks at who asks.
NEEDED = {
    "PUT /api/runs/{run_id}/rating": {"json": {"verdict": "good"}},
    "GET /runs/{run_id}/rating": {"params": {"verdict": "good"}},
    "PATCH /api/threads/{thread_id}": {"json": {"is_pinned": True}},
}


def find_reached(client, ids):
    """Returns the routes that let this client in."""
    csrf = client.csrf()
    reached = set()
    for route in json.loads((ROOT / "tests/golden/routes.json").read_text()):
        method, path = route.split()
        names = set(re.findall(r"{(\w+)", path))
        if not names or not names <= ids.keys() or route == SHELL:
            continue
        body = {"json": {}} if path.startswith("/api") else {"data": {"csrf": csrf}}
        if method == "GET":
            body = {}
        reply = client.request(method, path.format(**ids), **NEEDED.get(route, body))
        is_for_admins = reply.status_code == 403 and "for admins only" in reply.text  # The third user is one.
        if reply.status_code != 404 and not is_for_admins:
            assert reply.status_code in (200, 303), (route, reply.text)
            reached.add(route)
    renamed = client.put("/project/thread", json={"threadId": ids["thread_id"], "name": "Mine"})
    deleted = client.request("DELETE", "/project/thread", json={"threadId": ids["thread_id"]})
    posted = client.post("/agent/chat", json={"message": "Hi", "thread_id": ids["thread_id"]})
    attached = client.post("/agent/chat", json={"message": "Hi", "files": [ids["file_id"]]})
    applied = client.get("/changes/new", params={"step": ids["step_id"]})
    assert [reply.status_code for reply in (renamed, deleted, posted, attached, applied)] == [404] * 5
    return reached


def test_a_reader_only_reads_and_a_third_user_or_a_former_reader_reaches_nothing(desk, user, model):
    upload = user.upload("sales.csv", SALES.encode())
    model.play(Call("data__query", sql=BY_REGION), "South leads.")
    run = user.chat(files=[upload["id"]])
    step = run["steps"][1]
    ids = {"thread_id": run["thread_id"], "run_id": run["id"], "step_id": step["id"]}
    reader = desk.signed_in(desk.new_user(groups=["Finance"]).name)
    third = desk.signed_in(desk.new_user("admin", ["Sales"]).name)
    shares = f"/api/threads/{run['thread_id']}/shares"
    of_upload, of_result = ids | {"file_id": upload["id"]}, ids | {"file_id": step["files"][0]["id"]}

    user.ok("PUT", shares, {"users": [], "groups": ["Finance"]})
    assert find_reached(reader, of_upload) == FOR_READERS
    assert reader.get(f"/api/files/{of_result['file_id']}?format=csv").text.count("South") == 1
    assert find_reached(third, of_upload) == find_reached(third, of_result) == set()
    assert third.ok("GET", "/api/shared") == []
    user.ok("PUT", shares, {"users": [], "groups": []})
    assert find_reached(reader, of_upload) == find_reached(reader, of_result) == set()
