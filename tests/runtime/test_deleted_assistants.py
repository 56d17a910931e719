"""A deleted assistant's chats go on, and nothing that was under way gains a tool."""

import pytest

from glassdesk.agent.assistants import Assistant
from glassdesk.core.errors import NotFound
from glassdesk.features.routines.launcher import Launcher
from glassdesk.features.routines.work import Work
from glassdesk.store import servers
from tests.support.in_process import ask
from tests.support.scripted_model import Call
from tests.support.till import Till

CLERK = Assistant(name="clerk", instructions="You are the clerk.", tools=["till.pay"])


async def test_its_chat_goes_on_with_the_default_and_says_so_once(runtime, model):
    await runtime.assistants.save(CLERK)
    model.play("One.", "Two.", "Three.")
    thread_id = (await ask(runtime, assistant="clerk")).thread_id
    await runtime.assistants.remove("clerk")
    second, third = await ask(runtime, thread_id=thread_id), await ask(runtime, thread_id=thread_id)

    assert (second.answer, third.answer, third.notices) == ("Two.", "Three.", [])
    assert "Clerk has been deleted" in second.notices[0]
    assert CLERK.instructions not in model.requests[1]["messages"][0]["content"]


async def test_what_names_it_is_refused_as_a_schedule_does(runtime, admin):
    await runtime.assistants.save(CLERK)
    await runtime.assistants.remove("clerk")
    with pytest.raises(NotFound, match="clerk"):
        await runtime.service(Launcher).start(
            admin, Work(kind="prompt", target="Pay", assistant="clerk"), caller="schedule"
        )


async def test_a_waiting_run_is_finished_after_a_restart_with_no_further_tool(running, model):
    model.play(Call("till__pay", amount=5), Call("till__balance"), "Paid.")
    async with running() as runtime:
        await runtime.db.run(servers.put, {"till": {}})
        runtime.gate.catalogue.sources.append(Till(runtime))
        await runtime.assistants.save(CLERK)
        waiting = await ask(runtime, assistant="clerk")
        await runtime.assistants.remove("clerk")

    async with running() as runtime:
        runtime.gate.catalogue.sources.append(till := Till(runtime))
        admin = await runtime.accounts.first_admin()
        resumed = await runtime.sessions.take_up(waiting.id)
        await runtime.gate.decide(admin, waiting.steps[0].approval.id, "approve")
        await resumed.task
        run = await runtime.sessions.report(admin, waiting.id)

    assert (run.answer, [step.status for step in run.steps]) == ("Paid.", ["ok", "denied"])
    assert (till.payments, till.reads) == ([{"amount": 5}], 0)
    assert [name for name in model.offered if not name.startswith("desk__")] == ["till__pay"]
    assert "Clerk has been deleted" in run.notices[0]
