"""The building blocks, in workflows that a user has written."""

import asyncio
import json
import sys
import textwrap
from contextlib import asynccontextmanager
from dataclasses import replace

import pytest
from pydantic import BaseModel

from glassdesk.core.errors import Invalid
from glassdesk.features.routines.launcher import Launcher
from glassdesk.features.routines.work import Work
from glassdesk.store import servers
from glassdesk.workflows import Branch, Declared, Flow, Loop, Parallel, Stage, Stopped
from tests.support.in_process import ask
from tests.support.scripted_model import Call, Refusal, echo
from tests.support.till import Till

HEAD = """
import asyncio
from pydantic import BaseModel
from glassdesk.workflows import *

class Count(BaseModel):
    n: int

class Given(Inputs):
    amount: int = 1

async def pay(flow, amount):
    return (await flow.call("till", "pay", amount=amount)).value["payments"]

async def double(flow, n):
    return 2 * n

@workflow()
async def mine(flow: Flow, given: Given) -> Output:
    "Mine."
"""


@pytest.fixture
def having(running, tmp_path):
    """A runtime whose workflow `mine` has this body, and its till."""

    @asynccontextmanager
    async def start(body, after="", **files):
        (folder := tmp_path / "data" / "agents").mkdir(parents=True, exist_ok=True)
        for name in [name for name in sys.modules if name.startswith("glassdesk_agents_") and name.endswith(".mine")]:
            del sys.modules[name]  # as a new process would not have it
        files["mine.py"] = HEAD + textwrap.indent(textwrap.dedent(body), "    ") + after
        for name, text in files.items():
            (folder / name).write_text(text)
        async with running() as runtime:
            await runtime.db.run(servers.put, {"till": {}})
            runtime.gate.catalogue.sources.append(till := Till(runtime))
            await till.set("pay", policy="allow")
            yield runtime, till

    return start


async def play(runtime, **inputs):
    admin = await runtime.accounts.first_admin()
    run = await runtime.service(Launcher).start(
        admin, Work(kind="workflow", target="mine", inputs=inputs), caller="api"
    )
    await run.settled()
    return await runtime.sessions.report(admin, run.id)


async def test_stages_nest_and_a_chain_stops_at_its_check(having):
    body = """
        small = Check(lambda n: "Too much." if n > 5 else None)
        return Output(answer=str(await chain(flow, given.amount, double, small, pay)))
    """
    async with having(body) as (runtime, till):
        run, refused = await play(runtime, amount=2), await play(runtime, amount=3)
        with pytest.raises(Invalid, match="Amount: enter a whole number"):
            await play(runtime, amount="many")

    names = {step.id: step.tool for step in run.steps}
    assert [(step.kind, step.tool, names.get(step.parent_id)) for step in run.steps] == [
        ("tool", "mine", None),
        ("stage", "double", "mine"),
        ("stage", "pay", "mine"),
        ("tool", "pay", "pay"),
    ]
    assert (run.answer, [step.tool for step in run.changes]) == ("1", ["pay"])
    assert (refused.status, refused.error, till.payments) == ("failed", "Too much.", [{"amount": 4}])


async def test_votes_routes_workers_and_revisions(having):
    body = """
        async def odd(flow, n): return n % 2
        async def split(flow, n): return list(range(n))
        async def faults(flow, n): return ["small"] * (n < 100)
        async def grow(flow, n, faults): return n * 2
        tally, refined = await vote(flow, [double, odd, odd], 3), await refine(flow, faults, grow, 1)
        routed = await route(flow, odd, {0: odd, 1: double}, 7)
        pieces = await orchestrate(flow, split, double, given.amount)
        return Output(answer=repr((tally.winner, tally.is_unanimous, refined, routed, pieces)))
    """
    async with having(body) as (runtime, _till):
        run, too_many = await play(runtime, amount=3), await play(runtime, amount=9)

    assert run.answer == "(1, False, Refined(value=8, faults=['small'], revisions=3), 14, [0, 2, 4])"
    assert "split into 9 pieces" in too_many.error


async def test_a_value_of_the_wrong_shape_is_asked_for_again_with_its_fault(having, model):
    body = """
        count = await flow.ask(Count, "Count.", check=lambda count: "too few" if count.n < 3 else None)
        return Output(answer=str(count.n))
    """
    async with having(body) as (runtime, _till):
        model.play(Refusal(503), '{"n": "many"}', '{"n": 2}', 'Here:\n```json\n{"n": 3}\n```', *["No."] * 3)
        run, failed = await play(runtime), await play(runtime)

    assert "n: Input should be a valid integer" in model.requests[2]["messages"][-1]["content"]
    assert "too few" in model.requests[3]["messages"][-1]["content"]
    assert (run.answer, run.usage.input_tokens) == ("3", 30)
    assert "no valid answer in 3 tries" in failed.error


async def test_after_a_restart_no_step_is_done_again_whichever_branch_was_first(having, model):
    body = """
        count = await flow.ask(Count, "Count.")
        async def slow(flow):
            await asyncio.sleep(0.2)
            return await pay(flow, 1)
        paid = await flow.parallel(slow, staged(pay, count.n))
        await flow.call("till", "balance")
        return Output(answer=str((*paid, await pay(flow, 3))))
    """
    async with having(body) as (runtime, till):
        model.play('{"n": 2}')
        await till.set("balance", policy="ask")
        run, before = await play(runtime), till.payments
    async with having(body.replace("0.2", "0")) as (runtime, till):
        admin = await runtime.accounts.first_admin()
        resumed = await runtime.sessions.take_up(run.id)
        await runtime.gate.decide(admin, run.steps[-1].approval.id, "approve")
        await resumed.task
        run = await runtime.sessions.report(admin, run.id)

    assert (before, till.payments, len(model.requests)) == ([{"amount": 2}, {"amount": 1}], [{"amount": 3}], 1)
    assert (run.answer, {step.status for step in run.steps}) == ("(2, 1, 1)", {"ok"})


async def test_a_workflow_that_has_changed_across_a_restart_stops(having):
    async with having('await pay(flow, 1)\nawait flow.call("till", "balance")') as (runtime, till):
        await till.set("balance", policy="ask")
        run = await play(runtime)
    async with having('await flow.call("till", "search")\nawait pay(flow, 1)') as (runtime, till):
        await (await runtime.sessions.take_up(run.id)).task
        run = await runtime.sessions.report(await runtime.accounts.first_admin(), run.id)

    assert ("has changed" in run.error, till.payments, run.steps[-1].status) == (True, [], "cancelled")


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("1 / 0", "ZeroDivisionError: division by zero (mine.py:21)"),
        ("await asyncio.gather(pay(flow, 1), pay(flow, 2))", "need flow.parallel"),
        ('while True: await flow.call("till", "balance")', "more than 25 tool calls"),
        ('await flow.call("till", "steal")', "no tool named steal"),
    ],
)
async def test_a_faulty_workflow_says_why(having, body, said):
    async with having(body) as (runtime, _till):
        assert said in (await play(runtime)).error


async def test_the_agent_calls_a_workflow_and_reads_only_its_output(having, model):
    async with having("return Output(answer=f'Paid {await flow.stage(pay, given.amount)}')") as (runtime, till):
        model.play(Call("workflows__mine", amount=5), echo, "Yes.")
        run = await ask(runtime)
        await ask(runtime, thread_id=run.thread_id)

    assert (run.answer, [step.tool for step in run.changes]) == ('The tool said: {"answer":"Paid 1"}', ["pay"])
    assert "till__pay" not in json.dumps(model.requests[-1]["messages"])
    assert till.payments == [{"amount": 5}]


async def test_stop_ends_every_open_step_and_sends_nothing(having):
    async with having("await sections(flow, pay, [1, 2])") as (runtime, till):
        await till.set("pay", policy="ask")
        run, admin = await play(runtime), await runtime.accounts.first_admin()
        assert [step.approval.origins["amount"].source for step in run.steps if step.approval] == [None, None]
        await asyncio.wait_for(runtime.sessions.cancel(admin, id=run.id), 10)
        run = await runtime.sessions.report(admin, run.id)

    assert ({step.status for step in run.steps}, till.payments) == ({"cancelled"}, [])


async def test_broken_files_are_reported_and_the_rest_work(having):
    files = {"syntax.py": "def (", "empty.py": "", "exits.py": "raise SystemExit(3)", "odd.md": "---\ntool: x\n---\nHi"}
    files |= {"tight.md": "---\ntools:[till]\n---\nHi", "open.md": "---\ntools: [till]\nHi", "ticket_triage.py": "("}
    async with having("return Output(answer='Fine')", **files) as (runtime, _till):
        problems = {path.name: problem for path, problem in runtime.library.problems.items()}
        assert (await play(runtime)).answer == "Fine"
        assert "ticket_triage" not in runtime.library.workflows

    assert problems.keys() == files.keys()
    assert (problems["odd.md"], problems["exits.py"]) == (
        "tool: Extra inputs are not permitted",
        "SystemExit: 3 (exits.py:1)",
    )


@pytest.mark.parametrize("body", ["sys.exit(1)", "await flow.parallel(lambda flow: sys.exit(1))"])
async def test_a_workflow_cannot_end_the_server(having, body):
    async with having(f"import sys; {body}") as (runtime, _till):
        assert "SystemExit" in (await play(runtime)).error


async def test_a_digest_covers_the_workflows_that_one_calls(having):
    digests = []
    for inner in ("1", "2"):
        other = {"inner.py": f"{HEAD}    return {inner}"}
        async with having("await flow.call('workflows', 'inner')", **other) as (runtime, _till):
            digests.append(runtime.library.digest_of("mine"))

    assert digests[0] != digests[1]


async def test_the_model_is_told_the_day_where_its_user_is(runtime, admin, model):
    for zone in ("Pacific/Kiritimati", "Pacific/Pago_Pago"):  # 25 hours apart
        model.play("Hi")
        run = await runtime.sessions.start(replace(admin, timezone=zone), "Hi", caller="api")
        await run.task
        assert f", {run.ctx.today}." in model.requests[0]["messages"][0]["content"]


async def test_an_assistant_has_its_own_instructions_tools_and_model(having, model):
    clerk = "---\ntools: [till.bal*]\nmodel: openai:other\n---\nYou are a clerk."
    async with having("pass", **{"clerk.md": clerk}) as (runtime, till):
        model.play(Call("till__pay", amount=1), "No.", "Still me.")
        run = await ask(runtime, assistant="clerk")
        await ask(runtime, thread_id=run.thread_id)

    assert (run.steps[0].status, till.payments, model.offered) == ("denied", [], ["till__balance"])
    assert (model.requests[-1]["model"], model.requests[-1]["messages"][0]["content"][:16]) == (
        "other",
        "You are a clerk.",
    )


class Order(BaseModel): ...


class Price(BaseModel): ...


class Open(Stage): ...


class Paid(Stage): ...


async def quote(flow: Flow, order: Order) -> Price: ...
async def charge(flow: Flow, price: Price) -> Paid | Open: ...
async def remind(flow: Flow, bill: Open) -> Paid | Open: ...


def is_dear(price: Price) -> bool: ...


@pytest.mark.parametrize(
    ("parts", "said"),
    [
        (lambda: [charge], "charge needs Price"),
        (lambda: [Parallel(quote, charge)], "charge needs Price"),
        (lambda: [quote, charge], "The end needs Paid"),
        (lambda: [quote, charge, remind], "remind needs Open"),
        (lambda: [Branch(is_dear, quote)], "is_dear needs Price"),
        (lambda: [quote, Branch(is_dear, charge), Loop(remind, until=Paid, at_most=2)], "remind needs Open"),
        (lambda: [Loop(quote, until=Paid, at_most=2)], "waits for Paid"),
        (lambda: [lambda flow, order: None], "needs a class"),
    ],
)
def test_a_declared_shape_is_checked_for_missing_inputs_before_it_runs(parts, said):
    with pytest.raises(Stopped, match=said):
        Declared(Order, Paid, *parts())


async def test_a_declared_branch_and_a_bounded_loop(having):
    body = "return await SHAPE.run(flow, given)"
    shape = """
async def start(flow: Flow, given: Given) -> Count: return Count(n=given.amount)
async def halve(flow: Flow, count: Count) -> Count: return Count(n=count.n // 2)
async def one(flow: Flow) -> Output: return Output(answer="one")
async def none(flow: Flow) -> Output: return Output(answer="none")
def is_small(count: Count) -> bool: return count.n < 2
def is_some(count: Count) -> bool: return count.n > 0
SHAPE = Declared(Given, Output, start, Loop(halve, until=is_small, at_most=3), Branch(is_some, one, none))
"""
    async with having(body, after=shape) as (runtime, _till):
        runs = [await play(runtime, amount=amount) for amount in (15, 0, 16)]

    assert [run.answer or run.error for run in runs] == ["one", "none", "is_small was not reached in 3 rounds."]
