"""The inspector's timeline, the replay and the exports."""

import json

import pytest
from markdown_it import MarkdownIt

from glassdesk.core.exchanges import abridge
from tests.support.scripted_model import LOOK_UP, Call, Refusal, echo

pytestmark = pytest.mark.server

NASTY = "<img src=x onerror=alert(1)> ![a](http://127.0.0.1:9/a.png)\n```"


def timeline(user, run):
    return user.ok("GET", f"/api/runs/{run['id']}/timeline")


def test_the_timeline_has_what_the_model_read_and_the_server_was_sent(user, model):
    model.play(Refusal(500), LOOK_UP, echo)
    run = user.chat("Where is it?")
    failed, first, step, second = entries = timeline(user, run)

    assert [each.get("status") for each in entries] == ["error", "ok", None, "ok"]
    assert [each["text"] for each in second["messages"]] == [m["content"] or "" for m in model.requests[2]["messages"]]
    assert (first["tools"], second["reply"]["text"]) == (model.offered, run["answer"])
    assert (failed["usage"]["input_tokens"], first["usage"]["input_tokens"], run["usage"]["input_tokens"]) == (
        0,
        10,
        20,
    )
    assert first["start_ms"] <= step["start_ms"] <= step["end_ms"] <= second["start_ms"]
    request, reply = step["exchange"]
    assert (request["method"], request["params"]["arguments"]) == ("tools/call", {"order_id": "ORD-123456"})
    assert (reply["id"], reply["result"]["structuredContent"]["status"]) == (request["id"], "DELIVERED")


def test_no_secret_shows_in_the_timeline_or_an_export(desk, user, model, stdio_lab):
    desk.admin.add_server("lab", stdio_lab.config)
    model.play(Call("lab__repeat", text="hunter2-secret", password="hunter2-secret"), echo)
    run = user.chat("Pay with 4111 1111 1111 1111")
    assert "4111 1111" not in desk.signed_in(user.name).get(f"/runs/{run['id']}").text
    assert "1111 1111" not in json.dumps(entries := timeline(user, run))

    assert entries[1]["exchange"][0]["params"]["arguments"]["password"] == "••••••"
    assert "hunter2" not in json.dumps([entries[0], entries[1]["exchange"], entries[2]])


def test_a_long_or_deep_message_is_abridged_and_loses_its_files():
    deep = json.loads("[" * 50 + "]" * 50)
    content = [{"mimeType": "image/png", "data": "QUJD"}, {"text": "a" * 10**6}]
    kept = abridge({"content": content, "deep": deep, "rows": [dict.fromkeys("abcdefghijklmnop", "b" * 9000)] * 10**5})

    assert (kept["content"][0]["data"], kept["content"][1]["text"][-2:]) == ("…", "a…")
    assert len(json.dumps(abridge(kept, margin=0))) < 100_000


@pytest.fixture
def nasty(user, model):
    model.play(Call("support__list_tickets"), Call("orders__get_order_details", order_id=NASTY), NASTY, "**Fine**")
    run = user.chat(NASTY)
    return user.chat("And then?", thread_id=run["thread_id"])


def test_each_export_has_the_whole_thread_and_text_stays_text(user, nasty):
    html, markdown, data = (
        user.get(f"/api/threads/{nasty['thread_id']}/export", params={"format": each})
        for each in ("html", "markdown", "json")
    )

    for page in (html.text, MarkdownIt().render(markdown.text)):
        assert ("<img" in page, page.count("<details"), "<strong>Fine</strong>" in page) == (False, 2, True)
    assert html.headers["content-disposition"].startswith("attachment")
    first, second = data.json()["runs"]
    assert (first["messages"][0]["text"], len(first["steps"]), second["answer"]) == (NASTY, 2, "**Fine**")


def test_only_its_owner_looks_back_at_a_run(desk, user, nasty):
    own, other = desk.signed_in(user.name), desk.signed_in(desk.new_user("admin").name)
    run, thread = f"/runs/{nasty['id']}", f"/threads/{nasty['thread_id']}/export"

    for path in (run, f"{run}/replay", f"/api{run}/timeline", thread, f"/api{thread}"):
        assert (own.get(path).status_code, other.get(path).status_code) == (200, 404)
