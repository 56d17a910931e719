"""A routine that an earlier Glassdesk stored keeps running, or else waits for its owner's review."""

import json

import pytest

from glassdesk.features.routines import queries
from glassdesk.features.routines.plan import Routine, RoutinePlan
from glassdesk.features.routines.review.display import describe_plan
from glassdesk.features.uploads.service import Uploads
from tests.support.in_process import upload
from tests.support.routine_jobs import READ, pay
from tests.support.scripted_model import Call

OWED = [{"name": "Ann Lee", "amount": 100}, {"name": "Bob Ray", "amount": 95}]
ORDERS = [{"id": "ORD-2"}, {"id": "ORD-1"}]
WAITS = "Mine waits for its owner's review"

with_and_without_chat = pytest.mark.parametrize("has_chat", [True, False])


async def store(job, has_chat, message, results, *steps, inputs=()):
    """Does a job, and stores it as an earlier Glassdesk did. Each step is a call with its wires."""
    await job.say(message, results, *(call for call, _wires in steps))
    planned = []
    for call, wires in steps:
        server, tool = call.name.split("__")
        planned.append({"server": server, "tool": tool, "arguments": json.loads(call.text), "wires": wires})
    plan = RoutinePlan(steps=planned, inputs=inputs)
    await job.runtime.db.run(queries.put, job.admin, Routine("a" * 32, "Mine", job.admin.name, None, plan))
    if not has_chat:
        await job.runtime.sessions.delete_thread(job.admin, job.thread_id)
    return plan.digest


def quoting(text, *quotes):
    wires = []
    for words, path in quotes:
        span = [text.index(words), text.index(words) + len(words)]
        wires.append({"at": ["body"], "span": span, "step": 0, "path": path, "form": "grouped"})
    return pay(body=text), wires


@with_and_without_chat
@pytest.mark.parametrize("wrap", [lambda total: total, lambda total: {"rows": [total]}])
async def test_one_whose_values_are_all_linked_keeps_running_and_keeps_its_digest(job, has_chat, wrap):
    then = wrap({"total": 195})
    path = ["total"] if "total" in then else ["rows", 0, "total"]
    digest = await store(job, has_chat, "Tell", [then], (READ, []), quoting("We are owed $195.", ("195", path)))

    assert await job.play(wrap({"total": 5195})) == [{"body": "We are owed $5,195."}]
    await job.review(is_complete=True)
    assert job.routine.plan.digest == digest


CHOSEN_WIRE = {"at": ["id"], "step": 0, "path": [0, "id"], "picks": {0: [{"field": ["id"], "value": "ORD-2"}]}}
UNACCOUNTED = {
    "a sum in a text": (OWED, (pay(body="We are owed $195."), []), "We are owed $195."),
    "a sum": (OWED, (pay(amount=195), []), "195"),
    "a chosen record": (ORDERS, (pay(id="ORD-2"), [CHOSEN_WIRE]), "ORD-2"),
    "a second row": (OWED, quoting("He owes 95.", ("95", [1, "amount"])), "He owes"),
    "a comparison": ({"a": 900, "b": 950}, quoting("Up from 900 to 950.", ("900", ["a"]), ("950", ["b"])), "Up from"),
    "a verdict": ({"stock": 3}, (pay(body="We are running low."), []), "running low"),
}


@with_and_without_chat
@pytest.mark.parametrize("case", UNACCOUNTED)
async def test_one_that_cannot_account_for_a_value_waits_until_that_is_confirmed(job, has_chat, case):
    result, write, named = UNACCOUNTED[case]
    digest = await store(job, has_chat, "Deal with it", [result], (READ, []), write)
    recorded = job.till.payments
    refusal = await job.play(result)
    shown = await job.review()

    assert (refusal.startswith(WAITS), named in refusal, shown.waits_for_review) == (True, True, True)
    await job.review(fixed=[wire.number for step in shown.steps for wire in step.wires if wire.waits_for_review])
    assert await job.play(result) == recorded
    assert job.routine.plan.digest == digest


async def test_a_review_that_has_a_text_written_afresh_lapses_the_standing_approval(job):
    digest = await store(job, True, "Tell", [OWED], (READ, []), (pay(body="We are owed $195."), []))
    await job.review(is_complete=True)

    assert await job.play([{"amount": 7}], writes=["We are owed $7."]) == [{"body": "We are owed $7."}]
    assert job.routine.plan.digest != digest


async def test_without_its_chat_a_write_that_took_nothing_from_its_read_waits(job):
    wires = [{"at": ["sku"], "input": "sku"}]
    inputs = [{"name": "sku", "default": "A001"}]
    await store(
        job, False, "Order A001 once it is low", [{"n": 3}], (READ, []), (pay(sku="A001"), wires), inputs=inputs
    )
    assert "whether to run Till · Pay" in await job.play({"n": 300})


@pytest.mark.slow
@pytest.mark.parametrize("keeps_file", [True, False])
async def test_its_upload_becomes_a_file_input(job, runtime, keeps_file):
    old = await upload(runtime, "sales.csv", b"region,amount\nNorth,5\n")
    opening = Call("uploads__open_file", file="sales.csv"), [{"at": ["file"], "input": "file"}]
    total = Call("data__query", sql="SELECT sum(amount) AS n FROM sales"), []
    inputs = [{"name": "file", "default": "sales.csv"}]
    digest = await store(job, True, "Sum sales.csv", [], opening, total, inputs=inputs)
    if not keeps_file:
        await runtime.service(Uploads).delete(job.admin, old.id)
    await job.play(files=[await upload(runtime, "december.csv", b"Amount,region\n70,East\n")])
    plan = (await job.routines.get(job.admin, "Mine")).plan

    assert (job.rows(), plan.digest) == ([{"n": 70}], digest)
    assert list(describe_plan(plan).input_schema["properties"]) == ["file"]
