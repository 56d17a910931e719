"""A table becomes a change set, which is planned, approved once, applied and undone."""

import json

import pytest

from glassdesk.core.errors import Conflict, Invalid, NotFound
from glassdesk.core.tools import Result
from glassdesk.features.audit import queries as audit
from glassdesk.features.audit.filters import CallFilter
from glassdesk.features.changes import drafts, queries
from glassdesk.features.changes.shapes import RowFilter
from glassdesk.store import preferences
from glassdesk.store.tables.runs import StepRow, UserRow
from tests.support.erp import Started
from tests.support.in_process import upload

PAY = ({"to": "{{to}}", "amount": "{{amount}}"}, "erp__send_payment")


def payments(*amounts):
    return [{"to": f"Firm {number}", "amount": amount} for number, amount in enumerate(amounts, 1)]


async def test_the_card_shows_each_row_and_one_approval_sends_the_ticked_ones(erp):
    await erp.set("update_product", policy="allow")
    table = erp.new_costs(20)
    table[6]["cost"] = 1105
    table[8]["cost"] = None
    table[9]["cost"] = "much"
    started = await erp.propose(table)

    step = await started.step()
    assert (step.status, step.approval.change_id, step.approval.reason) == ("waiting", step.id, "January")
    change = await started.change()
    assert (change.counts, change.undo) == ({"planned": 18, "denied": 2}, "unknown")
    assert change.flags == {"stands_out": 1, "has_empty_cell": 1}
    (odd,) = await started.rows(flag="stands_out")
    assert (odd.number, odd.name, odd.before["cost"], odd.arguments["cost"]) == (7, "P7 Reel 7", 107, 1105)
    assert not erp.ledger

    with pytest.raises(Invalid, match="cannot be edited"):
        await started.decide(arguments={"sku": "P1"})
    with pytest.raises(Invalid, match="no row 21"):
        await started.decide(skip=[7, 21])
    await started.decide(skip=[7])
    step = await started.step()
    assert json.loads(step.result)["counts"] == {"skipped": 1, "denied": 2, "applied": 17} == await started.counts()
    assert (step.status, step.may_have_written, step.decision) == ("ok", True, "ask")
    assert sorted(each["sku"] for each in erp.ledger) == sorted(f"P{n}" for n in range(1, 21) if n not in (7, 9, 10))
    assert len((await started.report()).steps) == 1


async def test_each_row_is_audited_with_its_approver_and_its_record_before_and_after(erp, runtime):
    started = await erp.apply(erp.new_costs(3))
    entries = await runtime.db.run(audit.list_call_entries, CallFilter({"tool": "update_product"}, None, None), 100)
    assert sorted(entry.phase for entry in entries) == ["intent"] * 3 + ["outcome"] * 3
    (first,) = [entry for entry in entries if entry.change and entry.change["row"] == 1]
    assert (first.approved_by, first.change["id"]) == (erp.user.name, (await started.step()).id)
    assert (first.change["before"]["cost"], first.change["after"]["cost"]) == (101, 104.5)
    assert await runtime.db.run(lambda session: session.get(StepRow, first.step_id)) is None


async def test_a_rejected_set_sends_nothing(erp):
    started = await erp.propose(erp.new_costs(3))
    await started.decide("reject", reason="Not now")
    step = await started.step()
    assert (step.status, step.may_have_written, erp.ledger) == ("denied", False, [])
    assert "Not now" in step.result
    assert await started.counts() == {"skipped": 3}


async def test_an_edit_since_the_preview_is_kept_and_the_row_can_be_tried_again(erp):
    started = await erp.propose(erp.new_costs(4))
    erp.products["P2"]["cost"] = 55
    erp.products["P3"]["name"] = "Renamed"
    erp.products["P4"]["cost"] = 107.5
    await started.decide()
    assert await started.statuses() == ["applied", "stale", "applied", "unchanged"]
    assert erp.cost("P2") == 55
    assert [(field.now, field.found) for field in (await started.rows())[1].fields] == [(102, 55)]

    again = await started.retry()
    assert [(row.arguments["sku"], row.before["cost"]) for row in await again.rows()] == [("P2", 55)]
    with pytest.raises(Conflict, match="still open"):
        await started.retry()
    await again.decide()
    assert erp.cost("P2") == 105.5
    with pytest.raises(Conflict, match="later change set"):
        await started.retry()


async def test_rows_on_one_record_go_in_order_and_are_undone_in_reverse(erp):
    await erp.apply([{"sku": "P9", "cost": 7}, {"sku": "P8", "cost": 9}])
    erp.ledger.clear()
    table = [{"sku": "P1", "cost": cost} for cost in (20, 30, 101)] + [{"sku": "P2", "cost": 102}]
    started = await erp.propose(table)
    change = await started.change()
    assert (change.counts, change.flags["shares_record"], change.undo) == ({"planned": 3, "unchanged": 1}, 3, "yes")
    await started.decide()
    assert [each["cost"] for each in erp.ledger] == [20, 30, 101]

    await (await started.undo()).decide()
    assert [each["cost"] for each in erp.ledger[3:]] == [30, 20, 101]
    assert await started.counts() == {"undone": 3, "unchanged": 1}


async def test_undo_outlives_the_chat_and_spares_what_was_changed_since(erp, runtime):
    started = await erp.apply(erp.new_costs(4))
    change = await started.change()
    await runtime.sessions.delete_thread(erp.user, change.thread_id)
    erp.products["P2"]["cost"] = 55

    undo = Started(erp, (await erp.changes.undo(erp.user, change.id, [1, 2, 3], caller="api")).id)
    assert await undo.statuses() == ["planned", "stale", "planned"]
    await undo.decide()
    assert [erp.cost(f"P{n}") for n in (1, 2, 3, 4)] == [101, 55, 103, 107.5]
    rows = await erp.changes.list_rows(erp.user, change.id, RowFilter())
    assert [row.status for row in rows] == ["undone", "applied", "undone", "applied"]
    with pytest.raises(Conflict, match="changed meanwhile"):
        await erp.changes.undo(erp.user, change.id, [2], caller="api")


async def test_a_write_without_a_reader_is_sent_and_cannot_be_undone(erp):
    started = await erp.apply(payments(10, 11, 12, 120), *PAY)
    change = await started.change()
    assert (change.counts, change.undo, change.flags) == ({"sent": 4}, "no", {"stands_out": 1})
    assert change.no_reader
    with pytest.raises(Conflict, match="cannot be undone"):
        await started.undo()


async def test_each_row_waits_for_the_approver_that_its_rule_names(erp, runtime):
    boss = await runtime.accounts.create("boss", "user", groups=["Finance"])
    other = await runtime.accounts.create("other", "user")
    await erp.add_rule("ask", "update_product", "cost", "above", "500", approvers="Finance")
    erp.products["P2"]["supplier"] = "Not for the boss"
    table = [{"sku": sku, "cost": cost} for sku, cost in (("P1", 5), ("P2", 600), ("P2", 6), ("P3", 700))]
    started = await erp.propose(table)
    await started.decide()
    assert await started.statuses() == ["applied", "planned", "planned", "planned"]
    assert (await started.step()).approval.approvers == "Finance"

    theirs = await started.rows(boss)
    assert [(row.number, row.name, row.before) for row in theirs] == [
        (2, "P2 Reel 2", {"cost": 102}),
        (4, "P3 Reel 3", {"cost": 103}),
    ]
    assert (await started.change(boss)).counts == {"planned": 2}
    with pytest.raises(NotFound):
        await started.rows(other)
    with pytest.raises(Invalid, match="no row 3"):
        await started.decide(user=boss, skip=[3])
    await started.decide(user=boss, skip=[4])
    assert await started.statuses() == ["applied", "applied", "applied", "skipped"]
    assert [each["cost"] for each in erp.ledger] == [5, 600, 6]


async def test_rules_that_change_during_the_wait_hold_for_each_row(erp, runtime):
    started = await erp.propose(payments(5, 50, 500), *PAY)
    await erp.add_rule("deny", "send_payment", "amount", "above", "100")
    await erp.add_rule("ask", "send_payment", "amount", "above", "10", approvers="Finance")
    await started.decide()
    assert await started.statuses() == ["sent", "denied", "denied"]

    frozen = await erp.propose(payments(1, 2), *PAY)
    await runtime.db.run(preferences.change_controls, {"frozen": True})
    await frozen.decide()
    assert (await frozen.counts(), len(erp.ledger)) == ({"denied": 2}, 1)


async def test_a_rule_can_test_how_far_each_row_moves(erp):
    await erp.add_rule("deny", "update_product", "cost", "moves_more_than", "20%")
    started = await erp.apply([{"sku": "P1", "cost": 105}, {"sku": "P2", "cost": 205}])
    assert await started.statuses() == ["applied", "denied"]


async def test_the_plan_adds_the_rows_up_against_a_daily_sum(erp):
    await erp.set("send_payment", daily_limit={"argument": "amount", "max": 100})
    started = await erp.propose(payments(60, 50, 40), *PAY)
    assert await started.statuses() == ["planned", "denied", "planned"]
    await started.decide()
    assert [each["amount"] for each in erp.ledger] == [60, 40]
    assert (await (await erp.propose(payments(1, 2), *PAY)).step()).status == "denied"


async def test_a_rehearsal_sends_nothing_and_step_mode_pauses_once(erp):
    started = await erp.propose(erp.new_costs(3), mode="step_rehearsal")
    assert (await started.step()).approval.pause
    await started.decide()
    assert (await started.step()).approval.simulated
    await started.decide()
    assert (await started.counts(), erp.ledger) == ({"skipped": 3}, [])
    assert not (await started.step()).may_have_written


async def test_secrets_are_masked_in_rows_and_the_log_and_come_back_with_an_undo(erp, runtime):
    secret = "password=Tr0ub4dor-and-3"
    for sku in ("P1", "P2"):
        erp.products[sku]["note"] = secret
    started = await erp.apply(
        [{"sku": "P1", "note": "Gone"}, {"sku": "P2", "note": "Gone"}], {"sku": "{{sku}}", "note": "{{note}}"}
    )
    undo = await started.undo()
    await undo.decide()
    assert erp.products["P1"]["note"] == secret
    entries = await runtime.db.run(audit.list_call_entries, CallFilter({}, None, None), 1000)
    shown = [*await started.rows(), *await undo.rows(), *entries, await undo.report()]
    assert "Tr0ub4dor" not in "".join(each.model_dump_json() for each in shown)


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"arguments": {"sku": "{{code}}"}}, "no column code"),
        ({"arguments": {"sku": "P1"}}, "name no column"),
        ({"tool": "erp__get_product"}, "not a write"),
        ({"tool": "erp__nothing"}, "no tool named"),
    ],
)
async def test_a_bad_proposal_is_refused_with_its_cause(erp, more, cause):
    step = await (await erp.propose(erp.new_costs(2), **more)).step()
    assert step.status == "error"
    assert cause in step.result
    assert await erp.changes.list_owned(erp.user) == []


async def test_a_table_that_is_incomplete_or_too_long_is_refused(erp, monkeypatch):
    paged = {"products": erp.new_costs(3), "has_more": True, "total_count": 9}
    assert "incomplete" in (await (await erp.propose(paged)).step()).result
    monkeypatch.setattr(drafts, "MAX_ROWS", 2)
    assert "50,000 rows at most" in (await (await erp.propose(erp.new_costs(3))).step()).result


async def test_the_result_for_the_model_does_not_grow_with_the_rows(erp):
    async def refuse(arguments):
        return Result("No", is_error=True) if arguments["amount"] % 2 == 0 else None

    erp.on_write = refuse
    few, many = [await (await erp.apply(payments(*range(1, n)), *PAY)).step() for n in (5, 9)]
    assert len(few.result) == len(many.result)


@pytest.mark.slow
async def test_a_mail_merge_from_an_upload_is_one_approval(erp, runtime):
    await upload(runtime, "terms.txt", b"Thirty days.")
    await upload(
        runtime, "people.csv", b"Name,Mail,File\nKim,kim@example.com,terms.txt\nLee,lee@example.com,none.txt\n"
    )
    letter = {"to": "{{mail}}", "subject": "[{{name}}]", "body": "Dear {{Name}}", "attachments": ["{{file}}"]}
    proposal = {"tool": "mailer__send_mail", "table": "people", "arguments": letter, "reason": "New terms"}
    started = await erp.start("changes", "propose", proposal)
    assert (await started.step()).approval.warnings == []  # no model can have been misled by the upload
    kim, lee = await started.rows()
    assert kim.arguments == {
        "to": ["kim@example.com"],
        "subject": "[Kim]",
        "body": "Dear Kim",
        "attachments": ["terms.txt"],
    }
    assert (lee.status, "no file named none.txt" in lee.result) == ("denied", True)
    await started.decide()
    assert await started.statuses() == ["sent", "denied"]
    assert "outbox" in (await started.report()).notices[0]
    assert "outbox" in json.loads((await started.step()).result)["note"]


async def test_one_row_from_an_untrusted_table_asks_although_its_tool_is_allowed(erp):
    await erp.set("update_product", policy="allow")
    assert await (await erp.propose(erp.new_costs(1))).counts() == {"applied": 1}
    await erp.set("give_table", untrusted=True)
    assert await (await erp.propose([{"sku": "P2", "cost": 5}])).counts() == {"planned": 1}


async def test_a_deleted_user_takes_their_change_sets_along(erp, runtime):
    erp.user = await runtime.accounts.create("kim", "user")
    change = await (await erp.apply(erp.new_costs(2))).change()
    await runtime.db.run(lambda session: session.delete(session.get(UserRow, erp.user.id)))
    assert await runtime.db.run(queries.find_row, change.id, 1) is None
