"""Faults that need a hand inside the process."""

import asyncio
import math

import pytest
from sqlalchemy import text

from glassdesk.agent import reply_writer
from glassdesk.core.errors import StorageError
from glassdesk.gate.request import Call
from glassdesk.store import runs
from glassdesk.wiring import build_runtime
from tests.support.in_process import scripted_settings

pytestmark = pytest.mark.slow


async def sql(runtime, statement):
    await runtime.db.run(lambda session: session.exec(text(statement)).close())


async def test_a_full_disk_is_named_and_the_thread_works_again_once_there_is_room(runtime, admin, model, monkeypatch):
    monkeypatch.setattr(reply_writer, "SAVE_SECONDS", math.inf)  # or a slow machine meets the full disk in mid-answer
    model.play("word " * 3000, "Room again")
    await sql(runtime, "PRAGMA max_page_count = 1")  # as many as it has now
    with pytest.raises(StorageError, match="disk is full"):
        await runtime.sessions.start(admin, "long " * 3000, caller="api")

    run = await runtime.sessions.start(admin, "short", caller="api")
    await run.settled()
    assert "disk is full" in run.feed.events[-1].error

    await sql(runtime, "PRAGMA max_page_count = 100000")
    await run.task
    assert (await runtime.sessions.report(admin, run.id)).answer == "word " * 3000
    again = await runtime.sessions.start(admin, "again", caller="api", thread_id=run.ctx.thread_id)
    await again.settled()
    assert (await runtime.sessions.report(admin, again.id)).answer == "Room again"


async def test_without_its_audit_entry_a_call_is_not_made(runtime, admin, till):
    await till.set("pay", policy="allow")
    await sql(runtime, "DROP TABLE audit")
    run = await runtime.sessions.start_call(admin, Call("till", "pay", {"amount": 1}), caller="api")
    await run.settled()

    assert ((await runtime.sessions.report(admin, run.id)).status, len(till.payments)) == ("failed", 0)


async def test_an_approval_that_the_audit_log_cannot_take_does_not_count(runtime, admin, till):
    run = await runtime.sessions.start_call(admin, call := Call("till", "pay", {"amount": 1}), caller="api")
    await run.settled()
    await sql(runtime, "ALTER TABLE audit RENAME TO away")
    with pytest.raises(StorageError):
        await runtime.gate.decide(admin, call.id, "approve", {"amount": 3})

    await sql(runtime, "ALTER TABLE away RENAME TO audit")
    await runtime.gate.decide(admin, call.id, "approve", {"amount": 2})
    await run.task
    assert till.payments == [{"amount": 2}]


async def test_a_process_whose_run_was_taken_over_sends_no_write(runtime, admin, till):
    run = await runtime.sessions.start_call(admin, call := Call("till", "pay", {"amount": 1}), caller="api")
    await run.settled()
    await runtime.db.run(runs.take_over, run.id)
    await runtime.gate.decide(admin, call.id, "approve")
    await run.task

    assert len(till.payments) == 0


async def test_time_spent_waiting_for_a_person_does_not_count(runtime, admin, till):
    runtime.settings.run_seconds = 1
    run = await runtime.sessions.start_call(admin, call := Call("till", "pay", {"amount": 1}), caller="api")
    await run.settled()
    await asyncio.sleep(1.2)
    await runtime.gate.decide(admin, call.id, "approve")
    await run.task

    assert ((await runtime.sessions.report(admin, run.id)).status, len(till.payments)) == ("done", 1)


async def test_an_approval_outlasts_a_restart_after_which_its_server_is_slow_to_return(
    tmp_path, model, runtime, admin, till
):
    run = await runtime.sessions.start_call(admin, call := Call("till", "pay", {"amount": 1}), caller="api")
    await run.settled()
    await runtime.sessions.suspend()

    async with build_runtime(scripted_settings(tmp_path, model)).serving() as restarted:
        feed = await restarted.sessions.feed(admin, run.id)
        await feed.changes.until(lambda: feed.closed, seconds=0.5)
        restarted.gate.catalogue.sources.append(till)
        await restarted.gate.decide(admin, call.id, "approve")
        await feed.changes.until(lambda: feed.closed)

    assert len(till.payments) == 1
