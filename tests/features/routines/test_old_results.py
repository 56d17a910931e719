"""A routine never reads the result of an earlier run, however a call names it."""

import json

import pytest

from glassdesk.core.tools import short_id
from glassdesk.features.routines.launcher import Launcher
from glassdesk.features.routines.values.references import find_references
from glassdesk.features.routines.work import Work
from tests.support.in_process import ask
from tests.support.routine_jobs import save_as_routine
from tests.support.scripted_model import Call

REQUEST = "Show all that is owed"
CALLS = {
    "workbook": lambda id: Call("reports__make_workbook", title="Owed", sheets=[{"name": "All", "table": id}]),
    "document": lambda id: Call("reports__make_document", title="Owed", markdown=f"![Owed]({id})"),
    "chart": lambda id: Call("charts__draw_chart", kind="bar", title="Owed", result=id),
    "python": lambda id: Call("sandbox__run_python", code="len(x)", inputs={"x": id}),
}


async def save_and_play(runtime, admin, name, run):
    await save_as_routine(runtime, admin, name, run.id)
    played = await runtime.service(Launcher).start(admin, Work(kind="routine", target=name, inputs={}), caller="api")
    await played.settled()
    return await runtime.sessions.report(admin, played.id)


@pytest.mark.slow
@pytest.mark.parametrize("kind", CALLS)
async def test_a_bare_id_is_followed_within_a_chat_and_refused_from_another(runtime, admin, till, model, kind):
    till.replies = [json.dumps([{"who": "Ann", "owed": 5}, {"who": "Bob", "owed": 7}])] * 2
    model.play(Call("till__balance"), "Done.")
    read = await ask(runtime)
    old_id = short_id(read.steps[0].id)
    model.play(CALLS[kind](old_id), "Done.")
    fresh = await save_and_play(runtime, admin, "Fresh", await ask(runtime, REQUEST, thread_id=read.thread_id))
    model.play(CALLS[kind](old_id), "Done.")
    stale = await save_and_play(runtime, admin, "Stale", await ask(runtime, REQUEST))

    assert fresh.status == "done", fresh.error
    assert short_id(fresh.steps[0].id) in str(fresh.steps[1].arguments)
    assert (stale.status, stale.steps) == ("failed", [])
    assert f"{old_id}, which holds the rows of an earlier run" in stale.error


@pytest.mark.parametrize(
    ("markdown", "found"),
    [
        ('![Sales [net]](result:3360d6a13 "May")', ["3360d6a13"]),
        ("![Sales][one]\n\n[one]: 3360d6a13", ["3360d6a13"]),
        ("Order 123456789 (3360d6a13) is [late](123456789).", []),
    ],
)
def test_only_a_pictures_address_is_an_id_in_markdown(markdown, found):
    assert list(find_references("reports", {"title": "123456789", "markdown": markdown})) == found
