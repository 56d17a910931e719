"""The gate's promises, through each caller there is. A new caller joins `CALLERS`."""

import json
import os
from contextlib import contextmanager

import pytest
import socketio

from tests.support.desk import LARGE_DEDUCTIONS
from tests.support.forking import Forked
from tests.support.loopback import eventually
from tests.support.scripted_model import Call, echo


@contextmanager
def by_chat(desk, user, arguments):
    with socketio.SimpleClient() as page:
        page.connect(desk.url, headers={"Cookie": desk.cookie_of(user.name)}, socketio_path="/ws/socket.io")
        page.emit("client_message", {"message": {"id": "1", "output": "Please."}})
        yield
        page.client.eio.disconnect(abort=True)  # or it waits until its last long poll times out


@contextmanager
def by_agent_route(desk, user, arguments):
    yield user.chat()


@contextmanager
def by_tool_route(desk, user, arguments):
    yield user.call("inventory", "deduct_stock", **arguments)


@contextmanager
def by_admins_form(desk, user, arguments):
    browser, fields = desk.signed_in(user.name), {f"field{n}": value for n, value in enumerate(arguments.values())}
    form = {"csrf": browser.csrf(), "server": "inventory", "tool": "deduct_stock", **fields}
    yield browser.post("/admin/server/try", data=form)


@contextmanager
def by_terminal(desk, user, arguments):
    streams = [os.devnull] * 3
    process = Forked(["ask", "Please.", "--user", user.name], desk.folder, desk.env, streams, ["inventory"])
    try:
        yield
    except BaseException:
        process.terminate()
        raise
    process.wait(60)


CALLERS = [
    ("chat", by_chat),
    ("api", by_agent_route),
    ("api", by_tool_route),
    ("admin", by_admins_form),
    ("cli", by_terminal),
]


@pytest.mark.parametrize(("name", "caller"), CALLERS, ids=[caller.__name__ for _name, caller in CALLERS])
def test_the_promises_hold_for_each_caller(desk, model, name, caller):
    admin, user, finance = desk.admin, desk.new_user("admin", ["Finance"]), desk.new_user(groups=["Finance"])

    def deduct(quantity, meanwhile=lambda run: None):
        """The audit log's entry for the outcome."""

        def entries():
            return admin.ok("GET", "/api/audit", user=user.name, tool="deduct_stock")[::-1][before:]

        before, arguments = (
            len(admin.ok("GET", "/api/audit", user=user.name, tool="deduct_stock")),
            {"product_id": "A001", "quantity": quantity},
        )
        model.play(Call("inventory__deduct_stock", **arguments), echo)
        with caller(desk, user, arguments):
            run = {"id": eventually(entries)[0]["run_id"]}
            meanwhile(run)
            eventually(lambda: user.run(run)["status"] == "done")
        *earlier, outcome = entries()
        assert [entry["phase"] for entry in earlier] == ["intent", *["approval"] * bool(outcome["approved_by"])]
        assert outcome["caller"] == name
        return outcome

    def approve_as_another(run):
        step = eventually(lambda: next((step for step in user.run(run)["steps"] if step["status"] == "waiting"), None))
        assert user.post(f"/api/approvals/{step['approval']['id']}", json={"decision": "approve"}).status_code == 403
        assert desk.stock() == 8
        finance.decide(run)

    admin.add_rule(**LARGE_DEDUCTIONS)
    admin.set_tool("inventory", "deduct_stock", policy="allow", daily_limit={"argument": "quantity", "max": 7})
    entry = deduct(6, approve_as_another)
    assert (entry["status"], entry["decision"], entry["approved_by"]) == ("ok", "ask", finance.name)
    assert "quantity is above 5" in entry["rule"]

    assert deduct(2)["rule"] == "Daily limit"

    admin.control(frozen=True)
    assert deduct(1)["rule"] == "Frozen"

    admin.control(rehearsal=True)
    admin.set_tool("inventory", "deduct_stock", fixture='{"left": 1, "token": "hunter2"}')
    entry = deduct(1)
    assert (entry["status"], json.loads(entry["result"])) == ("mocked", {"left": 1, "token": "••••••"})
    assert "hunter2" not in json.dumps(model.requests)

    admin.control(frozen=False, rehearsal=False)
    admin.add_rule(server="inventory", group="Finance", policy="deny")
    assert (deduct(1)["decision"], desk.stock()) == ("deny", 2)
