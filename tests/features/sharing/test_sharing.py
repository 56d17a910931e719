import json
import re

import pytest

from glassdesk.core.apps import OPENING_REPLY, REPLY_TYPE
from glassdesk.core.tools import File, Result
from glassdesk.features.memories.service import Memories
from glassdesk.features.uploads.service import call_to_open
from glassdesk.store import threads
from tests.support.paged import Erp
from tests.support.scripted_model import Call

pytestmark = pytest.mark.slow


async def all_that_is_read_by(person, thread_id):
    paths = [f"/api/threads/{thread_id}/export?format={each}" for each in ("html", "markdown", "json")]
    replies = [await person.get(path) for path in [*paths, f"/shared/{thread_id}", "/shared", "/api/shared"]]
    return "".join(reply.raise_for_status().text for reply in replies)


async def test_a_share_ends_where_it_was_made_also_after_an_edit_and_is_withdrawn_at_once(team, till, model):
    ana, ben = team
    model.play("One.", "Two.", Call("till__balance"), "Later.", "Edited.")
    till.replies = ['[{"id": 1}, {"id": 2}]']
    first = await ana.chat("first")
    thread = first.thread_id
    second = await ana.chat("second", thread_id=thread)
    assert await ana.share(first, groups=["finance"]) == {"users": [], "groups": ["finance"]}
    later = await ana.chat("third", thread_id=thread)
    assert (await ben.get(f"/api/steps/{later.steps[0].id}/rows")).status_code == 404
    await ana.chat("second, edited", thread_id=thread, replaces=second.id)

    assert await ben.requests_in(thread) == await ben.requests_in(await ben.copy(first)) == ["first", "second"]
    await ana.share(first, "ana", groups=["finance"])
    assert await ben.requests_in(thread) == ["first", "second"]
    await ana.share(first, "ana", groups=["Finance"])
    assert await ben.requests_in(thread) == ["first", "second, edited"]
    assert [(each["title"], each["owner"]) for each in await ben.ok("GET", "/api/shared")] == [("first", "ana")]

    await ben.runtime.accounts.change("ben", groups=[])
    assert (await ben.get(f"/shared/{thread}")).status_code == 404
    await ana.share(first, "BEN")
    assert (await ben.get(f"/shared/{thread}")).status_code == 200
    refused = await ana.put(f"/api/threads/{thread}/shares", json={"users": ["nobody"]})
    assert (refused.status_code, refused.json()["detail"]) == (422, "There is no user named nobody.")
    assert await ana.ok("GET", f"/api/threads/{thread}/shares") == {"users": ["ben"], "groups": []}
    await ana.share(first)
    assert (await ben.post(f"/api/threads/{thread}/copy")).status_code == 404
    assert await ben.ok("GET", "/api/shared") == []


async def test_the_dialog_shares_no_more_than_it_has_shown(team, model):
    ana, ben = team
    model.play("One.", "Two.")
    thread = (await ana.chat("first")).thread_id
    form = await ana.form(f"/threads/{thread}/share", "/share")
    assert (await form.send()).status_code == 422
    assert (await form.send(user="ben")).status_code == 303
    await ana.chat("second", thread_id=thread)
    assert (await form.send(user="ben")).status_code == 409
    assert await ben.requests_in(thread) == ["first"]

    row = await ana.form(f"/threads/{thread}/share", "/withdraw")
    await row.send(to=row.targets[1])
    assert await ben.requests_in(thread) == ["first", "second"]


async def test_the_dialog_takes_lists_and_suggests_only_the_owners_groups_and_their_members(team, model):
    _ana, ben = team
    await ben.runtime.accounts.create("cy", "member", groups=["finance", "Merger, secret"])
    model.play("One.")
    dialog = f"/threads/{(await ben.chat()).thread_id}/share"
    assert re.findall('<option value="(.*?)"', (await ben.get(dialog)).text) == ["cy", "Finance"]

    await (await ben.form(dialog, "/share")).send(user="ana, cy", group='財務、営業, "Merger, secret"')
    readers = {"users": ["ana", "cy"], "groups": ["Merger, secret", "営業", "財務"]}
    assert await ben.ok("GET", f"/api{dialog}s") == readers
    await next(form for form in await ben.forms(dialog) if "Merger" in form.fields.get("group", "")).send()
    assert (await ben.ok("GET", f"/api{dialog}s"))["groups"] == ["営業", "財務"]


async def test_no_memory_travels(team, model):
    ana, ben = team
    await ana.runtime.service(Memories).add(ana.user, "My salary talk is about zebras")
    code = 'print(await call("memories__recall", query="salary"))'
    calls = [Call("memories__recall", query="salary"), Call("sandbox__run_python", code=code)]
    model.play([{"reasoning_content": "They like zebras."}, *calls], "Noted.", "Hello.")
    run = await ana.chat("What of my salary talk?")
    assert sorted(step.kind for step in run.steps if "zebras" in step.result) == ["memory", "thinking", "tool", "tool"]
    await ana.share(run, "ben")

    copy = await ben.copy(run)
    await ben.chat("Go on.", thread_id=copy)
    timelines = [await ben.ok("GET", f"/api/runs/{each['id']}/timeline") for each in await ben.runs_in(copy)]
    read = await all_that_is_read_by(ben, run.thread_id) + await all_that_is_read_by(ben, copy)
    read += json.dumps([timelines, model.requests[-1]])
    assert ("Noted." in read, "zebras" in read) == (True, False)
    assert (await ben.get(f"/api/runs/{run.id}/timeline")).status_code == 404


async def test_no_secret_and_no_approval_travels(team, till, model):
    ana, ben = team
    till.replies = [Result('{"password": "read-from-the-till"}', files=[File(OPENING_REPLY, REPLY_TYPE, b"{}")])]
    model.play(Call("till__balance"), Call("till__pay", amount=1, password="hunter2-secret"), "Paid.")
    run = await ana.chat("Pay with hunter2-secret")
    await ana.runtime.gate.decide(ana.user, run.steps[1].approval.id, "approve")
    await ana.runtime.sessions.live[run.id].task
    waiting = await ana.call("till", "pay", run.thread_id, amount=777)
    await ana.share(run, "ben")
    approval = waiting.steps[0].approval.id
    assert await ben.ok("GET", "/api/approvals") == []
    assert (await ben.post(f"/api/approvals/{approval}", json={"decision": "approve"})).status_code == 404
    await ana.runtime.gate.decide(ana.user, approval, "approve")
    await ana.runtime.sessions.live[waiting.id].task

    copy = await ben.copy(run)
    for thread in (run.thread_id, copy):
        paid, unanswered = await ben.runs_in(thread)
        assert [(step["approval"], step["approved_by"]) for step in paid["steps"]] == [(None, None)] * 2
        assert (len(paid["changes"]), unanswered["steps"]) == (1, [])
        assert "hunter2" not in await all_that_is_read_by(ben, thread)
    for_app = await ben.get(f"/api/files/{run.steps[0].files[0].id}")
    assert (paid["steps"][0]["files"], for_app.status_code) == ([], 404)
    placeholder = json.loads(paid["steps"][0]["result"])["password"]
    assert (await ben.call("till", "pay", copy, password=placeholder)).steps[0].status == "denied"
    assert (await ben.call("till", "pay", copy, amount=1)).status == "waiting"
    assert len(till.payments) == 2


async def test_a_copy_keeps_its_marks_and_its_tables_when_the_original_is_gone(team, till):
    ana, ben = team
    erp = await Erp.added_to(ana.runtime)
    erp.serve({"cursor": {"type": "string"}}, erp.answer, untrusted=True)
    await till.set("pay", policy="allow")
    page = await ana.call("erp", "list")
    fetched = (await ana.call("data", "fetch_all", page.thread_id, tool="erp__list")).steps[0]
    await ana.share(page, "ben")
    assert (await ben.ok("GET", f"/api/steps/{fetched.id}/rows"))["total"] == 25
    assert (await ben.call("data", "query", sql=f"FROM {fetched.table}")).steps[0].status == "error"
    copy = await ben.copy(page)
    await ana.runtime.db.run(threads.remove, ana.user.id, page.thread_id)

    marks = [(step["untrusted"], step["complete"]) for run in await ben.runs_in(copy) for step in run["steps"]]
    assert marks == [(True, False), (True, True)]
    payment = await ben.call("till", "pay", copy, amount=1)
    assert "untrusted source (Erp · List)" in payment.steps[0].approval.warnings[0]
    sql = f"SELECT (SELECT count(*) FROM {page.steps[0].table}) AS page, count(*) AS whole FROM {fetched.table}"
    (counted,) = (await ben.call("data", "query", sql=sql)).steps
    assert (json.loads(counted.result)["rows"], counted.complete) == ([{"page": 10, "whole": 25}], False)


async def test_uploads_come_along_under_free_names_unless_they_hold_a_secret(team, model):
    ana, ben = team
    fees = await ana.upload("fees.csv", b"who,fee\nAnn,1\nBo,2")
    logins = await ana.upload("logins.csv", b"who,password\nAnn,hunter2-secret")
    await ben.upload("fees.csv", b"who,fee\nCy,100")
    model.play("Read.", "Hello.")
    run = await ana.chat(attached=[call_to_open("fees.csv"), call_to_open("logins.csv")])
    await ana.share(run, "ben")
    assert [(await ben.get(f"/api/files/{each['id']}")).status_code for each in (fees, logins)] == [200, 404]

    copy = await ben.copy(run)
    await ben.copy(run)
    assert [each["name"] for each in await ben.ok("GET", "/api/files")] == ["fees (2).csv", "fees.csv"]
    await ben.chat(thread_id=copy)
    read = json.dumps(model.requests[-1])
    assert ("fees is named fees_2" in read, "did not come with the copy" in read) == (True, True)
    (summed,) = (await ben.call("data", "query", copy, sql="SELECT sum(fee) AS n FROM fees_2")).steps
    assert json.loads(summed.result)["rows"] == [{"n": 3}]
    assert (await ben.get("/files/tables/fees_2")).status_code == 200
