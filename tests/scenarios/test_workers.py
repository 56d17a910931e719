"""`glassdesk serve --workers 2`, on PostgreSQL."""

import json
import re
import time
from contextlib import closing, contextmanager

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright
from websockets.sync.client import connect

from tests.support.browser import answers, launch, open_panel, say, sign_in, switch_on
from tests.support.desk import SERVE, Client, Desk, environment, run_cli, using
from tests.support.loopback import eventually, listens

pytestmark = pytest.mark.server

TWO = ("--workers", "2")


@pytest.fixture(scope="module")
def workers(tmp_path_factory, postgres, shared_model):
    settings = {"GLASSDESK_DATABASE_URL": postgres.new_database(), "GLASSDESK_DEMO": "false"}
    desk = Desk(tmp_path_factory.mktemp("workers"), (*SERVE, *TWO), **using(shared_model), **settings).start()
    yield desk
    desk.stop()
    assert "Traceback" not in desk.log.read_text()


@contextmanager
def tab_at(desk, cookie, number):
    """Connects again and again, until that worker has the socket, and yields the tab's id."""
    address = f"ws://127.0.0.1:{desk.port}/ws/socket.io/?EIO=4&transport=websocket"
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        with connect(address, additional_headers={"Cookie": cookie}, open_timeout=120) as socket:
            socket.recv()
            socket.send("40")
            tab_id = json.loads(socket.recv().removeprefix("40"))["sid"]
            if tab_id.startswith(f"{number}."):
                yield tab_id
                return
        time.sleep(0.2)
    pytest.fail(f"Worker {number} took no connection.")


def statuses_of(desk, path, cookie):
    """Each request has a connection of its own, so that both workers get some."""
    with closing(Client(desk.url)) as browser:
        return {browser.get(path, headers={"Cookie": cookie, "Connection": "close"}).status_code for _time in range(20)}


def test_a_page_reaches_its_tab_through_any_worker_and_nobody_else_does(workers):
    owner, other = (workers.cookie_of(workers.new_user().name) for _user in range(2))
    for number in (2, 1):
        with tab_at(workers, owner, number) as tab_id:
            assert statuses_of(workers, f"/panel/{tab_id}/here", owner) == {200}
            assert statuses_of(workers, f"/panel/{tab_id}/here", other) == {404}
            assert statuses_of(workers, f"/panel/{tab_id}/here", "") == {401}
    assert statuses_of(workers, "/panel/7.gone/here", owner) == {404}
    assert workers.log.read_text().count("Glassdesk is at") == 1


def test_the_metrics_count_the_runs_of_all_workers(workers, model):
    user = workers.new_user()
    user.headers["Connection"] = "close"
    model.play(*["Hello."] * 8)
    for _time in range(8):
        user.chat()
    for _time in range(4):
        text = workers.admin.get("/metrics", headers={"Connection": "close"}).text
        assert re.findall(r'^glassdesk_runs_total\{caller="api",status="done"\} (.*)$', text, re.MULTILINE) == ["8.0"]


@pytest.mark.browser
def test_a_browser_chats_and_uses_its_switches_and_panel(workers, model):
    model.play("Hello.")
    with sync_playwright() as playwright:
        page = launch(playwright).new_page()
        sign_in(page, workers, workers.new_user().name)
        switch_on(page, "Rehearsal")
        say(page, "Hi")
        expect(answers(page).first).to_contain_text("Hello.")
        expect(open_panel(page).locator("main")).to_be_visible()


def test_a_worker_that_is_killed_is_replaced_and_none_outlives_the_command(workers):
    cookie = workers.cookie_of(workers.new_user().name)
    killed = workers.process.children()[-1]
    killed.kill()
    number = eventually(lambda: re.search(r"Worker (\d) ended", workers.log.read_text()))[1]
    with tab_at(workers, cookie, number) as tab_id:
        assert statuses_of(workers, f"/panel/{tab_id}/here", cookie) == {200}

    children = workers.stop(kill=True)
    eventually(lambda: not listens(workers.port))
    eventually(lambda: all(not each.is_running() or each.status() == psutil.STATUS_ZOMBIE for each in children))


def test_several_workers_are_refused_on_sqlite(tmp_path):
    done = run_cli(tmp_path, environment(tmp_path), "serve", *TWO)
    assert done.returncode == 1
    assert "Several workers need PostgreSQL" in done.stderr
