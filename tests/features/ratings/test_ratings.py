"""Admins read only what a user has chosen to send, and that holds no memory, secret or result."""

import json

import pytest

from glassdesk.features.evals.cases import read_cases
from glassdesk.features.memories.service import Memories
from tests.features.sharing.conftest import team  # noqa: F401
from tests.support.scripted_model import Call


@pytest.fixture
async def people(team, runtime):  # noqa: F811
    """Ana rates her answers, and Ben is an admin."""
    ana, ben = team
    await ben.sign_in_as_new_admin("boss")
    return ana, ben


def rating_of(run):
    return f"/api/runs/{run.id}/rating"


async def test_admins_see_a_rating_only_while_it_is_sent(people, runtime, model):
    ana, boss = people
    model.play("Hello", "<b>Fine</b>")
    run = await ana.chat("How are we?", thread_id=(await ana.chat("Earlier words")).thread_id)

    await ana.ok("PUT", rating_of(run), {"verdict": "bad", "comment": "Vague"})
    assert await boss.ok("GET", "/api/ratings") == []
    for path in (rating_of(run), f"{rating_of(run)}/preview", f"/api/ratings/{run.id}/case?calls=true"):
        assert (await boss.get(path)).status_code == 404
    assert (await boss.put(rating_of(run), json={"verdict": "good", "send": True})).status_code == 404

    await ana.ok("PUT", rating_of(run), {"verdict": "bad", "comment": "Vague", "send": True})
    (seen,) = await boss.ok("GET", "/api/ratings", verdict="bad")
    assert (seen["user"], seen["comment"]) == ("ana", "Vague")
    assert seen["sent"] == await ana.ok("GET", f"{rating_of(run)}/preview") | {"before": []}
    page = (await boss.get("/admin/ratings")).text
    assert ("&lt;b&gt;Fine" in page, "Earlier words" in page) == (True, False)
    assert await boss.ok("GET", "/api/ratings", verdict="good") == []
    for path in ("/api/ratings", "/admin/ratings", f"/api/ratings/{run.id}/case", f"/admin/ratings/{run.id}/case"):
        assert (await ana.get(path)).status_code == 403

    for take_back in (
        lambda: ana.put(rating_of(run), json={"verdict": "bad"}),
        lambda: ana.delete(rating_of(run)),
        lambda: runtime.sessions.delete_thread(ana.user, run.thread_id),
    ):
        await ana.ok("PUT", rating_of(run), {"verdict": "bad", "send": True, "with_earlier": True})
        assert (await boss.ok("GET", "/api/ratings"))[0]["sent"]["before"] == ["Earlier words"]
        await take_back()
        assert await boss.ok("GET", "/api/ratings") == []


async def test_no_memory_secret_or_result_travels(people, runtime, till, model):
    ana, boss = people
    await till.set("pay", policy="allow")
    await runtime.service(Memories).add(ana.user, "My salary is 91234 euros.")
    till.replies = ["Only in the result"]
    pay = Call("till__pay", to="my salary is 91234 euros", password="hunter2-hunter2")
    model.play([Call("memories__recall", query="wages"), pay], "Paid with hunter2-hunter2. MY SALARY  is 91234 euros!")
    run = await ana.chat("Pay my salary with hunter2-hunter2")
    await ana.ok("PUT", rating_of(run), {"verdict": "good", "comment": "hunter2-hunter2 worked", "send": True})

    listed = await boss.ok("GET", "/api/ratings")
    pages = [
        (await boss.get(path)).raise_for_status().text for path in ("/admin/ratings", f"/api/ratings/{run.id}/case")
    ]
    for text in [json.dumps(listed), *pages]:
        assert [word for word in ("91234 euros", "hunter2", "wages", "Only in the result") if word in text] == []
    assert [call["arguments"]["to"] for call in listed[0]["sent"]["calls"]] == ["(a memory)"]


async def test_a_case_expects_what_a_good_answer_did_and_what_the_admin_says_of_a_bad_one(people, till, model):
    ana, boss = people
    till.replies = ["Balance 4321"]
    model.play(Call("till__balance"), "Wrong", "It is 4321")
    bad = await ana.chat("Balance?")
    good = await ana.ok("POST", f"/api/runs/{bad.id}/regenerate")
    await ana.ok("PUT", rating_of(bad), {"verdict": "bad", "send": True})
    await ana.ok("PUT", f"/api/runs/{good['id']}/rating", {"verdict": "good", "send": True})

    (case,) = read_cases((await boss.get(f"/api/ratings/{good['id']}/case")).content)
    assert (case.message, [call.tool for call in case.calls], case.facts) == ("Balance?", ["balance"], ["4321"])
    assert "would pass with any answer" in (await boss.get(f"/api/ratings/{bad.id}/case")).text
    (case,) = read_cases(
        (await boss.get(f"/admin/ratings/{bad.id}/case", params={"facts": "4321\r\n\r\neuros"})).content
    )
    assert (case.calls, case.facts) == (None, ["4321", "euros"])
