"""A write is only said to have been sent, and stays in its chat whatever is edited."""

import json

import pytest

from glassdesk.core.events import RunEnded, StepEvent
from glassdesk.core.steps import Step
from glassdesk.faces.agent_replies import describe_run
from glassdesk.faces.chat.transcript import Transcript
from glassdesk.features.history.service import History
from glassdesk.store import records
from glassdesk.web.views.receipts import receipt_of
from glassdesk.web.views.wording import headline_of
from tests.support.in_process import ask
from tests.support.scripted_model import Call

REFUSAL = "Error: the period is locked"
SENT = f"Sent: Till · Pay (Amount: 195, To: Ana). The server answered: “{REFUSAL}”"


def written(result, **fields):
    arguments = {"amount": 195, "to": "Ana"}
    fields = {"arguments": arguments, "status": "ok", "may_have_written": True} | fields
    return Step(id="s", server="till", tool="pay", result=result, **fields)


async def exported(runtime, user, thread_id, format):
    return (await runtime.service(History).export(user, thread_id, format)).content.decode()


def test_a_write_gets_no_tick_and_shows_the_servers_words():
    transcript = Transcript()
    transcript.add([StepEvent(run_id="r", seq=1, type="step_ended", step=written(REFUSAL))])
    transcript.add([RunEnded(run_id="r", seq=2, status="done")])

    shown = transcript.messages["s"]
    assert (shown["name"], shown["metadata"]["icon"]) == (f"Till · Pay · 195, Ana · sent · “{REFUSAL}”", "send")
    (line,) = transcript.elements["receipt-r"]["props"]["lines"]
    assert line.pop("change")["data-id"] == "s"
    assert line == {"text": SENT, "tone": "sent", "step": "s"}


@pytest.mark.parametrize(
    ("result", "ending"),
    [
        ('{"failed": 1.50, "errors": [{"code": "LOCKED"}]}', "“Failed: 1.50, Errors: [(Code: LOCKED)]”"),
        ("Not\nsaved\u202e", "“Not saved\\u202e”"),
        ("No. " * 10_000, "…”"),
        ("[" * 5000, "[…”"),
        ("", "To: Ana)"),
    ],
)
def test_any_answer_is_quoted_in_one_bounded_line(result, ending):
    ((line, _step),) = receipt_of([written(result)])
    assert (line.startswith("Sent: "), line.endswith(ending), len(line) < 600) == (True, True, True)


def test_a_read_keeps_its_tick():
    assert headline_of(written("8", may_have_written=False)) == "Till · Pay · 195, Ana"


async def test_the_export_and_other_agents_get_the_same_words_and_the_api_keeps_its_status(runtime, admin, till, model):
    await till.set("pay", policy="allow")
    till.replies = [REFUSAL]
    model.play(Call("till__pay", amount=195, to="Ana"), "Paid.")
    run = await ask(runtime)
    page, text = [await exported(runtime, admin, run.thread_id, format) for format in ("html", "markdown")]

    assert [SENT in each for each in (page, text, describe_run(run, ""))] == [True] * 3
    assert ('<details class="sent">' in page, '<details class="ok">' in page) == (True, False)
    assert [step.status for step in run.changes] == ["ok"]


async def test_a_change_stays_in_its_place_in_every_export_through_any_edits(runtime, admin, till, model):
    await till.set("pay", policy="allow")
    till.replies = [REFUSAL]
    model.play("Hello.", Call("till__pay", amount=195, to="Ana"), "Paid.", "One.", "Two.", "Later.", "Anew.")
    first = await ask(runtime, "Hi")
    thread_id = first.thread_id
    edited = await ask(runtime, "Pay", thread_id=thread_id)
    for text in ("Edited once", "Edited twice"):
        edited = await ask(runtime, text, thread_id=thread_id, replaces=edited.id)
    await ask(runtime, "Go on", thread_id=thread_id)

    for format in ("html", "markdown"):
        text = await exported(runtime, admin, thread_id, format)
        assert text.count(SENT) == 1
        assert text.index("Hello.") < text.index(SENT) < text.index("Edited twice")
    runs = json.loads(await exported(runtime, admin, thread_id, "json"))["runs"]
    kept = [[step["arguments"] for step in run["changes_before_edit"]] for run in runs]
    assert kept == [[], [{"amount": 195, "to": "Ana"}], []]

    await ask(runtime, "From the start", thread_id=thread_id, replaces=first.id)
    assert (await exported(runtime, admin, thread_id, "html")).count(SENT) == 1
    other = await runtime.accounts.create("other", "member")
    assert await runtime.db.run(records.list_changes_before_edits, other.id, thread_id) == {}
