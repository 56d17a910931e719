"""What one user may ask of the server is limited. `benchmarks/isolation` shows that nobody else waits meanwhile."""

import pytest

from benchmarks.isolation.__main__ import file_for_case, tools_without_a_case
from glassdesk.core.tools import File, Result
from glassdesk.gate.request import Call as GateCall
from glassdesk.store import accounts, files, threads
from tests.support.in_process import ask, use
from tests.support.post_office import LETTER
from tests.support.scripted_model import Call

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("['a' * 1000000] * 50000", "larger than 20 MB"),
        ("[{'cell': ['a' * 1000000] * 50000}]", "larger than 20 MB"),
        ("x = [1]\nfor i in range(60):\n    x = [x, x]\nx", "larger than 20 MB"),
        ("x = 1\nfor i in range(101):\n    x = [x]\nx", "nested more than 100 deep"),
        ("while True:\n    print('a' * 1000000)", "may print a million"),
    ],
)
async def test_python_cannot_return_or_print_without_bound(runtime, code, said):
    step = await use(runtime, "sandbox", "run_python", code=code)
    assert (step.status, said in step.result, step.files) == ("error", True, [])


async def test_an_argument_whose_schema_states_no_length_has_a_limit(runtime):
    within = await use(runtime, "memories", "recall", query="a" * 100_000)
    past = await use(runtime, "memories", "recall", query="a" * 100_001)
    assert (within.status, past.status, "longer than 100000" in past.result) == ("ok", "error", True)


async def test_words_are_found_in_a_long_result_in_any_case_and_at_their_place(runtime, model):
    code = "'İ' * 999_980 + 'a' * 100_000 + 'Ende' + 'z' * 500"
    model.play(Call("sandbox__run_python", code=code), "Done.")
    first = await ask(runtime)
    model.play(Call("desk__read_result", result=first.steps[0].id[-9:], find="A" * 99_000 + "ENDE"), "Done.")
    second = await ask(runtime, thread_id=first.thread_id)

    place = len('{"value": "') + 999_980 + 1000
    assert f"[Characters {place - 200} to" in second.steps[0].result


def labelled(size):
    return Result("Done.", files=[File("label.bin", "application/octet-stream", bytes(size))])


async def test_a_read_past_the_quota_is_refused_until_its_user_makes_room(runtime, till, admin, monkeypatch):
    monkeypatch.setattr(files, "MAX_RESULT_BYTES", 1000)
    till.replies = [labelled(600)] * 4
    other = await runtime.db.run(accounts.add, "bo", "member", None, [])
    first = await runtime.sessions.start_call(admin, GateCall("till", "balance", {}), caller="api")
    await first.task
    refused = await till.use(admin, "balance")

    assert (refused.status, refused.files, "delete some chats" in refused.result) == ("error", [], True)
    assert (await till.use(other, "balance")).status == "ok"
    await runtime.db.run(threads.remove, admin.id, (await runtime.sessions.report(admin, first.id)).thread_id)
    assert (await till.use(admin, "balance")).status == "ok"


async def test_a_sent_write_keeps_its_outcome_past_the_quota_and_the_next_is_not_sent(runtime, till, monkeypatch):
    monkeypatch.setattr(files, "MAX_RESULT_BYTES", 1000)
    till.replies = [labelled(1500)]
    sent = await use(runtime, "till", "pay", amount=1)
    refused = await use(runtime, "till", "pay", amount=2)

    assert (sent.status, sent.result, [file.size for file in sent.files]) == ("ok", "Done.", [1500])
    assert (refused.status, refused.approval, till.payments) == ("denied", None, [{"amount": 1}])


async def test_a_mail_whose_attachment_is_missing_is_refused_before_anyone_is_asked(runtime):
    step = await use(runtime, "mailer", "send_mail", **LETTER, attachments=["missing.pdf"])
    assert (step.status, step.approval, "no file named missing.pdf" in step.result) == ("error", None, True)


async def test_a_failed_call_is_no_source_for_the_arguments_that_it_repeats(runtime, till, model):
    till.replies = [Result("There is no order 4711, and the nearest is 47110.", is_error=True)]
    model.play(Call("till__search", words="4711"), "They cost $4711 and $47110.")
    run = await ask(runtime)
    assert [figure.source for figure in run.figures] == [None, run.steps[0].id]


async def test_the_benchmark_has_a_case_for_each_built_in_tool():
    missing = await tools_without_a_case()
    assert missing == [], "\n".join(f'Add a `@case("{name}", ...)` to {file_for_case(name)}.' for name in missing)
