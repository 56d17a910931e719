"""A standing approval covers a change set within its bounds, and a rule can test its rows and moves."""

import pytest

from glassdesk.features.routines.work import Work
from glassdesk.features.schedules.standing_approval import Scope
from tests.support.erp import SET_COST, Erp
from tests.support.in_process import upload
from tests.support.routine_jobs import Job
from tests.support.scripted_model import Call

BOUNDED = Scope(
    server="erp", tool="update_product", pinned={}, varying=["sku", "cost"], max_rows=3, max_move_percent=10
)


@pytest.fixture
async def erp(runtime):
    return await Erp().join(runtime)


async def prove_reader(erp):
    await (await erp.write(sku="P40", cost=150)).decide()
    erp.ledger.clear()


@pytest.mark.slow
async def test_a_change_set_goes_unasked_only_within_the_bounds(planner, runtime, erp, model):
    schedule = await planner.add(approval=BOUNDED)

    async def propose(*costs):
        lines = [f"P{number},{cost}" for number, cost in enumerate(costs, 1)]
        name = f"list{planner.firings}"
        await upload(runtime, f"{name}.csv", "\n".join(["sku,cost", *lines]).encode())
        model.play(
            Call("changes__propose", tool="erp__update_product", table=name, arguments=SET_COST, reason="New"), "Done."
        )
        return await planner.fire(schedule)

    assert (await propose(103, 104)).status == "waiting", "nothing has proved the field yet"
    await prove_reader(erp)
    assert (await propose(103, 1040)).status == "waiting"
    assert (await propose(103, 104, 105, 106)).status == "waiting"
    assert erp.ledger == []
    covered = await propose(103, 104, 105)
    assert (covered.status, [erp.cost(sku) for sku in ("P1", "P2", "P3")]) == ("done", [103, 104, 105])
    assert "standing approval" in (await planner.report(covered)).steps[0].rule

    await planner.decide(await propose(500, 106), "reject")
    assert (await planner.read(schedule)).past_runs[0].status == "rejected"
    await erp.add_rule("ask", "update_product", "cost", "above", "105", approvers="Finance")
    assert ((await propose(106, 107)).status, erp.cost("P1")) == ("waiting", 103)


@pytest.mark.slow
async def test_a_scheduled_routine_applies_each_new_price_list_within_its_bounds(planner, runtime, erp, till, model):
    job = Job(runtime, planner.user, till, model)
    propose = Call("changes__propose", tool="erp__update_product", table="prices_1", arguments=SET_COST, reason="New")
    await job.record("Apply this", [], propose, files=[await upload(runtime, "prices-1.csv", b"sku,cost\nP1,103\n")])
    work = Work(kind="routine", target="Mine")
    (suggestion,) = await planner.service.grants.suggest(planner.user, work)
    scope = suggestion.scope.model_copy(update={"max_rows": 3, "max_move_percent": 10})
    schedule = await planner.add(work, approval=scope, files=["prices-*.csv"])

    await upload(runtime, "prices-2.csv", b"COST,SKU\n104,P2\n105,P3\n")
    assert ((await planner.fire(schedule)).status, erp.cost("P2"), erp.cost("P3")) == ("done", 104, 105)
    assert "no new file" in (await planner.fire(schedule)).error
    await upload(runtime, "prices-3.csv", b"sku,cost\nP2,1040\n")
    assert ((await planner.fire(schedule)).status, erp.cost("P2")) == ("waiting", 104)


async def test_the_bounds_hold_for_a_single_write_too(planner, erp, model):
    await prove_reader(erp)
    schedule = await planner.add(approval=BOUNDED)
    model.play(Call("erp__update_product", sku="P1", cost=110), "Done.", Call("erp__update_product", sku="P2", cost=9))

    assert [(await planner.fire(schedule)).status for _time in range(2)] == ["done", "waiting"]
    assert erp.ledger == [{"sku": "P1", "cost": 110}]


async def test_rules_test_the_rows_of_a_set_and_the_move_of_a_single_write(erp):
    await erp.add_rule("deny", "update_product", "", "rows_above", "2")
    await erp.add_rule("deny", "update_product", "cost", "moves_more_than", "20%")
    assert await (await erp.propose(erp.new_costs(3))).counts() == {"denied": 3}
    assert await (await erp.propose(erp.new_costs(2))).counts() == {"planned": 2}

    await erp.set("update_product", policy="allow")
    unproved = await erp.write(sku="P5", cost=110)
    assert (await unproved.step()).status == "waiting"
    await unproved.decide()
    writes = [await erp.write(sku=sku, cost=cost) for sku, cost in [("P6", 110), ("P7", 1070), ("P99", 1)]]
    assert [(await write.step()).status for write in writes] == ["ok", "denied", "denied"]
