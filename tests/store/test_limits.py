"""Limits count the calls that were made before they were set."""

import asyncio

from glassdesk.core.tools import BadReply, NoReply, Result
from glassdesk.features.policy.service import PolicyAdmin
from tests.support.in_process import ask
from tests.support.scripted_model import Call


async def test_a_daily_sum_counts_the_calls_made_before_it_was_set(runtime, till, admin, model):
    other = await runtime.accounts.create("other", "member", None, [])
    await till.set("pay", policy="allow")
    till.replies = ["Paid", BadReply("it was cut"), NoReply("it ended"), Result("No funds", is_error=True)]
    model.play(Call("till__pay", amount=4), Call("till__pay", amount=1), "Paid")
    await runtime.sessions.delete_thread(admin, (await ask(runtime)).thread_id)
    for user, mode, amount in [(admin, "live", 3), (admin, "live", 50), (admin, "rehearsal", 50), (other, "live", 50)]:
        await till.use(user, "pay", mode, amount=amount)
    await till.set("pay", daily_limit={"argument": "amount", "max": 10})

    assert "2 is left today" in (await till.use(admin, "pay", amount=3)).result
    assert [(await till.use(admin, "pay", amount=1)).status for _call in range(3)] == ["ok", "ok", "denied"]


async def test_a_daily_sum_counts_a_write_that_is_still_under_way(till, admin):
    arrived, finish = asyncio.Event(), asyncio.Event()

    async def slowly(context):
        arrived.set()
        await finish.wait()
        return Result("Paid")

    await till.set("pay", policy="allow")
    till.replies = [slowly]
    first = asyncio.create_task(till.use(admin, "pay", amount=9))
    await arrived.wait()
    await till.set("pay", daily_limit={"argument": "amount", "max": 10})
    during = await till.use(admin, "pay", amount=2)
    finish.set()
    await first

    assert "1 is left today" in during.result
    assert "1 is left today" in (await till.use(admin, "pay", amount=2)).result


async def test_a_daily_sum_that_moves_to_another_argument_counts_that_one(till, admin):
    await till.set("pay", policy="allow", daily_limit={"argument": "amount", "max": 100})
    await till.use(admin, "pay", amount=1, fee=7)
    await till.set("pay", daily_limit={"argument": "fee", "max": 10})
    assert "3 is left today" in (await till.use(admin, "pay", amount=1, fee=4)).result
    await till.use(admin, "pay", amount=90, fee=1)
    await till.set("pay", daily_limit={"argument": "amount", "max": 100})
    assert "9 is left today" in (await till.use(admin, "pay", amount=10, fee=0)).result


async def test_calls_a_minute_count_those_made_before_the_limit_but_not_those_refused(runtime, till, admin):
    await till.set("pay", policy="deny")
    for tool in ("balance", "balance", "pay"):
        await till.use(admin, tool)
    await till.set("balance", calls_per_minute=2)
    await runtime.service(PolicyAdmin).change_controls({"calls_per_minute": 3})
    statuses = [(await till.use(admin, tool)).status for tool in ("balance", "search", "search")]
    assert statuses == ["denied", "ok", "denied"]
