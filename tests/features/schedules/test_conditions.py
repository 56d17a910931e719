import json

import pytest

from glassdesk.core.errors import Invalid, NotFound
from glassdesk.core.tools import Result
from glassdesk.features.routines.work import Work
from glassdesk.features.schedules import queries
from glassdesk.features.schedules.options import ReportCondition
from tests.support.routine_jobs import Job, pay
from tests.support.scripted_model import Call, Refusal

ROWS = ReportCondition(kind="rows")
WORDS = ReportCondition(kind="words", text="Some payment is late")
LOOK = Call("till__balance")
NOTHING = "Nothing to report."
LATE = json.dumps([{"id": 1, "amount": 5}, {"id": 2, "amount": 7}])


async def test_a_check_with_nothing_to_report_is_only_a_line_in_its_history(planner, model):
    schedule = await planner.add(condition=WORDS)
    model.play(LOOK, NOTHING, LOOK, "Two are late. Otherwise nothing to report.")

    quiet, loud = await planner.fire(schedule), await planner.fire(schedule)

    assert (quiet.status, loud.status, await planner.chats()) == ("quiet", "done", [loud.run_id])
    assert "Some payment is late" in str(model.requests[0])
    assert (await planner.report(quiet)).steps[0].tool == "balance"


@pytest.mark.parametrize(
    ("script", "reply"),
    [
        ([NOTHING], None),
        ([LOOK, NOTHING], Result("The till is shut.", is_error=True)),
        ([LOOK, NOTHING], json.dumps({"items": [{"id": 1}, {"id": 2}], "has_more": True})),
        ([LOOK, Refusal(400)], "[]"),
        ([LOOK, Call("till__pay", amount=5)], "[]"),
    ],
    ids=["no check", "failed read", "incomplete", "failed model", "asks"],
)
@pytest.mark.parametrize("condition", [ROWS, WORDS], ids=["rows", "words"])
async def test_a_check_that_failed_or_is_incomplete_is_never_silent(planner, model, till, script, reply, condition):
    model.play(*script)
    till.replies = [reply]

    firing = await planner.fire(await planner.add(condition=condition))

    assert firing.status != "quiet"
    assert await planner.chats() == [firing.run_id]


@pytest.mark.parametrize(
    ("replies", "status"),
    [
        (["[]"], "quiet"),
        (['{"items": [], "total": 0, "has_more": false}'], "quiet"),
        ([LATE], "done"),
        ([LATE, "[]"], "done"),
        (['{"items": [], "error": "The index is being rebuilt"}'], "done"),
        (["No such list."], "done"),
    ],
)
async def test_rows_decide_whatever_the_model_says(planner, model, till, replies, status):
    model.play(*[LOOK] * len(replies), NOTHING)
    till.replies = list(replies)

    assert (await planner.fire(await planner.add(condition=ROWS))).status == status


async def test_a_routine_that_finds_no_rows_sends_nothing_and_stays_silent(planner, runtime, till, model):
    job = Job(runtime, planner.user, till, model)
    await job.record("Tell the boss who is late", [LATE], LOOK, pay(body="Two payments are late."))
    schedule = await planner.add(Work(kind="routine", target="Mine"), condition=ROWS)
    model.play("Some are late.")

    job.serve(["[]"])
    assert ((await planner.fire(schedule)).status, model.requests) == ("quiet", [])
    job.serve([LATE])
    assert (await planner.fire(schedule)).status == "waiting"


async def test_silent_chats_go_with_their_history_unless_the_user_has_written_in_one(planner, model, monkeypatch):
    monkeypatch.setattr(queries, "FIRINGS_KEPT", 2)
    schedule = await planner.add(condition=WORDS)
    model.play(LOOK, NOTHING, LOOK, NOTHING, "Yes.", LOOK, NOTHING)
    oldest, written_in = await planner.fire(schedule), await planner.fire(schedule)
    await (await planner.runtime.sessions.start(planner.user, "Sure?", caller="api", thread_id=written_in.run_id)).task
    newest = await planner.fire(schedule)

    with pytest.raises(NotFound):
        await planner.report(oldest)
    await planner.service.remove(planner.user, schedule.id)
    with pytest.raises(NotFound):
        await planner.report(newest)
    assert await planner.chats() == [written_in.run_id]


async def test_work_without_a_model_takes_no_condition_in_words(planner):
    with pytest.raises(Invalid, match="only a message"):
        await planner.add(Work(kind="workflow", target="ticket_triage"), condition=WORDS)
