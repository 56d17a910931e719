"""Two replicas on PostgreSQL behind nginx. Each test does something at one, and looks at the other."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import httpx
import psycopg
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.browser import answers, card, launch, open_panel, ready, say, sign_in, switch_on
from tests.support.change_verdicts import find_faults
from tests.support.cluster import Cluster
from tests.support.desk import result, using
from tests.support.lab import Lab
from tests.support.loopback import eventually, listens
from tests.support.price_book import PriceBook
from tests.support.samples import SALES
from tests.support.scripted_model import Call, Pause

PAY = Call("bank__pay", invoice="INV-1")


@pytest.fixture(scope="module")
def shared_cluster(tmp_path_factory, postgres, shared_model):
    folder, settings = tmp_path_factory.mktemp("cluster"), using(shared_model) | {"GLASSDESK_DRAIN_SECONDS": 60}
    with Cluster(folder, postgres.new_database(), "/assistant", **settings) as cluster:
        cluster.bank = Lab(folder, "http", "ledger")
        cluster.admin.add_server("bank", cluster.bank.config)
        yield cluster
        cluster.bank.kill()


@pytest.fixture
def cluster(shared_cluster, model):
    for replica in shared_cluster.replicas:
        if replica.process.poll() is not None:
            replica.start()
    shared_cluster.bank.log.write_text("")
    yield shared_cluster
    assert "Traceback" not in shared_cluster.log


@pytest.fixture
def users(cluster):
    """One user, at each replica."""
    return cluster.at_both(cluster.a.new_user())


def sql(cluster, statement, *values):
    with psycopg.connect(cluster.a.env["GLASSDESK_DATABASE_URL"]) as connection:
        connection.execute(statement, values)


def age_leases(cluster):
    """Spares a test the wait for a lease to run out."""
    with psycopg.connect(cluster.a.env["GLASSDESK_DATABASE_URL"]) as connection:
        held = "SELECT holder FROM runs WHERE lock IS NOT NULL"
        connection.execute(f"UPDATE replicas SET seen_at = seen_at - interval '1 minute' WHERE id IN ({held})")


def paid(cluster):
    return [line for line in cluster.bank.calls if line.startswith("paid")]


def test_a_switch_a_policy_and_a_lost_token_hold_at_once_at_the_other(cluster, users):
    a, b = cluster.a.admin, users[1]
    for _time in range(3):
        a.switch("bank", False)
        assert b.tools("bank") == []
        a.switch("bank", True)
        a.set_tool("bank", "pay", policy="mock")
        assert b.call("bank", "pay", invoice="x")["steps"][0]["status"] == "mocked"
        a.set_tool("bank", "pay", policy="deny")
        assert b.call("bank", "pay", invoice="x")["steps"][0]["status"] == "denied"
    a.set_tool("bank", "pay", policy=None)
    a.ok("PATCH", f"/api/users/{b.name}", {"disabled": True})
    assert (b.get("/api/tools").status_code, paid(cluster)) == (401, [])


def test_an_approval_is_decided_once_and_a_thread_is_locked_across_replicas(cluster, users, model):
    model.play(PAY, "Done.")
    a, b = users
    path = f"/api/approvals/{b.approval_of(run := a.chat())['id']}"

    assert b.post("/agent/chat", json={"message": "More", "thread_id": run["thread_id"]}).status_code == 409
    with ThreadPoolExecutor() as pool:
        replies = pool.map(lambda user: user.post(path, json={"decision": "approve"}).status_code, users * 3)
    assert sorted(replies) == [200] + [409] * 5
    assert (b.ended(run)["answer"], paid(cluster)) == ("Done.", ["paid INV-1"])


def test_a_limit_and_the_audit_chain_hold_under_calls_from_both(cluster, users):
    cluster.a.admin.set_tool("bank", "pay", policy="allow", calls_per_minute=7)
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(lambda user: user.call("bank", "pay", invoice="x"), users * 10))
    cluster.a.admin.set_tool("bank", "pay", policy=None, calls_per_minute=None)

    assert len(paid(cluster)) == 7
    assert "is whole" in cluster.b.cli("audit", "verify").stdout


def test_a_run_is_followed_and_stopped_from_the_other(cluster, users, model):
    model.play(["One", first := Pause(), " 二" + "x" * 20_000, second := Pause(), " three"])
    a, b = users
    run, text = a.chat(wait=False), ""
    first.wait()
    with b.stream("GET", f"/api/runs/{run['id']}/events") as reply:
        for event in (json.loads(line[6:]) for line in reply.iter_lines() if line.startswith("data: ")):
            text += event["text"] if event["type"] == "text" else ""
            if text == "One":
                first.release()
            elif event["type"] == "text":
                assert b.ok("POST", f"/api/runs/{run['id']}/cancel")["answer"] == text
    second.release()

    assert (text, event["status"]) == ("One 二" + "x" * 20_000, "cancelled")


def test_files_memories_and_a_new_server_reach_the_other(cluster, users):
    a, b = users
    upload = a.upload("sales.csv", SALES)
    a.ok("POST", "/api/memories", {"text": "I live in Berlin"})

    assert b.get(f"/api/files/{upload['id']}").text == SALES
    assert "sales" in result(b.call("data", "list_tables"))
    assert "Berlin" in result(b.call("memories", "recall", query="Berlin"))


def test_a_schedule_fires_once(cluster, users, model):
    model.play("Once.", "Twice.")
    work = {"work": {"kind": "prompt", "target": "Report"}, "cron": "0 0 1 1 *"}
    schedule = users[0].ok("POST", "/api/schedules", work)
    sql(cluster, "UPDATE schedules SET due_at = %s", datetime.now(UTC) - timedelta(minutes=1))
    for user in users:  # which makes each look at the schedules
        user.ok("POST", "/api/schedules", work)

    def past():
        return next(each for each in users[1].ok("GET", "/api/schedules") if each["id"] == schedule["id"])["past_runs"]

    eventually(lambda: [each["status"] for each in past()] == ["done"])
    assert len(model.requests) == 1


def test_a_replica_that_was_paused_and_comes_back_writes_nothing(cluster, users, model):
    cluster.a.admin.set_tool("bank", "pay", policy="allow")
    model.play([pause := Pause(), PAY], PAY, "Done.")
    a, b = users
    run = a.chat(wait=False)
    pause.wait()
    cluster.a.process.suspend()
    try:
        pause.release()  # so that its call is there when it wakes
        age_leases(cluster)
        assert b.ended(run)["answer"] == "Done."
    finally:
        cluster.a.process.resume()
    eventually(lambda: f"Run {run['id']}: Another Glassdesk process" in cluster.a.log.read_text())
    cluster.a.admin.set_tool("bank", "pay", policy=None)

    assert (paid(cluster), [step["status"] for step in a.run(run)["steps"]]) == (["paid INV-1"], ["ok"])


def test_a_change_set_goes_on_when_its_replica_is_killed(cluster, users, tmp_path):
    a, b = users
    with ExitStack() as stack:
        stack.callback((prices := Lab(tmp_path, "http", "prices")).kill)
        stack.callback((book := PriceBook(tmp_path)).db.close)
        book.add((f"P{number}", 10, 11, False, 1) for number in range(100))
        cluster.b.admin.add_server("prices", prices.config)
        stack.callback(cluster.b.admin.delete, "/api/servers/prices")
        eventually(lambda: a.tools("prices"))

        table = a.call("prices", "list_new_costs", batch=1)["steps"][0]["table"]
        proposal = {"tool": "prices__update_product", "table": table, "reason": "January"}
        run = a.ok("POST", "/api/changes", proposal | {"arguments": {"sku": "{{sku}}", "cost": "{{cost}}"}})
        approved_at = book.last_place()
        a.decide(run)
        eventually(lambda: len(book.list_received(approved_at)) > 5)
        cluster.a.stop(kill=True)
        assert len(book.list_received(approved_at)) < 100
        age_leases(cluster)

        assert b.ended(run)["status"] == "done"
        rows = b.ok("GET", f"/api/changes/{run['steps'][0]['id']}/rows")
        events = book.events_by_sku(approved_at)
    assert sum(row["status"] == "applied" for row in rows) >= 100 - 8
    assert [
        fault for row in rows for fault in find_faults(row, events[row["arguments"]["sku"]], approved_at, True)
    ] == []


def test_a_run_outlasts_a_restart_of_the_database(cluster, users, model, postgres):
    model.play(["One", pause := Pause(), " two"])
    run = users[0].chat(wait=False)
    pause.wait()
    postgres.stop()
    try:
        pause.release()
        probes = [cluster.a.admin.get(path).status_code for path in ("/health?probe=live", "/health")]
    finally:
        postgres.start()

    assert probes == [200, 503]
    assert users[1].ended(run)["answer"] == "One two"


def test_sigterm_lets_a_working_run_finish_and_hands_a_waiting_one_over(cluster, users, model):
    model.play(PAY, ["One", pause := Pause(), " two"], "Done.")
    a, b = users
    waiting, working = a.chat(), a.chat(wait=False)
    pause.wait()
    cluster.a.process.terminate()
    eventually(lambda: not listens(cluster.a.port))
    for _each in range(6):
        assert httpx.post(f"{cluster.url}/api/memories", json={"text": "x"}, headers=a.headers).is_success
    pause.release()

    assert cluster.a.process.wait(60) == 0
    assert (b.run(working)["answer"], b.run(working)["notices"]) == ("One two", [])
    assert (b.approve_all(waiting)["answer"], paid(cluster)) == ("Done.", ["paid INV-1"])


def test_restarting_the_replicas_in_turn_refuses_no_request(cluster, users):
    for replica in cluster.replicas:
        replica.stop()
        # Without a cookie, each is sent to a replica by chance.
        replies = [httpx.get(f"{cluster.url}/api/memories", headers=users[0].headers) for _each in range(12)]
        assert {reply.status_code for reply in replies} == {200}
        replica.start()


def chat_through_a_kill(cluster, model):
    model.play(PAY, "Done.")
    with sync_playwright() as playwright:
        sign_in(page := launch(playwright).new_page(), cluster, cluster.a.new_user().name)
        expect(open_panel(ready(page)).get_by_text("Bank").first).to_be_visible()  # only its socket's replica can
        page.keyboard.press("Escape")
        say(page, "Pay")
        expect(card(page)).to_be_visible()
        holder = replica_of(page, cluster)
        holder.stop(kill=True)
        age_leases(cluster)
        card(page).get_by_role("button", name="Approve").click()
        expect(answers(page).last).to_have_text("Done.")
        expect(page).to_have_url(re.compile(f"{cluster.url}/thread/"))

        holder.start()
        eventually(lambda: replica_of(page, cluster) is holder)
        switch_on(page, "Rehearsal")
    assert paid(cluster) == ["paid INV-1"]


def replica_of(page, cluster):
    """That the proxy leads it to."""
    cookies = {each["name"]: each["value"] for each in page.context.cookies()}
    with httpx.Client(cookies=cookies) as browser:
        run = browser.post(f"{cluster.url}/api/tools/schedules/list_schedules/call", json={}).json()
    return next(each for each in cluster.replicas if run["id"] in each.log.read_text())


def test_under_a_sub_path_a_browser_keeps_to_one_replica_and_goes_on_at_the_other_when_it_is_killed(cluster, model):
    chat_through_a_kill(cluster, model)


def test_so_it_does_without_a_sub_path(tmp_path, postgres, model):
    with Cluster(tmp_path, postgres.new_database(), **using(model)) as cluster:
        cluster.bank = Lab(tmp_path, "stdio", "ledger")
        cluster.admin.add_server("bank", cluster.bank.config)
        chat_through_a_kill(cluster, model)
