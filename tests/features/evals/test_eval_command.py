"""`glassdesk eval` runs the cases that were saved from chats."""

from tests.support.scripted_model import DEDUCT, LOOK_UP


def test_a_saved_chat_is_a_case_and_eval_simulates_writes_and_fails_below_its_threshold(desk, user, model, tmp_path):
    model.play("Which order?", LOOK_UP, "It came to 299.99.")
    run = user.chat("ORD-123456", thread_id=user.chat("What did my order cost?")["thread_id"])
    assert desk.admin.get(f"/api/runs/{run['id']}/case").status_code == 404
    saved = user.get(f"/api/runs/{run['id']}/case").text
    (file := tmp_path / "cases.yaml").write_text(
        saved + "- {message: Take 2, calls: [{tool: deduct_stock, arguments: {quantity: 2}}]}\n" + saved
    )

    model.play("Which?", LOOK_UP, "$299.99", DEDUCT, "Done.", "Which?", LOOK_UP, "It came to 300.")
    done = desk.cli("eval", str(file), "--user", user.name)

    assert [line.split()[1] for line in done.stdout.splitlines() if line.startswith("[")] == ["ok", "ok", "FAIL"]
    assert "The answer lacks: 299.99" in done.stdout
    assert (done.returncode, "2 of 3 passed" in done.stdout, desk.stock()) == (1, True, 8)
    assert desk.admin.ok("GET", "/api/audit", tool="deduct_stock", user=user.name)[0]["status"] == "mocked"
