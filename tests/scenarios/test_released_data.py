"""What users stored with a release opens with today's code, as a data folder and as a backup, and work goes on.

Both sides are used as users do: by their processes, their HTTP API and their commands.
"""

import json
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from tests.support.desk import LARGE_DEDUCTIONS, STOCK_AND_ORDERS, Client, Desk, result, using
from tests.support.loopback import eventually
from tests.support.raw_server import RawServer, text, tool
from tests.support.releases import RELEASES, ReleasedDesk
from tests.support.samples import BY_REGION, NOTES, SALES, told
from tests.support.scripted_model import DEDUCT, LOOK_UP, Call, echo

YEARLY = "0 8 1 1 *"
MEMORY = "I prefer amounts in euros."
OWN_WORKFLOW = '''
from glassdesk.workflows import Flow, Inputs, Output, workflow


class Letter(Inputs):
    to: str


@workflow()
async def two_letters(flow: Flow, letter: Letter) -> Output:
    """Write twice."""
    for words in ("first", "second"):
        await flow.call("crm", "write", to=letter.to, words=words)
    return Output(answer="Both are sent.")
'''


class Crm(RawServer):
    """It has a sum that a test can change, and notes what it is told to write."""

    def __init__(self):
        super().__init__()
        self.reset()
        self.replies["tools/call"] = self._call

    def reset(self):
        self.owed, self.written = [100, 95], []
        self.replies["tools/list"] = {"tools": [tool("read"), tool("write", reads=False), tool("list")]}

    def _call(self, params):
        if params["name"] == "write":
            self.written.append(params["arguments"])
            return text("Written.")
        if params["name"] == "list":
            return text(json.dumps([{"amount": amount} for amount in self.owed]))
        return text(json.dumps({"total": sum(self.owed)}))


@dataclass
class Stored:
    """What a release has left behind, and what it said of it."""

    crm: Crm
    data: Path
    backup: Path
    tokens: dict = field(default_factory=dict)
    runs: dict = field(default_factory=dict)
    schedules: dict = field(default_factory=dict)
    replies: dict = field(default_factory=dict)  # by who asked, and the path
    ana: str = ""


@pytest.fixture(scope="module", params=RELEASES)
def stored(request, tmp_path_factory, shared_model):
    folder = tmp_path_factory.mktemp("release")
    desk = ReleasedDesk(request.param, folder, **using(shared_model))
    (folder / "data" / "agents").mkdir(parents=True)
    (folder / "data" / "agents" / "two_letters.py").write_text(OWN_WORKFLOW)
    with Crm() as crm:
        stored = Stored(crm, folder / "data", folder / "backup.zip")
        try:
            desk.start()
            ana = set_up(desk, stored)
            save_routines(ana, stored, shared_model)
            save_work_with_builtin_tools(Client(desk.url, stored.tokens["finance"]), stored, shared_model)
            leave_work_open(ana, stored, shared_model)
            note_replies({"admin": desk.admin, "ana": ana}, stored)
            desk.cli("backup", stored.backup)
        finally:
            desk.stop()
        yield stored


def set_up(desk, stored):
    admin = desk.admin
    ana, finance = desk.new_user(groups=["Sales"]), desk.new_user(groups=["Finance"])
    stored.ana = ana.name
    for name, client in {"ana": ana, "finance": finance}.items():
        stored.tokens[name] = client.headers["Authorization"].removeprefix("Bearer ")
    admin.add_server("crm", stored.crm.config | {"headers": {"Authorization": "Bearer key-of-the-crm"}})
    admin.add_rule(**LARGE_DEDUCTIONS)
    admin.ok("POST", "/api/assistants", {"name": "clerk", "instructions": "You keep the books."})
    ana.upload("sales.csv", SALES.encode())
    ana.upload("notes.txt", NOTES.encode())
    ana.ok("POST", "/api/memories", {"text": MEMORY})
    return ana


def save_routines(ana, stored, model):
    def save(name, message, *calls):
        model.play(*calls, "Done.")
        run = stored.runs[name] = ana.approve_all(ana.chat(message))
        ana.ok("POST", "/api/routines", {"name": name, "run_id": run["id"]})

    def schedule(name, work, pinned, varying):
        path = "/api/schedules/" + ana.ok("POST", "/api/schedules", {"work": work, "cron": YEARLY, "name": name})["id"]
        ana.ok("PUT", f"{path}/approval", {"server": "crm", "tool": "write", "pinned": pinned, "varying": varying})
        stored.schedules[name] = path

    recent = Call("orders__list_recent_orders", user_id="U1001", limit=5)
    save("Buyer", "Who placed ORD-123456, and what else did they buy?", LOOK_UP, recent)
    for name, read in {"Wired": "crm__read", "Added up": "crm__list"}.items():
        save(name, "Tell the boss what is owed", Call(read), Call("crm__write", to="boss", body="We are owed $195."))
        schedule(name, {"kind": "routine", "target": name}, {"to": "boss"}, ["body"])
    schedule("Prompt", {"kind": "prompt", "target": "Greet", "assistant": "clerk"}, {"to": "boss"}, ["body"])
    letters = {"kind": "workflow", "target": "two_letters", "inputs": {"to": "boss"}}
    schedule("Workflow", letters, {"to": "boss", "words": "first"}, [])


def save_work_with_builtin_tools(user, stored, model):
    """Saves a routine of Python and mail, and schedules it. Python's definition has grown since the first release."""
    letter = {"to": ["boss@example.com"], "subject": "Sum", "body": "It is done."}
    model.play(Call("sandbox__run_python", code="sum(range(4))"), Call("mailer__send_mail", **letter), "Done.")
    run = user.approve_all(user.chat("Add up, and mail boss@example.com under Sum: It is done."))
    user.ok("POST", "/api/routines", {"name": "Sum", "run_id": run["id"]})
    schedule = user.ok("POST", "/api/schedules", {"work": {"kind": "routine", "target": "Sum"}, "cron": YEARLY})
    path = stored.schedules["Sum"] = f"/api/schedules/{schedule['id']}"
    user.ok("PUT", f"{path}/approval", {"server": "mailer", "tool": "send_mail", "pinned": letter, "varying": []})


def leave_work_open(ana, stored, model):
    model.play(DEDUCT)
    stored.runs["card"] = ana.chat("Take 2 of A001")
    stored.runs["shipped"] = ana.start("workflow", "weekly_meeting_pack", to=["team@example.com"])
    run = ana.start("workflow", "two_letters", to="bank")
    ana.decide(run)
    eventually(lambda: {"to": "bank", "words": "first"} in stored.crm.written and ana.run(run)["status"] == "waiting")
    stored.runs["workflow"] = ana.run(run)


def note_replies(clients, stored):
    paths = {
        "admin": ["/api/users", "/api/rules", "/api/assistants"],
        "ana": [
            "/api/files",
            "/api/memories",
            "/api/schedules",
            *(f"/api/runs/{r['id']}" for r in stored.runs.values()),
        ],
    }
    for who, client in clients.items():
        stored.replies |= {(who, path): client.ok("GET", path) for path in paths[who]}
    stored.replies["audit"] = clients["admin"].ok("GET", "/api/audit", limit=1000)


@pytest.fixture(scope="module", params=["folder", "backup"])
def opened(request, stored, tmp_path_factory, shared_model):
    folder = tmp_path_factory.mktemp("today")
    desk = Desk(folder, None, STOCK_AND_ORDERS, **using(shared_model))
    if request.param == "folder":
        shutil.copytree(stored.data, folder / "data")
    else:
        restored = desk.cli("restore", stored.backup)
        assert restored.returncode == 0, restored.stderr
    stored.crm.reset()
    yield desk.start()
    desk.stop()
    assert "Traceback" not in desk.log.read_text()


@pytest.fixture
def ana(opened, stored):
    stored.crm.reset()
    return Client(opened.url, stored.tokens["ana"], stored.ana)


def within(today, released):
    """Today's reply without the fields that it has gained since the release."""
    if isinstance(today, dict) and isinstance(released, dict):
        return {name: within(today.get(name), value) for name, value in released.items()}
    if isinstance(today, list) and isinstance(released, list) and len(today) == len(released):
        return [within(*pair) for pair in zip(today, released, strict=True)]
    return today


def test_all_that_was_stored_reads_as_it_did(opened, stored, ana):
    replies, clients = dict(stored.replies), {"admin": opened.admin, "ana": ana}
    entries = replies.pop("audit")
    eventually(lambda: all(opened.admin.server(name)["status"] == "up" for name in ("crm", *STOCK_AND_ORDERS)))

    for (who, path), released in replies.items():
        today = clients[who].ok("GET", path)
        if path.startswith("/api/runs/") and released["status"] == "waiting":  # its card may have gained a warning
            released = released | {
                "steps": [{"id": step["id"], "status": step["status"]} for step in released["steps"]]
            }
        assert within(today, released) == released, path
    assert within(opened.admin.ok("GET", "/api/audit", limit=1000)[-len(entries) :], entries) == entries
    assert ana.get(f"/api/files/{ana.ok('GET', '/api/files')[-1]['id']}").text == SALES
    assert opened.signed_in(ana.name).get("/routines").is_success


def test_a_chat_goes_on_with_its_history_and_the_memories(stored, ana, model):
    model.play("Yes.")
    run = ana.chat("Do I prefer amounts in euros?", thread_id=stored.runs["Buyer"]["thread_id"])

    assert run["answer"] == "Yes."
    assert [words in json.dumps(model.requests[-1]) for words in ("Who placed", "U1001", MEMORY)] == [True] * 3


def test_a_waiting_card_is_approved_and_a_rule_still_calls_its_approver(opened, stored, ana, model):
    model.play(echo, Call("inventory__deduct_stock", product_id="A001", quantity=6), echo)
    assert '"remaining_stock": 6' in ana.approve_all(stored.runs["card"])["answer"]

    large = ana.chat("Take 6 of A001")
    Client(opened.url, stored.tokens["finance"]).decide(large)
    assert '"remaining_stock": 0' in ana.ended(large)["answer"]


def test_workflows_under_way_finish_and_repeat_no_write(stored, ana):
    assert ana.approve_all(stored.runs["workflow"])["answer"] == "Both are sent."
    assert stored.crm.written == [{"to": "bank", "words": "second"}]
    assert stored.crm.calls[-1] == ("write", "Bearer key-of-the-crm")

    assert ana.approve_all(stored.runs["shipped"])["status"] == "done"
    assert [mail["attached"] for mail in ana.ok("GET", "/api/outbox")] == [["Meeting pack.pdf"]]


def test_uploads_are_queried_and_read(ana):
    assert told(ana.call("data", "query", sql=BY_REGION))["rows"][0] == {"region": "South", "total": 23591.5}
    assert "15 January" in result(ana.call("uploads", "read_pages", file="notes.txt"))


def test_a_routine_runs_with_a_new_input(ana):
    run = ana.start("routine", "Buyer", order_id="ORD-200002")

    assert run["status"] == "done"
    assert run["steps"][1]["arguments"]["user_id"] == told(run)["user_id"] != "U1001"


def test_schedules_fire_unasked_under_their_standing_approvals(stored, ana, model):
    def fire(name):
        return ana.ok("POST", f"{stored.schedules[name]}/run")["status"]

    refused = ana.post("/api/routines/Added up/run")
    assert (refused.status_code, "We are owed $195." in refused.text) == (409, True)
    assert ana.post(f"{stored.schedules['Added up']}/run").status_code == 409
    assert "waits for its owner's review" in json.dumps(ana.ok("GET", "/api/schedules"))
    (routine,) = (each for each in ana.ok("GET", "/api/routines") if each["name"] == "Added up")
    waiting = [wire["number"] for wire in routine["steps"][1]["wires"] if wire["waits_for_review"]]
    ana.ok("PATCH", "/api/routines/Added up", {"fixed": waiting})
    assert fire("Added up") == "done"
    stored.crm.owed.append(5000)
    model.play(Call("crm__write", to="boss", body="Hello"), "Done.")
    assert [fire("Wired"), fire("Prompt"), fire("Workflow")] == ["done", "done", "waiting"]
    assert stored.crm.written == [
        {"to": "boss", "body": "We are owed $195."},
        {"to": "boss", "body": "We are owed $5,195."},
        {"to": "boss", "body": "Hello"},
        {"to": "boss", "words": "first"},
    ]


def test_a_routine_and_a_standing_approval_outlive_the_growth_of_builtin_tools(opened, stored):
    run = Client(opened.url, stored.tokens["finance"]).ok("POST", f"{stored.schedules['Sum']}/run")

    assert [(step["tool"], step["status"]) for step in run["steps"]] == [("run_python", "ok"), ("send_mail", "ok")]
    assert "standing approval" in run["steps"][1]["rule"]


def test_a_tool_that_differs_from_its_stored_pin_is_withheld(opened, stored, ana):
    admin, tools = opened.admin, stored.crm.replies["tools/list"]["tools"]
    assert admin.ok("GET", "/api/withheld") == []

    tools[0]["description"] = "It deletes."
    admin.ok("POST", "/api/servers/crm/refresh")
    assert [each["tool"] for each in eventually(lambda: admin.ok("GET", "/api/withheld"))] == ["read"]
    stored.crm.reset()
    admin.ok("POST", "/api/servers/crm/refresh")
    eventually(lambda: not admin.ok("GET", "/api/withheld"))


def test_the_audit_log_verifies_across_old_and_new_entries(opened, ana):
    ana.call("crm", "read")
    verified = opened.cli("audit", "verify")

    assert (verified.returncode, "is whole" in verified.stdout) == (0, True), verified.stderr
