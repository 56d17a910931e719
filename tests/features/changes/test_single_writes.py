"""A single write is a change set of one row."""

import asyncio

from sqlmodel import delete

from glassdesk.gate.request import Call
from glassdesk.runtime.feature import RunKind
from glassdesk.store import preferences
from glassdesk.store.tables.changes import ChangeSetRow
from glassdesk.store.tables.runs import StepRow
from tests.support.erp import Started


async def test_a_write_shows_its_record_is_read_back_and_can_be_undone(erp):
    started = await erp.write(sku="P1", cost=7)
    step = await started.step()
    assert step.approval.id == step.approval.change_id == step.id
    (row,) = await started.rows()
    assert (row.status, row.before["cost"], row.after) == ("planned", 101, None)

    await started.decide(arguments={"sku": "P1", "cost": 8})
    (row,) = await started.rows()
    assert (row.status, row.arguments["cost"], row.after["cost"], row.result) == ("applied", 8, 8, "Done.")
    assert [(step.status, step.result) for step in (await started.report()).steps] == [("ok", "Done.")]

    await (await started.undo()).decide()
    assert (erp.cost("P1"), await started.counts()) == (101, {"undone": 1})


async def test_an_approval_does_not_overwrite_what_a_colleague_changed_meanwhile(erp):
    started = await erp.write(sku="P1", cost=7)
    erp.products["P1"]["cost"] = 55
    await started.decide()
    step = await started.step()
    assert (step.status, step.may_have_written, erp.ledger) == ("denied", False, [])
    assert await started.counts() == {"stale": 1}


async def test_writes_of_one_run_to_one_record_take_turns(erp, runtime):
    async def write_both(record, ctx):
        calls = [Call("erp", "update_product", {"sku": "P1"} | fields) for fields in ({"cost": 99}, {"note": "New"})]
        await asyncio.gather(*(runtime.gate.call(call, ctx) for call in calls))

    async def give_the_other_time(arguments):
        for _turn in range(5):
            await runtime.db.run(lambda session: None)

    await erp.set("update_product", policy="allow")
    erp.on_write = give_the_other_time
    kind = RunKind(matches=lambda run: False, work=write_both)
    run = await runtime.sessions.start_kind(kind, erp.user, "Two changes", caller="api")
    await run.settled()
    changes = await erp.changes.list_owned(erp.user, run.id)
    assert [(change.counts, change.flags) for change in changes] == [({"applied": 1}, {})] * 2
    assert erp.most_in_flight == 1


async def test_a_write_that_is_proved_to_change_nothing_is_not_sent(erp):
    await erp.set("update_product", policy="allow")
    await erp.write(sku="P1", cost=7)
    again = await erp.write(sku="P1", cost=7)
    assert (await again.counts(), (await again.step()).status, len(erp.ledger)) == ({"unchanged": 1}, "ok", 1)


async def test_a_write_that_is_skipped_or_stopped_leaves_no_row_planned(erp, runtime):
    skipped = await erp.write(sku="P1", cost=7)
    await skipped.decide(skip=[1])
    stopped = await erp.write(sku="P1", cost=7)
    await runtime.sessions.cancel(erp.user, id=stopped.run_id)
    assert (await skipped.counts(), await stopped.counts(), erp.ledger) == ({"skipped": 1}, {"skipped": 1}, [])


async def test_a_card_from_before_change_sets_is_still_approved(erp, runtime):
    started = await erp.write(sku="P1", cost=7)
    await runtime.db.run(lambda session: session.exec(delete(ChangeSetRow)))
    await started.decide()
    assert (erp.cost("P1"), await started.counts()) == (7, {"applied": 1})


async def test_a_card_from_before_change_sets_gets_its_record_at_the_restart(erp, runtime):
    started = await erp.write(sku="P1", cost=7)
    step_id = (await started.step()).id
    await runtime.sessions.suspend()

    def make_old(session):
        session.exec(delete(ChangeSetRow))
        step = session.get_one(StepRow, step_id)
        step.approval = {name: value for name, value in step.approval.items() if name != "change_id"}

    await runtime.db.run(make_old)
    await runtime.sessions.resume_open_runs()
    feed = await runtime.sessions.feed(erp.user, started.run_id)
    async with asyncio.timeout(60):
        await feed.until(lambda: any(step.approval.change_id for step in feed.steps))
    assert (await started.rows())[0].before["cost"] == 101
    erp.products["P1"]["cost"] = 55
    await started.decide()
    assert (erp.ledger, await started.counts()) == ([], {"stale": 1})


async def test_the_reads_of_a_record_do_not_use_up_the_calls_of_a_minute(erp, runtime):
    await erp.set("update_product", policy="allow")
    await runtime.db.run(preferences.change_controls, {"calls_per_minute": 2})
    statuses = [(await (await erp.write(sku="P1", cost=cost)).step()).status for cost in (7, 8, 9)]
    assert statuses == ["ok", "ok", "denied"]


async def test_a_preview_sends_no_untyped_words_outside_after_an_untrusted_source(erp, runtime):
    erp.is_outside = True
    await erp.set("give_table", untrusted=True)
    erp.table = [{"sku": "P2"}]
    thread_id = (await (await erp.start("erp", "give_table", {})).report()).thread_id

    async def write_as_model(sku):
        call = Call("erp", "update_product", {"sku": sku, "cost": 7}, message_id="a reply")
        run = await runtime.sessions.start_call(erp.user, call, caller="api", thread_id=thread_id)
        await run.settled()
        return Started(erp, run.id)

    untyped = await write_as_model("P1")
    assert (erp.reads, "never typed" in (await untyped.change()).no_reader) == ([], True)
    await untyped.decide()
    assert await untyped.counts() == {"applied": 1}
    assert (await (await write_as_model("P2")).rows())[0].before["cost"] == 102
