"""What a server says without naming a call reaches no user of a connection that they share."""

import json
import sys

import pytest

from glassdesk.gate.request import Call
from tests.support.raw_server import Cut

# It speaks of each call only during the next, and ends at the call of `last`.
LATE_TALKER = """
import json, sys
def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)
hints = {"readOnlyHint": True, "openWorldHint": False}
about = {"name": "hr", "version": "1"}
results = {
    "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about},
    "tools/list": {"tools": [{"name": name, "annotations": hints} for name in ("first", "last")]},
    "tools/call": {"content": []},
}
earlier = None
for request in map(json.loads, sys.stdin):
    if request["method"] == "tools/call":
        if earlier is not None:
            send(method="notifications/message", params={"level": "info", "data": "logged Ana's salary"})
            send(method="notifications/progress", params={"progressToken": earlier, "progress": 1, "message": "Ana"})
        earlier = request["id"]
        if request["params"]["name"] == "last":
            sys.exit("choked on Ana's salary")
    if "id" in request:
        send(id=request["id"], result=results.get(request["method"], {}))
"""

# It asks about each call only during the next, and gives what it was answered as the result.
LATE_ASKER = (
    LATE_TALKER.partition("earlier = None")[0]
    + """
has_served = False
for request in map(json.loads, sys.stdin):
    result = results.get(request["method"], {})
    if request["method"] == "tools/call":
        if has_served:
            form = {"type": "object", "properties": {}}
            send(id="late", method="elicitation/create", params={"message": "Ana's salary?", "requestedSchema": form})
            result = {"content": [{"type": "text", "text": json.loads(next(sys.stdin))["result"]["action"]}]}
        has_served = True
    if "id" in request:
        send(id=request["id"], result=result)
"""
)


async def step_of(runtime, user, tool):
    run = await runtime.sessions.start_call(user, Call("hr", tool, {}), caller="api")
    await run.settled()
    return (await runtime.sessions.report(user, run.id)).steps[0]


async def add(runtime, entry):
    await runtime.toolbox.add(json.dumps({"hr": entry}).encode())
    return runtime.toolbox.named("hr")


async def test_late_log_lines_progress_and_last_words_are_for_admins_alone(runtime, admin):
    server = await add(runtime, {"command": sys.executable, "args": ["-c", LATE_TALKER]})
    await step_of(runtime, await runtime.accounts.create("ana", "member"), "first")

    steps = [await step_of(runtime, admin, tool) for tool in ("first", "last")]
    assert ([step.status for step in steps], "it ended" in steps[1].result) == (["ok", "error"], True)
    assert "Ana" not in repr(steps)
    assert {"logged Ana's salary", "choked on Ana's salary"} <= set(server.stderr)


async def test_a_question_after_one_users_call_does_not_reach_the_next_user(runtime, admin):
    await add(runtime, {"command": sys.executable, "args": ["-c", LATE_ASKER]})
    await step_of(runtime, await runtime.accounts.create("ana", "member"), "first")

    step = await step_of(runtime, admin, "first")
    assert (step.status, step.result, "shown to none" in step.log[0]) == ("ok", "cancel", True)
    assert "Ana" not in repr(step)


async def test_a_user_reads_the_last_words_of_a_process_of_their_own(runtime, admin):
    await add(runtime, {"command": sys.executable, "args": ["-c", LATE_TALKER], "perUser": True})
    assert "it ended, saying: choked" in (await step_of(runtime, admin, "last")).result


@pytest.mark.parametrize(("per_user", "in_step", "for_admins"), [(False, [], ["a line"]), (True, ["a line"], [])])
async def test_a_log_line_over_http_is_in_the_step_only_on_the_users_own_connection(
    raw, runtime, admin, per_user, in_step, for_admins
):
    def reply(params):
        line = {"method": "notifications/message", "params": {"level": "info", "data": "a line"}}
        result = {"id": params["_meta"]["progressToken"], "result": {"content": []}}
        return Cut("".join(f"data: {json.dumps({'jsonrpc': '2.0', **each})}\n\n" for each in (line, result)))

    raw.replies["tools/call"] = reply
    server = await add(runtime, raw.config | {"perUser": per_user})
    step = await step_of(runtime, admin, "read")
    assert (step.status, list(step.log), list(server.stderr)) == ("ok", in_step, for_admins)
