"""Built-in tools are listed as servers."""

from tests.support.built_in import built_in_servers


def test_built_in_tools_are_switched_like_a_server_and_cannot_be_removed_or_shadowed(desk, user, raw):
    assert [
        server["name"] for server in desk.admin.ok("GET", "/api/servers") if server["builtin"]
    ] == built_in_servers()
    assert desk.admin.delete("/api/servers/memories").status_code == 409
    assert "taken" in desk.admin.post("/api/servers/import", json={"mcpServers": {"memories": raw.config}}).text
    assert desk.admin.ok("POST", "/api/servers/memories/refresh")["status"] == "up"
    desk.admin.switch("memories", False)
    assert user.call("memories", "remember", text="I like tea")["steps"][0]["status"] == "denied"
