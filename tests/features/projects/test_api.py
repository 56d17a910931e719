def test_a_program_starts_a_chat_in_a_project_pins_it_and_takes_it_out(user, model):
    model.play("Hello.")
    project = user.ok("POST", "/api/projects", {"name": "Audit", "instructions": "Be brief."})
    renamed = user.ok("PATCH", f"/api/projects/{project['id']}", {"name": "Year end"})
    assert user.ok("GET", "/api/projects") == [renamed] == [project | {"name": "Year end"}]
    thread_id = user.chat(project_id=project["id"])["thread_id"]
    assert (
        user.post("/agent/chat", json={"message": "Hi", "thread_id": thread_id, "project_id": "x"}).status_code == 422
    )

    pinned = user.ok("PATCH", f"/api/threads/{thread_id}", {"is_pinned": True})
    assert user.ok("GET", "/api/threads", project_id=project["id"], is_pinned=True) == [pinned]
    assert user.ok("PATCH", f"/api/threads/{thread_id}", {"project_id": None}) == pinned | {"project_id": None}
    user.ok("DELETE", f"/api/projects/{project['id']}")
    assert user.get(f"/api/projects/{project['id']}").status_code == 404
