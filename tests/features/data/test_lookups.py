"""One approval covers a lookup at an outside service for each row, and nothing that its card did not name."""

import asyncio
import json

import pytest

from tests.support.in_process import use
from tests.support.paged import NUMBER, TEXT, Erp, steps_of
from tests.support.scripted_model import Call

pytestmark = pytest.mark.slow

EACH_ROW = "import asyncio\nawait asyncio.gather(*[call('erp__list', id=row['id']) for row in rows])"
CATCHING = """
for row in rows:
    try:
        await call('erp__list', id=row['id'])
    except RuntimeError:
        pass
"""


@pytest.fixture
async def erp(runtime):
    erp = await Erp.added_to(runtime)
    erp.serve({"id": TEXT, "note": {}}, lambda id, **_others: {"id": id}, untrusted=True, outside=True)
    return erp


async def next_card(runtime, run, seen):
    async with asyncio.timeout(60):
        while True:
            for step in await steps_of(runtime, run):
                if step.status == "waiting" and step.approval.id not in seen:
                    return step.approval
            await asyncio.sleep(0.02)


@pytest.fixture
def run(runtime, admin, model):
    """Has a model run code on 30 rows, and answers each card in turn. Returns the code's step and the cards."""

    async def run_code(code, *decisions):
        table = await use(runtime, "data", "query", sql="SELECT 'P' || range AS id, 'secret' AS pay FROM range(30)")
        model.play(Call("sandbox__run_python", code=code, inputs={"rows": table.table}), "Done.")
        started = await runtime.sessions.start(admin, "Look them up.", caller="api")
        cards = {}
        for decision in decisions:
            card = await next_card(runtime, started, cards)
            cards[card.id] = " ".join(card.warnings)
            await runtime.gate.decide(admin, card.id, decision)
        await asyncio.wait_for(started.task, 60)
        return (await steps_of(runtime, started))[0], list(cards.values())

    return run_code


async def test_one_card_names_the_column_and_covers_all_its_rows(erp, run):
    step, (card,) = await run(EACH_ROW, "approve")
    assert "any of the 30 values in the column id" in card
    assert (step.status, step.complete, json.loads(step.result)["row_count"]) == ("ok", True, 30)


@pytest.mark.parametrize("other", ["id=rows[0]['pay']", "id='P1 secret'", "id='P1', note={'secret': None}"])
async def test_a_read_that_the_card_did_not_name_asks_again(erp, run, other):
    await run(f"await call('erp__list', id='P0')\nawait call('erp__list', {other})", "approve", "reject")
    assert erp.calls == [{"id": "P0"}]


async def test_one_rejection_ends_all_the_lookups(erp, run):
    step, _cards = await run(CATCHING, "reject")
    assert (step.status, step.complete, erp.calls) == ("ok", False, [])


async def test_an_admins_policy_still_asks_for_each_row(erp, run):
    await erp.set(policy="ask")
    step, _cards = await run(CATCHING.replace("in rows", "in rows[:2]"), "approve", "reject")
    assert (step.complete, erp.calls) == (False, [{"id": "P0"}])


async def test_one_card_covers_the_pages_of_prose(erp, run):
    erp.serve({"page": NUMBER}, lambda page: f"Page {page}.", untrusted=True, outside=True)
    step, (card,) = await run("[await call('erp__list', page=n) for n in range(1, 26)]", "approve")
    assert ("the other pages" in card, step.status, len(erp.calls)) == (True, "ok", 25)
