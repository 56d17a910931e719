"""A request begins with the one before it, so that a provider can reuse what it has read."""

from itertools import pairwise

import pytest

from glassdesk.features.memories.service import Memories
from tests.support.in_process import add_server, ask
from tests.support.raw_server import tool

pytestmark = pytest.mark.slow


async def test_memories_go_before_the_users_words_and_stay_there_until_they_are_forgotten(runtime, admin, model):
    memories = runtime.service(Memories)
    peanuts, _replaced = await memories.add(admin, "I am allergic to peanuts")
    model.play("One", "Two", "Three")
    thread_id = (await ask(runtime, "Are there peanuts in it?")).thread_id
    await memories.add(admin, "My region is the north")
    await ask(runtime, "Sales in my region?", thread_id=thread_id)
    await memories.remove(admin, peanuts.id)
    await ask(runtime, "And in my region last year?", thread_id=thread_id)

    first, second, third = (request["messages"] for request in model.requests)
    assert second[:2] == first
    assert second[-1]["content"].endswith("</memories>\n\nSales in my region?")
    assert ("north" in second[-1]["content"], "allergic" in str(first), "allergic" in str(third)) == (True, True, False)


@pytest.mark.parametrize(("count", "changes"), [(60, 2), (300, 5)])
async def test_a_chat_that_ranges_widely_settles_on_one_offer_if_most_tools_fit(runtime, raw, model, count, changes):
    subjects = ["invoice", "weather", "payroll", "shipment", "calendar", "warehouse"]
    raw.replies["tools/list"] = {"tools": [tool(f"{each}_{n}") for each in subjects for n in range(count // 6)]}
    await add_server(runtime, "big", raw)
    model.play(*["Fine."] * 6)
    thread_id = None
    for subject in subjects:
        thread_id = (await ask(runtime, subject, thread_id=thread_id)).thread_id
        assert any(name.startswith(f"big__{subject}") for name in model.offered)

    assert sum(before["tools"] != after["tools"] for before, after in pairwise(model.requests)) == changes
    assert len(model.offered) <= 128
