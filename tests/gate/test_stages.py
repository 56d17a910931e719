"""Limits, retries, the breaker, the cache, rehearsal and expiry, inside the test's own process."""

import asyncio
import json
from collections import Counter

import pytest

from glassdesk.core.errors import Conflict, LimitReached
from glassdesk.core.questions import Answer, Question
from glassdesk.core.tools import File, NoReply, Result, TimedOut, Withdrawn
from glassdesk.features.audit import queries as audit_queries
from glassdesk.features.audit.filters import CallFilter
from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.gate import request
from glassdesk.gate.request import Call
from glassdesk.gate.stages import breaker, execute
from glassdesk.store import files
from glassdesk.web.views.cards import decide_on
from tests.support import scripted_model
from tests.support.in_process import ask

CAP = {"policy": "allow", "daily_limit": {"argument": "amount", "max": 2000}}


@pytest.fixture(autouse=True)
def _no_waits(monkeypatch):
    monkeypatch.setattr(execute, "RETRY_WAITS", (0, 0))
    monkeypatch.setattr(request, "POLL_SECONDS", 0.05)


@pytest.fixture
async def other(runtime):
    return await runtime.accounts.create("other", "member", None, [])


async def begun(runtime, user, **arguments):
    run = await runtime.sessions.start_call(user, call := Call("till", "pay", arguments), caller="api")
    await run.settled()
    return run, call.id


async def ended(runtime, user, run):
    await run.task
    return (await runtime.sessions.report(user, run.id)).steps[0]


async def test_fifty_parallel_calls_of_100_against_a_cap_of_2000_give_twenty_writes(till, admin, other):
    await till.set("pay", **CAP)
    steps = await asyncio.gather(*(till.use(admin, "pay", amount=100) for _call in range(50)))

    assert (Counter(step.status for step in steps), len(till.payments)) == ({"ok": 20, "denied": 30}, 20)
    assert (await till.use(other, "pay", amount=100)).status == "ok"


@pytest.mark.parametrize("amount", [-100, "-1", "many", None, True, 1e300, [5, -5]])
async def test_an_amount_that_cannot_be_counted_is_refused(till, admin, amount):
    await till.set("pay", **CAP)
    assert ((await till.use(admin, "pay", amount=amount)).status, till.payments) == ("denied", [])


async def test_an_unknown_outcome_counts_also_after_its_chat_is_deleted_and_a_failure_does_not(runtime, till, admin):
    await till.set("pay", **CAP)
    till.replies = [Result("No funds", is_error=True), NoReply("it ended")]
    assert (await till.use(admin, "pay", amount=1500)).status == "error"
    assert (await till.use(admin, "pay", "rehearsal", amount=1500)).status == "mocked"
    run, _step_id = await begun(runtime, admin, amount=1500)
    assert (await ended(runtime, admin, run)).status == "unknown"
    await runtime.sessions.delete_thread(admin, run.ctx.thread_id)

    assert "500 is left today" in (await till.use(admin, "pay", amount=501)).result


async def test_calls_a_minute_are_limited_for_a_tool_and_for_all(runtime, till, admin):
    await till.set("balance", calls_per_minute=1)
    await runtime.service(PolicyAdmin).change_controls({"calls_per_minute": 2})
    statuses = [(await till.use(admin, tool)).status for tool in ("balance", "balance", "search", "search")]
    assert statuses == ["ok", "denied", "ok", "denied"]


@pytest.mark.parametrize("budget", [{"daily_tokens": 15}, {"daily_cost": 15}])
async def test_a_spent_budget_ends_the_run_and_refuses_the_next(runtime, till, model, budget):
    runtime.models.choice = runtime.models.choice.model_copy(update={"input_price": 1e6, "output_price": 1e6})
    await runtime.service(PolicyAdmin).change_controls(budget)
    model.play(scripted_model.Call("till__balance"), "Never asked for")

    assert "daily budget" in (await ask(runtime)).error
    with pytest.raises(LimitReached):
        await ask(runtime)
    assert len(model.requests) == 1


async def test_a_freeze_stops_a_write_that_was_approved_and_no_read(runtime, till, admin):
    run, step_id = await begun(runtime, admin)
    await runtime.service(PolicyAdmin).change_controls({"frozen": True})
    await runtime.gate.decide(admin, step_id, "approve")

    assert ((await ended(runtime, admin, run)).rule, till.payments) == ("Frozen", [])
    assert (await till.use(admin, "balance")).status == "ok"


async def test_a_freeze_stops_a_write_that_waited_for_a_sign_in(runtime, till, admin):
    async def after_signing_in(context):
        await context.ask(question)
        await context.sending_again()
        return Result("Sent")

    question, till.replies = Question(kind="link", message="Sign in", url="http://127.0.0.1:9"), [after_signing_in]
    await till.set("pay", policy="allow")
    run, _step_id = await begun(runtime, admin)
    await runtime.service(PolicyAdmin).change_controls({"frozen": True})
    await runtime.gate.answer(admin, question.id, Answer(action="accept"))

    assert "an admin changed what is allowed" in (await ended(runtime, admin, run)).result


async def test_an_approval_expires(runtime, till, admin):
    await runtime.service(PolicyAdmin).change_controls({"approval_hours": 1e-6})
    run, step_id = await begun(runtime, admin)

    assert ("in time" in (await ended(runtime, admin, run)).result, till.payments) == (True, [])
    with pytest.raises(Conflict, match="expired"):
        await runtime.gate.decide(admin, step_id, "approve")


async def test_what_was_shown_as_a_rehearsal_stays_one(runtime, till, admin):
    await runtime.service(PolicyAdmin).change_controls({"rehearsal": True})
    run, step_id = await begun(runtime, admin)
    assert (await till.use(admin, "balance")).status == "ok"
    await runtime.service(PolicyAdmin).change_controls({"rehearsal": False})
    await runtime.gate.decide(admin, step_id, "approve")

    assert ((await ended(runtime, admin, run)).status, till.payments) == ("mocked", [])


async def test_a_read_is_tried_again_unless_it_ran_out_of_time_and_a_write_never(till, admin):
    await till.set("pay", policy="allow")
    till.replies = [NoReply("502"), NoReply("502"), "8", TimedOut("slow"), NoReply("502")]
    steps = [await till.use(admin, tool) for tool in ("balance", "balance", "pay")]
    assert ([step.status for step in steps], till.reads, len(till.payments)) == (["ok", "error", "unknown"], 4, 1)


async def test_a_tool_that_keeps_failing_rests_and_is_then_tried_again(till, admin, monkeypatch):
    till.replies = [TimedOut("slow")] * 5
    steps = [await till.use(admin, "balance") for _call in range(6)]
    assert (steps[-1].rule, till.reads, (await till.use(admin, "search")).status) == ("Circuit breaker", 5, "ok")

    later = breaker.time.monotonic() + breaker.REST_SECONDS
    monkeypatch.setattr(breaker, "time", type("Later", (), {"monotonic": lambda: later}))
    assert [(await till.use(admin, "balance")).status for _call in range(2)] == ["ok", "ok"]


@pytest.mark.parametrize("reply", [Result("NOT_FOUND", is_error=True), Withdrawn("no credentials")])
async def test_one_users_mistakes_do_not_rest_a_tool(till, admin, reply):
    till.replies = [reply] * 6
    assert [(await till.use(admin, "balance")).status for _call in range(7)][-1] == "ok"


async def test_the_cache_is_opt_in_for_one_user_and_arguments_until_a_write(till, admin, other):
    async def status(user=admin, **arguments):
        return (await till.use(user, "balance", **arguments)).status

    assert [await status(), await status()] == ["ok", "ok"]
    await till.set("balance", cache_seconds=600)
    await till.set("pay", policy="allow", cache_seconds=600)
    assert [await status(), await status(), await status(other), await status(a=1)] == ["ok", "cached", "ok", "ok"]
    await till.use(other, "pay")
    await till.use(other, "pay")
    assert (await till.use(admin, "balance")).result == '{"payments": 2}'


async def test_nothing_sees_a_secret_in_a_result(runtime, till, admin, model):
    async def leak(context):
        context.note("Using token=hunter2")
        return Result(
            '{"secret": "hunter2", "echo": "swordfish"}', files=[File("swordfish", "text/plain", b"password=hunter2")]
        )

    await till.set("pay", policy="allow")
    till.replies = [leak]
    model.play(scripted_model.Call("till__pay", password="swordfish"), scripted_model.echo)
    run = await ask(runtime)
    file = await runtime.db.run(files.get_owned, admin.id, run.steps[0].files[0].id)
    entries = await runtime.db.run(audit_queries.list_call_entries, CallFilter({}), 9)

    seen = json.dumps(model.requests[-1]["messages"][-1]) + run.model_dump_json() + repr([entries, file])
    assert ("hunter2" in seen, "swordfish" in seen, till.payments) == (False, False, [{"password": "swordfish"}])


async def test_a_secret_that_came_by_an_edit_is_masked_too(runtime, till, admin):
    till.replies = ["Set to swordfish"]
    run, step_id = await begun(runtime, admin, password="hunter2")
    await runtime.gate.decide(admin, step_id, "approve", {"password": "swordfish"})
    assert (await ended(runtime, admin, run)).result == "Set to ••••••"


async def test_an_edit_on_the_card_leaves_the_other_fields_exactly_as_they_were(runtime, till, admin):
    run, step_id = await begun(runtime, admin, amount=1, to="a\r\n4111111111111111")
    await decide_on(runtime.gate, admin, step_id, "edit", [("field0", "2"), ("field1", "a\n4111111111111111")])
    await run.task
    assert till.payments == [{"amount": 2, "to": "a\r\n4111111111111111"}]
