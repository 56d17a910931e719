"""Memories are kept through the API."""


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
