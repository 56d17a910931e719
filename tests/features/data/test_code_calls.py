"""Code in the sandbox calls reads, gets round nothing, and never passes a part off as the whole."""

import asyncio
import json
from datetime import timedelta

import pytest
from sqlmodel import select

from glassdesk.agent.assistants import Assistant
from glassdesk.core.errors import GlassdeskError
from glassdesk.core.tools import Result, short_id
from glassdesk.features.data import patient_reads, sandbox
from glassdesk.gate import nested_reads
from glassdesk.gate.request import Call as GateCall
from glassdesk.store import limits, policies
from glassdesk.store.rules import NewRule
from glassdesk.store.tables.gate import AuditRow
from glassdesk.toolbox.jobs import runner
from glassdesk.wiring import build_runtime
from tests.support.in_process import ask, scripted_settings, use
from tests.support.paged import NUMBER, ROWS, TEXT, Erp, by_cursor, rows_from, steps_of
from tests.support.scripted_model import Call

pytestmark = pytest.mark.slow

GATHER = "import asyncio\nawait asyncio.gather(*[call('erp__list', id=n) for n in range({})])"
CATCHING = """
rows = []
for n in range(3):
    try:
        rows.append(await call('erp__list', id=n))
    except RuntimeError as error:
        rows.append({'error': str(error)})
rows
"""


@pytest.fixture
async def erp(runtime):
    erp = await Erp.added_to(runtime)
    erp.serve({"id": NUMBER}, lambda id: {"id": id})
    return erp


async def run(runtime, code, **more):
    return await use(runtime, "sandbox", "run_python", code=code, **more)


async def start(runtime, code, **more):
    call = GateCall("sandbox", "run_python", {"code": code})
    return await runtime.sessions.start_call(await runtime.accounts.first_admin(), call, caller="api", **more)


async def outcomes_in_log(runtime):
    outcomes = select(AuditRow.status).filter_by(server="erp", phase="outcome").order_by(AuditRow.id)
    return await runtime.db.run(lambda session: list(session.exec(outcomes)))


async def test_a_thousand_calls_are_one_step_whose_records_are_a_table(runtime, erp, model):
    under_way, counts = set(), []

    async def look_up(id):
        under_way.add(id)
        counts.append(len(under_way))
        await asyncio.sleep(0.01)
        under_way.remove(id)
        return {"id": id}

    erp.serve({"id": NUMBER}, look_up)
    model.play(Call("sandbox__run_python", code=GATHER.format(1001)), "Done.")
    (step,) = (await ask(runtime)).steps
    total = await use(runtime, "data", "query", sql=f"SELECT sum(id) AS n FROM {step.table}")

    assert (step.complete, json.loads(total.result)["rows"]) == (True, [{"n": 500_500}])
    assert 1 < max(counts) <= 8
    assert step.log[-1] == "Calls by the code: 1001. Failed: 0."
    assert await outcomes_in_log(runtime) == ["ok"] * 1001


async def test_results_are_masked_json_with_every_digit_or_else_text(runtime, erp):
    exact = '{"id": 123456789012345678901, "sum": 1234567890.123456789012, "password": "hunter2-x9"}'
    replies = [exact, "In stock.", '{"a": 1}\n{"a": 2}', json.dumps({"long": "word " * 30_000})]
    erp.serve({"id": NUMBER}, lambda id: replies[id], untrusted=True)
    code = "a, b, c, d = [await call('erp__list', id=n) for n in range(4)]\n"
    step = await run(runtime, code + "[a['id'] + 1, a['sum'], 'hunter2' in a['password'], b, c, len(d['long'])]")

    expected = [123456789012345678902, "1234567890.123456789012", False, "In stock.", [{"a": 1}, {"a": 2}], 150_000]
    assert (json.loads(step.result)["value"], step.untrusted) == (expected, True)


@pytest.mark.parametrize(
    ("code", "said"),
    [
        (GATHER.format(5001), "may make 5000 calls"),
        ("[call('erp__list', id=1)]", "put await before it"),
        ("await call('erp__list', {'id': 1})", "name=value"),
        ("await call('erp__list', id=['a' * 90_000] * 90_000)", "longer than 100000"),
        ("await call('list')", "SERVER__TOOL"),
        ("await call('sandbox__run_python', code='1')", "call it by itself"),
    ],
)
async def test_a_wrong_use_is_refused_with_its_cause(runtime, erp, code, said):
    step = await run(runtime, code)
    assert (step.status, said in step.result, erp.calls) == ("error", True, [])


@pytest.mark.parametrize(
    ("settings", "said"), [({"effect": "write", "policy": "allow"}, "only reads"), ({"policy": "deny"}, "not allow")]
)
async def test_a_refusal_can_be_caught_and_the_output_is_then_incomplete(runtime, erp, settings, said):
    await erp.set(**settings)
    step = await run(runtime, CATCHING)
    assert (step.status, step.complete, erp.calls) == ("ok", False, [])
    assert said in json.loads(step.result)["rows"][0]["error"]


async def test_an_assistants_code_reads_only_its_own_tools(runtime, erp, model):
    await runtime.assistants.save(Assistant(name="clerk", instructions="You are the clerk.", tools=["sandbox"]))
    model.play(Call("sandbox__run_python", code=CATCHING), "Done.")
    (step,) = (await ask(runtime, assistant="clerk")).steps
    assert ("does not have that tool" in step.result, erp.calls) == (True, [])


BY_CURSOR = "page = await call('erp__list')\nwhile page['next_cursor']:\n"
BY_CURSOR += "    page = await call('erp__list', cursor=page['next_cursor'])"


@pytest.mark.parametrize(
    ("argument", "code", "is_complete"),
    [
        ("cursor", "len((await call('erp__list'))['items'])", False),
        ("cursor", BY_CURSOR, True),
        ("offset", f"[await call('erp__list', offset=n) for n in (0, 10, 20, {len(ROWS)})]", True),
        ("offset", f"[await call('erp__list', offset=n) for n in (0, 20, {len(ROWS)})]", False),
    ],
)
async def test_a_list_is_whole_only_if_all_its_pages_were_read(runtime, erp, argument, code, is_complete):
    if argument == "cursor":
        erp.serve({"cursor": TEXT}, by_cursor)
    else:
        erp.serve({"offset": NUMBER}, lambda offset: rows_from(offset))
    step = await run(runtime, code)
    assert (step.status, step.complete) == ("ok", is_complete)


async def test_a_query_from_code_needs_no_second_slot_and_its_first_rows_are_not_all(runtime, monkeypatch):
    monkeypatch.setattr(runner, "MAX_RUNNING_FOR_EACH_USER", 1)
    step = await run(runtime, "len((await call('data__query', sql='FROM range(200)'))['rows'])")
    assert (json.loads(step.result)["value"], step.complete) == (100, False)


async def test_a_rate_limit_is_waited_out_in_none_of_the_codes_time(runtime, erp, monkeypatch):
    monkeypatch.setattr(patient_reads, "FIRST_WAIT_SECONDS", 0.6)
    monkeypatch.setattr(sandbox, "SECONDS", 0.5)
    replies = [Result("Too many requests", is_error=True), Result("There is no invoice 429.", is_error=True)]
    erp.serve({"id": NUMBER}, lambda id: replies.pop(0))
    step = await run(runtime, "await call('erp__list', id=429)")
    assert ("no invoice 429" in step.result, len(erp.calls)) == (True, 2)


async def test_a_read_waits_for_approval_and_code_cannot_ask_without_end(runtime, erp, admin, monkeypatch):
    monkeypatch.setattr(nested_reads, "MAX_ASKED", 1)
    await erp.set(policy="ask")
    started = await start(runtime, CATCHING)
    outer, read = await steps_of(runtime, started)
    assert (read.status, read.parent_id, erp.calls) == ("waiting", outer.id, [])

    await runtime.gate.decide(admin, read.approval.id, "approve")
    await started.task
    outer, read = await steps_of(runtime, started)
    assert (erp.calls, outer.complete, "may not ask again" in outer.result) == ([{"id": 0}], False, True)


async def test_a_read_that_needs_a_second_approver_waits_for_one(runtime, erp, admin):
    boss = await runtime.accounts.create("boss", "member", groups=["finance"])
    rule = NewRule(server="erp", tool="list", conditions=[], policy="ask", approvers="finance")
    await runtime.db.run(policies.put_rule, rule, None, None)
    started = await start(runtime, GATHER.format(1))
    _outer, read = await steps_of(runtime, started)

    with pytest.raises(GlassdeskError):
        await runtime.gate.decide(admin, read.approval.id, "approve")
    assert erp.calls == []
    await runtime.gate.decide(boss, read.approval.id, "approve")
    await started.task
    assert erp.calls == [{"id": 0}]


@pytest.mark.parametrize(("effect", "calls"), [("read", 3), ("write", 0)])
async def test_in_a_rehearsal_code_reads_and_still_cannot_write(runtime, erp, effect, calls):
    await erp.set(effect=effect, policy="allow")
    (step,) = await steps_of(runtime, await start(runtime, CATCHING, mode="rehearsal"))
    assert (len(erp.calls), step.complete) == (calls, bool(calls))


async def test_code_cannot_have_a_placeholder_put_back_into_a_read(runtime, erp):
    erp.serve({"password": TEXT}, lambda password="": {"password": "hunter2-x9", "length": len(password)})
    step = await run(runtime, "await call('erp__list', password=(await call('erp__list'))['password'])")
    assert (step.status, erp.calls) == ("error", [{}])


async def test_an_admins_daily_limit_stops_the_codes_reads(runtime, erp):
    await erp.set(daily_limit={"argument": "id", "max": 2})
    step = await run(runtime, CATCHING)
    assert (erp.calls, step.complete) == ([{"id": 0}, {"id": 1}], False)


async def test_an_admins_calls_a_minute_are_waited_out(runtime, erp, monkeypatch):
    async def let_the_minute_pass(_backoff, _refusal):
        monkeypatch.setattr(limits, "MINUTE", timedelta(0))
        return True

    monkeypatch.setattr(patient_reads.Backoff, "wait", let_the_minute_pass)
    await erp.set(calls_per_minute=2)
    step = await run(runtime, CATCHING)
    assert (step.complete, await outcomes_in_log(runtime)) == (True, ["ok", "ok", "denied", "ok"])


async def test_sql_reads_every_digit_of_a_table_that_code_made(runtime):
    made = await run(runtime, "[{'id': 92001234567890123400 + n} for n in range(3)]")
    found = await use(runtime, "data", "query", sql=f"SELECT max(id) AS id FROM {made.table}")
    assert json.loads(found.result)["rows"] == [{"id": 92001234567890123402}]


@pytest.mark.parametrize(
    ("words", "sent"),
    [
        ("['yes', 'no']", ["yes", "no"]),
        ("['yes', 'salaries']", ["yes"]),
        ("['yes', 'yes']", ["yes"]),
        ("['yes', ' '.join(['no', 'yes', 'no'])]", ["yes"]),
    ],
)
async def test_only_typed_words_that_stand_in_the_code_go_outside_unasked(runtime, erp, model, words, sent):
    erp.serve({"words": TEXT}, lambda words: "Found.", untrusted=True, outside=True)
    model.play(Call("sandbox__run_python", code=f"[await call('erp__list', words=w) for w in {words}]"), "Done.")
    done = await ask(runtime, "Say yes or no.")
    assert ([call["words"] for call in erp.calls], done.status == "waiting") == (sent, len(sent) < 2)


async def test_typed_words_that_an_untrusted_table_of_another_chat_chooses_wait(runtime, erp, model):
    table = await use(runtime, "data", "query", sql="SELECT 7 AS pay")
    erp.serve({"words": TEXT}, lambda words: "Found.", outside=True)
    code = "await call('erp__list', words='yes' if t[0]['pay'] > 5 else 'no')"
    model.play(Call("sandbox__run_python", code=code, inputs={"t": short_id(table.id)}))
    _outer, read = (await ask(runtime, "Say yes or no.")).steps
    assert (read.status, read.rule, erp.calls) == ("waiting", "After an untrusted source", [])


def hang_on_first(erp):
    reached = asyncio.Event()

    async def answer(id):
        if id == 0:
            reached.set()
            await asyncio.Event().wait()
        await reached.wait()
        return Result("No such record.", is_error=True)

    erp.serve({"id": NUMBER}, answer)
    return reached


async def test_a_read_that_the_code_leaves_behind_is_ended(runtime, erp):
    hang_on_first(erp)
    step = await run(runtime, GATHER.format(2))
    assert ("No such record" in step.result, await outcomes_in_log(runtime)) == (True, ["error", "cancelled"])


async def test_stopping_ends_the_code_and_its_read(runtime, erp, admin):
    reached = hang_on_first(erp)
    started = await start(runtime, GATHER.format(1))
    await reached.wait()
    await runtime.sessions.cancel(admin)
    (step,) = await steps_of(runtime, started)
    assert (step.status, await outcomes_in_log(runtime)) == ("cancelled", ["cancelled"])


async def test_after_a_restart_the_code_begins_again(tmp_path, model, migrated):
    async with build_runtime(scripted_settings(tmp_path, model)).running() as runtime:
        reached = hang_on_first(await Erp.added_to(runtime))
        started = await start(runtime, GATHER.format(1))
        await reached.wait()
    async with build_runtime(scripted_settings(tmp_path, model)).running() as runtime:
        erp = Erp(runtime)
        erp.serve({"id": NUMBER}, lambda id: {"id": id})
        runtime.gate.catalogue.sources.append(erp)
        (step,) = await steps_of(runtime, await runtime.sessions.take_up(started.id))
        assert (step.complete, json.loads(step.result)["rows"]) == (True, [{"id": 0}])
        assert await outcomes_in_log(runtime) == ["cancelled", "ok"]


async def test_the_job_exits_cleanly_after_calls_and_random_numbers(runtime, erp):
    code = "import random\nlook_up = call\n(await look_up('erp__list', id=random.randint(1, 1)))['id']"
    assert [(await run(runtime, code)).result for _attempt in range(3)] == ['{"value": 1}'] * 3
