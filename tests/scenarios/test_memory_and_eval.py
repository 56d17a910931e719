from tests.support.desk import BUILT_IN
from tests.support.scripted_model import DEDUCT, LOOK_UP


def test_memories_belong_to_their_user_on_every_route(desk, user):
    other = desk.new_user("admin")
    user.ok("POST", "/api/memories", {"text": "My manager is Ana"})
    user.ok("POST", "/api/memories", {"text": "東京の倉庫を担当しています"})
    added = user.ok("POST", "/api/memories", {"text": "My manager is Bo"})
    path = f"/api/memories/{added['id']}"

    assert added["replaced"] == []
    assert other.ok("GET", "/api/memories") == other.ok("GET", "/api/memories/export") == []
    assert (other.delete(path).status_code, other.patch(path, json={"text": "x"}).status_code) == (404, 404)
    assert [memory["text"][:2] for memory in user.ok("GET", "/api/memories", q="倉庫はどこ")] == ["東京"]
    assert user.ok("PATCH", path, {"text": "My manager is Cy"})["text"] == "My manager is Cy"
    assert len(user.ok("GET", "/api/memories/export")) == 3
    user.ok("DELETE", path)
    assert len(user.ok("GET", "/api/memories")) == 2
    assert "by words" in user.ok("GET", "/health")["search"]


def test_built_in_tools_are_switched_like_a_server_and_cannot_be_removed_or_shadowed(desk, user, raw):
    assert [server["name"] for server in desk.admin.ok("GET", "/api/servers") if server["builtin"]] == BUILT_IN
    assert desk.admin.delete("/api/servers/memories").status_code == 409
    assert "taken" in desk.admin.post("/api/servers/import", json={"mcpServers": {"memories": raw.config}}).text
    assert desk.admin.ok("POST", "/api/servers/memories/refresh")["status"] == "up"
    desk.admin.switch("memories", False)
    assert user.call("memories", "remember", text="I like tea")["steps"][0]["status"] == "denied"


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
