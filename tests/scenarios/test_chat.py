"""The main job, through the API."""

import json

import pytest

from tests.support.built_in import built_in_servers
from tests.support.scripted_model import DEDUCT, LOOK_UP, Call, Finish, Pause, Refusal, echo


def test_a_question_gives_a_step_and_an_answer(user, model):
    model.play(LOOK_UP, echo)
    run = user.chat("What is the status of order ORD-123456?")

    (step,) = run["steps"]
    assert (step["kind"], step["server"], step["tool"], step["status"]) == ("tool", "orders", "get_order_details", "ok")
    assert step["arguments"] == {"order_id": "ORD-123456"}
    assert json.loads(step["result"])["status"] == "DELIVERED"
    assert step["duration_ms"] >= 0
    assert (run["status"], run["changes"], run["answer"]) == ("done", [], echo(step["result"]))
    assert run["usage"] == {"input_tokens": 20, "output_tokens": 10, "cost": None}


def test_the_model_gets_every_tool_and_is_told_not_to_invent(user, model):
    model.play("Hello")
    user.chat()

    assert len(model.requests) == 1
    assert len([name for name in model.offered if name.partition("__")[0] not in built_in_servers()]) == 15
    assert "Never invent data" in model.requests[0]["messages"][0]["content"]


def test_a_thread_remembers_text_calls_and_results(user, model):
    model.play(["Let me look.", LOOK_UP], "Delivered.", "You are welcome.")
    user.chat("Thanks", thread_id=user.chat("Where is it?")["thread_id"])

    sent = model.requests[-1]["messages"]
    assert [message["role"] for message in sent] == ["system", "user", "assistant", "tool", "assistant", "user"]
    assert sent[:4] == model.requests[1]["messages"]
    assert sent[4]["content"] == "Delivered."


def test_calls_in_one_reply_each_get_their_result(user, model):
    model.play([Call("inventory__get_product_stock", product_id=name) for name in ("A001", "B002", "Z999")], "Done")
    run = user.chat()

    assert [step["status"] for step in run["steps"]] == ["ok", "ok", "error"]
    assert "PRODUCT_NOT_FOUND" in model.requests[-1]["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (Call("inventory__deduct_stock", '{"product_id": "A001", "quantity": 1'), "not one complete JSON object"),
        (Call("inventory__deduct_stock", '{"product_id": "A001", "quantity": NaN}'), "not one complete JSON object"),
        (Call("inventory__deduct_stock", product_id="A001", quantity=0), "quantity: 0 is less than the minimum of 1"),
        (Call("inventory__deduct_stock", ""), "'product_id' is a required property"),
        (Call("launch rockets"), "no tool named launch rockets"),
    ],
)
def test_a_bad_call_is_not_run_and_the_model_is_told_why(desk, user, model, call, told):
    model.play(call, echo)
    run = user.chat()

    assert [step["status"] for step in run["steps"]] == ["error"]
    assert told in run["answer"]
    assert desk.stock() == 8


def test_a_thread_takes_one_run_at_a_time(user, model):
    model.play(["One", pause := Pause()], "Two")
    first = user.chat(wait=False)
    pause.wait()

    assert user.post("/agent/chat", json={"message": "Again", "thread_id": first["thread_id"]}).status_code == 409
    pause.release()
    user.ended(first)
    assert user.chat(thread_id=first["thread_id"])["answer"] == "Two"


def test_stop_keeps_the_text_and_the_thread_stays_usable(user, model):
    model.play(["Half an", pause := Pause(), " answer"], "Next")
    run = user.chat(wait=False)
    with user.stream("GET", f"/api/runs/{run['id']}/events") as stream:
        next(line for line in stream.iter_lines() if ' an"' in line)  # tokens that arrive together are joined

    stopped = user.ok("POST", f"/api/runs/{run['id']}/cancel")
    pause.release()
    assert (stopped["status"], stopped["answer"]) == ("cancelled", "Half an")
    assert user.chat(thread_id=run["thread_id"])["answer"] == "Next"


def test_a_model_that_loops_is_stopped_after_25_calls(user, model):
    model.play(*[LOOK_UP] * 26, "Fine")
    run = user.chat()

    assert (run["status"], len(run["steps"])) == ("failed", 25)
    assert "more than 25 tool calls" in run["error"]
    assert user.chat(thread_id=run["thread_id"])["answer"] == "Fine"


def test_the_limits_on_time_and_rate_end_with_a_plain_message(own_desk, model):
    desk = own_desk(GLASSDESK_RUN_SECONDS=1, GLASSDESK_RUNS_PER_MINUTE=1, GLASSDESK_DEMO="false")
    model.play(pause := Pause())

    assert "more than 1 seconds" in desk.admin.chat()["error"]
    assert desk.admin.post("/agent/chat", json={"message": "More"}).status_code == 429
    assert [server for server in desk.admin.ok("GET", "/api/servers") if not server["builtin"]] == []
    assert not (desk.folder / "data" / "company.db").exists()
    pause.release()


def test_events_go_on_from_any_position_live_or_stored(user, model):
    model.play(["I will look.", LOOK_UP], ["It was delivered on time.", pause := Pause()])
    run, live = user.chat(wait=False), []
    with user.stream("GET", f"/api/runs/{run['id']}/events") as stream:
        pause.release()
        live = [json.loads(line[6:]) for line in stream.iter_lines() if line.startswith("data: ")]

    def story(events):
        return "".join(event["text"] if event["type"] == "text" else f"<{event['type']}>" for event in events)

    assert story(live) == "<asked>I will look.<step_started><step_ended>It was delivered on time.<run_ended>"
    for place, event in enumerate(live):
        assert story(user.events(run, after=event["seq"])) == story(live[place + 1 :])


@pytest.mark.parametrize(
    ("refusal", "sentence"),
    [
        (Refusal(401, "Incorrect API key provided: sk-of-the-test"), "refused the API key"),
        (Refusal(404), "was not found"),
        (Refusal(429), "is limiting requests"),
        (Refusal(500, "Overheated with sk-of-the-test"), "failed (Overheated with …)"),
        (Refusal(400, "Too long", "context_length_exceeded"), "more than the model can read"),
        ("", "empty answer"),
    ],
)
def test_a_failing_model_gives_one_sentence_and_the_message_is_kept(user, model, refusal, sentence):
    model.play(*[refusal] * 4)
    run = user.chat("My question")

    assert run["status"] == "failed"
    assert sentence in run["error"]
    model.play("Back")
    assert user.chat(thread_id=run["thread_id"])["answer"] == "Back"
    assert model.requests[0]["messages"][1]["content"] == "My question"


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"message": "x" * 100_000}, 413, "too long"),
        ({"message": "x" * 3_000_000}, 413, "larger than 2 MB"),
        ({"message": "  "}, 422, "empty"),
        ({}, 422, "message"),
        ({"message": "Hi", "mode": "dry"}, 422, "mode"),
        ({"message": "Hi", "thread_id": "nothing"}, 404, "does not exist"),
        ({"message": "Hi", "assistant": "nobody"}, 404, "nobody"),
    ],
)
def test_a_bad_request_names_its_cause(user, body, status, cause):
    reply = user.post("/agent/chat", json=body)
    assert reply.status_code == status
    assert cause in reply.json()["detail"]


def test_generate_gives_plain_text_and_never_hides_a_wait(user, model):
    model.play("Plain words", DEDUCT)
    assert user.get("/api/generate", params={"prompt": "Hi"}).text == "Plain words"
    assert user.get("/api/generate", params={"prompt": "Take 2"}).status_code == 409


def test_tools_are_listed_best_match_first(user):
    best = user.ok("GET", "/api/tools", q="deduct stock")[0]
    assert (best["server"], best["name"], best["effect"], best["policy"]) == (
        "inventory",
        "deduct_stock",
        "write",
        "ask",
    )
    assert user.ok("GET", "/api/tools", limit=5, offset=12) == user.ok("GET", "/api/tools")[12:17]


def test_an_answer_cut_at_the_length_limit_says_so(user, model):
    model.play(["The total is 12,4", Finish("length")])
    run = user.chat()

    assert (run["status"], run["answer"]) == ("failed", "The total is 12,4")
    assert "cut off" in run["error"]


def test_a_message_too_long_for_the_model_does_not_cost_the_thread_its_past(user, model):
    model.play("Noted", "Yes")
    thread = user.chat("Remember the walrus")["thread_id"]
    assert "more than the model can read" in user.chat("字" * 60_000, thread_id=thread)["error"]

    assert user.chat(thread_id=thread)["answer"] == "Yes"
    assert model.requests[-1]["messages"][1]["content"] == "Remember the walrus"
