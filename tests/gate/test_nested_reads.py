"""A read from inside a call gets round nothing, and stays out of the chat unless it needs a person."""

import asyncio
import json
from datetime import timedelta

import pytest
from sqlmodel import select

from glassdesk.agent.assistants import Assistant
from glassdesk.core.errors import StorageError
from glassdesk.features.data.paging.tally import MAX_REREAD_PAGES
from glassdesk.features.data.patient_reads import Backoff
from glassdesk.features.routines.launcher import Launcher
from glassdesk.features.routines.work import Work
from glassdesk.gate import late_outcomes
from glassdesk.store import limits, policies, records
from glassdesk.store.rule_conditions import Condition
from glassdesk.store.rules import NewRule
from glassdesk.store.tables.gate import AuditRow, LeftOutRow
from glassdesk.wiring import build_runtime
from tests.support.in_process import ask, scripted_settings, use
from tests.support.paged import NUMBER, ROWS, TEXT, Erp, by_cursor, fetch, start_fetch, steps_of
from tests.support.routine_jobs import save_as_routine
from tests.support.scripted_model import Call

FETCH = Call("data__fetch_all", tool="erp__list")


@pytest.fixture
async def erp(runtime):
    return await Erp.added_to(runtime)


async def outcomes_in_log(runtime):
    """Lists them in the order of their calls, since a page's outcome is recorded while the next page is under way."""
    query = select(AuditRow.step_id, AuditRow.phase, AuditRow.status).filter_by(server="erp").order_by(AuditRow.id)
    entries = await runtime.db.run(lambda session: list(session.exec(query)))
    calls = [entry.step_id for entry in entries if entry.phase == "intent"]
    outcomes = [entry for entry in entries if entry.phase == "outcome"]
    return [entry.status for entry in sorted(outcomes, key=lambda entry: calls.index(entry.step_id))]


async def add_rule(runtime, policy, cursor):
    condition = Condition(argument="cursor", test="is", value=cursor)
    rule = NewRule(server="erp", tool="list", conditions=[condition], policy=policy)
    await runtime.db.run(policies.put_rule, rule, None, None)


async def decide(runtime, run, step, decision="approve", arguments=None):
    await runtime.gate.decide(await runtime.accounts.first_admin(), step.approval.id, decision, arguments)
    await run.task
    return await steps_of(runtime, run)


def rows_of(step):
    return json.loads(step.result)["row_count"]


async def test_many_pages_are_one_call_that_only_the_audit_log_spells_out(runtime, erp, admin, model):
    erp.serve({"offset": NUMBER}, lambda offset=0: [{"name": f"Row {offset}."}] if offset < 30 else [])
    model.play(FETCH, "Done.")
    run = await ask(runtime)
    (record,) = await runtime.db.run(records.load_thread, admin.id, run.thread_id)

    assert (run.answer, [rows_of(step) for step in run.steps]) == ("Done.", [30])
    assert [step.tool for step in record.steps] == ["fetch_all"]
    assert await outcomes_in_log(runtime) == ["ok"] * len(erp.calls)
    assert len(erp.calls) == 31 + MAX_REREAD_PAGES
    assert "Row 29." not in json.dumps(model.requests)


async def test_a_page_is_on_record_before_it_is_asked_for(runtime, erp):
    intents = select(AuditRow.id).filter_by(server="erp", phase="intent")
    on_record = []

    async def answer(cursor=None):
        on_record.append(await runtime.db.run(lambda session: len(list(session.exec(intents)))))
        return by_cursor(cursor)

    erp.serve({"cursor": TEXT}, answer)
    await fetch(runtime)
    assert (on_record, await outcomes_in_log(runtime)) == ([1, 2, 3], ["ok"] * 3)


async def test_a_fetch_stops_if_a_pages_outcome_cannot_be_recorded(runtime, erp, monkeypatch):
    async def fail(_request, _outcome):
        monkeypatch.undo()
        raise StorageError("The disk is full.")

    monkeypatch.setattr(late_outcomes, "record_outcome", fail)
    step = await fetch(runtime)
    assert (step.status == "ok", step.table, len(erp.calls)) == (False, None, 2)


async def test_sql_reads_the_masked_rows(runtime, erp):
    erp.serve({"offset": NUMBER}, lambda offset=0: [row | {"password": "hunter2-x9"} for row in ROWS[offset:][:10]])
    step = await fetch(runtime)
    queried = await use(runtime, "data", "query", sql=f"SELECT count(*) n, max(password) p FROM {step.table}")

    assert json.loads(queried.result)["rows"][0]["n"] == len(ROWS)
    assert "hunter2" not in step.result + queried.result


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"effect": "write", "policy": "allow"}, "only reads"),
        ({"policy": "deny"}, "does not allow"),
        ({"policy": "mock"}, "has mocked"),
    ],
)
async def test_a_write_or_a_barred_tool_is_not_called(runtime, erp, settings, words):
    await erp.set(**settings)
    step = await fetch(runtime)
    assert (step.status, words in step.result, erp.calls) == ("error", True, [])


async def test_an_assistant_reads_only_its_own_tools(runtime, erp, model):
    await runtime.assistants.save(Assistant(name="clerk", instructions="You are the clerk.", tools=["data"]))
    model.play(FETCH, "Done.")
    (step,) = (await ask(runtime, assistant="clerk")).steps
    assert ("does not have that tool" in step.result, erp.calls) == (True, [])


async def test_a_tool_that_the_user_has_left_out_is_not_called(runtime, erp, admin):
    await runtime.db.run(lambda session: session.add(LeftOutRow(user_id=admin.id, server="erp", tool="list")))
    step = await fetch(runtime)
    assert ("left this tool out" in step.result, erp.calls) == (True, [])


async def test_a_rule_holds_for_each_page(runtime, erp):
    await add_rule(runtime, "deny", "20")
    step = await fetch(runtime)
    assert (step.complete, rows_of(step), await outcomes_in_log(runtime)) == (False, 20, ["ok", "ok", "denied"])


@pytest.mark.parametrize(
    ("decision", "edit", "rows"), [("approve", None, 25), ("reject", None, 10), ("approve", {"cursor": "20"}, 10)]
)
async def test_a_page_that_needs_approval_is_shown_and_waits(runtime, erp, decision, edit, rows):
    await add_rule(runtime, "ask", "10")
    erp.serve({"cursor": TEXT | {"default": "0"}}, by_cursor)
    run = await start_fetch(runtime)
    outer, page = await steps_of(runtime, run)
    assert (page.status, page.parent_id, len(erp.calls)) == ("waiting", outer.id, 1)
    assert page.approval.origins["cursor"].source == outer.id

    outer, page = await decide(runtime, run, page, decision, edit)
    assert (rows_of(outer), outer.complete) == (rows, rows == len(ROWS))


async def test_a_read_that_becomes_a_write_while_it_waits_is_refused(runtime, erp):
    await erp.set(policy="ask")
    run = await start_fetch(runtime)
    _outer, page = await steps_of(runtime, run)
    await erp.set(effect="write")
    _outer, page = await decide(runtime, run, page)
    assert (page.rule, erp.calls) == ("Only reads", [])


async def test_the_admins_calls_a_minute_are_waited_out(runtime, erp, monkeypatch):
    async def let_the_minute_pass(_backoff, _refusal):
        monkeypatch.setattr(limits, "MINUTE", timedelta(0))
        return True

    monkeypatch.setattr(Backoff, "wait", let_the_minute_pass)
    await erp.set(calls_per_minute=2)
    step = await fetch(runtime)
    assert (step.complete, await outcomes_in_log(runtime)) == (True, ["ok", "ok", "denied", "ok"])


async def test_untyped_words_do_not_go_outside_unasked_but_the_tools_own_cursor_does(runtime, erp, model):
    erp.serve({"cursor": TEXT, "words": TEXT}, by_cursor, untrusted=True, outside=True)
    untyped = Call("data__fetch_all", tool="erp__list", arguments={"words": "salaries"})
    model.play(untyped, "Done.", FETCH, "Done.", untyped)
    first = await ask(runtime)
    second = await ask(runtime, thread_id=first.thread_id)
    third = await ask(runtime, thread_id=first.thread_id)

    assert [(step.complete, step.untrusted) for step in first.steps + second.steps] == [(True, True)] * 2
    assert (third.steps[1].status, third.steps[1].rule, len(erp.calls)) == ("waiting", "After an untrusted source", 6)


async def test_step_mode_pauses_once_and_a_rehearsal_reads(runtime, erp):
    run = await start_fetch(runtime, mode="step_rehearsal")
    (paused,) = await steps_of(runtime, run)
    assert erp.calls == []
    (step,) = await decide(runtime, run, paused)
    assert (step.status, rows_of(step)) == ("ok", len(ROWS))


def hang_on_second_page(erp):
    reached = asyncio.Event()

    async def answer(cursor=None):
        if cursor:
            reached.set()
            await asyncio.Event().wait()
        return by_cursor()

    erp.serve({"cursor": TEXT}, answer)
    return reached


async def test_stopping_ends_the_page_that_is_under_way(runtime, erp, admin):
    reached = hang_on_second_page(erp)
    run = await start_fetch(runtime)
    await reached.wait()
    await runtime.sessions.cancel(admin)
    (step,) = await steps_of(runtime, run)
    assert (step.status, step.table, await outcomes_in_log(runtime)) == ("cancelled", None, ["ok", "cancelled"])


async def test_after_a_restart_it_begins_again_and_no_row_comes_twice(tmp_path, model, migrated):
    async with build_runtime(scripted_settings(tmp_path, model)).running() as runtime:
        reached = hang_on_second_page(await Erp.added_to(runtime))
        run = await start_fetch(runtime)
        await reached.wait()
    async with build_runtime(scripted_settings(tmp_path, model)).running() as runtime:
        runtime.gate.catalogue.sources.append(Erp(runtime))
        (step,) = await steps_of(runtime, await runtime.sessions.take_up(run.id))
        assert (step.complete, rows_of(step)) == (True, len(ROWS))
        assert await outcomes_in_log(runtime) == ["ok", "cancelled", "ok", "ok", "ok"]


async def test_a_routine_follows_the_pages_that_there_are_when_it_runs(runtime, erp, admin, model):
    model.play(FETCH, "Done.")
    await save_as_routine(runtime, admin, "All", (await ask(runtime)).id)
    erp.serve({"cursor": TEXT}, lambda cursor=None: by_cursor("20"))
    run = await runtime.service(Launcher).start(admin, Work(kind="routine", target="All"), caller="api")
    assert [rows_of(step) for step in await steps_of(runtime, run)] == [5]
